from analysis.findings.findings import Findings
from analysis.report.blocks import Failure, Paragraph, ReportTable, unfolded
from analysis.report.sections import failures
from report_datasets import Read, make_study, spelled


def section(reads, study=None):
    blocks = list(unfolded(failures.blocks(Findings(spelled(reads, study=study)))))
    return {
        kind: [block for block in blocks if isinstance(block, kind)]
        for kind in (Failure, Paragraph, ReportTable)
    }


def one_reader_each():
    """The system "poor" misses the second question of every text, and "a" slips on the first of t1."""
    signs = {"poor": "+?", **dict.fromkeys("abcde", "++")}
    return [
        Read(system, "-+" if (system, text) == ("a", 1) else signs[system], f"t{text}")
        for text in range(1, 9)
        for system in signs
    ]


def test_a_weak_systems_misses_get_cards_and_a_good_ones_slip_does_not():
    duels = [Read("a", "--", "t9"), Read("b", "++", "t9")]
    cards = section(duels + one_reader_each(), make_study(("poor", *"abcde"), 9, 2))[Failure]
    assert [card.where.rpartition(" · ")[2] for card in cards] == [f"t{text}, q2" for text in range(1, 9)]
    assert cards[0].summary == "Missed by 1 of 1 readers of “poor”, and by 0 of 5 others"
    assert cards[0].versions[0].passage.text == "Text t1, as poor has it."


def test_one_reader_against_one_never_makes_a_card():
    reads = [Read(system, "++") for system in "ab" * 3] + [Read("a", "--", "t2"), Read("b", "++", "t2")]
    assert section(reads, make_study(texts=2, questions=2))[Failure] == []


def test_a_system_that_fails_everywhere_is_named_though_no_question_proves_it():
    found = section(one_reader_each())
    tables = {table.name: table.data for table in found[ReportTable]}
    assert tables["failed-questions"].to_numpy().tolist()[:2] == [["poor", 16, 8, 0.5], ["a", 16, 1, 1 / 16]]
    assert "weakest-questions" not in tables
    # With no study, a card would have one reader's miss and no words.
    assert found[Failure] == []


def test_no_system_is_named_for_a_slip():
    reads = [read for read in one_reader_each() if read.system != "poor"]
    assert [table.name for table in section(reads)[ReportTable]] == ["question-gaps"]


def test_a_card_that_is_beyond_chance_gives_the_counts_that_were_tested():
    reads = [Read("a", "-"), Read("b", "-"), Read("c", "-"), Read("good", "+")] * 8
    found = section(reads)
    assert found[Failure][0].summary == "Missed by 24 of 24 readers of 3 systems, and by 0 of 8 others"
    assert found[Failure][0].clear
    assert "failed-questions" not in [table.name for table in found[ReportTable]]
