"""The methods say what was done, and cite what they use."""

import re
from dataclasses import replace

import pandas as pd
import pytest

from analysis.findings.findings import Findings
from analysis.formatting.materials import materials
from analysis.prose.method import methods
from analysis.report.sections.method import bibtex, references
from analysis.verbs import analyze
from content.importers.record import RECORD_FILE, ImportRecord, Sampling
from report_datasets import Read, make_study, spelled
from reviewed_studies import gap_study


@pytest.mark.parametrize(
    ("record", "said"),
    [
        (
            ImportRecord(documents=9, candidates=7, sampling=Sampling(size=2, seed=5), measured_on="source"),
            "We drew 2 at random (seed 5), spread evenly over any genres, from the 7 texts of 50 to 200 "
            "words (counted in the source) that 9 documents gave.",
        ),
        (
            ImportRecord(importer="documents", documents=1, candidates=2, shortened=2, cutting="passages"),
            "We took all the 2 texts that 1 document gave. In 2 cases, a text was a passage of a longer "
            "document, split at the same paragraph in every system.",
        ),
    ],
)
def test_the_materials_name_the_languages_the_sampling_and_the_cutting(record, said):
    study = make_study(texts=2).replaced(record={RECORD_FILE: record.model_dump_json()})
    assert " ".join(materials(study)) == (
        f"The texts were translated from Polish into English. {said} The study had 8 multiple-choice "
        "questions written outside Matura."
    )


def test_imported_ratings_are_mentioned_with_their_own_scale():
    dataset = replace(spelled([Read("a", "+", ratings={"fluency": 2})]), rating_range=(1, 7))
    assert (
        "Readers rated fluency from 1 (worst) to 7 (best). The ratings were collected outside Matura, and "
        "rescaled in equal steps to run from 1 to 4."
    ) in methods(Findings(dataset))


def test_matura_does_not_claim_to_have_graded_a_table_that_came_graded():
    study = gap_study()
    gap = study.gaps[0]
    rows = pd.DataFrame([{"participant": "p", "text": gap.text, "system": "alpha", "question": gap.id}])
    graded, typed = (
        methods(analyze(table, study=study).assessment.findings)
        for table in (rows.assign(correct=1), rows.assign(key=gap.key, answer=gap.key))
    )
    assert "graded outside Matura" in graded and "matched the key" not in graded
    assert "matched the key" in typed and "graded outside Matura" not in typed


def test_every_work_that_is_cited_has_its_bibtex_and_no_other():
    reads = [Read(system, signs) for system in "ab" for signs in ("+-", "++", "--")]
    text = methods(Findings(spelled(reads)))
    keys = re.findall(r"^@\w+\{(\w+),", bibtex(text), re.M)
    assert keys == ["fuji1999evaluation", "wojak2010matura", "bell2002bias"]
    assert len(set(re.findall(r", (?:19|20)\d\d[;)]", text))) == len(keys)
    assert references(text).startswith("Fuji (1999), “Evaluation Experiment for Reading")


@pytest.mark.parametrize(
    ("record", "said"),
    [
        (
            '{"density": 20.0, "per_text": 10, "seed": 3, "texts": ["t1"]}',
            [
                "In 1 text, Matura chose content words at random (seed 3): at most 20% of a sentence, and "
                "10 in a text."
            ],
        ),
        ("edited", []),
    ],
)
def test_the_materials_say_how_gaps_were_chosen(record, said):
    found = materials(gap_study().replaced(record={"record/gaps.jsonl": record}))
    assert found[1:] == ["There were 3 gaps in all.", *said]
