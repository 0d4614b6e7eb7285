"""A dataset's scores and comparisons, each worked out once, when first needed."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from statistics import fmean

import numpy as np
import pandas as pd

from analysis.data import scoring
from analysis.data.dataset import Dataset, Standing
from analysis.data.research_question import ResearchQuestion
from analysis.findings import contrast, questions
from analysis.findings.measure import INFORMATIVENESS, Measure
from analysis.findings.roster import Roster
from analysis.stats import deciding
from analysis.stats.decision import Decision, RaceHistory, SystemScore
from analysis.stats.loss import Lost
from analysis.stats.rules import Rules
from content.model.race import ROUNDS, Look
from content.model.settings import Claim, Goal, Scale
from content.model.study import NO_TEXT

_OF_AN_ANSWER = [
    "sitting",
    "participant",
    *scoring.CELL,
    "question",
    "answer",
    "outcome",
    "correct",
    "seconds",
]
_CHOSEN_LATER = (
    "This is not the study's own report: its goal, claim, baseline or margin was chosen after the answers "
    "were in. That gives a second chance of a result. If you publish it, say so."
)


@dataclass(frozen=True)
class Findings:
    dataset: Dataset
    anytime_only: bool = False

    @cached_property
    def rules(self) -> Rules:
        """The one place where the goal and the standing choose the tests."""
        dataset, standing = self.dataset, self.dataset.standing
        asked = dataset.research_question or ResearchQuestion.of(dataset.study)
        anytime = self.anytime_only or not standing.single_look
        if dataset.looks and asked.goal is not Goal.BEST:
            # A race's size depends on its scores, which only the race's own rules allow for.
            anytime = True
        elif dataset.looks and dataset.looks[-1].winner and standing is not Standing.EXTENDED:
            # A race that is won has ended by its plan, even while its last readers finish.
            anytime = False
        return Rules(
            self.systems,
            goal=asked.goal,
            claim=asked.claim,
            baseline=asked.baseline,
            margin=asked.margin,
            order=dataset.study.settings.order if dataset.study else (),
            reference=self.dataset.reference_system,
            anytime=anytime,
            running=standing is Standing.RUNNING,
            planned_sittings=dataset.planned_sittings,
        )

    @property
    def decision(self) -> Decision:
        """What the verdict says."""
        return self.primary.decision

    def decide(self, scores: pd.DataFrame, measure: str) -> Decision:
        """Only the primary measure has a margin, or a best system."""
        rules, race = self.rules, None
        if measure != self._primary_name:
            rules = replace(rules, margin=None)
            if rules.goal is Goal.BEST:
                rules = replace(rules, goal=Goal.RANKING, order=())
        elif self._is_race:
            race = self._replayed(scores)
        return deciding.decide(self._coded(scores, measure), rules, self._roster.lost(scores, measure), race)

    @cached_property
    def control(self) -> Measure | None:
        """Each system against the readers who had no text, as a family of its own. None without both."""
        dataset, scores = self.dataset, self._scores[INFORMATIVENESS]
        control = scoring.sitting_scores(scoring.completed_answers(dataset, "control"))
        if control.empty or scores.empty:
            return None
        scores = pd.concat([scores, control], ignore_index=True)
        roster = Roster(dataset.sittings[dataset.sittings["kind"] != "pilot"], dataset.erased)
        rules = replace(self.rules, systems=(NO_TEXT, *self.systems), claim=Claim.THESE_TEXTS)
        rules = replace(rules, goal=Goal.BASELINE, baseline=NO_TEXT, margin=None)
        decision = deciding.decide(roster.coded(scores), rules, roster.lost(scores, INFORMATIVENESS))
        return Measure(INFORMATIVENESS, scores, decision)

    @cached_property
    def control_score(self) -> SystemScore | None:
        """The control read another mix of texts. On the systems' own, it lies as far below as they gained."""
        if not self.control or self.primary.is_rating or not (gains := self.control.decision.asked_pairs):
            return None
        own = {one.system: one.adjusted or one.score or 0 for one in self.decision.systems}
        level = fmean(own[pair.b] - (pair.difference or 0) for pair in gains)
        return self.control.decision.systems[0].moved_to(level)

    @property
    def shown_scores(self) -> list[SystemScore]:
        """The rows of every table and figure of the scores: the systems, then any control."""
        return [*self.decision.shown_systems, *filter(None, [self.control_score])]

    def scores_of(self, scores: pd.DataFrame) -> Decision:
        """The systems' scores on any part of the study, with no pair tested."""
        return deciding.score(self._roster.coded(scores), self.rules)

    def look(self, round: int) -> Look:
        """A race's look at the end of a round, after those that the dataset has."""
        scores, looks = self._scores[self._primary_name], self.dataset.looks
        lost = self._roster.lost(scores, self._primary_name)
        found = deciding.look(self._coded(scores, self._primary_name), self.rules, looks, round, lost)
        ended = set(self.sittings.loc[~scoring.under_way(self.sittings), "sitting"])
        return replace(found, seen=tuple(sorted(ended.difference(*(look.seen for look in looks)))))

    @property
    def _is_race(self) -> bool:
        """If not, the goal `best` is decided at one look."""
        dataset = self.dataset
        own_goal = ResearchQuestion.of(dataset.study).goal
        ran = own_goal is Goal.BEST and dataset.standing is not Standing.IMPORTED
        return self.rules.goal is Goal.BEST and (ran or bool(dataset.looks))

    def _replayed(self, scores: pd.DataFrame) -> RaceHistory:
        standing = self.dataset.standing
        race = RaceHistory(
            self.rules.competitors,
            self.dataset.looks,
            corrected=self._is_corrected,
            replanned=standing is Standing.EXTENDED,
        )
        if standing.single_look and not race.is_over:
            race = replace(race, looks=(*race.looks, Look(ROUNDS)))
        return deciding.replay(race, self._seen_by(race.looks, scores), self.rules)

    def _seen_by(self, looks: Sequence[Look], scores: pd.DataFrame) -> Iterator[tuple[pd.DataFrame, Lost]]:
        seen = set[str]()
        for look in looks:
            # The last round's look is at the whole study.
            seen.update(self.sittings["sitting"] if look.round >= ROUNDS else look.seen)
            part = scores[scores["sitting"].isin(seen)]
            yield self._coded(part, self._primary_name), self._roster.lost(part, self._primary_name, seen)

    @cached_property
    def _is_corrected(self) -> bool:
        """Whether a researcher corrected a key, excluded something, or edited the export."""
        answers = self.dataset.answers[self.dataset.answers["kind"] == "main"]
        return bool(
            self.dataset.standing is Standing.IMPORTED
            or (self.sittings["left_out"] == "researcher").any()
            or ((answers["excluded"] == 1) | (answers["correct"] != answers["first_correct"])).any()
        )

    @cached_property
    def sittings(self) -> pd.DataFrame:
        """All but those of pilots and the control, scored or not."""
        return self.dataset.sittings[self.dataset.sittings["kind"] == "main"]

    @cached_property
    def abandoned(self) -> "pd.Series[bool]":
        """Which `sittings` were."""
        return (self.sittings["status"] == "abandoned") & (self.sittings["scored"] == 0)

    @cached_property
    def systems(self) -> tuple[str, ...]:
        """By name where they have no order, so that a study and its export pair them the same way round."""
        study = self.dataset.study
        order, listed = (study.settings.order, study.systems) if study else ((), ())
        others = {*self.sittings["system"].unique(), *listed} - {NO_TEXT, *order}
        return (*order, *sorted(others, key=lambda name: (name.casefold(), name)))

    @cached_property
    def answers(self) -> pd.DataFrame:
        """Those that count."""
        answers = self.dataset.answers
        columns = [*_OF_AN_ANSWER, *answers.columns.intersection(list(self.dataset.question_kind.columns))]
        rows = answers[[*columns, "scored", "kind", "attention_check", "excluded"]]
        return scoring.on_content(scoring.scored(rows))[columns]

    @cached_property
    def cells(self) -> pd.DataFrame:
        cells = scoring.cell_scores(self.answers, self._scores[INFORMATIVENESS])
        return cells.assign(direction=self.directions(cells))

    @cached_property
    def _scores(self) -> dict[str, pd.DataFrame]:
        """By measure: those of the answers, even if there are none, and then each scale that was rated."""
        scores = {INFORMATIVENESS: scoring.sitting_scores(self.answers)}
        ratings = scoring.scored(self.dataset.ratings)
        for scale in Scale:
            if len(rows := ratings[ratings["scale"] == scale.value]):
                scores[scale.value] = scoring.rating_scores(rows)
        return scores

    @cached_property
    def _measures(self) -> dict[str, Measure]:
        return {name: Measure(name, rows, self.decide(rows, name)) for name, rows in self._scores.items()}

    @property
    def comprehension(self) -> Measure:
        return self._measures[INFORMATIVENESS]

    @property
    def ratings(self) -> list[Measure]:
        return [measure for measure in self._measures.values() if measure.is_rating]

    @property
    def measures(self) -> list[Measure]:
        return [measure for measure in self._measures.values() if len(measure.scores)]

    @cached_property
    def compared(self) -> "pd.Series[bool]":
        """Which `sittings` are in a comparison: a scored one is not, if all its questions are excluded."""
        used = pd.concat([scores["sitting"] for scores in self._scores.values()])
        return self.sittings["sitting"].isin(used)

    @property
    def primary(self) -> Measure:
        """What the verdict is about: the answers, unless the study only asks for ratings."""
        return self._measures[self._primary_name]

    @cached_property
    def _primary_name(self) -> str:
        study, scales = self.dataset.study, list(self._scores)[1:]
        asks = len(self.answers) or (study and any(not question.is_check for question in study.all_questions))
        return scales[0] if scales and not asks else INFORMATIVENESS

    def _coded(self, scores: pd.DataFrame, measure: str) -> pd.DataFrame:
        if measure != INFORMATIVENESS or self._unreviewed.empty:
            return self._roster.coded(scores)
        more = scores["sitting"].map(self._unreviewed).fillna(0) / scores["answers"]
        return self._roster.coded(scores.assign(lenient=(scores["score"] + more).clip(upper=1)))

    @cached_property
    def _unreviewed(self) -> "pd.Series[int]":
        """How many answers of each sitting await review."""
        answers = self.dataset.answers
        return scoring.on_content(answers[answers["unreviewed"] == 1])["sitting"].value_counts()

    @cached_property
    def _roster(self) -> Roster:
        study = self.dataset.study
        documents = {text.id: text.document for text in study.texts if text.document} if study else {}
        return Roster(self.sittings, self.dataset.erased, documents)

    @cached_property
    def chance_level(self) -> float | None:
        """What guessing would score on the questions that count; None unless all their options are known.

        Gaps have none: how many words can be guessed from their sentences is what the control measures.
        """
        study = self.dataset.study
        if not study or self.answers.empty or not self.dataset.question_kind.has_options:
            return None
        asked = self.answers.groupby(scoring.QUESTION)
        levels = np.array(scoring.chance_levels(study, asked.size().index, unknown=np.nan))
        if np.isnan(levels).any():
            return None
        each = pd.Series(levels[asked.ngroup().to_numpy()], self.answers.index)
        return float(each.groupby(self.answers["sitting"], sort=False).mean().mean())

    @cached_property
    def not_above_chance(self) -> tuple[str, ...]:
        """Systems whose interval reaches down to `chance_level`. One with no adjusted score is not judged."""
        if (chance := self.chance_level) is None:
            return ()
        ranked = self.comprehension.decision.ranked
        return tuple(score.system for score in ranked if score.interval and score.interval.low <= chance)

    @cached_property
    def replies(self) -> pd.DataFrame:
        return questions.tally(self.answers)

    @cached_property
    def control_replies(self) -> pd.DataFrame:
        return questions.tally(scoring.completed_answers(self.dataset, "control"))

    @cached_property
    def health(self) -> pd.DataFrame:
        return questions.health(self.replies, self.control_replies, self.dataset)

    @cached_property
    def by_system(self) -> pd.DataFrame:
        return questions.by_system(self.replies)

    @cached_property
    def most_harmful(self) -> pd.DataFrame:
        return questions.most_harmful(self.replies, self.by_system)

    @cached_property
    def misled(self) -> pd.DataFrame:
        return contrast.misled(self.dataset.study, self.replies, self.by_system, self.most_harmful)

    @cached_property
    def points_lost(self) -> pd.DataFrame:
        return contrast.points_lost(self.dataset.study, self.answers)

    @cached_property
    def questions_in_1000_words(self) -> float | None:
        return contrast.questions_in_1000_words(self.dataset.study)

    def directions(self, rows: pd.DataFrame) -> list[str]:
        texts = self.sittings[[*scoring.TEXT, "source_language"]].drop_duplicates(scoring.TEXT)
        found = {(text, into): _direction(source, into) for text, into, source in texts.to_numpy()}
        return [found[text] for text in zip(rows["text"], rows["language"], strict=True)]

    def text_names(self, rows: pd.DataFrame) -> list[str]:
        """With the language, where a text was read in more than one."""
        texts = zip(rows["text"], rows["language"], strict=True)
        return [f"{text} ({language})" if text in self._multilingual else text for text, language in texts]

    @cached_property
    def _multilingual(self) -> set[str]:
        texts = self.dataset.sittings[scoring.TEXT].drop_duplicates()["text"]
        return set(texts[texts.duplicated()])

    @cached_property
    def awaiting_review(self) -> int:
        return scoring.awaiting_review(self.dataset)

    @cached_property
    def fingerprint(self) -> str:
        """Of the scores compared, whatever their order."""
        digest = hashlib.sha256()
        for measure in self.measures:
            rows = measure.scores[["participant", *scoring.CELL, "score"]].round(9)
            digest.update(np.sort(pd.util.hash_pandas_object(rows, index=False).to_numpy()).tobytes())
        return digest.hexdigest()[:12]

    @cached_property
    def stamp(self) -> str:
        """A label for every table and figure, since each may be pasted elsewhere alone."""
        rows = self.dataset.sittings if len(self.dataset.sittings) else self.dataset.participants
        return "Simulated readers" if rows["simulated"].any() else ""


def with_goal(
    dataset: Dataset, goal: str, baseline: str, margin: float | str | None, claim: str = ""
) -> Dataset:
    """Asks a dataset another question than its study did. What is not given comes from the study."""
    own, findings = ResearchQuestion.of(dataset.study), Findings(dataset)
    asked = own.overridden(goal, baseline, margin, claim).among(findings.systems, findings.rules.competitors)
    if asked == own:
        return dataset
    was_planned = dataset.study and dataset.standing is not Standing.IMPORTED
    return replace(
        dataset,
        research_question=asked,
        notes=(*dataset.notes, _CHOSEN_LATER) if was_planned else dataset.notes,
    )


def _direction(source: str, language: str) -> str:
    if source and language:
        return f"{source} → {language}"
    return f"into {language}" if language else f"from {source}" if source else "unstated"
