"""A table as LaTeX, to `\\input` in a paper."""

import re

from jinja2 import Environment, PackageLoader, StrictUndefined

from analysis.phrases import one_line
from analysis.report.blocks import Column, Table

# A long table is cut into pages here, since a longtable cannot be scaled to the page's width.
_ROWS, _WRAPPED_ROWS = 36, 14
_WRAPPED = r"p{0.45\linewidth}"
# TeX would join each of these pairs into one dash or quotation mark.
_LIGATURE = re.compile(r"(?<=-)(?=-)|(?<=,)(?=,)|(?<=')(?=')")
_ESCAPES = str.maketrans(
    {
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
)
_TEMPLATES = Environment(
    loader=PackageLoader("analysis.report"),
    undefined=StrictUndefined,
    line_statement_prefix="##",
    variable_start_string="<<",
    variable_end_string=">>",
    keep_trailing_newline=True,
)


def escape(text: str) -> str:
    visible = "".join(letter for letter in one_line(text) if letter >= " " and letter != "\x7f")
    return "{}".join(part.translate(_ESCAPES) for part in _LIGATURE.split(visible))


def latex(table: Table, stamp: str) -> str:
    rows = [
        [
            rf"\textbf{{{cell}}}" if row in table.bold else cell
            for cell in (_cell(column, row) for column in table.columns)
        ]
        for row in range(table.length)
    ]
    # LaTeX numbers the table itself.
    title = re.sub("^Table I+: ", "", table.title)
    alignment = "".join(map(_alignment, table.columns))
    return _TEMPLATES.get_template("table.tex").render(
        name=table.name,
        caption=escape(
            " ".join(filter(None, (f"{title[0].upper()}{title[1:]}.", stamp and f"{stamp}.", table.note)))
        ),
        alignment=alignment,
        headings=[escape(_with(column.heading, column.details_heading)) for column in table.columns],
        rows=rows,
        page_rows=_WRAPPED_ROWS if _WRAPPED in alignment else _ROWS,
    )


def _cell(column: Column, row: int) -> str:
    return escape(_with(column.cells[row], column.details[row] if column.details else ""))


def _with(text: str, detail: str) -> str:
    return f"{text} ({detail})" if detail else text


def _alignment(column: Column) -> str:
    if column.numeric:
        return "r"
    longest = max(map(len, column.cells), default=0) + max(map(len, column.details), default=0)
    return _WRAPPED if longest > 50 else "l"
