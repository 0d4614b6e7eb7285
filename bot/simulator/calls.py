"""Calls to the Bot API, and how they go wrong: refusals, planned faults and flood control."""

import math
import random
from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

Json = dict[str, Any]


@dataclass(slots=True)
class Call:
    """`status` is 0 until the reply leaves, and stays 0 if it never does."""

    method: str
    params: Json
    at: float
    status: int = 0
    reply: Json | None = None
    ended_at: float | None = None
    fault: str | None = None

    @property
    def chat(self) -> int | None:
        chat = self.params.get("chat_id")
        return chat if isinstance(chat, int) else None


class ApiError(Exception):
    def __init__(self, status: int, description: str, **parameters: int) -> None:
        super().__init__(description)
        self.body: Json = {"ok": False, "error_code": status, "description": description}
        if parameters:
            self.body["parameters"] = parameters


def bad_request(reason: str, **parameters: int) -> ApiError:
    return ApiError(400, f"Bad Request: {reason}", **parameters)


def too_many_requests(seconds: int) -> ApiError:
    return ApiError(429, f"Too Many Requests: retry after {seconds}", retry_after=seconds)


def query_too_old() -> ApiError:
    return bad_request("query is too old and response timeout expired or query ID is invalid")


class Fault(StrEnum):
    # The call has no effect.
    TOO_MANY_REQUESTS = "429"
    SERVER_ERROR = "5xx"
    DROP_BEFORE = "connection dropped before delivery"
    QUERY_TOO_OLD = "query too old"
    # The call has its effect, and the bot never hears so.
    HANG = "timeout after delivery"
    DROP_AFTER = "connection dropped after delivery"
    # A poll brings more than it should.
    REPEATED_UPDATES = "repeated updates"
    UNPARSABLE_UPDATE = "unparsable update"


ONLY_FOR = {
    Fault.QUERY_TOO_OLD: "answerCallbackQuery",
    Fault.REPEATED_UPDATES: "getUpdates",
    Fault.UNPARSABLE_UPDATE: "getUpdates",
}


@dataclass
class FaultRule:
    fault: Fault
    applies: Callable[[Call], bool]
    left: float
    retry_after: int

    def refuse(self) -> None:
        """Raises the fault's error, if it is one that Telegram replies with."""
        match self.fault:
            case Fault.TOO_MANY_REQUESTS:
                raise too_many_requests(self.retry_after)
            case Fault.SERVER_ERROR:
                raise ApiError(502, "Bad Gateway")
            case Fault.QUERY_TOO_OLD:
                raise query_too_old()


class FaultPlan:
    def __init__(self) -> None:
        self._rules: list[FaultRule] = []

    def once(
        self,
        fault: Fault,
        *,
        method: str | None = None,
        chat: int | None = None,
        when: Callable[[Call], object] = lambda call: True,
        times: float = 1,
        retry_after: int = 1,
    ) -> None:
        """Spoil the next call that fits, or the next `times` of them. `math.inf` makes an outage."""

        def applies(call: Call) -> bool:
            return method in (None, call.method) and chat in (None, call.chat) and bool(when(call))

        self._rules.insert(0, FaultRule(fault, applies, times, retry_after))

    def randomly(self, rates: Mapping[Fault, float], *, seed: int, retry_after: int = 1) -> None:
        """Apply each fault to any call with its chance, until `clear`."""
        dice = random.Random(seed)

        def at_rate(rate: float) -> Callable[[Call], bool]:
            return lambda call: dice.random() < rate

        self._rules += [FaultRule(one, at_rate(rate), math.inf, retry_after) for one, rate in rates.items()]

    def clear(self) -> None:
        self._rules.clear()

    def match(self, call: Call) -> FaultRule | None:
        for rule in self._rules:
            if rule.left > 0 and call.method == ONLY_FOR.get(rule.fault, call.method) and rule.applies(call):
                rule.left -= 1
                return rule
        return None


@dataclass(frozen=True)
class FloodLimits:
    """Telegram publishes rates but not burst sizes, so those are this simulator's choice."""

    overall_per_second: float = 30
    overall_burst: int = 30
    chat_per_second: float = 1
    chat_burst: int = 3
    group_per_minute: int = 20
    # Changes to command menus. Telegram publishes no figure, and bots report waits of minutes after a few.
    menus: int = 10
    menu_seconds: float = 600


class FloodControl:
    def __init__(self, limits: FloodLimits) -> None:
        self._limits = limits
        # Leaky buckets, each kept as the time at which it will be empty.
        self._overall = 0.0
        self._chats: dict[int, float] = defaultdict(float)
        # Until when a planned 429 shuts each chat.
        self.held: dict[int, float] = defaultdict(float)
        self._messages: dict[int, list[float]] = defaultdict(list)
        self._menus: list[float] = []

    def admit_menu(self, now: float) -> None:
        if len(self._menus) >= self._limits.menus:
            _refuse_until(self._menus[-self._limits.menus] + self._limits.menu_seconds, now)
        self._menus.append(now)

    def admit(self, chat: int, now: float) -> None:
        limits, sent = self._limits, self._messages[chat]
        overall = max(self._overall, now) + 1 / limits.overall_per_second
        own = max(self._chats[chat], now) + 1 / limits.chat_per_second
        allowed_at = max(
            overall - limits.overall_burst / limits.overall_per_second,
            own - limits.chat_burst / limits.chat_per_second,
            sent[-limits.group_per_minute] + 60 if chat < 0 and len(sent) >= limits.group_per_minute else 0,
            self.held[chat],
        )
        _refuse_until(allowed_at, now)
        self._overall, self._chats[chat] = overall, own
        sent.append(now)


def _refuse_until(allowed_at: float, now: float) -> None:
    # A millisecond absorbs rounding, so that a burst of exactly the limit passes.
    if (wait := allowed_at - now - 0.001) > 0:
        raise too_many_requests(math.ceil(wait))
