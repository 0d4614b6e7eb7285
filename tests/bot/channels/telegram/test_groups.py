"""Groups: what the bot hears there, and where a message goes when a topic or the group refuses it."""

import pytest

from bot.channels.telegram.api import BotApi
from bot.channels.telegram.sender import Sender
from bot.channels.telegram.updates import address_of, event_from
from bot.conversation.events import Blocked
from bot.conversation.outgoing import Attachment, Message
from bot.runtime.clock import Clock
from bot.runtime.incidents import Incidents
from bot.simulator import Simulator
from bot.simulator.calls import bad_request
from bot.store.outbox import ITEM


@pytest.fixture
async def telegram():
    async with Simulator() as simulator:
        yield simulator


@pytest.fixture
def ann(telegram):
    person = telegram.person()
    person.chat.known_to_bot = True
    return person


async def deliver(telegram, message):
    api = BotApi(telegram.token, telegram.url)
    sender = Sender(api, telegram.username, Clock(), Incidents(), rate=0)
    sender.send(1, message)
    await sender.close(patience=60)
    await api.close()
    return sender.receipts


def heard(telegram):
    messages = [update.body for update in telegram.updates.pending if update.kind == "message"]
    return [event_from({"message": message}, 0, telegram.username) for message in messages]


@pytest.mark.parametrize("attachment", [None, Attachment("report.html", b"x")])
@pytest.mark.parametrize(
    ("trouble", "place"),
    [
        (lambda ann, forum, topic: None, "topic"),
        (lambda ann, forum, topic: forum.close_topic(topic), "General"),
        (lambda ann, forum, topic: forum.delete_topic(topic), "General"),
        (lambda ann, forum, topic: (forum.close_topic(topic), forum.close_topic()), "own chat"),
        (lambda ann, forum, topic: setattr(forum, "refusal", bad_request("not enough rights")), "own chat"),
        (lambda ann, forum, topic: ann.inside(forum).block(), "own chat"),
    ],
)
async def test_a_message_arrives_once_in_the_best_place_that_takes_it(
    telegram, ann, trouble, place, attachment
):
    forum = ann.create_group(forum=True)
    topic = forum.create_topic()
    trouble(ann, forum, topic)
    message = Message(
        address_of(forum.id), "Report", attachment=attachment, thread=topic, fallback_chat=address_of(ann.id)
    )
    receipts = await deliver(telegram, message)
    places = {"topic": (forum, topic), "General": (forum, None), "own chat": (ann.chat, None)}
    assert [(chat, one.thread) for chat in (forum, ann.chat) for one in chat.messages] == [places[place]]
    assert not any(isinstance(one, Blocked) and one.chat == address_of(ann.id) for one in receipts)


async def test_a_bare_command_is_heard_only_while_the_bot_was_the_last_bot_to_write(telegram, ann):
    group = ann.create_group()
    ann.inside(group).send("/first")
    await deliver(telegram, Message(address_of(group.id), "Hello"))
    ann.inside(group).send("/second")
    telegram.person(is_bot=True).inside(group).send("Another bot")
    ann.inside(group).send("/third")
    ann.inside(group).send(f"/fourth@{telegram.username}")
    assert [event.name for event in heard(telegram)] == ["second", "fourth"]


async def test_a_command_tells_its_topic_and_whether_its_sender_is_hidden(telegram, ann):
    forum = ann.create_group(forum=True)
    topic = forum.create_topic()
    ann.inside(forum, thread=topic).send(f"/digest@{telegram.username}")
    ann.inside(forum, anonymous=True).send(f"/digest@{telegram.username}")
    seen = [
        (event.thread, event.anonymous, event.account.address == address_of(ann.id))
        for event in heard(telegram)
    ]
    assert seen == [(topic, False, True), (None, True, False)]


def test_a_reply_outside_a_forum_is_in_no_topic():
    reply = {"chat": {"id": -5}, "from": {"id": 7}, "text": "/status", "message_thread_id": 40}
    assert event_from({"message": reply}, 0, "bot").thread is None


def test_a_message_stored_under_schema_1_loads():
    stored = (
        '{"chat":["telegram","7",0],"text":"a","heading":"","buttons":[[["Go","x"]]],"priority":1,"card":"","edits":null,'
        '"retires":null,"protected":false,"code":"","delay":0.0,"optional":false,"attachment":null}'
    )
    assert ITEM.validate_json(stored) == Message(address_of(7), "a", buttons=((("Go", "x"),),))
