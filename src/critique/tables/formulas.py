"""Find a workbook's cells that hold an error or a formula with no result. Calamine reads those as blank."""

import html
import re
from posixpath import basename
from xml.etree import ElementTree
from zipfile import ZipFile

from xlsxwriter.utility import xl_cell_to_rowcol

_CELL = re.compile(
    r'<c r="(?P<ref>[A-Z]+\d+)"(?P<attributes>[^>/]*)>\s*'
    r"(?:(?P<f><f\b[^>]*?)(?:/>|>(?P<formula>[^<]*)</f>))?\s*(?:<v>(?P<value>[^<]*))?"
)


def unresolved_cells(archive: ZipFile, sheet: str) -> dict[tuple[int, int], str]:
    """What each shows in a spreadsheet, such as `#DIV/0!` or `=B2+C2`, by its row and column from 0."""
    if not (part := _part(archive, sheet)):
        return {}
    xml = archive.read(part)
    if not re.search(rb"<f[ >]", xml) and b't="e"' not in xml:
        return {}
    errors, formulas = {}, []
    for cell in _CELL.finditer(xml.decode(errors="replace")):
        if 't="e"' in cell["attributes"]:
            errors[cell["ref"]] = cell["value"] or "#N/A"
        elif cell["f"]:
            formulas.append(cell)
    # A program that writes formulas leaves each result out, or puts 0 and asks for them to be calculated.
    placeholders = b'fullCalcOnLoad="1"' in archive.read("xl/workbook.xml") and all(
        cell["value"] == "0" for cell in formulas
    )
    pending = {
        cell["ref"]: f"={html.unescape(cell['formula'] or '...')}"
        for cell in formulas
        if placeholders or not (cell["value"] or 't="str"' in cell["attributes"])
    }
    return {xl_cell_to_rowcol(ref): shown for ref, shown in (errors | pending).items()}


def _part(archive: ZipFile, sheet: str) -> str | None:
    if "xl/workbook.xml" not in archive.namelist():
        return None
    sheets = ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet")
    links = [v for s in sheets if s.get("name") == sheet for key, v in s.items() if key.endswith("}id")]
    for link in ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels")):
        if link.get("Id") in links:
            part = f"xl/worksheets/{basename(link.get('Target', ''))}"
            return part if part in archive.namelist() else None
    return None
