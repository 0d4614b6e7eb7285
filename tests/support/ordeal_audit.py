"""After an ordeal: what the simulated readers did, set against what the database holds."""

import re
import sqlite3
from bisect import bisect_right
from collections import Counter, defaultdict
from contextlib import closing
from itertools import accumulate, pairwise

from bot.simulator.readers import LANGUAGE, REFUSALS, CardKind
from content.wording.catalogue import Catalogues
from lone_reader import ACCOUNT

# A poll may be this late before it is a downtime, and a tap that just misses one waits for two.
MOST_OVERCHARGE = 5
_ROUNDING = 0.01


class Audit:
    def __init__(self, ordeal, study):
        self.problems = []
        self.overcharges = []
        self._ordeal, self._study = ordeal, study
        self._refusals = set(map(Catalogues(study).pick(LANGUAGE), REFUSALS))
        polls = [call for call in ordeal.telegram.calls if call.method == "getUpdates"]
        self._polled_at = [call.at for call in polls]
        self._offsets = list(accumulate((call.params.get("offset", 0) for call in polls), max))
        with closing(sqlite3.connect(ordeal.database)) as db:
            self._expect(db.execute("PRAGMA integrity_check").fetchall(), [("ok",)], "the file's integrity")
            sittings = _by_account(db, "text, reading_seconds, outage", "sittings", "number")
            answers = _by_account(db, "text, system, question, option, a.seconds", *_within("answers"))
            ratings = _by_account(db, "text, rating", *_within("ratings"))
            on_web = [
                _by_account(db, *query, who="outside_id")
                for query in (
                    ("text, reading_seconds", "sittings", "number"),
                    ("text, question, option, a.seconds", *_within("answers")),
                    ("rating", *_within("ratings")),
                )
            ]
        for number, reader in enumerate(ordeal.web_readers):
            self._check_web_reader(reader, *(table[f"web-{number}"] for table in on_web))
        self.web_answers = sum(len(rows) for id, rows in on_web[1].items() if id)
        self.answers = sum(map(len, answers.values()))
        self.flagged = sum(outage for rows in sittings.values() for *_, outage in rows)
        self.faults = Counter(str(call.fault) for call in ordeal.telegram.calls if call.fault)
        for reader in ordeal.readers:
            id = reader.person.id
            self._check_answers(reader, answers[id], ratings[id])
            self._check_texts(reader, sittings[id])
            # Blocking the bot is walking away, so the clock runs on.
            if reader not in ordeal.blocked:
                self._check_time(reader, sittings[id], answers[id])
        output = ordeal.bot.output
        self._expect(re.findall(r"Traceback.*|Could not.*|.*refused.*", output), [], "the log's errors")
        self._expect(ordeal.telegram.token.partition(":")[2] in output, False, "a token in the log")

    def _expect(self, found, wanted, what):
        if found != wanted:
            self.problems.append(f"{what}: {found}, not {wanted}")

    def _check_answers(self, reader, answers, ratings):
        options = {(q.text, q.id): q.options for q in self._study.questions}
        stored = [
            (text, system, id, "" if option is None else options[text, id][option])
            for text, system, id, option, _ in answers
        ]
        self._expect(stored, [(a.text, a.system, a.question, a.answer) for a in reader.answers], "answers")
        self._expect(ratings, [(rating.text, rating.value) for rating in reader.ratings], "ratings")
        self._expect(self._study.settings.completion.finished in reader.ending.text, True, "the code")
        # A card that comes twice is tapped twice, which must not make up for a first tap that was lost.
        later = [tap for choice in reader.choices for tap in choice.taps[1:] if tap.answered]
        self._expect([t.data for t in later if t.toast not in self._refusals], [], "second taps that counted")

    def _check_texts(self, reader, sittings):
        met = [text for choice in reader.choices for text in re.findall(r"Story \w+ (\w+)", choice.card.text)]
        self._expect(met, [text for text, *_ in sittings], "texts shown")
        self._expect(len(set(met)), len(met), "different texts")
        self._expect(len(met), self._study.settings.texts_per_participant, "texts read")

    def _check_time(self, reader, sittings, answers):
        questions = [[choice] for choice in reader.choices if choice.step is CardKind.QUESTION]
        readings = []
        for choice in reader.choices:
            if choice.step is CardKind.READ:
                readings += [[]] * ("Story" in choice.card.text)
                readings[-1].append(choice)
        charges = [row[-1] for row in answers] + [row[1] for row in sittings]
        for charged, cards in zip(charges, questions + readings, strict=False):
            over = charged - sum(choice.taps[0].at - choice.card.shown_at for choice in cards)
            self.overcharges.append(over)
            if over > MOST_OVERCHARGE * len(cards) or charged > sum(map(self._on_screen, cards)) + _ROUNDING:
                self.problems.append(f"charged {charged:.3f} s, which is {over:.3f} s more than was taken")

    def _check_web_reader(self, reader, sittings, answers, ratings):
        steps, options = reader.steps, {(q.text, q.id): q.options for q in self._study.questions}
        asked = [step for step in steps if step.is_question]
        stored = [options[text, id][option] for text, id, option, _ in answers]
        self._expect(stored, [step.answer for step in asked], "web answers")
        scale = [
            [one["label"] for (one,) in step.card["buttons"]].index(step.label) + 1 for step in _rated(steps)
        ]
        self._expect([rating for (rating,) in ratings], scale, "web ratings")
        self._expect(reader.tab.last["code"], self._study.settings.completion.finished, "the web code")
        self._expect([step.toast for step in steps if step.toast], [], "refused web taps")
        met = [text for step in steps for text in re.findall(r"Story \w+ (\w+)", step.card["text"])]
        self._expect(met, [text for text, _ in sittings], "web texts shown")
        self._expect(len(set(met)), self._study.settings.texts_per_participant, "different web texts")
        # A card cannot have been sent before the tap on the one before it.
        sent = {id(step): before.tapped for before, step in pairwise(steps)}
        readings = []
        for step in steps:
            if step.card["heading"].startswith("Part"):
                readings += [[]] if "Story" in step.card["text"] else []
                readings[-1].append(step)
        charges = [row[-1] for row in (*answers, *sittings)]
        for charged, cards in zip(charges, [[step] for step in asked] + readings, strict=False):
            over = charged - sum(step.tapped - step.shown for step in cards)
            self.overcharges.append(over)
            most = sum(_up(sent[id(step)], step.answered, self._ordeal.web_downtimes) for step in cards)
            if over > MOST_OVERCHARGE * len(cards) or charged > most + _ROUNDING:
                self.problems.append(f"charged {charged:.3f} s on the web, {over:.3f} s more than was taken")

    def _on_screen(self, choice):
        """From a card's showing until the bot confirmed its tap, less the time that the bot was down."""
        confirming = min(bisect_right(self._offsets, choice.taps[0].update.id), len(self._offsets) - 1)
        return _up(choice.card.shown_at, self._polled_at[confirming], self._ordeal.downtimes)


def _up(start, end, downtimes):
    return end - start - sum(max(0, min(end, up) - max(start, down)) for down, up in downtimes)


def _rated(steps):
    return [step for step in steps if step.card["heading"].startswith("Your opinion")]


def _within(table):
    return f"{table} a JOIN sittings s USING (enrolment)", "sitting, a.number", "s.number = sitting"


def _by_account(db, columns, source, order, where="true", who=ACCOUNT):
    found = defaultdict(list)
    sql = f"SELECT {who}, {columns} FROM {source} JOIN enrolments ON id = enrolment WHERE {where}"
    for account, *row in db.execute(f"{sql} ORDER BY {order}"):
        found[account].append(tuple(row))
    return found
