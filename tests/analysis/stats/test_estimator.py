import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from analysis.stats import estimator
from analysis.stats.estimator import Factors, Fit, estimate


def textbook(layout, y, contrast):
    """CR2 straight from its definition, with the whole design matrix."""
    texts = np.eye(layout.text.max() + 1)[layout.text]
    stages = np.eye(layout.stages.max() + 1)[layout.stages]
    x = np.hstack([texts, stages, np.eye(layout.systems)[layout.system]])
    c = np.concatenate([np.hstack([texts, stages]).mean(axis=0) * contrast.sum(), contrast])
    m = np.linalg.pinv(x.T @ x, rcond=1e-10, hermitian=True)
    if not np.allclose(x.T @ x @ m @ c, c):
        return [np.nan] * 3
    w, hat = x @ m @ c, x @ m @ x.T
    columns = []
    for person in np.unique(layout.participant):
        own = layout.participant == person
        values, vectors = np.linalg.eigh(np.eye(own.sum()) - hat[own][:, own])
        column = np.zeros(len(y))
        column[own] = vectors @ (np.where(values > 1e-9, values, np.inf) ** -0.5 * (vectors.T @ w[own]))
        columns.append(column)
    p = (np.eye(len(y)) - hat) @ np.array(columns).T
    gram = p.T @ p
    shared = np.bincount(layout.text)[layout.text] > 1
    readers = np.array([len(set(layout.participant[shared & (layout.stages == s)])) for s in layout.stages])
    seen, lone = np.trace(gram), (~shared | (readers == 1)).sum() * (contrast.sum() / len(y)) ** 2
    if seen + lone < w @ w * (1 - 1e-7) or seen <= lone or (df := seen**2 / (gram**2).sum()) < 4 - 1e-7:
        return [np.nan] * 3
    return [w @ y, ((y @ p) ** 2).sum() * (w @ w) / seen, df]


def agrees_with_textbook(seed, people, texts, systems, most, stages=1):
    rng = np.random.default_rng(seed)
    participant = rng.permutation(np.repeat(np.arange(people), rng.integers(1, most + 1, people)))
    size = len(participant)
    layout = Factors(
        participant,
        pd.factorize(rng.integers(texts, size=size))[0],
        rng.integers(systems, size=size),
        systems,
        pd.factorize(rng.integers(stages, size=size))[0],
    )
    y, each = rng.random(size), np.eye(systems)
    contrasts = np.hstack([each, each[:, 1:] - each[:, :1]])
    found = estimate(Fit(layout, y), contrasts)
    expected = np.array([textbook(layout, y, contrast) for contrast in contrasts.T]).T
    np.testing.assert_allclose([found.value, found.variance, found.df], expected, rtol=1e-8, atol=1e-12)
    return found


@pytest.mark.filterwarnings("error")
@given(st.integers(0, 999), st.integers(1, 30), st.integers(1, 8), st.integers(1, 4), st.integers(1, 4))
def test_any_small_design_agrees_with_the_definition(seed, people, texts, systems, most):
    agrees_with_textbook(seed, people, texts, systems, most)


@pytest.mark.filterwarnings("error")
@given(st.integers(0, 999), st.integers(1, 40), st.integers(1, 6), st.integers(1, 4), st.integers(2, 12))
def test_readers_who_span_stages_agree_with_the_definition(seed, people, texts, systems, stages):
    agrees_with_textbook(seed, people, texts, systems, 3, stages)


@pytest.mark.parametrize("batch", [45, 1000])
def test_many_people_of_little_leverage_agree_with_the_definition(monkeypatch, batch):
    monkeypatch.setattr(estimator, "_CACHED_PEOPLE", batch)
    assert np.isfinite(agrees_with_textbook(1, people=200, texts=4, systems=2, most=3).df).all()


@pytest.mark.parametrize(("texts", "most"), [(5, 4), (50, 4), (30, 1)])
def test_many_batches_and_thinly_read_texts_agree_with_the_definition(monkeypatch, texts, most):
    monkeypatch.setattr(estimator, "_BATCH_ENTRIES", 50)
    assert np.isfinite(
        agrees_with_textbook(2, people=90, texts=texts, systems=3, most=most, stages=3).df
    ).all()
