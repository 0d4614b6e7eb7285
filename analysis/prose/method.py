"""What was done, and by which rules it was decided: for a paper's methods, the verdict and captions."""

from collections.abc import Iterator
from importlib.metadata import version

import pandas as pd

from analysis.data import scoring
from analysis.data.dataset import BY_MODEL, BY_PERSON, Standing, headcount
from analysis.findings.findings import Findings
from analysis.formatting.materials import assignment, languages, materials
from analysis.formatting.names import isolated, listed, named
from analysis.formatting.numbers import duration, from_to, whole_percent
from analysis.prose.phrases import awaiting, leads, margin_size
from analysis.stats.decision import Decision, RaceHistory
from analysis.stats.rules import ALPHA, FINAL_LEVEL, MIN_DOCUMENTS, NO_WORSE_LEVEL, RACE_RULES
from content.model.race import OPENING_ROUNDS
from content.model.settings import Claim, Goal
from content.questions.grading import plain_form
from content.questions.kinds import CHOICES, GAP_FILLING
from content.text.phrases import counted

LEFT_OUT = {
    "failed_check": "failed an attention check",
    "one_letter": "gave one letter throughout",
    "same_ratings": "gave one rating throughout",
    "researcher": "excluded by a researcher",
    "too_fast": "too fast to have been read",
    scoring.ENDED: "under way when the study was ended",
    "repeat": "had met the text before",
    "unscored": "marked as not scored",
}
NOTHING_TO_SCORE = "had no question that counts"
_PLACES = {"telegram": "in Telegram", "web": "in a web browser"}
_TESTS = {
    CHOICES: "a reading test (Fuji, 1999; Wojak and Graliński, 2010)",
    GAP_FILLING: "gap filling (Ageeva et al., 2015), in which readers type words that are missing from "
    "sentences of a reference translation",
}
# Each completes "The study ...".
_STANDINGS = {
    Standing.RUNNING: "has not ended",
    Standing.REACHED_PLAN: "reached its planned size or date",
    Standing.CLOSED_UNSEEN: "was closed before anyone had seen a score",
    Standing.CLOSED_EARLY: "was closed early",
    Standing.EXTENDED: "was extended or replanned",
    Standing.NO_PLAN: "had no planned size",
    Standing.UNKNOWN: "may not have ended",
}


def methods(findings: Findings) -> str:
    """A line for each paragraph. Empty if nothing was scored."""
    paragraphs = ((_design, _materials), (_procedure, _ratings, _scoring, _exclusions), (_statistics,))
    lines = (" ".join(sentence for part in parts for sentence in part(findings)) for parts in paragraphs)
    return "\n".join(filter(None, lines)) if findings.measures else ""


def _design(findings: Findings) -> Iterator[str]:
    sittings = findings.sittings[findings.compared]
    readers, read = headcount(sittings, "reader"), set(sittings["system"].unique())
    reference = findings.rules.reference if findings.rules.reference in read and len(read) > 1 else ""
    systems = [system for system in findings.systems if system in read and system != reference]
    texts = counted(len(sittings[scoring.TEXT].drop_duplicates()), "text")
    kind = findings.dataset.question_kind
    test = _TESTS[kind] if len(findings.answers) else "readers' ratings (Fuji, 1999)"
    yield (
        f"We evaluated {counted(len(systems), 'system')} ({listed(systems, 20)}) on {texts} with {test}. "
        f"We analysed the results with Matura {version('matura')}."
    )
    if reference:
        yield f"The reference translation, {isolated(reference)}, was read and tested in the same way."
    yield (
        f"The analysis covers {counted(len(sittings), 'sitting')} (one person reading one text) by {readers}."
    )
    if unread := [system for system in findings.systems if system not in read]:
        yield f"There was no score for {listed(unread, 20)}."


def _materials(findings: Findings) -> Iterator[str]:
    if study := findings.dataset.study:
        yield from materials(study)
    else:
        pairs = findings.sittings[["source_language", "language"]].drop_duplicates()
        yield from languages(list(pairs.itertuples(index=False, name=None)))


def where_read(sittings: pd.DataFrame) -> str:
    readers = sittings.groupby("channel")["participant"].nunique()
    found = {place: int(readers[name]) for name, place in _PLACES.items() if name in readers}
    if len(found) > 1:
        return " or ".join(f"{place} (n = {count:,})" for place, count in found.items())
    return next(iter(found), "in a chat")


def _procedure(findings: Findings) -> Iterator[str]:
    """Only for what the bot itself ran: how an imported table was gathered is unknown."""
    study = findings.dataset.study
    if not study or findings.dataset.standing is Standing.IMPORTED:
        return
    settings = study.settings
    most = study.texts_each
    texts = "one text" if most == 1 else f"up to {most} texts"
    if findings.sittings["simulated"].all():
        yield f"The readers were programs that read nothing, and were given {texts} each."
    else:
        yield (
            f"Participants, who rated their command of the language as {settings.min_proficiency.value} or "
            f"better, read {texts} each {where_read(findings.sittings)}. They saw one translation of a text, "
            "and neither its source nor the system's name."
        )
    yield from assignment(study)
    if len(scores := findings.comprehension.scores):
        sittings = findings.sittings
        limits = sittings.loc[sittings["sitting"].isin(scores["sitting"]), "limit_seconds"]
        limit = from_to(duration(limits.min()), duration(limits.max()))
        read = scores[scoring.TEXT].drop_duplicates().itertuples(index=False)
        per_text = [study.questions_on(*text) for text in read]
        sizes = [sum(not question.is_check for question in questions) for questions in per_text]
        asked = from_to(str(min(sizes)), str(max(sizes)))
        checks = " (attention checks aside)" if sum(map(len, per_text)) > sum(sizes) else ""
        kind, each = study.question_kind, settings.seconds_per_question
        previewed = settings.questions_first and kind.has_options
        beforehand = "shown beforehand without their options, " if previewed else ""
        also = f", and of {duration(each)} for each {kind.noun}" if each else ""
        yield (
            f"They answered {asked} {kind.full_noun}{'' if asked == '1' else 's'} a text{checks}, "
            f"{beforehand}with a limit of {limit} for reading and answering{also}."
        )


def _ratings(findings: Findings) -> Iterator[str]:
    dataset, scales = findings.dataset, listed(measure.name for measure in findings.ratings)
    if not scales:
        return
    worst, best = dataset.rating_range or (1, 4)
    apart = dataset.study and dataset.study.settings.one_measure_each and not dataset.rating_range
    who = "Separate sittings were used to rate" if apart else "Readers rated"
    yield f"{who} {scales} from {worst} (worst) to {best} (best)."
    if dataset.rating_range:
        rescaled = "" if (worst, best) == (1, 4) else ", and rescaled in equal steps to run from 1 to 4"
        yield f"The ratings were collected outside Matura{rescaled}."


def _scoring(findings: Findings) -> Iterator[str]:
    if len(findings.answers):
        yield from _grading(findings)
        names = {
            scoring.DO_NOT_KNOW: "“I don't know”",
            "unclear": "“impossible to understand”",
            "skills": "“my language is not good enough”",
            "timeout": f"unanswered {findings.dataset.question_kind.plural}",
        }
        outcomes = set(findings.answers["outcome"].unique())
        misses = listed(name for outcome, name in names.items() if outcome in outcomes)
        yield (
            "A sitting's score was its share of correct "
            f"answers{f', with {misses} counted as incorrect' if misses else ''}."
        )


def _grading(findings: Findings) -> Iterator[str]:
    dataset = findings.dataset
    if dataset.graded_elsewhere:
        yield "Answers were graded outside Matura, which took those grades as they were."
    elif dataset.question_kind.needs_review:
        yield (
            "A typed word was correct if it matched the key, ignoring case, spacing, surrounding punctuation "
            "and optional marks such as accents. This favours systems that share the reference's wording."
        )
    answers = dataset.answers.filter([*scoring.QUESTION, "answer", "correct", "judged_by"])
    if "judged_by" in answers and len(judged := answers[answers["judged_by"] != ""]):
        judged = judged.assign(answer=judged["answer"].map(plain_form)).drop_duplicates()
        for judge, own in judged.groupby("judged_by"):
            who = "We" if judge == BY_PERSON else f"A language model ({str(judge).removeprefix(BY_MODEL)})"
            yield (
                f"{who} reviewed {counted(len(own), 'other answer')} without seeing the system, and accepted "
                f"{own['correct'].sum():,} of them{'' if judge == BY_PERSON else ' (model-judged)'}."
            )
    if count := findings.awaiting_review:
        yield f"{awaiting(count)} Every score counts unreviewed answers as wrong."
    if readers := scoring.completed_answers(dataset, "control")["sitting"].nunique():
        yield f"In {counted(readers, 'further sitting')}, readers had no translation, as a control."


def _exclusions(findings: Findings) -> Iterator[str]:
    sittings, answers = findings.sittings, findings.dataset.answers
    noun = findings.dataset.question_kind.noun
    reasons = sittings.loc[~findings.abandoned, "left_out"].value_counts()
    unscored = {
        "abandoned": findings.abandoned.sum(),
        **{why: reasons.get(code, 0) for code, why in LEFT_OUT.items()},
        "erased at the reader's request": findings.dataset.erased_by_system.total(),
        "still under way": scoring.under_way(sittings).sum(),
        NOTHING_TO_SCORE: ((sittings["scored"] == 1) & ~findings.compared).sum(),
    }
    cases = [f"{counted(count, 'sitting')} ({why})" for why, count in unscored.items() if count]
    dropped = answers[answers["excluded"] == 1]
    if excluded := len(dropped.loc[dropped["kind"] == "main", scoring.QUESTION].drop_duplicates()):
        cases.append(counted(excluded, noun))
    if cases:
        yield f"We left out {listed(cases, 10)}."
    changed = answers[answers["correct"] != answers["first_correct"]]
    changed = changed[changed["judged_by"] == ""] if "judged_by" in changed else changed
    if corrected := len(changed[scoring.QUESTION].drop_duplicates()):
        yield f"We corrected the key of {counted(corrected, noun)} after the study began."


def deciding_test(findings: Findings) -> str:
    """Which test decides, and why."""
    race, standing = findings.decision.race, findings.dataset.standing
    if race and race.decides:
        return f"The race's rules decide. {RACE_RULES}"
    stricter = "the stricter anytime-valid mixture t-test decides. It allows for early looks."
    if findings.rules.anytime and not standing.single_look:
        return f"The study {_STANDINGS[standing]}, so {stricter}"
    if findings.rules.anytime:
        return f"The study was a race, so {stricter}" if findings.dataset.looks else f"Here {stricter}"
    if standing is Standing.IMPORTED:
        return "The ordinary test decides. It assumes that nobody watched the results to choose when to stop."
    return f"The study {_STANDINGS[standing]}, so the ordinary test decides."


def _statistics(findings: Findings) -> Iterator[str]:
    rules, stages = findings.rules, findings.decision.stages
    control = findings.control if len(findings.systems) == 1 else None
    if not any(measure.decision.asked_pairs for measure in (*findings.measures, *filter(None, [control]))):
        yield "No two systems could be compared."
        return
    if stages > 1:
        yield f"There were {stages} stages, and systems were compared through readers of the same stage."
    yield (
        f"Scores were modelled by least squares with text{', stage' * (stages > 1)} and system effects, with "
        "CR2 standard errors clustered by participant and Satterthwaite degrees of freedom "
        "(Bell and McCaffrey, 2002), and a lower bound on the variance for small samples."
    )
    yield from _family(findings)
    if race := findings.decision.race:
        yield "The study was a race. Each of its looks used uncorrected two-sided tests."
    yield deciding_test(findings)
    if findings.dataset.research_question and findings.dataset.standing is not Standing.IMPORTED:
        yield "This analysis differs from the one that the study was run for."
    if rules.margin:
        yield (
            f"A system was called no worse than the baseline (non-inferior) if a one-sided test rejected a "
            f"deficit of {margin_size(findings.primary)} at α = {NO_WORSE_LEVEL}, after Holm's correction. "
            "This is not a test of equality."
        )
    if race:
        yield from _race(findings, race)
    elif rules.goal is Goal.BEST:
        yield f"The leader was named best if it beat each other system at a two-sided p < {ALPHA}."
    yield from exceptions(findings.decision)
    yield from _allowances(findings)
    yield "The interval of a difference holds every value that its tests did not reject."


def exceptions(decision: Decision) -> Iterator[str]:
    """Where the goal `best` departs from Holm's correction: for the methods, and under a table of pairs."""
    if decision.best:
        yield (
            f"The pairs of {named(decision.best)} with the other systems are uncorrected, because the best "
            "system must beat or outlast every rival, which gives it only one chance (Hung and Fithian, "
            "2019). Any other pair has Holm's correction, because one of many could look clear by chance."
        )
    if decision.race and decision.race.decides:
        yield (
            f"To allow for the race's earlier looks, each pair also had to reach p < {FINAL_LEVEL} before "
            f"any correction. That p-value is multiplied by {ALPHA / FINAL_LEVEL:g}, and its interval "
            f"widened to match, so that p < {ALPHA} means clear for every pair."
        )


def _family(findings: Findings) -> Iterator[str]:
    rules, decision = findings.rules, findings.decision
    family = "adjacent steps and the first against the last" if rules.by_steps else "all pairs of systems"
    if rules.baseline:
        family = f"the comparisons of each system with the baseline, {isolated(rules.baseline)},"
    holm = f"Holm's correction over {family} at α = {ALPHA}"
    holm += ", except for the best system's own pairs" * bool(decision.best)
    if len(rules.systems) == 1:
        yield f"The system was tested against the control at α = {ALPHA}."
    elif rules.claim is Claim.SIMILAR_TEXTS:
        by_document = MIN_DOCUMENTS <= decision.documents < decision.texts
        units = f"{decision.documents:,} documents" if by_document else "texts"
        yield (
            f"A difference had to be significant in that model, and in a paired t-test over the {units}, "
            f"adjusted for readers' ability, with {holm}."
        )
    else:
        yield f"We used {holm}."
        if any(pair.p_new_texts is not None for pair in decision.pairs):
            yield "A claim about new texts also required a paired t-test over the texts."
        else:
            yield "The results apply to these texts only."


def _race(findings: Findings, race: RaceHistory) -> Iterator[str]:
    if not race.decides:
        yield RACE_RULES
    if findings.rules.reference in findings.systems:
        yield f"The reference did not compete, and was read in the first {OPENING_ROUNDS} rounds only."
    if fates := [f"{isolated(system)} ({fate})" for system, fate in race.exaggerated.items()]:
        yield f"The scores of {listed(fates, 20)} are not corrected for that selection."
    if race.replanned:
        yield "As the plan changed, the race's rules did not name the winner."
    elif race.overturned:
        yield "Recomputed on the final data, the looks did not give the race's winner, so we name none."
    elif race.corrected and findings.dataset.looks:
        yield "The looks were recomputed after the corrections and exclusions."


def _allowances(findings: Findings) -> Iterator[str]:
    decision = findings.decision
    if not decision.asked_pairs:
        return
    if any(score.loss.lost for score in decision.systems):
        shares = [score.loss.share for score in decision.systems if score.loss.ended]
        yield (
            f"Each system lost {from_to(whole_percent(min(shares)), whole_percent(max(shares)))} of its "
            "sittings. Where the leader of a pair had lost the larger share, its lead also had to pass a "
            "one-sided test after the other's sittings with the lowest residuals were trimmed to an equal "
            "loss (Lee, 2009)."
        )
    if findings.awaiting_review and not findings.primary.is_rating:
        yield "A win had to stand with the unreviewed answers counted as wrong, and as right."
    if withheld := leads((pair for pair in decision.shown_pairs if pair.win_withheld), 6):
        yield f"This withheld the win of {withheld}."
