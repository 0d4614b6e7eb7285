"""Awkward studies, of which a report could easily say something untrue."""

from dataclasses import replace

import pytest

from analysis.data.dataset import Standing
from analysis.data.importing import read_answers
from analysis.findings.findings import Findings
from analysis.prose.alerts import pilot_brief
from analysis.prose.method import methods
from analysis.prose.verdict import Assessment
from analysis.report.sections import measures, participation
from report_datasets import Read, make_study, spelled
from small_studies import with_question

WEAK, STRONG = ("+---", "+x--", "++--", "---x") * 2, ("++++", "+++-", "++++", "+-++") * 2


def group(system, patterns, *texts, **rest):
    return [Read(system, signs, text, **rest) for text in texts or ["t1"] for signs in patterns]


def said(dataset):
    return Assessment.of(dataset).verdict


def paragraph(dataset):
    return methods(Assessment.of(dataset).findings)


def marked(dataset, question, **columns):
    dataset.answers.loc[dataset.answers["question"] == question, list(columns)] = list(columns.values())
    return dataset


def undone(dataset):
    return next(variant for variant in Assessment.of(dataset).variants if "undone" in variant.rule)


def test_a_claim_covers_only_the_texts_that_both_systems_have():
    verdict = said(spelled(group("a", WEAK, "t1", "t2", "t3") + group("b", STRONG)))
    assert verdict.headline.startswith("Readers understood “b” better than “a” on the one text compared, by")
    assert "“b” and “a” have only 1 of the study's 3 texts in common." in verdict.details[-1]


def test_systems_with_no_texts_in_common_are_said_not_to_be_compared():
    reads = group("a", WEAK, "t1", "t2") + group("b", STRONG, "t1", "t2")
    verdict = said(spelled(reads + group("c", WEAK, "t3") + group("d", WEAK, "t3")))
    assert "“b” better than “a” on the texts compared" in verdict.headline
    assert verdict.details[-2].endswith("compare “a” with “c”, “a” with “d”, “b” with “c” and “b” with “d”.")


def test_a_gap_found_through_a_third_system_is_called_so():
    middling = ("++--", "+++-") * 4
    verdict = said(spelled(group("a", WEAK) + group("b", middling, "t1", "t2") + group("c", STRONG, "t2")))
    assert verdict.headline.startswith("Of the 3 systems, readers understood “c” best on the one text")
    assert any(
        text.startswith("For “c” over “a”, the two were not read on the same") for text in verdict.details
    )


def test_the_widest_step_is_not_called_the_widest_gap():
    scores = {"a": "+---", "b": "++--", "c": "+++-", "d": "++--"}
    reads = [read for system, signs in scores.items() for read in group(system, (signs, "++++", "----"))]
    verdict = said(spelled(reads, study=make_study("abcd", order=tuple("abcd"))))
    assert "The largest change tested is from “a” to “b”: +8.3" in verdict.headline


def test_an_open_study_of_steps_speaks_only_of_steps():
    reads = group("a", WEAK) + group("b", WEAK) + group("c", STRONG)
    study = make_study("abcde", order=tuple("abecd"))
    verdict = said(spelled(reads, Standing.RUNNING, study))
    assert verdict.headline.startswith("Too early to say whether any step changes understanding.")


def test_steps_that_do_not_decide_say_so():
    dataset = spelled(group("a", WEAK) + group("b", STRONG), study=make_study("abcd", order=tuple("abc")))
    texts = [getattr(block, "note", "") for block in measures.blocks(Findings(dataset))]
    assert any("these steps do not decide the verdict" in text for text in texts)


def test_the_methods_count_the_questions_that_were_asked():
    study = with_question(make_study(seconds_per_question=30), "q1", tags=("check",))
    dataset = spelled(group("a", WEAK) + group("b", STRONG), study=study)
    text = paragraph(marked(marked(dataset, "q1", attention_check=1), "q2", excluded=1))
    assert "answered 3 multiple-choice questions a text (attention checks aside)" in text
    assert "and of 30 s for each question" in text
    assert "We left out 1 question." in text


def test_the_methods_account_for_every_sitting_and_system():
    running = Read("c", more={"status": "running", "scored": 0})
    dataset = spelled([*group("a", WEAK, "t1", "t2"), *group("b", STRONG), running], Standing.RUNNING)
    dataset.answers.loc[dataset.answers["text"] == "t2", "excluded"] = 1
    text = paragraph(dataset)
    assert "2 systems (a and b) on 1 text " in text
    assert "16 sittings (one person reading one text) by 16 readers. There was no score for c." in text
    assert "1 sitting (still under way), 8 sittings (had no question that counts) and 4 questions." in text
    _, table, *_ = participation.blocks(Findings(dataset))
    assert ["Scored, but had no question that counts", 8, 0, 0, 8] in table.data.to_numpy().tolist()


def test_the_methods_describe_no_test_that_was_not_made():
    assert paragraph(spelled(group("a", WEAK))).endswith("answers.\nNo two systems could be compared.")


def test_a_changed_plan_is_not_said_to_have_been_exceeded():
    dataset = spelled(group("a", WEAK) + group("b", STRONG), Standing.EXTENDED, planned_sittings=100)
    assert "extended or replanned" in said(dataset).basis
    assert "was extended or replanned" in paragraph(dataset)


def test_people_and_programs_are_not_taken_for_each_other():
    programs = group("a", WEAK, more={"simulated": 1})
    assert "Telegram" not in paragraph(spelled(programs, study=make_study()))
    assert "by 16 readers (8 of them simulated)" in paragraph(spelled(programs + group("b", STRONG)))
    people = spelled(group("b", STRONG))
    onlooker = people.participants.assign(simulated=1)
    assert not said(replace(people, participants=onlooker)).label


@pytest.mark.parametrize("ratings_decide", [False, True])
def test_undoing_an_excluded_check_leaves_out_those_who_failed_it(ratings_decide):
    reads = [Read("a", signs, ratings={"fluency": 3}) for signs in ("++", "+-", "-+")]
    dataset = marked(spelled(reads), "q1", attention_check=1, excluded=1)
    variant = undone(marked(dataset, "q2", excluded=int(ratings_decide)))
    assert (variant.applies, variant.decision.sittings) == (True, 2)


def test_undoing_a_checks_corrected_key_swaps_who_is_left_out():
    dataset = spelled([Read("a", "++"), Read("a", "--", more={"scored": 0, "left_out": "failed_check"})])
    marked(dataset, "q1", attention_check=1, first_correct=0).answers.loc[2, "first_correct"] = 1
    (score,) = undone(dataset).decision.systems
    assert (score.sittings, score.score) == (1, 0)


def test_an_excluded_check_fails_nobody_in_an_imported_table(tmp_path):
    dataset = marked(spelled([Read("a", "-+")]), "q1", attention_check=1, excluded=1)
    dataset.answers.drop(columns="scored").to_csv(tmp_path / "answers.csv", index=False)
    assert read_answers(tmp_path / "answers.csv").sittings["scored"].tolist() == [1]


def test_the_count_of_further_suspect_keys_is_the_reports():
    reads = group("a", ("----",) * 20) + group("b", ("-",) * 5, "t2")
    assert Assessment.of(spelled(reads)).attention[-1] == "The report lists 2 more suspect keys."


def test_a_pilot_says_nothing_of_excluded_questions():
    study = with_question(make_study(), "q4", tags=("check",))
    dataset = spelled(group("a", ("+++-",) * 3, more={"kind": "pilot", "scored": 0}), study=study)
    marked(marked(dataset, "q4", attention_check=1, excluded=1), "q1", excluded=1)
    assert list(pilot_brief(dataset))[-1] == "No fault shows in the 2 questions with 3 answers or more."
