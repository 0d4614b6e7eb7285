"""The method's section: its paragraphs, with their references, departures from plan, and a signature."""

import re
from collections.abc import Iterator
from importlib.metadata import version
from importlib.resources import files

from analysis.data import scoring
from analysis.data.dataset import Dataset, Standing
from analysis.findings.findings import Findings
from analysis.formatting.names import listed
from analysis.prose.method import methods
from analysis.report.blocks import Block, Paragraph, folded
from analysis.stats.rules import ALPHA
from content.model.settings import Claim, Goal
from content.text.phrases import counted, first_few

_SIGNED = {
    "minutes", "seconds_per_question", "texts_per_participant", "min_proficiency", "ratings",
    "one_measure_each", "extra_answers", "questions_first", "order", "reference", "no_text_readers",
}  # fmt: skip


def blocks(findings: Findings) -> Iterator[Block]:
    text, opening = methods(findings), findings.dataset.opening
    yield from (Paragraph(paragraph, "quotable") for paragraph in text.splitlines())
    if opening:
        found = departures(findings.dataset)
        kept = "It has departed from that plan:" if found else "Its plan has not been changed since."
        yield Paragraph("Keeping to the plan", "heading")
        opened = f"The study opened with the hash {opening.digest}. Any pre-registration should have it too."
        yield Paragraph(f"{opened} {kept}")
        yield from (Paragraph(sentence, "point") for sentence in found)
        if other := opening.other_changes:
            yield Paragraph(f"These were changed too, and bear on no score or test: {listed(other)}.", "note")
    yield Paragraph(f"Signature: {signature(findings)}", "code")
    if text:
        yield Paragraph(references(text), "note")
        yield from folded("bibtex", "The references as BibTeX", [Paragraph(bibtex(text), "code")])


def bibtex(text: str) -> str:
    """The entries of the works that the text cites."""
    return "\n".join(f"{entry}\n" for entry, _ in _cited(text))


def references(text: str) -> str:
    def in_short(fields: dict[str, str]) -> str:
        authors = listed(name.partition(",")[0] for name in fields["author"].split(" and "))
        return f"{authors} ({fields['year']}), “{re.sub('[{}]', '', fields['title'])}”."

    return " ".join(in_short(fields) for _, fields in _cited(text))


def _cited(text: str) -> Iterator[tuple[str, dict[str, str]]]:
    entries = files("analysis.report").joinpath("templates/references.bib").read_text("utf-8")
    for entry in entries.strip().split("\n\n"):
        fields = dict(re.findall(r"(\w+) = \{(.*)\}", entry))
        if re.search(rf"\b{fields['author'].partition(',')[0]}\b[^;()]{{0,20}} {fields['year']}", text):
            yield entry, fields


def signature(findings: Findings) -> str:
    dataset, rules, decision = findings.dataset, findings.rules, findings.decision
    opened = dataset.opening.digest if dataset.opening else None
    fields = {
        "matura": version("matura"),
        "study": dataset.name,
        "hash": dataset.study.digest if dataset.study else None,
        "opened": opened if dataset.study and opened != dataset.study.digest else None,
        "data": findings.fingerprint,
        "readers": "simulated" if findings.stamp else None,
        "standing": dataset.standing.value,
        "test": "anytime" if rules.anytime else "ordinary",
        "family": "steps" if rules.by_steps else "baseline" if rules.baseline else "pairs",
        "goal": None if rules.goal is Goal.RANKING else rules.goal.value,
        "claim": None if rules.claim is Claim.THESE_TEXTS else rules.claim.value,
        "baseline": rules.baseline,
        "margin": rules.margin,
        "looks": len(dataset.looks) or None,
        "stages": decision.stages if decision.stages > 1 else None,
        "lost": sum(score.loss.lost for score in decision.systems) or None,
        "alpha": ALPHA,
        "planned": dataset.planned_sittings,
        **(dataset.study.settings.model_dump(mode="json", include=_SIGNED) if dataset.study else {}),
    }
    shown = {name: ",".join(value) if isinstance(value, list) else value for name, value in fields.items()}
    return " | ".join(f"{name}:{value}" for name, value in shown.items() if value not in (None, ""))


def departures(dataset: Dataset) -> list[str]:
    """One sentence each. The rules that leave readers out by themselves are part of the plan."""
    if dataset.opening is None:
        return []
    found = list(dataset.opening.departures)
    if dataset.standing is Standing.CLOSED_EARLY:
        found.append("The study was closed before its planned size or date.")
    answers = dataset.answers[dataset.answers["kind"] != "pilot"]
    excluded = answers.loc[answers["excluded"] == 1, scoring.QUESTION].drop_duplicates(["text", "question"])
    if names := sorted(excluded["text"] + "/" + excluded["question"]):
        how_many = counted(len(names), dataset.question_kind.noun)
        found.append(f"A researcher excluded {how_many}: {first_few(names, most=10)}.")
    people = dataset.participants
    if readers := int(((people["left_out"] == "researcher") & (people["pilot"] == 0)).sum()):
        found.append(f"A researcher excluded {counted(readers, 'reader')}.")
    return found
