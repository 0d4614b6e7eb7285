"""What holds after any order of taps, repeats, commands, outages and deadlines."""

from collections import defaultdict
from dataclasses import replace
from random import Random

from hypothesis import given
from hypothesis import strategies as st

from bot.conversation.records import ENDINGS, Step
from bot.conversation.world import Phase, occupy
from content.allocation.occupancy import Occupancy
from wanderings import go_on, halls, wander

seeds = st.integers(0, 10**6)


def sittings_of(hall):
    return {
        (enrolment.pseudonym, number): sitting
        for phone in hall.phones
        for enrolment in phone.person.enrolments
        for number, sitting in enumerate(enrolment.sittings)
        if not enrolment.previewed
    }


@given(halls(), seeds)
def test_no_record_gains_a_field_that_its_class_lacks(hall, seed):
    rng = Random(seed)
    for _ in range(40):
        wander(hall, rng)
        for person in (phone.person for phone in hall.phones):
            sittings = (sitting for one in person.enrolments for sitting in one.sittings)
            for record in filter(None, (person, person.card, *person.enrolments, *sittings)):
                assert vars(record) == vars(replace(record))


@given(halls(), seeds)
def test_answers_are_final_texts_are_met_once_and_clocks_keep_their_limits(hall, seed):
    rng, read = Random(seed), defaultdict(dict)
    after = sittings_of(hall)
    for _ in range(200):
        wander(hall, rng)
        before, after = after, sittings_of(hall)

        assert before.keys() <= after.keys() or any(phone.farewell for phone in hall.phones)
        for key, now in after.items():
            if before.get(key) is now:
                continue
            was = before.get(key, now)
            assert (now.cell, now.questions) == (was.cell, was.questions)
            assert now.answers[: len(was.answers)] == was.answers
            assert now.ratings[: len(was.ratings)] == was.ratings
            assert was.running or not now.running
            assert was.seconds <= now.seconds <= now.limit
            asked = [deal.question for deal in now.questions]
            assert [a.question for a in now.answers] == asked[: len(now.answers) if now.running else None]
        for phone in hall.phones:
            assert not any(enrolment.in_sitting for enrolment in phone.person.enrolments[:-1])
            for one in phone.person.enrolments:
                for sitting in () if one.previewed else one.sittings:
                    first = read[phone].setdefault((one.study, sitting.cell.text), one.pseudonym)
                    assert first == one.pseudonym
                assert len({sitting.cell.text for sitting in one.sittings}) == len(one.sittings)


@given(halls(), seeds)
def test_the_running_sums_are_right_and_no_place_is_held_for_ever(hall, seed):
    rng = Random(seed)
    for _ in range(rng.randrange(150)):
        wander(hall, rng)
    recount = defaultdict(Occupancy)
    for phone in hall.phones:
        for enrolment in phone.person.enrolments:
            occupy(recount[enrolment.study, enrolment.round], enrolment)

    assert all(places == recount[key] for key, places in hall.world.occupancy.items())
    for phone in hall.phones:
        phone.online = True
        phone.deliver()
    hall.wait(3 * 3600)
    assert all(places.is_quiet for places in hall.world.occupancy.values())


@given(halls(), seeds)
def test_start_always_leads_to_an_ending(hall, seed):
    rng = Random(seed)
    for _ in range(rng.randrange(150)):
        wander(hall, rng)
    hall.change(phase=Phase.OPEN)
    for phone in hall.phones:
        phone.online = True
        phone.deliver()
    hall.wait(3 * 3600)

    for phone in hall.phones:
        phone.send("/start")
        for _ in range(60):
            if phone.person.card and phone.step is not Step.END:
                go_on(phone, rng)
        assert not phone.enrolment or phone.enrolment.status in ENDINGS
