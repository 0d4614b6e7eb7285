"""The words of HTML and XML, without their markup."""

import html
import re
from typing import TypeAlias

from lxml import etree

from content.problems import Unreadable
from content.text.cleaning import clean, one_line

Element: TypeAlias = etree._Element

# These mark the structure while a document is one string. XML cannot hold them, so no text does.
PARAGRAPH, CELL, BREAK, ITEM = "\x01", "\x02", "\x03", "\x04"

_BLOCKS = (
    "address article aside blockquote body caption dd details div dl dt figcaption figure footer form "
    "h1 h2 h3 h4 h5 h6 header hr li ol p pre section summary table tr ul"
)
_MARKS = dict.fromkeys(_BLOCKS.split(), PARAGRAPH) | {"td": CELL, "th": CELL, "br": BREAK}
_UNSEEN = "head script style template noscript nav svg iframe select rt rp del s strike"
_HIDDEN = etree.XPath(
    "//*[@hidden or @data-footnote-backref or contains(translate(@style, ' ', ''), 'display:none')]"
)
_INLINE = "a|b|code|em|font|i|img|small|span|strong|sub|sup|u"
_TAG = re.compile(rf"(</?(?:{'|'.join(_MARKS)}|{_INLINE})(?:\s+[\w:-]+=[^<>]*)?\s*/?>)", re.I)
_PLAIN = "0123456789+-−=()"
_SHIFTED = {
    "sup": (str.maketrans(_PLAIN, "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁼⁽⁾"), "^"),
    "sub": (str.maketrans(_PLAIN, "₀₁₂₃₄₅₆₇₈₉₊₋₋₌₍₎"), "_"),
}
_ORDINAL_OR_SIGN = re.compile(r"st|nd|rd|th|[eè]re?|[eè]me|[eoa]s?|TM|\W*|\[\w+\]")


def parse_xml(data: bytes, name: str) -> Element:
    """No entity is expanded, and no other file is read. libxml2 limits the depth to 256 levels."""
    parser = etree.XMLParser(resolve_entities=False, no_network=True, remove_comments=True, remove_pis=True)
    try:
        root = etree.fromstring(data.lstrip(), parser)
    except etree.XMLSyntaxError as error:
        raise Unreadable(name, f"is not valid XML ({error.msg}); export it again") from None
    if next(root.iter(etree.Entity), None) is not None:
        raise Unreadable(name, "defines XML entities of its own, which are not read; export it without them")
    return root


def html_paragraphs(text: str) -> list[str]:
    """What a browser shows of the page's main part."""
    parser = etree.HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True, huge_tree=True)
    root = etree.fromstring(f"<html>{text}".encode(errors="replace"), parser)
    for element in _HIDDEN(root):
        element.tag = "template"
    etree.strip_elements(root, *_UNSEEN.split(), with_tail=False)
    for element in list(root.iter(*_SHIFTED)):
        element.text, element[:] = shifted(text_of(element), str(element.tag)), []
    pieces: list[str] = []
    for event, element in etree.iterwalk(next(root.iter("main"), root), ("start", "end")):
        mark = _MARKS.get(str(element.tag), "")
        if event == "start":
            pieces += (mark, ITEM if element.tag == "li" else "", element.text or "")
        else:
            pieces += (mark, element.tail or "")
    return marked_paragraphs("".join(pieces))


def marked_paragraphs(text: str) -> list[str]:
    """A table's row is one paragraph, and so is an item of a list."""
    paragraphs = []
    for paragraph in re.sub(rf"{ITEM}[\s{PARAGRAPH}{ITEM}]*", "• ", text).split(PARAGRAPH):
        lines = (" | ".join(filter(None, map(one_line, line.split(CELL)))) for line in paragraph.split(BREAK))
        paragraphs.append(clean("\n".join(filter(None, lines))))
    return [paragraph for paragraph in paragraphs if paragraph not in ("", "•")]


def text_of(element: Element) -> str:
    return "".join(element.itertext())


def shifted(text: str, tag: str) -> str:
    """Raised or lowered text. On the line, 10³ would become 103."""
    table, sign = _SHIFTED[tag]
    if not text.strip(f"{_PLAIN} ,"):
        return text.translate(table)
    return text if _ORDINAL_OR_SIGN.fullmatch(text) else f"{sign}({text})"


def without_tags(text: str) -> str:
    """For text that is plain except for some of HTML's tags. Any other < stays."""
    if not _TAG.search(text):
        return clean(text)
    pieces = _TAG.split(text.replace("\n", "<br>"))
    # Words and tags take turns.
    pieces[::2] = [html.escape(html.unescape(words)) for words in pieces[::2]]
    return "\n".join(html_paragraphs("".join(pieces)))
