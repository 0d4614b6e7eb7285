"""The report's files in their folder."""

from pathlib import Path
from typing import get_args

from analysis.data.export import write_csv
from analysis.prose.method import methods
from analysis.prose.verdict import Assessment
from analysis.report.blocks import FigureName, ReportTable, TableName, unfolded
from analysis.report.contents import sections
from analysis.report.output import html
from analysis.report.output.latex import latex
from analysis.report.output.results import results
from analysis.report.sections.method import bibtex
from content.problems import Refusal
from content.writing.replacing import replacing

_EVERY_FILE = (
    *(f"tables/{name}.{extension}" for name in get_args(TableName) for extension in ("csv", "tex")),
    *(f"figures/{name}.{extension}" for name in get_args(FigureName) for extension in ("png", "pdf")),
    "results.json",
    "report.html",
    "matura-references.bib",
)
# Other programs use these names too; the marker shows that Matura wrote the file.
_MARKERS = {"results.json": b'"scoring_rules"', "report.html": b": Matura report</title>"}


def write(assessment: Assessment, out: Path) -> None:
    """An earlier report is replaced only once the new one is complete. No other file is touched."""
    for name, marker in _MARKERS.items():
        if (out / name).exists() and marker not in (out / name).read_bytes():
            raise Refusal(
                f"Nothing was written, as it would overwrite {out / name}, which is not Matura's. "
                "Move that away, or choose another --out."
            )
    with replacing(out, _EVERY_FILE) as scratch:
        _write_files(assessment, scratch)


def _write_files(assessment: Assessment, folder: Path) -> None:
    parts, stamp = sections(assessment), assessment.findings.stamp
    for name in ("tables", "figures"):
        (folder / name).mkdir()
    for table in (block for block in unfolded(parts) if isinstance(block, ReportTable)):
        data = table.data.assign(simulated=1) if stamp else table.data
        write_csv(data, folder / f"tables/{table.name}.csv")
        (folder / f"tables/{table.name}.tex").write_bytes(latex(table, stamp).encode())
    pictures = html.draw(assessment, parts, ["png", "pdf", "svg"])
    for name, formats in pictures.items():
        for extension in ("png", "pdf"):
            (folder / f"figures/{name}.{extension}").write_bytes(formats[extension])
    (folder / "matura-references.bib").write_bytes(bibtex(methods(assessment.findings)).encode())
    (folder / "results.json").write_bytes(results(assessment))
    (folder / "report.html").write_bytes(html.page(assessment, parts, pictures))
