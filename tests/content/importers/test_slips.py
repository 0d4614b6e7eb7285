import random
from pathlib import Path

import pytest

from content.importers.aligned import import_aligned
from content.importers.lines import LineFile
from content.importers.options import ImportOptions
from content.importers.slips import refuse_slips
from content.problems import Refusal
from study_forms import write

rng = random.Random(1)
MEANINGS = [[rng.randrange(3000) for _ in range(rng.choice([4, 9, 15, 25, 50]))] for _ in range(120)]
MEANINGS[0] += range(3000, 3010)


def spelt(number, letters):
    return "".join(letters[int(digit)] for digit in str(number))


def translation(seed, wrong=0.3, letters="abcdefghij"):
    rng = random.Random(seed)
    return [
        " ".join(spelt(rng.randrange(3000) if rng.random() < wrong else word, letters) for word in line)
        for line in MEANINGS
    ]


SOURCE = translation(0, 0, "абвгдежзик")
CHANGES = {
    "dropped": (lambda lines: [*lines[:40], *lines[41:], "the end"], 41),
    "ten dropped": (lambda lines: [*lines[:40], *lines[50:], *[""] * 10], 41),
    "moved": (lambda lines: [*lines[:40], *lines[41:70], lines[40], *lines[70:]], 41),
    "sorted by number": (lambda lines: [lines[n - 1] for n in sorted(range(1, 121), key=str)], 2),
    "reversed": (lambda lines: lines[::-1], 1),
}


def check(*translations, source=None):
    files = [LineFile(f"{n}.txt", tuple(lines)) for n, lines in enumerate(translations, 1)]
    refuse_slips(files, source and LineFile("src.txt", tuple(source)))


@pytest.mark.parametrize("name", CHANGES)
@pytest.mark.parametrize("place", [0, 2])
def test_the_file_and_the_first_line_that_slipped_are_named(name, place):
    change, line = CHANGES[name]
    others = [translation(2), translation(3)]
    others.insert(place, change(translation(1)))
    with pytest.raises(Refusal) as refusal:
        check(*others)
    slip, remedy = str(refusal.value).split("\n")
    assert slip.startswith(f"{place + 1}.txt, line {line}:") and "--allow-slips" in remedy


def test_lengths_alone_show_a_slip_against_a_source_in_another_script():
    slipped = CHANGES["dropped"][0]
    with pytest.raises(Refusal, match=r"^1.txt, line 4[012]:"):
        check(slipped(translation(1)), source=SOURCE)
    with pytest.raises(Refusal, match=r"^src.txt, line 4[012]:"):
        check(translation(1), translation(2), source=slipped(SOURCE))


def test_a_system_that_is_merely_bad_passes():
    noise = [" ".join(line.split()[: rng.randrange(1, 50)]) for line in translation(4, wrong=1)]
    for bad in (noise, translation(5, wrong=0.9), ["the the the"] * 120, [""] * 120, SOURCE):
        assert check(translation(1), bad, source=SOURCE) is check(bad, translation(1)) is None


def test_a_later_system_is_compared_with_the_first_import_and_can_be_overruled(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write(Path("a.txt"), "\n".join(translation(1)))
    write(Path("late.txt"), "\n".join(CHANGES["dropped"][0](translation(2))))
    write(Path("src.txt"), "\n".join(SOURCE))
    import_aligned(ImportOptions(["a.txt"], Path("s"), "en", source=Path("src.txt"), each_line=True))
    with pytest.raises(Refusal, match=r"^late.txt, line 41:"):
        import_aligned(ImportOptions(["late.txt"], Path("s")))
    assert not Path("s/translations/late").exists()
    import_aligned(ImportOptions(["late.txt"], Path("s"), allow_slips=True))
    assert Path("s/translations/late/120.txt").read_text("utf-8") == "the end\n"
