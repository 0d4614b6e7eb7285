from analysis.prose.verdict import Assessment
from bot.research.summaries import summary
from bot.research.wording import say
from raced_datasets import raced
from report_datasets import Read, spelled


def test_scores_follow_the_headline_and_say_in_words_what_figures_cannot():
    felt, more = {"comprehensibility": 3, "fluency": 2}, {"simulated": 1}
    reads = [Read("a", signs, ratings=felt, more=more) for signs in ("+---", "++--", "+++-") * 3]
    reads += [Read("b", "+++--", more=more)] * 2 + [Read("c", ratings={"fluency": 4}, more=more)]
    assessment = Assessment.of(spelled(reads))
    verdict, [alert] = assessment.verdict, assessment.attention

    assert list(filter(None, summary(assessment, "").splitlines())) == [
        *(verdict.label, verdict.headline, "• a: 50% right · 9 sittings", "   adjusted 50% (32% to 68%)"),
        *("   comprehensibility 3.0/4", "   fluency 2.0/4", "• b: 60% right · 2 sittings"),
        *("• c: only ratings so far", "   fluency 4.0/4", say("attention", text=alert)),
        *(*verdict.points, say("legend"), say("legend_too_few")),
    ]


def test_a_system_that_a_race_dropped_says_so():
    dataset = raced({"a": ["++++", "+++-"], "b": ["+---", "----"]})
    assert " · 8 sittings · dropped in round 1" in summary(Assessment.of(dataset), "")
