"""`report.html`: one file, with no script and nothing to fetch."""

import base64
from collections.abc import Sequence

import regex
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from analysis.figures.pictures import render
from analysis.prose.verdict import Assessment
from analysis.report.blocks import Figure, ReportColumn, Section, unfolded

Pictures = dict[str, dict[str, bytes]]

_RIGHT = r"[\p{Bidi_Class=R}\p{Bidi_Class=AL}\p{Bidi_Class=AN}]"
_HAS_DIRECTION = regex.compile(rf"{_RIGHT}|\p{{Bidi_Control}}")
# Outside quotation marks, `isolated` has put a name between two left-to-right marks.
_NAME = regex.compile(rf"\u200e(?=[^“”\u200e]*{_RIGHT})([^“”\u200e]+)\u200e")
_QUOTATION = regex.compile(rf"“(?=[^“”]*(?:{_HAS_DIRECTION.pattern}))([^“”]+)”")
_LONG_WORD = regex.compile(r"[^\s-]{25}")
_TEMPLATES = Environment(
    loader=PackageLoader("analysis.report"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


def draw(assessment: Assessment, sections: list[Section], formats: Sequence[str]) -> Pictures:
    figures = (block for block in unfolded(sections) if isinstance(block, Figure))
    return {figure.name: render(figure.chart, formats, assessment.findings.stamp) for figure in figures}


def page(assessment: Assessment, sections: list[Section], pictures: Pictures) -> bytes:
    findings, dataset = assessment.findings, assessment.findings.dataset
    template = _TEMPLATES.get_template("report.html")
    return template.render(
        name=dataset.name,
        title=dataset.study.settings.title if dataset.study else "",
        stamp=findings.stamp,
        label=assessment.verdict.label,
        sections=sections,
        blocks=list(unfolded(sections)),
        pictures=pictures,
    ).encode()


def sentence(text: str) -> Markup:
    """Each right-to-left name and quotation has its own direction."""
    named = _NAME.sub(r"<bdi>\1</bdi>", str(escape(text)))
    return Markup(_QUOTATION.sub(r'<span class="quoted">“<bdi>\1</bdi>”</span>', named))


def cell(text: str) -> Markup:
    """A cell can also be all a user's own words, such as a tag or a question."""
    if text.isascii() or not _HAS_DIRECTION.search(text):
        return escape(text)
    # The browser skips inner isolates when it chooses a direction, so "A against B" reads left to right.
    return Markup("<bdi>{}</bdi>").format(sentence(text))


def _classes(column: ReportColumn) -> str:
    words = " ".join([column.heading] if column.numeric else [column.heading, *column.cells, *column.details])
    return ("n " * column.numeric + "long-word" * bool(_LONG_WORD.search(words))).strip()


_TEMPLATES.filters |= {
    "sentence": sentence,
    "cell": cell,
    "classes": _classes,
    "base64": lambda data: base64.b64encode(data).decode(),
    "kind": lambda block: type(block).__name__,
}
