from bot.delivery.api import Api
from bot.outgoing import Message
from bot.simulator import Simulator


async def test_the_heading_and_the_code_are_marked_and_nothing_else_is():
    async with Simulator() as telegram:
        ann, api = telegram.person(), Api(telegram.token, telegram.url)
        ann.send("hello")
        await api.send(Message(ann.id, "🏁 <b>C1</b> *is* it:\nC1", heading="👍 Done", code="C1"))
        await api.close()

    shown = ann.chat.last
    assert shown.text == "👍 Done\n\n🏁 <b>C1</b> *is* it:\nC1"
    assert [(one.type, shown.text[one.start : one.end], one.end) for one in shown.entities] == [
        ("bold", "👍 Done", 6),
        ("code", "C1", len(shown.text)),
    ]
