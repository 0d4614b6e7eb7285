import io
import json
import zipfile
from pathlib import Path, PurePosixPath

import pytest

from content.importers.aligned import import_aligned
from content.importers.documents import import_documents
from content.importers.formats import read_document
from content.importers.options import ImportOptions
from content.importers.record import Cutting, import_record
from content.loading import read_unfinished
from content.problems import Refusal
from content.tables.files import InputFile
from study_forms import delimited, save_workbook, write


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def zipped(files):
    saved = io.BytesIO()
    with zipfile.ZipFile(saved, "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return saved.getvalue()


def docx(body):
    return zipped({"word/document.xml": f'<document xmlns="urn:w"><body>{body}</body></document>'})


def run(files, *paths, importer=import_documents, **options):
    """Returns each translation by text and system."""
    for name, content in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    importer(ImportOptions(paths or list(files), Path("study"), **{"language": "en"} | options))
    return {(row.text, row.system): row.translation for row in study().translations}


def study():
    return read_unfinished(Path("study")).study


def leaflet(word, paragraphs=range(12)):
    return "\n\n".join(f"{word} part{n} topic{n} {f'{word} ' * (20 + 7 * (n % 5))}end." for n in paragraphs)


FOLDERS = {
    f"in/{system}/{name}.txt": leaflet(system) if name == "leaflet" else f"Note by {system}."
    for system in ("source", "deepl", "google")
    for name in ("leaflet", "note")
}
WORD = """<p><r><t>Take 10</t></r><r><rPr><vertAlign val="superscript"/></rPr><t>3</t></r>
<del><r><delText>old</delText></r></del><ins><r><t> new</t></r></ins><r><rPr><vanish/></rPr><t>hidden</t></r>
<r><instrText>PAGE</instrText><br/><t>drops</t></r></p><p/>
<p><pPr><numPr><ilvl/></numPr></pPr></p><p><pPr><numPr><ilvl/></numPr></pPr><r><t>Rest</t></r></p>
<tbl><tr><tc><tcPr/><p><r><t>Age</t></r></p></tc><tc><p><r><t>Dose</t></r></p></tc></tr></tbl>"""
PAGE = """<!DOCTYPE html><title>No</title><style>p{}</style><nav>Menu</nav><p>Take 10<sup>3</sup> <!-- x -->
<b>new</b><span hidden>no</span><br>drops<script>go()</script><ul><li><p>Rest</ul>
<table><tr><th>Age<td>Dose</table>"""
MARKDOWN = "---\ntitle: No\n---\nTake 10<sup>3</sup> **[new](x.html)**![](a.png)\\\ndrops"
MARKDOWN += "\n\n- Rest\n\nAge|Dose\n-|-\n"
SHOWN = ["Take 10³ new\ndrops", "• Rest", "Age | Dose"]
SRT = "1\r\n00:00:01,000 --> 00:00:02,000\r\n{\\an8}<i>Tom &\r\nJo</i>\r\n\r\n"
SRT += "2\r\n00:00:03,000 --> 00:00:04,000\r\n42\r\n"
VTT = "WEBVTT\n\n00:01.000 --> 00:02.000 line:0\n<v A>Tom &amp; <00:01.500>Jo\n\n"
VTT += "NOTE no\n\nid\n00:03.000 --> 00:04.000\n42"
WRAPPED = "An editor has wrapped this long line at about\nfifty characters.\n \nPrices:\n- tea <2"


@pytest.mark.parametrize(
    ("name", "content", "paragraphs"),
    [
        ("a.docx", docx(WORD), SHOWN),
        ("a.html", PAGE.encode(), SHOWN),
        ("a.txt", PAGE.encode("utf-16"), SHOWN),
        ("a.md", MARKDOWN.encode(), SHOWN),
        ("a.srt", SRT.encode("utf-8-sig"), ["Tom & Jo", "42"]),
        ("a.vtt", VTT.encode(), ["Tom & Jo", "42"]),
        ("a.txt", WRAPPED.encode(), [" ".join(WRAPPED.split("\n")[:2]), "Prices:\n- tea <2"]),
        ("a.txt", b"One.\r\nTwo.\r\n", ["One.", "Two."]),
    ],
)
def test_a_reader_gets_the_words_and_no_markup(name, content, paragraphs):
    file = InputFile(PurePosixPath(name), len(content), lambda: content)
    assert read_document(file, [], "")[1] == paragraphs


@pytest.mark.parametrize("paths", [["in"], ["in/google", "in/source", "in/deepl"], ["in.zip"]])
def test_long_documents_are_split_at_the_same_paragraph(paths):
    found = run(FOLDERS | {"in.zip": zipped(FOLDERS | {"__MACOSX/._in": "", "in/notes.pdf": ""})}, *paths)
    assert {text.id: text.document for text in study().texts} == {
        **{f"leaflet#{n}": "leaflet" for n in (1, 2, 3)},
        "note": "note",
    }
    assert "\n\n".join(found[f"leaflet#{n}", "deepl"] for n in (1, 2, 3)) == leaflet("deepl")
    for text in study().texts:
        assert found[text.id, "google"] == text.source.replace("source", "google")
    assert import_record(study().record).cutting is Cutting.PASSAGES


def test_a_later_system_gets_the_passages_that_were_drawn():
    first = run(FOLDERS, "in", sample=2)
    late = {name.replace("in/deepl", "late"): text for name, text in FOLDERS.items() if "deepl" in name}
    with pytest.raises(Refusal, match=r"late/leaflet.txt has 11 paragraphs"):
        run(late | {"late/leaflet.txt": leaflet("deepl", range(11))}, "late")
    added = {text: words for (text, system), words in run(late, "late").items() if system == "late"}
    assert added == {text: words for (text, system), words in first.items() if system == "deepl"}
    assert {text.document for text in study().texts} == {"leaflet", "note"}


@pytest.mark.parametrize(
    ("change", "told"),
    [
        (
            {"in/deepl/leaflet.txt": leaflet("deepl", [0, 1, 2, 3, 5, 6, 7, 8, 9, 10, 11])},
            r"in/deepl/leaflet.txt has 11 paragraphs, but in/source/leaflet.txt has 12. .* paragraph 5",
        ),
        (
            {"in/deepl/leaflet.txt": leaflet("deepl", [0, 1, *range(3, 13)])},
            r"in/deepl/leaflet.txt, paragraph 3: the text has slipped",
        ),
        ({"in/deepl/more.txt": "More."}, "google has nothing to go with in/deepl/more.txt"),
        ({"in/deepl/note.md": "Note."}, "is the same document as"),
        ({"in/deepl/a.pdf": b"%PDF-1.7"}, "in/deepl/a.pdf: is a PDF"),
        ({"in/deepl/a.odt": zipped({"content.xml": ""})}, "is in .odt format"),
        ({"in/deepl/a.txt": b"{\\rtf1"}, "is RTF"),
        ({"in/deepl/a.yaml": "a: b"}, r"\.yaml files are not read"),
        ({"in/deepl/a.docx": docx("<p>")}, "is not valid XML"),
    ],
)
def test_what_cannot_be_lined_up_or_read_is_refused_by_name(change, told):
    with pytest.raises(Refusal, match=told):
        run(FOLDERS | change, "in")
    assert not Path("study").exists()


def test_a_document_that_cannot_be_lined_up_may_be_kept_whole():
    short = leaflet("deepl", range(11))
    assert run(FOLDERS | {"in/deepl/leaflet.txt": short}, "in", allow_slips=True)["leaflet", "deepl"] == short


@pytest.mark.parametrize("form", ["csv", "xlsx"])
def test_a_table_has_a_column_for_each_system(form):
    rows = [
        ["Our test"],
        ["ID", "Document", "Source", "DeepL", "Reference", "BLEU", "Status"],
        ["a1", "mill", "Un.", "<b>One</b> &amp; 1 < 2.", "A.", "0.5", "check"],
        ["a2", "Mill.", "Deux.", "Two.", "B.", "0.4", "check"],
        ["a3", "road", "Trois.", "It&#39;s three.", "C.", "0.1", "check"],
    ]
    path = (
        save_workbook(Path("t.xlsx"), {"a": rows})
        if form == "xlsx"
        else write(Path("t.csv"), delimited(rows, ";"))
    )
    assert run({}, str(path)) == {
        ("mill", "DeepL"): "One & 1 < 2. Two.",
        ("road", "DeepL"): "It's three.",
        ("mill", "reference"): "A. B.",
        ("road", "reference"): "C.",
    }
    assert study().settings.reference == "reference"


XLIFF = """<xliff xmlns="urn:oasis:names:tc:xliff:document:1.2"><file original="C:\\x\\mill.docx"
source-language="fr" target-language="en-GB"><body><trans-unit><source>Un. Deux.</source>
<target><bpt>&lt;b></bpt>One<ept>&lt;/b></ept>.<x ctype="lb"/><g>Two</g>.</target>
<alt-trans><source>Non</source><target>No</target></alt-trans></trans-unit>
<trans-unit translate="no"><source>ACME</source></trans-unit>
<trans-unit><source>Trois.</source><target><![CDATA[<p>Three.</p>]]></target></trans-unit></body></file></xliff>"""
XLIFF_2 = """<xliff xmlns="urn:oasis:names:tc:xliff:document:2.0" srcLang="fr" trgLang="en-GB"><file>
<unit><segment><source>Un.</source><target><pc>One</pc>.</target></segment>
<ignorable><source> </source></ignorable>
<segment><source>Deux.</source><target>Two<ph/>.</target></segment></unit>
<unit><segment><source>Trois.</source><target>Three.</target></segment></unit></file></xliff>"""
TMX = """<!DOCTYPE tmx SYSTEM "tmx14.dtd"><tmx><header srclang="fr"/><body>
<tu><tuv xml:lang="EN-GB"><seg>Three.</seg></tuv><tuv xml:lang="fr"><seg>Trois.</seg></tuv></tu>
<tu><tuv xml:lang="fr"><seg>Un. Deux.</seg></tuv><tuv xml:lang="EN-GB"><note>No</note>
<seg><hi>One</hi>.<ph>{1}</ph> Two.</seg></tuv></tu></body></tmx>"""


def test_bilingual_files_are_matched_by_their_source():
    found = run({"a.xlf": XLIFF, "b.xliff": XLIFF_2, "c.tmx": TMX.encode("utf-16")}, language="")
    assert found == {("mill", system): "One. Two. Three." for system in "abc"}
    assert (study().settings.language, study().texts[0].source) == ("en-GB", "Un. Deux. Trois.")


def test_a_bilingual_file_named_as_the_source_does_not_double_it():
    copied = XLIFF_2.replace("One", "Un").replace("Two", "Deux").replace("Three", "Trois")
    assert set(run({"a.xlf": XLIFF, "source.xlf": copied})) == {("mill", "a")}
    assert study().texts[0].source == "Un. Deux. Trois."


@pytest.mark.parametrize(
    ("other", "told"),
    [
        (TMX.replace("Trois.", "Quatre."), r'b has nothing to go with a.xlf, unit 2 \("Trois."\)'),
        (TMX.replace('SYSTEM "tmx14.dtd"', '[<!ENTITY x "y">]').replace("Three", "&x;"), "XML entities"),
        (XLIFF_2.replace("target", "note"), "holds no translation"),
    ],
)
def test_bilingual_files_that_do_not_fit_are_refused(other, told):
    with pytest.raises(Refusal, match=told):
        run({"a.xlf": XLIFF, "b.xml": other})


def json_lines(field, texts):
    return "\n".join(json.dumps({"doc_id": id, field: text}) for id, text in texts.items())


def test_wmts_json_lines_are_matched_by_id_in_the_language_that_was_asked_for():
    ids = ["fr-en_GB_#_news_#_mill", "fr-en_GB_#_speech_#_road", "fr-de_DE_#_news_#_mill"]
    files = {
        "north.jsonl": json_lines(
            "hypothesis", dict(zip(ids, ['A "wheel"\nNew.\n\n<i>Go</i>.', "Road.", "Rad."], strict=True))
        ),
        "south.jsonl": json_lines("hypothesis", {ids[1]: "Way.", ids[0]: "Wheel.\n\nGo."}),
        "set.jsonl": json_lines("src_text", dict(zip(ids, ["Roue.\n\nVa.", "Route.", "Roue."], strict=True))),
    }
    with pytest.raises(Refusal, match="holds fr-en_GB, fr-de_DE"):
        run(files, importer=import_aligned, language="")
    assert run(files, importer=import_aligned) == {
        ("mill", "north"): 'A "wheel"\nNew.\n\nGo.',
        ("mill", "south"): "Wheel.\n\nGo.",
        ("road", "north"): "Road.",
        ("road", "south"): "Way.",
    }
    assert [(text.genre, text.source) for text in study().texts] == [
        ("news", "Roue.\n\nVa."),
        ("speech", "Route."),
    ]


def test_wmts_xml_holds_every_system():
    versions = (
        '<src lang="fr"><p><seg>Un.</seg></p></src><ref translator="A" lang="en"><p><seg>1.</seg></p></ref>'
    )
    versions += "".join(f'<hyp system="{s}" lang="en"><p><seg>{s} &amp;.</seg></p></hyp>' for s in "abc")
    xml = f'<dataset><doc id="mill">{versions}</doc><doc id="x" testsuite="y">{versions}</doc></dataset>'
    assert run({"set.xml": xml}, importer=import_aligned, systems="a,c") == {
        ("mill", "a"): "a &.",
        ("mill", "c"): "c &.",
        ("mill", "reference"): "1.",
    }


def test_plain_lines_never_replace_a_system_of_the_same_name():
    xml = '<dataset><doc id="mill"><hyp system="a" lang="en"><seg>One.</seg></hyp></doc></dataset>'
    with pytest.raises(Refusal, match='hold the system "a"'):
        run({"set.xml": xml, "a.txt": "Uno."}, importer=import_aligned)


def test_wmts_sgml_may_hold_bare_signs():
    def sgml(kind, system, words):
        return (
            f'<{kind} setid="t">\n<DOC sysid="{system}" docid="mill">\n<p><seg id="1">{words}</seg></p></DOC>'
        )

    files = {"s.sgm": sgml("srcset", "ref", "Un."), "a.sgm": sgml("tstset", "north", "R&D < 2 &quot;")}
    assert run(files, importer=import_aligned) == {("mill", "north"): 'R&D < 2 "'}
    assert study().texts[0].source == "Un."


@pytest.mark.parametrize(
    ("name", "content"), [("a.docx", docx("")), ("a.txt", XLIFF), ("a.en", SRT), ("a", PAGE)]
)
def test_documents_are_not_taken_for_lines(name, content):
    with pytest.raises(Refusal, match="use `matura import documents`"):
        run({name: content}, importer=import_aligned)


ENGLISH = "The ferry to the island will not sail on Tuesday, as the pier is being repaired. " * 5
SPANISH = "El ferri a la isla no saldrá el martes, porque van a reparar el muelle de la ciudad. " * 5


def loose(original):
    return {
        "word/Folleto.txt": original,
        "word/Folleto DeepL.txt": ENGLISH,
        "word/Folleto Google.txt": ENGLISH,
    }


@pytest.mark.parametrize("original", [SPANISH, "島へのフェリーは火曜日に運休します。"])
@pytest.mark.parametrize("paths", [[], ["word"], ["word.zip"]])
def test_an_original_that_is_not_named_never_becomes_a_system(original, paths):
    files = loose(original)
    with pytest.raises(
        Refusal, match=r'"Folleto" is not in English, so it looks like the original.*--source'
    ):
        run(files | {"word.zip": zipped(files)}, *(paths or files))
    assert not Path("study").exists()


@pytest.mark.parametrize("paths", [[], ["word"]])
def test_the_original_can_be_named_among_loose_files(paths):
    found = run(loose(SPANISH), *paths, source=Path("word/Folleto.txt"))
    assert {system for _, system in found} == {"Folleto DeepL", "Folleto Google"}
    assert study().texts[0].source == SPANISH.strip()


def test_a_system_in_the_wrong_language_is_taken_if_it_is_named():
    assert ("document", "bad") in run(loose(SPANISH), "bad=word/Folleto.txt", "word/Folleto DeepL.txt")


def test_with_no_source_the_import_says_how_to_give_one():
    files = [str(write(Path(name), text)) for name, text in loose("El ferri no sale.").items()]
    imported = import_documents(ImportOptions(files, Path("study"), "en"))
    assert "matura draft" not in " ".join(imported.next_steps)
    assert "There is no source" in imported.notes[-1] and "--source" in imported.notes[-1]


def test_each_file_keeps_its_own_encoding():
    texts = {"a": ("Łódź płynie.", "utf-8"), "b": ("Über die Brücke.", "utf-16"), "c": ("Café.", "utf-8-sig")}
    found = run({f"mt/{name}.txt": text.encode(own) for name, (text, own) in texts.items()}, "mt")
    assert found == {(name, "mt"): text for name, (text, _) in texts.items()}


def test_a_table_with_no_source_says_which_column_to_rename():
    with pytest.raises(Refusal, match=r'no column "source"; the headings found are "English", "DeepL"'):
        run({"t.csv": "English,DeepL\nOne.,Jedna.\n"})


def test_folders_are_sent_to_the_importer_that_reads_them():
    with pytest.raises(Refusal, match=r"in/deepl is a folder.*matura import documents"):
        run(FOLDERS, "in/deepl", "in/google", importer=import_aligned)
