"""Whatever the goal, claim and standing, each interval that is shown agrees with the test that decides."""

from dataclasses import replace

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from analysis.data.dataset import Standing
from analysis.findings.findings import Findings
from analysis.prose.headlines import size
from analysis.prose.verdict import verdict
from analysis.stats.decision import Reason
from content.model.race import Look
from content.model.settings import Claim
from report_datasets import drawn, make_study

GOALS = [
    {},
    {"order": True},
    {"goal": "best"},
    {"goal": "baseline", "baseline": "a"},
    {"goal": "baseline", "baseline": "a", "margin": 15},
]


@st.composite
def datasets(draw):
    seed = draw(st.integers(0, 10**6))
    rng = np.random.default_rng(seed)
    systems = tuple("abcdef"[: rng.integers(2, 7)])
    asked = draw(st.sampled_from(GOALS)) | {"claim": draw(st.sampled_from(Claim))}
    if "order" in asked:
        asked["order"] = systems
    if len(systems) > 2 and rng.random() < 0.3:
        asked["reference"] = systems[-1]
    readers = int(rng.choice([8, 40, 150]))
    study = make_study(
        systems, rng.choice([3, 8, 20]), participants=readers, texts_per_participant=3, **asked
    )
    qualities = dict(zip(systems, rng.uniform(0.4, 0.9, len(systems)).tolist(), strict=True))
    standing = draw(st.sampled_from(Standing))
    dataset = drawn(study, qualities, readers, standing, seed=seed, mess=rng.choice([0, 0.05]))
    if rng.random() < 0.3:
        wrong = dataset.answers["outcome"] == "wrong"
        dataset.answers["unreviewed"] = (wrong & (rng.random(len(wrong)) < 0.4)).astype(int)
    if asked.get("goal") == "best" and rng.random() < 0.5:
        dataset = replace(dataset, looks=(Look(1, seen=tuple(dataset.sittings["sitting"][:readers])),))
        dataset = replace(dataset, looks=(*dataset.looks, Findings(dataset).look(9)))
    return dataset


@settings(max_examples=100, deadline=None, derandomize=True)
@given(datasets())
def test_intervals_p_values_winners_and_sentences_agree(dataset):
    findings = Findings(dataset)
    decision, margin = findings.decision, (findings.rules.margin or 0) / 100
    said = verdict(findings, [])
    for pair in decision.shown_pairs:
        assert (pair.winner is None) != (pair.reason is None)
        if pair.interval is None:
            assert (pair.winner, pair.p_deciding, pair.is_no_worse) == (None, None, False)
            assert pair.reason is not Reason.CHANCE
            continue
        low, high = pair.interval
        assert low <= pair.difference <= high
        assert pair.winner == (pair.b if low > 0 else pair.a if high < 0 else None)
        assert (pair.p_deciding < 0.05) == bool(pair.winner)
        if margin:
            assert pair.is_no_worse == (low > -margin) == (pair.no_worse.p < 0.025)
        if new := pair.new_texts_interval:
            assert pair.holds_for_new_texts == (new.low > 0 or new.high < 0)
            assert pair.winner or not pair.holds_for_new_texts
    if decision.best and not decision.fates:
        assert all(
            pair.winner == decision.best for pair in decision.asked_pairs if pair.involves(decision.best)
        )

    # No sentence has an interval but those of the tables, with their sign.
    text = " ".join(said.sentences)
    for pair in decision.shown_pairs:
        for signed in (False, True):
            if pair.interval:
                text = text.replace(size(findings.primary, pair, signed=signed), "")
    assert "95% interval" not in text
    assert len(said.headline.split()) <= 60
