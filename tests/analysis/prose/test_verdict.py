from dataclasses import replace

import pytest

from analysis.data.dataset import Standing
from analysis.prose.alerts import pilot_brief
from analysis.prose.phrases import change_under
from analysis.prose.verdict import Assessment
from analysis.report.sections.measures import disagreements
from analysis.results import Results
from analysis.verbs import analyze
from bot.research.summaries import summary
from report_datasets import Read, drawn, make_study, spelled

WEAK, STRONG = ("+---", "+x--", "++--", "---x"), ("++++", "+++-", "++++", "+-++")
ABANDONED = {"status": "abandoned", "scored": 0}
PILOT = {"kind": "pilot", "scored": 0, "seconds": 120.0, "limit_seconds": 480.0}


def group(system, patterns, times=3, **rest):
    return [Read(system, signs, **rest) for signs in patterns * times]


def judged(reads, standing=Standing.REACHED_PLAN, study=None):
    return Assessment.of(spelled(reads, standing, study))


def rule(assessment, words):
    return next(variant for variant in assessment.variants if words in variant.rule)


@pytest.mark.parametrize(
    ("standing", "headline"),
    [
        (Standing.RUNNING, "Too early to say which system readers understand better."),
        (Standing.CLOSED_EARLY, "The study found no clear difference between “b” and “a” on this one text."),
        (
            Standing.REACHED_PLAN,
            "Readers understood “b” better than “a” on this one text, by 25.0 percentage points (95%",
        ),
        (Standing.CLOSED_UNSEEN, "Readers understood “b” better than “a”"),
    ],
)
def test_a_modest_lead_wins_only_at_a_single_look(standing, headline):
    reads = group("a", ("+---", "++--", "+++-"), 4) + group("b", ("++--", "+++-", "++++"), 4)
    verdict = judged(reads, standing).verdict
    assert verdict.headline.startswith(headline)
    assert ("ordinary test" in verdict.basis) == standing.single_look


def test_a_digest_keeps_to_the_anytime_test():
    dataset = spelled(group("a", ("+---", "++--", "+++-"), 4) + group("b", ("++--", "+++-", "++++"), 4))
    full, digest = Assessment.of(dataset), Assessment.of(dataset, anytime_only=True)
    assert "better than “a”" in full.verdict.headline
    assert digest.verdict.headline.startswith("The study found no clear difference")
    assert digest.findings.shown_scores[0].interval.low < full.findings.shown_scores[0].interval.low


def test_an_early_winner_comes_with_a_caution():
    verdict = judged(group("a", WEAK) + group("b", STRONG), Standing.RUNNING).verdict
    assert "“b” better than “a”" in verdict.headline
    assert "expect a smaller difference" in verdict.details[-1]


@pytest.mark.parametrize(
    ("good_texts", "scope"),
    [(6, "The clear difference should also hold on other texts"), (3, "The study cannot say whether")],
)
def test_the_verdict_says_how_far_the_claim_reaches(good_texts, scope):
    reads = []
    for number in range(6):
        text = f"t{number}"
        reads += group("a", WEAK, 1, text=text) + group(
            "b", STRONG if number < good_texts else WEAK, 1, text=text
        )
    verdict = judged(reads).verdict
    assert "“b” better than “a” on these 6 texts" in verdict.headline
    assert verdict.details[0].startswith(scope)


def test_the_best_system_must_beat_every_other():
    two_good = group("a", WEAK) + group("b", STRONG) + group("c", STRONG)
    assert "understood “b” and “c” better than “a”" in judged(two_good).verdict.headline
    assert (
        "understood “c” best"
        in judged(group("a", WEAK) + group("b", WEAK) + group("c", STRONG)).verdict.headline
    )


def test_a_system_that_nobody_read_is_not_called_a_near_tie():
    verdict = judged(group("a", WEAK) + group("b", STRONG), study=make_study("abc")).verdict
    assert verdict.headline.endswith("). The study does not show which system is best.")
    assert verdict.details[-2] == "There is not enough data on “c”."
    assert "due to chance" not in " ".join(verdict.details)


def test_ordered_systems_are_judged_step_by_step():
    order = ("raw", "nouns", "verbs", "human")
    reads = group("raw", WEAK) + group("nouns", WEAK) + group("verbs", STRONG) + group("human", STRONG)
    verdict = judged(reads, study=make_study(order, order=order)).verdict
    assert verdict.headline.startswith("Understanding rose from “nouns” to “verbs” on")
    assert "overall from “raw” to “human”: +62.5 percentage points" in verdict.details[0]
    assert any(text.startswith("No other single step made a clear difference.") for text in verdict.details)


@pytest.mark.parametrize(
    ("answers", "felt", "said"),
    [
        (STRONG, 4, "Nowhere that these data show."),
        (STRONG, 2, "The answers show a difference that the ratings of fluency do not, for “b” over “a”."),
        (STRONG, 1, "Rated higher for fluency, yet understood worse: “a” over “b”."),
        (WEAK, 4, "Readers felt a difference in fluency that their answers do not show, for “b” over “a”."),
    ],
)
def test_feeling_is_set_beside_understanding(answers, felt, said):
    reads = group("a", WEAK, ratings={"fluency": 2}) + group("b", answers, ratings={"fluency": felt})
    assert next(disagreements(judged(reads).findings)).startswith(said)


def test_a_study_of_ratings_alone_gets_a_verdict_on_them():
    reads = [Read(s, ratings={"fluency": r}) for s, some in (("a", [1, 2]), ("b", [3, 4])) for r in some * 6]
    told = summary(Assessment.of(spelled(reads)), "")
    assert told.startswith("Readers rated “b” more fluent than “a”")
    assert "• b: 12 sittings\n   fluency 3.5/4\n• a: 12 sittings\n   fluency 1.5/4" in told


def test_pilots_controls_checks_and_excluded_questions_change_nothing():
    reads = group("a", WEAK) + group("b", STRONG)
    longer = [replace(read, answers=read.answers + "+-") for read in reads]
    control = group("no-text", STRONG, more={"kind": "control", "scored": 0})
    crowded = spelled(longer + group("a", STRONG, more=PILOT) + control)
    crowded.answers.loc[crowded.answers["question"] == "q5", "attention_check"] = 1
    crowded.answers.loc[crowded.answers["question"] == "q6", "excluded"] = 1
    plain = judged(reads).findings
    assert Assessment.of(crowded).findings.comprehension.decision == plain.comprehension.decision
    assert Assessment.of(crowded).findings.cells.equals(plain.cells)


@pytest.mark.parametrize(
    ("words", "score"),
    [("language", 1 / 3), ("guess", 1.25 / 4), ("Answered", 1 / 3), ("Abandoned", 1 / 8)],
)
def test_each_scoring_rule_rescores_as_it_says(words, score):
    assessment = judged([Read("a", "+?s."), Read("a", "....", more=ABANDONED), Read("b", "++++")])
    assert rule(assessment, words).decision.systems[0].score == pytest.approx(score)


def test_a_verdict_that_hangs_on_flagged_sittings_says_so():
    reads = group("a", WEAK, more={"flags": "fast"}) + group("a", STRONG, 1) + group("b", STRONG)
    assessment = judged(reads)
    assert assessment.verdict.headline.endswith("This result depends on the scoring rules.")
    assert assessment.verdict.details[-1].endswith(change_under(rule(assessment, "Flagged")))
    assert "left out, the result becomes “not clear” for " in assessment.verdict.details[-1]
    assert [variant.rule for variant in assessment.variants if variant.changed] == [
        "Flagged sittings left out"
    ]


def test_the_researchers_decisions_are_undone_but_not_the_rules():
    out = [Read("a", "----", more={"scored": 0, "left_out": why}) for why in ("researcher", "failed_check")]
    dataset = spelled([Read("a", "++++"), *out])
    dataset.answers.loc[0, "first_correct"] = 0
    dataset.answers.loc[dataset.answers["question"] == "q2", "excluded"] = 1
    undone = rule(Assessment.of(dataset), "undone").decision.systems[0]
    assert (undone.sittings, undone.score) == (2, 3 / 8)


def test_a_system_that_loses_its_readers_is_named():
    reads = group("a", STRONG, 5) + group("b", STRONG, 3) + group("b", ("....",), 12, more=ABANDONED)
    (alarm,) = judged(reads).attention
    assert alarm.startswith("“b” is losing its readers: 12 of 24 sittings abandoned, against 0%")


def test_a_wrong_key_is_told_from_a_mistranslation():
    everywhere = judged(group("a", ("+-",), 10) + group("b", ("+-",), 10))
    assert everywhere.attention == ("Check the key of t1 q2: 20 chose “near miss” and 0 the key.",)
    assert judged(group("a", ("+-",), 30) + group("b", ("++",), 5)).attention == ()


def test_a_healthy_study_raises_no_alarm():
    qualities = {"a": 0.7, "b": 0.8, "c": 0.8}
    study = make_study(tuple(qualities), texts=4)
    alarms = [Assessment.of(drawn(study, qualities, 100, seed=seed)).attention for seed in range(5)]
    assert alarms == [()] * 5


def test_a_pilot_reports_on_time_and_questions_but_ranks_nothing():
    late = Read("a", "+-..", more=PILOT | {"status": "timeout"})
    said = " ".join(
        pilot_brief(spelled([*group("a", ("+-+x", "+-x+"), more=PILOT), late, *group("b", STRONG)]))
    )
    assert "7 sittings by 7 readers" in said
    assert "took 2 min a text (the median), 25% of the limit" in said
    assert "1 of 7 ran out of time" in said
    assert "Check the key of t1 q2: 7 chose “near miss”" in said
    assert "Everyone was right on t1 q1" in said


def test_no_pilot_is_said_plainly():
    assert list(pilot_brief(spelled(group("a", WEAK)))) == ["No pilot sitting has ended yet."]


def test_an_interval_that_rules_nothing_out_is_put_in_words():
    verdict = judged(group("a", WEAK[:3], 1) + group("b", STRONG[:3], 1), Standing.RUNNING).verdict
    assert verdict.headline.endswith("With so few readers, the true difference could be anything.")


def test_an_interval_allows_for_the_number_of_pairs():
    middling = ("+---", "++--", "+++-")
    reads = [read for system in "abcdef" for read in group(system, middling)]
    assessment = judged(reads + group("g", ("++--", "+++-", "++++")))
    assert assessment.findings.decision.shown_pairs[0].ordinary_interval.low > 0
    assert "“g” has the largest lead, 25.0 percentage points (95% interval −" in assessment.verdict.headline


def test_with_many_systems_the_winners_lead_has_its_interval():
    reads = [read for system in "abcde" for read in group(system, WEAK)] + group("f", STRONG)
    assert "It is 62.5 percentage points (95% interval " in judged(reads).verdict.headline


def test_a_win_waits_for_the_review_of_typed_answers():
    dataset = spelled(group("a", WEAK) + group("b", STRONG), Standing.IMPORTED)
    dataset.answers["unreviewed"] = (dataset.answers["outcome"] == "wrong").astype(int)
    found = Results(dataset).to_dict()
    (pair,) = found["comparisons"]
    assert (pair["winner"], pair["reason"], pair["win_withheld"]) == (None, "unreviewed", True)
    assert found["verdict"][0].endswith("typed answers await review.")
    assert found["verdict"][1].startswith("6 typed answers await review.")
    assert found["awaiting_review"] == 6
    assert "--review" in found["verdict"][1]


@pytest.mark.parametrize(
    ("documents", "scope"), [(12, "texts like these 12"), (3, "passages of these 3 documents")]
)
def test_a_claim_about_similar_texts_says_which(documents, scope):
    reads = [
        read
        for n in range(12)
        for read in group("a", WEAK, 1, text=f"t{n + 1}") + group("b", STRONG, 1, text=f"t{n + 1}")
    ]
    study = make_study(texts=12, claim="similar-texts")
    texts = tuple(
        text.model_copy(update={"document": f"d{n % documents}"}) for n, text in enumerate(study.texts)
    )
    headline = judged(reads, study=study.model_copy(update={"texts": texts})).verdict.headline
    assert headline.startswith(f"Readers understood “b” better than “a” on {scope}, by 62.5")


def test_a_lead_on_the_own_texts_is_not_claimed_for_the_reference():
    reads = group("a", WEAK, 9) + group("b", WEAK, 9) + group("human", STRONG, 9)
    systems = ("a", "b", "human")
    reads += [
        read for n in range(2, 6) for system in systems for read in group(system, WEAK, 1, text=f"t{n}")
    ]
    assessment = judged(reads, study=make_study(systems, 5, reference="human", claim="similar-texts"))
    assert assessment.findings.decision.shown_pairs[-1].label == "not clear: varies by text"
    assert "clear lead" not in " ".join(assessment.verdict.sentences)


def test_too_few_texts_give_no_result_about_similar_texts():
    verdict = judged(group("a", WEAK) + group("b", STRONG), study=make_study(claim="similar-texts")).verdict
    assert verdict.headline == "No result. A claim about similar texts needs 4 texts read with both systems."


def test_a_table_can_be_asked_about_similar_texts():
    reads = group("a", WEAK, 9) + group("b", STRONG, 9)
    reads += [read for n in range(2, 6) for system in "ab" for read in group(system, WEAK, 1, text=f"t{n}")]
    table = spelled(reads).answers[["participant", "text", "system", "question", "correct"]]
    own, similar = (analyze(table, claim=claim).to_dict() for claim in ("", "similar-texts"))
    assert (own["claim"], own["comparisons"][0]["winner"]) == ("these-texts", "b")
    assert (similar["claim"], similar["comparisons"][0]["reason"]) == ("similar-texts", "other_texts")
