"""Check a study, plan it, and analyse answers: for the command line, the chat and notebooks alike.

Each verb imports its libraries when it runs, so that a study's errors do not wait for pandas.
"""

import os
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

from content.checks.overview import overview
from content.loading import Checked, load_study
from content.model.study import Study, writer_name
from content.problems import Refusal
from content.text.phrases import counted, quoted, suggestion

if TYPE_CHECKING:
    import pandas as pd

    from analysis.planning.plan import Plan
    from analysis.results import Results

Answers: TypeAlias = "pd.DataFrame | Path | str"


@dataclass(frozen=True, repr=False)
class Check(Checked):
    """A study's problems, and the study itself if none of them is an error."""

    @property
    def overview(self) -> list[str]:
        """What a participant will face, and how many are needed. Empty if the study has errors."""
        if self.study is None or self.study.is_unfinished:
            return []
        from analysis.planning.plan import Plan
        from analysis.planning.plan_text import readers_line

        try:
            readers = readers_line(Plan(self.study, self.study))
        except Refusal as nothing_to_compare:
            readers = f"Readers needed: unknown. {nothing_to_compare}"
        return [*overview(self.study), readers]

    def __repr__(self) -> str:
        lines = [f"{problem.level}: {problem}" for problem in self.problems]
        if self.problems:
            errors, warnings = len(self.errors), len(self.problems) - len(self.errors)
            lines += ["", f"{counted(errors, 'error')}, {counted(warnings, 'warning')}."]
        else:
            lines.append("No problems found.")
        if self.study:
            lines += ["", *self.overview]
        return "\n".join(lines)


def check(study: Path | str) -> Check:
    """Find every problem in a study's folder, zip or workbook. A bad study raises nothing."""
    loaded = load_study(Path(study))
    return Check(loaded.study, loaded.problems)


def plan(
    study: Study | Path | str,
    *,
    difference: float | str | None = None,
    readers: int | None = None,
    power: float | str = 80,
    score: float | str | None = None,
    pilot: "Answers | None" = None,
    goal: str = "",
    baseline: str = "",
    margin: float | str | None = None,
    expect: Sequence[float] | str = (),
    claim: str = "",
    minutes: float | None = None,
) -> "Plan":
    """Work out the readers needed to detect a difference, and what a number of `readers` can detect.

    `difference`, `power` and `score` can each be written as 10, "10%" or 0.1. `goal`, `baseline`, `margin`
    and `claim` replace the study's. `expect` has a score for each system, in place of `difference` and
    `score`. With `minutes`, each reader gets as many texts as usually fit in that time.
    """
    from analysis.data.importing import read_answers
    from analysis.planning.drafts import load_draft, with_goal, with_minutes, with_stand_ins
    from analysis.planning.plan import Plan
    from analysis.planning.planner import MAX_READERS
    from analysis.planning.variances import from_pilot

    lead = _proportion("--difference", 10 if difference is None else difference, 1, 90)
    average = None if score is None else _proportion("--score", score, 5, 95)
    if readers is not None and not 1 <= readers <= MAX_READERS:
        raise Refusal(f"--readers must be from 1 to {MAX_READERS:,}.")
    if pilot is not None and score is not None:
        raise Refusal("Give --pilot or --score, not both: a pilot has its own average score.")

    written = study if isinstance(study, Study) else load_draft(Path(study))
    study = with_minutes(with_stand_ins(with_goal(written, goal, baseline, margin, claim)), minutes)
    planned = Plan(written, study, lead, _proportion("--power", power, 50, 99), average, readers)
    if len(expect):
        if difference is not None or score is not None or study.settings.margin:
            raise Refusal("--expect sets the difference and the score. Give it without those, or a margin.")
        typed = expect.replace(",", " ").split() if isinstance(expect, str) else expect
        planned = planned.expecting([_proportion("--expect", one, 1, 99) for one in typed])
    if pilot is None:
        return planned
    if planned.design.rated:
        raise Refusal("--pilot measures how answers vary, and this study has only ratings. Leave it out.")
    dataset = read_answers(pilot)
    kind = dataset.question_kind
    # A table that is graded already, and has no study, does not show what was asked.
    if (dataset.study or kind.needs_review) and kind is not study.question_kind:
        raise Refusal(
            f"--pilot has answers to {kind.plural}, but this plan is for "
            f"{study.question_kind.plural}, whose scores vary differently. Leave it out."
        )
    return replace(planned, variances=from_pilot(dataset, planned.design.spread), warnings=dataset.notes)


def analyze(
    answers: Answers,
    *,
    study: Study | Path | str | None = None,
    reference: str = "",
    ratings: "Answers | None" = None,
    rating_range: str = "",
    review: "Answers | None" = None,
    goal: str = "",
    baseline: str = "",
    margin: float | str | None = None,
    claim: str = "",
) -> "Results":
    """Compare the systems in a DataFrame of answers, a file of answers, or an export's folder or zip.

    `study` adds its wording, tags, order and reference. `reference` names a system that is not ranked.
    `ratings` go beside the answers, and `rating_range` is their worst and best, such as "1-7".
    `review` is the table of `review_table`, filled in.
    `goal`, `baseline`, `margin` (in points) and `claim` take the place of the study's settings.
    """
    from analysis.data.importing import read_answers
    from analysis.data.review import reviewed
    from analysis.findings.findings import Findings, with_goal
    from analysis.results import Results

    left_out = []
    if isinstance(study, Path | str):
        checked = load_study(Path(study))
        study = checked.required(Path(study))
        left_out = [f"{problem}." for problem in checked.problems if problem.in_report]
    dataset = read_answers(answers, study, ratings, rating_range)
    dataset = replace(dataset, notes=(*dataset.notes, *left_out))
    if review is not None:
        dataset = reviewed(dataset, review)
    if reference:
        if reference not in (systems := Findings(dataset).systems):
            remedy = suggestion(reference, systems)
            raise Refusal(f"--reference: no system is called {quoted(reference)}; {remedy}")
        if dataset.reference_system not in ("", reference):
            raise Refusal(f"--reference: the study's own is {quoted(dataset.reference_system)}")
        dataset = replace(dataset, reference=reference)
    return Results(with_goal(dataset, goal, baseline, margin, claim))


def review_table(results: "Results") -> "pd.DataFrame":
    """The typed answers that await review, with a column `accept` to fill in."""
    from analysis.data.review import review_of, table_of

    return table_of(review_of(results.dataset), results.dataset.name)


@dataclass(frozen=True, eq=False)
class Asked:
    """`requests` are the files that await a reply, each with its reply's file. `problem` stopped a server."""

    table: "pd.DataFrame"
    requests: Mapping[Path, Path]
    problem: str = ""


def ask_model(
    table: Answers,
    *,
    folder: Path | str = "review",
    model: str = "",
    tell: Callable[[str], None] = print,
    keep: "Callable[[pd.DataFrame], object] | None" = None,
) -> Asked:
    """Have a model fill in a review's table: at MATURA_MODEL_URL, or else by files in `folder`.

    `keep` is given the rows that each reply of a server fills in, as it comes.
    """
    from analysis.data.review import as_read, undecided, with_verdicts
    from content.authoring import reviewing
    from content.authoring.model_client import ModelClient, has_server

    rows, model = as_read(table), writer_name(model)
    if not has_server(os.environ):
        filled = with_verdicts(rows, reviewing.read_replies(Path(folder)), model)
        if not (model or filled.equals(rows)):
            raise Refusal('The report must name the model that wrote these replies. Add --model "NAME".')
        return Asked(filled, reviewing.write_requests(Path(folder), undecided(filled).to_dict("records")))
    verdicts, problem = dict[str, bool](), ""
    with closing(ModelClient(os.environ, tell, model)) as client:
        try:
            for new in reviewing.ask_server(client, undecided(rows).to_dict("records"), tell):
                verdicts |= new
                if keep and new:
                    keep(with_verdicts(rows[rows["id"].isin(new)], new, client.name))
        except (Refusal, KeyboardInterrupt) as stop:
            # What has been paid for is kept.
            problem = str(stop) or "Stopped."
    return Asked(with_verdicts(rows, verdicts, client.name), {}, problem)


def _proportion(option: str, given: float | str, low: int, high: int) -> float:
    """People write 10, 10% and 0.1. No range goes under 1%, so these cannot be confused."""
    text = str(given)
    with suppress(ValueError):
        value = float(text.removesuffix("%").replace(",", "."))
        share = value if value < 1 and not text.endswith("%") else value / 100
        if low / 100 <= share <= high / 100:
            return share
    raise Refusal(f"{option} must be from {low} to {high} (or {low / 100} to {high / 100}), not {text}.")
