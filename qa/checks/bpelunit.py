"""The paper's projects give its published suites, however their workbooks are saved."""

import shutil
from collections.abc import Iterator
from pathlib import Path
from xml.etree.ElementTree import Element, canonicalize, parse, tostring

from qa.harness import ROOT, Env, apt, expect, pip, run

SUITE = "{http://www.bpelunit.org/schema/testSuite}"

#: Saves the first sheet again as `.ods` and `.xlsx`: below a title, with blank rows, its merged
#: cells, and its markers in capitals.
RESAVE = """
import sys, openpyxl, xlrd
from odf import opendocument, table, text
old = xlrd.open_workbook(sys.argv[1], formatting_info=True).sheet_by_index(0)
rows = [["Our classification"], []] + [old.row_values(n) for n in range(old.nrows)]
rows = [[c.upper() if c.endswith(":") else c for c in row] for row in rows]
spans = {(r + 2, c): (r2 - r, c2 - c) for r, r2, c, c2 in old.merged_cells}
book, document = openpyxl.Workbook(), opendocument.OpenDocumentSpreadsheet()
sheet = table.Table(name="Tree")
for r, row in enumerate(rows):
    line = table.TableRow()
    for c, value in enumerate(row or [""]):
        height, width = spans.get((r, c), (1, 1))
        cell = table.TableCell(numberrowsspanned=height, numbercolumnsspanned=width)
        cell.setAttribute("valuetype", "string")
        cell.addElement(text.P(text=value))
        line.addElement(cell)
        if value:
            book.active.cell(r + 1, c + 1, value).data_type = "s"
    sheet.addElement(line)
for (r, c), (height, width) in spans.items():
    book.active.merge_cells(None, r + 1, c + 1, r + height, c + width)
document.spreadsheet.addElement(sheet)
document.save(sys.argv[2] + ".ods")
book.save(sys.argv[2] + ".xlsx")
"""


def main(env: Env) -> None:
    apt("libxml2-utils")
    corpus = env.corpus("bpelunit")
    for name, count in [("onlineShopTest", 27), ("creditAgencyTest", 52)]:
        published = content(corpus / name / "suite.bpts")
        expect(f"{name}: published cases", len(published) - 1, count)
        for project in savings(env, corpus / name):
            expect(f"{project}: suite", content(suite(env, project)) == published, True)
        print(f"{name}: {count} cases, as published")
    suite(env, ROOT / "examples/parcel-service")


def savings(env: Env, project: Path) -> Iterator[Path]:
    yield project
    copy = shutil.copytree(project, env.scratch / project.name, copy_function=shutil.copyfile)
    copy.chmod(0o755)
    python = pip("workbooks", "xlrd", "openpyxl", "odfpy") / "python"
    run(python, "-c", RESAVE, project / "classification.xls", copy / "saved")
    for name in ["written.xlsx", "written.xlsx", "edited.xlsx"]:
        env.specwalk("generate", project, "-o", copy / name)
    edit = "import sys, openpyxl; openpyxl.load_workbook(sys.argv[1]).save(sys.argv[1])"
    run(python, "-c", edit, copy / "edited.xlsx")
    env.specwalk("generate", project, "-o", copy / "edited.xlsx", code=2)
    env.specwalk("generate", copy, "--format=xlsx", "-o", copy / "classification.xls", code=2)
    yield from (copy / name for name in ["saved.ods", "saved.xlsx", "written.xlsx"])


def suite(env: Env, project: Path) -> Path:
    path = env.scratch / "suite.bpts"
    env.specwalk("generate", project, "-c", "all-combinations", "--format=bpelunit", "-o", path)
    run("xmllint", "--noout", "--schema", env.corpus("bpelunit/xsd/TestSuite.xsd"), path)
    return path


def content(path: Path) -> list[str]:
    """The suite without its cases, and then its cases in the order of their names."""

    def canonical(element: Element) -> str:
        return canonicalize(tostring(element, "unicode"), strip_text=True, rewrite_prefixes=True)

    root = parse(path).getroot()
    (cases,) = root.iter(f"{SUITE}testCases")
    listed = sorted(canonical(case) for case in cases)
    cases.clear()
    return [canonical(root), *listed]
