"""Studies of any shape, and simulated readers' scores on them."""

from collections import Counter

import pandas as pd

from analysis.stats.deciding import decide
from analysis.stats.rules import Rules
from content.allocation.allocator import Balance
from content.model.settings import Settings
from content.model.study import Study, Text, Translation
from content.questions.multiple_choice import MultipleChoice

COLUMNS = ["participant", "text", "system", "score", "answers"]


def shaped_study(texts, systems, questions, **settings):
    ids = [f"t{number}" for number in range(1, texts + 1)]
    return Study(
        settings=Settings(name="shaped", language="en", **settings),
        texts=[Text(id=text) for text in ids],
        translations=[
            Translation(text=text, language="en", system=f"s{system}", translation=f"{text} by s{system}")
            for text in ids
            for system in range(1, systems + 1)
        ],
        questions=[
            MultipleChoice(
                text=text, language="en", id=f"q{number}", question="?", options=tuple("abcd"), key=0
            )
            for text in ids
            for number in range(1, questions + 1)
        ],
    )


def gather(model, cells, readers, texts_each, rng):
    """A row for each sitting, with the emptiest cell always read next."""
    fill, rows = Counter(), []
    for reader in readers:
        met, seen = set(), Counter()
        for _ in range(texts_each):
            cell = Balance(fill, seen, rng).least_filled([cell for cell in cells if cell.text not in met])
            fill[cell] += 1
            seen[cell.system] += 1
            met.add(cell.text)
            right = [rng.random() < chance for chance in model.chances(reader, cell).tolist()]
            rows.append((reader, cell.text, cell.system, sum(right) / len(right), len(right)))
    return pd.DataFrame(rows, columns=COLUMNS)


def at_the_end(scores, systems):
    return decide(scores, Rules(tuple(systems)))
