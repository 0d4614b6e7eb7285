import asyncio
import selectors
from collections import Counter
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.channels.telegram.pacing import RateLimiter
from bot.conversation.outgoing import Priority
from bot.simulator.calls import FloodControl, FloodLimits

SITTING, REPLY, RESEARCH, NEWCOMER = Priority


class SkippingSelector(selectors.DefaultSelector):
    now = 0.0

    def select(self, timeout=None):
        assert timeout is not None, "Someone would wait for ever."
        self.now += timeout
        return super().select(0)


class InstantLoop(asyncio.SelectorEventLoop):
    """Its clock jumps to the next timer, so the times below are exact on any machine."""

    def __init__(self):
        self.clock = SkippingSelector()
        super().__init__(self.clock)

    def time(self):
        return self.clock.now


def play(story):
    with asyncio.Runner(loop_factory=InstantLoop) as runner:
        return runner.run(story)


async def served_at(limiter, priority, arrives=0):
    await asyncio.sleep(arrives)
    await limiter.turn(priority)
    return asyncio.get_running_loop().time()


async def serve(limiter, arrivals):
    return await asyncio.gather(*(served_at(limiter, *arrival) for arrival in arrivals))


async def congested_at(moment, arrivals, coming=(), rate=30):
    limiter = RateLimiter(rate)
    crowd = asyncio.create_task(serve(limiter, arrivals))
    await asyncio.sleep(moment)
    found = limiter.congested(Counter(coming))
    await crowd
    return found


@settings(derandomize=True, deadline=None, max_examples=50)
@given(st.lists(st.tuples(st.sampled_from(Priority), st.floats(0, 3)), min_size=1, max_size=150))
def test_everyone_gets_a_turn_and_turns_are_never_closer_than_the_rate_allows(arrivals):
    times = sorted(play(serve(RateLimiter(30), arrivals)))

    assert all(later - earlier >= 1 / 30 for earlier, later in pairwise(times))
    assert times[-1] <= max(at for _, at in arrivals) + 1.05 * len(arrivals) / 30


def test_a_long_rush_uses_nearly_the_whole_rate_and_passes_flood_control():
    times = play(serve(RateLimiter(30), [(NEWCOMER, 0)] * 1800))

    flood = FloodControl(FloodLimits(overall_burst=1))
    for chat, at in enumerate(times, 1):
        flood.admit(chat, at)
    assert 60 < times[-1] < 63


def test_a_lone_message_does_not_wait():
    assert play(serve(RateLimiter(30), [(NEWCOMER, 0), (NEWCOMER, 5)])) == [0, 5]


def test_a_running_sitting_overtakes_newcomers_who_keep_their_order():
    *newcomers, sitting = play(
        serve(RateLimiter(30), [(NEWCOMER, n / 1000) for n in range(300)] + [(SITTING, 1)])
    )

    assert sitting < 1.04
    assert newcomers == sorted(newcomers)


def test_a_stall_is_not_made_up_for_with_a_burst():
    async def story():
        loop = asyncio.get_running_loop()
        loop.call_at(0.5, setattr, loop.clock, "now", 10)
        return await serve(RateLimiter(30), [(SITTING, 0)] * 100)

    assert sum(10 <= at < 10.03 for at in play(story())) == 2


def test_one_who_gives_up_waiting_holds_up_nobody():
    async def story():
        limiter = RateLimiter(1)
        first, second, third = (asyncio.create_task(served_at(limiter, REPLY)) for _ in range(3))
        await first
        second.cancel()
        return await third

    assert play(story()) < 2.1


def test_rate_zero_lifts_pacing():
    assert play(serve(RateLimiter(0), [(NEWCOMER, 0)] * 100)) == [0] * 100
    assert not play(congested_at(0, [], coming=[SITTING] * 1000, rate=0))


@pytest.mark.parametrize(
    ("waiting", "coming", "slow"),
    [
        ([], [], set()),
        ([NEWCOMER] * 5, [], set()),
        ([NEWCOMER] * 100, [], {NEWCOMER}),
        ([], [NEWCOMER] * 100, {NEWCOMER}),
        ([REPLY] * 100, [], {REPLY, RESEARCH, NEWCOMER}),
        ([SITTING] * 100, [], set(Priority)),
    ],
)
def test_only_those_behind_a_long_line_are_warned(waiting, coming, slow):
    assert play(congested_at(0.01, [(priority, 0) for priority in waiting], coming)) == slow


def test_a_short_line_is_slow_while_sittings_take_most_turns():
    arrivals = [(NEWCOMER, 2)] * 6 + [(SITTING, n / 27) for n in range(200)]

    assert max(play(serve(RateLimiter(30), arrivals))[:6]) > 4
    assert NEWCOMER in play(congested_at(2.01, arrivals))
    assert SITTING not in play(congested_at(2.01, arrivals))


def test_nobody_is_warned_once_the_rush_is_over():
    assert not play(congested_at(5, [(SITTING, 0)] * 100, coming=[NEWCOMER] * 5))
