"""A table as LaTeX, to `\\input` in a paper."""

import re
import unicodedata
from collections.abc import Iterator
from functools import cache, lru_cache
from itertools import zip_longest
from typing import NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined
from rich.cells import cell_len

from analysis.formatting.names import capitalised
from analysis.report.blocks import ReportColumn, ReportTable
from content.text.cleaning import one_line
from content.text.direction import LEFT_TO_RIGHT

# A long table is cut into pages here, since a longtable cannot be scaled to the page's width.
_ROWS, _WRAPPED_ROWS = 36, 14
_WRAPPED, _WRAPPED_WIDTH = r"p{0.45\linewidth}", 32
# The characters in a row that can still be read once it is scaled to the page.
_WIDTH = 110
_BETWEEN_COLUMNS = 2
# Unlike \raggedright, this leaves the row's closing \\ alone.
_RAGGED = r"\rightskip=0pt plus 1fil\relax "
# Where a long name of a model or a file may wrap.
_JOINT = re.compile(r"/|\\_")
_TEMPLATES = Environment(
    loader=PackageLoader("analysis.report"),
    undefined=StrictUndefined,
    line_statement_prefix="##",
    comment_start_string="<#",
    comment_end_string="#>",
    variable_start_string="<<",
    variable_end_string=">>",
    keep_trailing_newline=True,
)
STAND_IN = r"\maturachar"

# TeX would join each of these pairs into one dash or quotation mark.
_LIGATURE = re.compile(r"(?<=-)(?=-)|(?<=,)(?=,)|(?<=')(?=')")
_IN_T1 = re.compile("(?![ĦħĸĿŀŉŦŧ])[ -~¡-ž‘’]")
_ESCAPES = {
    **{sign: f"\\{sign}" for sign in "&%$#_{}"},
    # After a row's closing \\, a bracket or star would be read as its argument.
    **{sign: f"{{{sign}}}" for sign in "[]*`"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    # A sacreBLEU signature is wider than a column of a paper, and has no spaces.
    "|": r"\textbar\hspace{0pt plus 2em}",
    '"': r"\textquotedbl{}",
    "−": "$-$",
    "–": "--",
    "→": r"$\rightarrow$",
    "…": r"\ldots{}",
    "“": "``",
    "”": "''",
}
_SYMBOLS = (
    "≥geq ≤leq ≠neq ≈approx ∼sim ≡equiv ≪ll ≫gg ∞infty ∈in ∑sum √surd ∅emptyset ∗ast ⋅cdot ∘circ ⊕oplus "
    "↔leftrightarrow ⇒Rightarrow ⇐Leftarrow ⇔Leftrightarrow ′prime ★star ∆Delta "
    "αalpha βbeta γgamma δdelta εvarepsilon ζzeta ηeta θtheta ιiota κkappa λlambda μmu νnu ξxi πpi ρrho "
    "σsigma ςvarsigma τtau υupsilon φvarphi χchi ψpsi ωomega "
    "ΓGamma ΔDelta ΘTheta ΛLambda ΞXi ΠPi ΣSigma ΥUpsilon ΦPhi ΨPsi ΩOmega"
)
_LOOKALIKES = {
    **{entry[0]: f"$\\{entry[1:]}$" for entry in _SYMBOLS.split()},
    **dict(zip("ΑΒΕΖΗΙΚΜΝΟΡΤΧοʻʼ", "ABEZHIKMNOPTXo‘’", strict=True)),
    "ə": r"\rotatebox[origin=c]{180}{e}",
}


class _Page(NamedTuple):
    alignment: str
    head: str
    rows: list[str]


def latex(table: ReportTable, stamp: str) -> str:
    # LaTeX numbers the table itself.
    title = capitalised(re.sub("^Table I+: ", "", table.title))
    caption = escape(" ".join(filter(None, (f"{title}.", stamp and f"{stamp}.", table.note))))
    pages = [page for part in _parts(table.columns) for page in _pages(table, part)]
    return _TEMPLATES.get_template("table.tex").render(
        name=table.name,
        title=escape(title),
        stamp=escape(stamp),
        caption=caption,
        pages=pages,
        has_stand_ins=any(STAND_IN in line for page in pages for line in (caption, page.head, *page.rows)),
    )


def _parts(columns: list[ReportColumn]) -> list[list[ReportColumn]]:
    """The columns in as few groups as fit, of about the same size. Each starts with the first column."""
    first, *rest = columns
    room, sizes = _WIDTH - _width(first), [_width(column) + _BETWEEN_COLUMNS for column in rest]
    for count in range(1, len(rest) + 1):
        each = -(-len(rest) // count)
        starts = range(0, len(rest), each)
        if each == 1 or all(sum(sizes[start : start + each]) <= room for start in starts):
            return [[first, *rest[start : start + each]] for start in starts]
    return [columns]


def _pages(table: ReportTable, columns: list[ReportColumn]) -> Iterator[_Page]:
    alignment = "".join(map(_alignment, columns))
    head = " & ".join(escape(_texts(column)[0]) for column in columns)
    rows = [
        " & ".join(rf"\textbf{{{cell}}}" if row in table.bold else cell for cell in cells)
        for row, cells in enumerate(zip(*map(_cells, columns), strict=True))
    ]
    size = _WRAPPED_ROWS if _WRAPPED in alignment else _ROWS
    for start in range(0, len(rows), size):
        yield _Page(alignment, head, rows[start : start + size])


def _cells(column: ReportColumn) -> list[str]:
    cells = [escape(text) for text in _texts(column)[1:]]
    if _alignment(column) == _WRAPPED:
        return [_RAGGED + _JOINT.sub(r"\g<0>\\allowbreak{}", cell) for cell in cells]
    return cells


def _width(column: ReportColumn) -> float:
    return _WRAPPED_WIDTH if _alignment(column) == _WRAPPED else max(map(cell_len, _texts(column)))


def _texts(column: ReportColumn) -> list[str]:
    """The heading and then each cell, with any small print in brackets."""
    both = zip_longest((column.heading, *column.cells), (column.details_heading, *column.details))
    return [f"{text} ({detail})" if detail else text for text, detail in both]


def _alignment(column: ReportColumn) -> str:
    if column.numeric:
        return "r"
    longest = max(map(len, column.cells), default=0) + max(map(len, column.details), default=0)
    return _WRAPPED if longest > 50 else "l"


# A long table has the same few figures again and again.
@lru_cache(maxsize=4096)
def escape(text: str) -> str:
    composed = unicodedata.normalize("NFC", one_line(text).replace(LEFT_TO_RIGHT, ""))
    visible = "".join(letter for letter in composed if unicodedata.category(letter) != "Cc")
    return "{}".join("".join(map(_character, part)) for part in _LIGATURE.split(visible))


@cache
def _character(letter: str) -> str:
    if letter in _ESCAPES:
        return _ESCAPES[letter]
    if _IN_T1.match(letter):
        return letter
    return f"{STAND_IN}{{{letter}}}{{{_stand_in(letter)}}}"


def _stand_in(letter: str) -> str:
    """A symbol that TeX has. Failing that, the character's number shows that something is missing."""
    if letter in _LOOKALIKES:
        return _LOOKALIKES[letter]
    if unicodedata.category(letter) == "Cf" or "VARIATION SELECTOR" in unicodedata.name(letter, ""):
        return ""
    if (plain := unicodedata.normalize("NFKC", letter)).isascii():
        return escape(plain)
    return rf"\maturacode{{{ord(letter):04X}}}"
