"""How often the comparison names a false winner, and whether plans come true. All readers are simulated.

python tests/benchmarks/calibration.py [--studies 2000] [--designs F M S B T] [--parts ties plans texts]
"""

import argparse
import sys
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "support"))

from analysis.readers import ReaderModel
from analysis.variances import TYPICAL_SCORE
from simulated_studies import SHAPES, contest, new_texts, rates, shaped_study, tie

TARGETS = {
    "false winner, one look": (0, 0.06),
    "false winner, every look and the end": (0, 0.06),
    "false winner on new texts": (0, 0.06),
    "coverage of differences": (0.93, 0.97),
    "coverage of scores": (0.93, 0.97),
    "power": (0.75, 0.85),
    "power on new texts": (0.75, 0.85),
}


def ties(options):
    for dropout in (0, 0.2):
        # Each run has seeds of its own, so that the two are independent evidence.
        seeds = range(options.studies, 2 * options.studies) if dropout else range(options.studies)
        for name in options.designs:
            outcomes = (tie(SHAPES[name], seed, dropout) for seed in seeds)
            yield f"{name}, equal systems, {dropout:.0%} dropout", rates(outcomes)


def plans(options):
    for name in options.designs:
        shape = SHAPES[name]
        difference = shape.planner.difference_for(shape.readers)
        running = shape.planner.power(shape.readers, difference, single_look=False)
        for others, where in ((0.5, "others midway"), (0, "one system ahead of all")):
            outcomes = (contest(shape, difference, seed, others) for seed in range(options.studies))
            title = f"{name}, the planned {difference * 100:.1f} points, {where}"
            yield title, rates(outcomes) | {"planned power of the anytime test": running}


def texts(options, difference=0.15, fill=5):
    shape = SHAPES["M"]
    pool = shaped_study(2000, shape.systems, shape.questions)
    model = ReaderModel(pool, dict.fromkeys(pool.systems, TYPICAL_SCORE), seed=0)
    found = [new_texts(model, pool, shape.texts, fill, seed).pairs for seed in range(options.studies)]
    outcomes = (
        {
            "winner on its own texts": any(pair.winner for pair in pairs),
            "false winner on new texts": any(pair.holds_for_new_texts for pair in pairs),
        }
        for pairs in found
    )
    yield (
        f"{shape.texts} texts from a pool on which systems are equal, {fill} readers a cell",
        rates(outcomes),
    )

    qualities = [TYPICAL_SCORE + side * difference / 2 for side in (-1, 1, 0)]
    model = ReaderModel(pool, dict(zip(pool.systems, qualities, strict=True)), seed=0)
    needed = shape.planner.texts_for(difference, fill)
    outcomes = (
        {"power on new texts": new_texts(model, pool, needed, fill, seed).pairs[0].holds_for_new_texts}
        for seed in range(options.studies)
    )
    yield (
        f"the planned {needed} texts for {difference * 100:.0f} points, {fill} readers a cell",
        rates(outcomes),
    )


def main():
    parts = {part.__name__: part for part in (ties, plans, texts)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--studies", type=int, default=2000)
    parser.add_argument("--designs", nargs="+", choices=SHAPES, default=list(SHAPES))
    parser.add_argument("--parts", nargs="+", choices=parts, default=list(parts))
    options = parser.parse_args()
    missed = 0
    for part in options.parts:
        for title, figures in parts[part](options):
            print(title)
            for label, rate in figures.items():
                low, high = TARGETS.get(label, (0, 1))
                met = low <= rate <= high
                missed += not met
                print(
                    f"  {rate:7.2%}  {label}{'' if met else f'  MISSED {low:.0%} to {high:.0%}'}", flush=True
                )
    print(f"{options.studies} studies each; {missed} targets missed; {time.process_time():.0f} s of CPU")
    return bool(missed)


if __name__ == "__main__":
    sys.exit(main())
