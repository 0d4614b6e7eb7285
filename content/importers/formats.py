"""Tells a file's format, and reads the paragraphs of a document."""

import html
import re
from collections.abc import Callable, Container
from enum import StrEnum

import cmarkgfm
import pysubs2
from lxml import etree

from content.importers import markup
from content.importers.lines import read_text
from content.problems import Unreadable, advice
from content.tables.files import InputFile, open_zip, zipped_file
from content.text.chunking import display_width
from content.text.cleaning import clean, one_line
from content.text.phrases import quoted


class Format(StrEnum):
    TEXT = "plain text"
    WORD = "a Word document"
    MARKDOWN = "Markdown"
    HTML = "HTML"
    SUBTITLES = "subtitles"
    TABLE = "a table"
    BILINGUAL = "XLIFF or TMX"
    JSON_LINES = "JSON Lines"
    WMT_XML = "WMT's XML"
    SGML = "WMT's SGML"


WMT_FORMATS = (Format.JSON_LINES, Format.WMT_XML, Format.SGML)
_SUFFIXES = {
    Format.WORD: ".docx",
    Format.MARKDOWN: ".md .markdown",
    Format.HTML: ".html .htm .xhtml",
    Format.SUBTITLES: ".srt .vtt",
    Format.TABLE: ".csv .tsv .xlsx .xls .ods .numbers",
    Format.BILINGUAL: ".xlf .xliff .sdlxliff .mxliff .mqxliff .tmx",
    Format.JSON_LINES: ".jsonl",
}
_BY_SUFFIX = {suffix: format for format, suffixes in _SUFFIXES.items() for suffix in suffixes.split()}
_NOT_READ = (".doc", ".odt", ".pages", ".ppt", ".pptx", ".odp", ".po", ".pot", ".tex", ".json")
_SIGNATURES = {
    b"%PDF-": "a PDF",
    b"{\\rtf": "RTF",
    b"\xd0\xcf\x11\xe0": "an old Office file, or one with a password",
    b"PK\x03\x04": "a zip or an Office file",
    b"\x1f\x8b": "compressed with gzip",
}
_PROLOGUE = r"(?:\s|<\?[^>]*>|<!--.*?-->|<!doctype[^>[]*(?:\[.*?\])?\s*>)*+"
_OPENINGS = {
    Format.BILINGUAL: rf"{_PROLOGUE}<(?:\w+:)?(?:xliff|tmx)\b",
    Format.WMT_XML: rf"{_PROLOGUE}<dataset\b",
    Format.SGML: rf"{_PROLOGUE}<(?:mteval|srcset|refset|tstset)\b",
    Format.HTML: rf"\s*<!doctype html|{_PROLOGUE}<html\b",
    Format.SUBTITLES: r"\s*(?:WEBVTT|\d+\s+[\d:,.]+ *-->)",
    Format.JSON_LINES: r'\s*\{\s*"[^"]+"\s*:',
    "XML of an unknown kind": r"\s*<\?xml",
    "JSON": r'\s*\[\s*(?:\{\s*"|"[^\n]*",)',
    "SubStation subtitles": r"\s*\[Script Info\]",
}
_WORD_MARKS = {
    "tr": markup.PARAGRAPH,
    "br": markup.BREAK,
    "cr": markup.BREAK,
    "tab": " ",
    "noBreakHyphen": "-",
    "ilvl": markup.ITEM,
}
_FRONT_MATTER = re.compile(r"\A(---|\+\+\+)\n[\w-]+ *[:=].*?\n\1\n", re.S)
# In Latin characters. A line of such a length was most likely wrapped by an editor.
_WRAPPED = range(40, 121)
_LINE = re.compile(r"^(.*)\n *(?=([^-•*\d]))", re.M)


def format_of(file: InputFile, data: bytes) -> str:
    """A `Format`, or the name of one that is not read. What a file opens with counts before its name."""
    named = f"in {file.suffix} format" if file.suffix in _NOT_READ else _BY_SUFFIX.get(file.suffix)
    if signed := next((name for start, name in _SIGNATURES.items() if data.startswith(start)), None):
        return named if named and data.startswith(b"PK") else signed
    # Without its zero bytes, the markup of UTF-16 is ASCII.
    head = data[:4000].replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe").decode("latin-1")
    opened = (format for format, opening in _OPENINGS.items() if re.match(opening, head, re.I | re.S))
    return next(opened, named or Format.TEXT)


def require_format(file: InputFile, data: bytes, allowed: Container[str], remedy: str) -> Format:
    found = format_of(file, data)
    if found in allowed:
        return Format(found)
    if isinstance(found, Format) and found not in (Format.TEXT, *WMT_FORMATS) and Format.SGML in allowed:
        remedy = "use `matura import documents`"
    elif found in WMT_FORMATS:
        remedy = advice("use `matura import aligned`", remedy)
    raise Unreadable(file.name, f"is {found}, which is not read here; {remedy}")


def read_document(file: InputFile, notes: list[str], encoding: str) -> tuple[Format, list[str]]:
    """Its format and its paragraphs. An empty `encoding` is guessed, and the guess is added to `notes`."""
    data = file.read()
    remedy = "save it as .docx, .txt, .md, .html, .srt or .vtt"
    format = require_format(file, data, (Format.WORD, *_READERS), remedy)
    if format is Format.WORD:
        return format, _word(data, file)
    if format is Format.TEXT and file.suffix not in (".txt", ".text", ""):
        raise Unreadable(file.name, f"{file.suffix} files are not read; {remedy}")
    text = read_text(data, file.name, notes, encoding)
    try:
        return format, _READERS[format](re.sub(r"\r+\n|\r", "\n", text) if "\r" in text else text)
    except ValueError as error:
        raise Unreadable(file.name, str(error)) from None


def _word(data: bytes, file: InputFile) -> list[str]:
    """The body, with tracked changes accepted. No other part of the file is unpacked."""
    name = file.name
    archive = open_zip(data, name)
    part = next(
        (one for one in archive.infolist() if re.fullmatch(r"word/document\d*\.xml", one.filename)), None
    )
    if not part:
        raise Unreadable(name, "is not a Word document; save it again as .docx")
    root = markup.parse_xml(zipped_file(archive, part, file.path).read(), name)
    # A text box is there twice, the second time as a fallback for old programs.
    etree.strip_elements(
        root, "{*}Fallback", "{*}del", "{*}moveFrom", "{*}rt", "{*}rPrChange", "{*}pPrChange"
    )
    for look in list(root.iter("{*}vanish", "{*}strike", "{*}dstrike", "{*}vertAlign")):
        value, run = next(iter(look.values()), "on"), next(look.iterancestors("{*}r", "{*}pPr"), look)
        for text in run.iterfind("{*}t"):
            if value in ("superscript", "subscript"):
                text.text = markup.shifted(text.text or "", value[:3])
            elif value in ("on", "true", "1"):
                text.text = ""
    pieces = []
    for element in root.iter(*(f"{{*}}{tag}" for tag in ("t", "p", *_WORD_MARKS))):
        tag, parent = str(element.tag).rpartition("}")[2], element.getparent()
        if tag == "p":
            is_cell = parent is not None and str(parent.tag).endswith("}tc") and len(parent) <= 2
            pieces.append(markup.CELL if is_cell else markup.PARAGRAPH)
        else:
            pieces.append(_WORD_MARKS.get(tag, element.text or ""))
    return markup.marked_paragraphs("".join(pieces).replace(markup.ITEM + markup.PARAGRAPH, markup.PARAGRAPH))


def _text(text: str) -> list[str]:
    """Blank lines part the paragraphs. In a file without any, each line is one."""
    blocks = re.split(r"\n\s*\n", clean(text))
    if len(blocks) == 1:
        return [line for line in map(clean, blocks[0].split("\n")) if line]
    return [clean(_LINE.sub(_unwrapped, block) if "\n" in block else block) for block in blocks]


def _unwrapped(line: re.Match[str]) -> str:
    """Japanese and Chinese have no space between two lines."""
    if display_width(line[1]) not in _WRAPPED:
        return line[0]
    return line[1] + ("" if display_width(line[2]) > 1 and " " not in line[1] else " ")


def _markdown(text: str) -> list[str]:
    # HTML inside it is let through, since only its words are kept.
    options = cmarkgfm.Options.CMARK_OPT_UNSAFE | cmarkgfm.Options.CMARK_OPT_FOOTNOTES
    extensions = ["table", "strikethrough", "tasklist"]
    page = cmarkgfm.markdown_to_html_with_extensions(_FRONT_MATTER.sub("", text), options, extensions)
    return markup.html_paragraphs(page)


def _subtitles(text: str) -> list[str]:
    """Each cue is a paragraph."""
    format = "vtt" if text.lstrip().startswith("WEBVTT") else "srt"
    if format == "vtt":
        # pysubs2 would take notes, styles and the names of cues for the words of the cue before.
        text = "\n\n".join(re.findall(r"(?m)^[\d:. \t]+-->.*(?:\n(?!.*-->).+)*", text))
    cues = (cue.plaintext for cue in pysubs2.SSAFile.from_string(text, format))
    plain = [clean(one_line(html.unescape(re.sub(r"<[\d:.]+>", "", cue)))) for cue in cues]
    if broken := next((cue for cue in plain if re.search(r"\d *--> *\d", cue)), None):
        raise ValueError(f"has a time that cannot be read, in {quoted(broken)}; correct it")
    return plain


_READERS: dict[Format, Callable[[str], list[str]]] = {
    Format.TEXT: _text,
    Format.MARKDOWN: _markdown,
    Format.HTML: markup.html_paragraphs,
    Format.SUBTITLES: _subtitles,
}
