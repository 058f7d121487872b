"""What calamine leaves out: formulas with no result, and the errors and merges of an .ods file.

It gives the first two as empty cells. So they are rewritten as text cells before it reads the file.
"""

import re
from io import BytesIO
from xml.parsers import expat
from zipfile import ZipFile

UNSAVED = "#UNSAVED!"  # the text of a formula with no result
XLSX_INDEX = "xl/workbook.xml"
ODS_CONTENT = "content.xml"
ODS_ROWS = 1 << 20  # calamine reads no more
Merge = tuple[tuple[int, int], tuple[int, int]]  # the row and column of its first cell and its last, from 0

XLSX_TYPE = re.compile(rb"""\st=["'](\w+)["']""")
XLSX_EMPTY_FORMULA = re.compile(
    rb"<(?P<prefix>(?:\w+:)?)c\b(?P<attributes>[^<>]*)>\s*<\1f\b[^<>]*(?:/>|>[^<]*</\1f>)\s*"
    rb"(?P<value><\1v\s*/>\s*|<\1v>(?P<zero>0)?</\1v>\s*)?</\1c>"
)
XLSX_NEVER_CALCULATED = re.compile(rb"""fullCalcOnLoad=["'](1|true)""")
QUOTED = rb"""(?:"[^"<]*"|'[^'<]*')"""
ODS_FORMULA = re.compile(
    rb"""<table:table-cell(?=[^<]*(?:table:formula=|value-type=["']error))"""
    rb"(?P<attributes>(?:\s+[\w:.-]+=%b)*)\s*(?:/>|>(?P<body>.*?)(?:</table:table-cell>|\Z))" % QUOTED,
    re.DOTALL,
)
ODS_VALUE = re.compile(rb"\soffice:(?:\w+-)?value=" + QUOTED)
ODS_TYPE = re.compile(rb"\soffice:value-type=" + QUOTED)
ODS_ERROR = re.compile(rb"<text:p>(#[A-Z][^<]*|Err:\d+)</text:p>")
ODS_MERGE = re.compile(rb"""-spanned=["'](?!1["'])""")


def with_errors_as_text(archive: ZipFile) -> BytesIO | None:
    """Return the file with such cells rewritten, or None if it has none."""
    changed = {}
    names = archive.namelist()
    is_stale = XLSX_INDEX in names and bool(XLSX_NEVER_CALCULATED.search(archive.read(XLSX_INDEX)))
    for name in names:
        if name == ODS_CONTENT or (name.startswith("xl/worksheets/") and name.endswith(".xml")):
            xml = archive.read(name)
            mended = _mend_ods(xml) if name == ODS_CONTENT else _mend_xlsx(xml, is_stale)
            if mended != xml:
                changed[name] = mended
    if not changed:
        return None
    with ZipFile(data := BytesIO(), "w") as copy:
        for name in dict.fromkeys(names):
            copy.writestr(name, changed.get(name) or archive.read(name))
    return data


def _mend_xlsx(xml: bytes, is_stale: bool) -> bytes:
    def mended(cell: re.Match[bytes]) -> bytes:
        is_empty_text = cell["value"] and XLSX_TYPE.findall(cell["attributes"]) == [b"str"]
        # XlsxWriter, and so pandas and polars, store 0 for each result and mark the workbook as stale.
        if is_empty_text or (
            cell["zero"] and (not is_stale or b"b" in XLSX_TYPE.findall(cell["attributes"]))
        ):
            return cell[0]
        prefix = cell["prefix"]
        attributes = XLSX_TYPE.sub(b"", cell["attributes"])
        value = b"<%bv>%b</%bv>" % (prefix, UNSAVED.encode(), prefix)
        return b'<%bc%b t="str">%b</%bc>' % (prefix, attributes, value, prefix)

    if b"f>" not in xml:  # far quicker than the pattern
        return xml
    return XLSX_EMPTY_FORMULA.sub(mended, xml)


def _mend_ods(xml: bytes) -> bytes:
    def mended(cell: re.Match[bytes]) -> bytes:
        body = cell["body"] or b""
        if ODS_VALUE.search(cell["attributes"]) and not ODS_ERROR.search(body):
            return cell[0]
        attributes = ODS_TYPE.sub(b"", ODS_VALUE.sub(b"", cell["attributes"]))
        body = body if b"<text:p" in body else b"<text:p>%b</text:p>" % UNSAVED.encode()
        return b'<table:table-cell%b office:value-type="string">%b</table:table-cell>' % (attributes, body)

    return ODS_FORMULA.sub(mended, xml) if b"table:formula" in xml or b"error" in xml else xml


def ods_merges(archive: ZipFile, sheet: str) -> list[Merge]:
    merges: list[Merge] = []
    is_chosen = False
    row = 0
    next_row = 0
    column = 0

    def enter(tag: str, attributes: dict[str, str]) -> None:
        nonlocal is_chosen, row, next_row, column
        if tag == "table:table":
            is_chosen = attributes.get("table:name") == sheet
            next_row = 0
        elif tag == "table:table-row":
            row = next_row
            next_row += int(attributes.get("table:number-rows-repeated", 1))
            column = 0
        elif is_chosen and tag in ("table:table-cell", "table:covered-table-cell"):
            height = int(attributes.get("table:number-rows-spanned", 1))
            width = int(attributes.get("table:number-columns-spanned", 1))
            if height * width > 1:
                for top in range(row, min(next_row, ODS_ROWS)):
                    merges.append(((top, column), (top + height - 1, column + width - 1)))
            column += int(attributes.get("table:number-columns-repeated", 1))

    if ODS_MERGE.search(xml := archive.read(ODS_CONTENT)):
        parser = expat.ParserCreate()
        parser.StartElementHandler = enter
        parser.Parse(xml, True)
    return merges
