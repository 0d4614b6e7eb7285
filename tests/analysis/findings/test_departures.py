from dataclasses import replace

from analysis.data.dataset import Opening, Standing
from analysis.data.export import MANIFEST, write_export
from analysis.data.importing import read_answers
from analysis.report.sections.method import departures
from bot.conversation.world import Edition, StudyState
from bot.results.tables import opening
from bot.store.disclosures import Seen
from report_datasets import Read, make_study, spelled
from small_studies import edited, with_question

FIRST = make_study(texts=2, participants=40)


def opened_as(study, **state):
    return opening(FIRST, StudyState(Edition(study, 1), **state), Seen.NEVER)


def test_a_study_that_kept_its_plan_has_no_departure():
    assert opened_as(FIRST) == Opening(FIRST.digest)
    assert opened_as(FIRST, replanned=True).departures == ("The plan was changed, and later changed back.",)


def test_closing_unseen_is_a_departure_only_short_of_a_plan():
    (short,) = opened_as(FIRST, settled=True, planned_sittings=40).departures
    assert short == "The study was closed before its planned size or date, with no score seen."
    assert not opened_as(FIRST, settled=True, planned_sittings=40, reached_plan=True).departures
    assert not opened_as(FIRST, settled=True, planned_sittings=None).departures


def test_every_departure_is_listed_and_survives_an_export(tmp_path):
    later = with_question(make_study(("a", "b", "c"), texts=2, participants=60), "q2", key=1)
    later = edited(later, completion={"finished": "SECRET"})
    data = spelled([Read("a", "++-"), Read("b", "+--")], Standing.CLOSED_EARLY, later)
    data.answers.loc[data.answers["question"] == "q3", "excluded"] = 1
    data.participants.loc[0, "left_out"] = "researcher"
    data = replace(data, opening=opened_as(later, replanned=True))
    assert departures(data) == [
        'The system "c" was added.',
        "The plan was changed (participants: 40 → 60).",
        "Keys were corrected (t1/q2: key A → B; t2/q2: key A → B).",
        "The study was closed before its planned size or date.",
        "A researcher excluded 1 question: t1/q3.",
        "A researcher excluded 1 reader.",
    ]
    write_export(data, tmp_path)
    again = read_answers(tmp_path)
    assert (again.opening.digest, departures(again)) == (FIRST.digest, departures(data))
    assert "SECRET" not in (tmp_path / MANIFEST).read_text("utf-8")


def test_an_excluded_gap_is_called_a_gap():
    data = replace(spelled([Read("a", "++-")]), opening=Opening("hash"))
    answers = data.answers.assign(key="word", excluded=[1, 0, 0])
    assert departures(replace(data, answers=answers)) == ["A researcher excluded 1 gap: t1/q1."]
