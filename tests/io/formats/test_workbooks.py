"""A workbook gives what its table gives as CSV: no error, formula or merged cell is a silent gap."""

import zipfile
from datetime import date, datetime, time, timedelta
from pathlib import Path

import openpyxl
import pandas as pd
import pytest
import xlsxwriter
from numpy.testing import assert_array_equal
from odf.opendocument import OpenDocumentSpreadsheet
from odf.table import CoveredTableCell, Table, TableCell, TableRow
from odf.text import P
from openpyxl.worksheet.cell_range import CellRange
from table_rows import rows_of

import gainwood
from gainwood.errors import GainwoodError, GainwoodWarning
from gainwood.io.files import read_table
from gainwood.io.formats import read_sheets
from gainwood.io.reading import Reading


def write_xlsx(rows, merges=()):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    for merge in merges:
        book.active.merge_cells(merge)
    book.save("t.xlsx")
    return "t.xlsx"


def ods_cell(value):
    if value is None:
        return TableCell()
    if isinstance(value, time | timedelta):
        seconds = (
            value.seconds + 86400 * value.days
            if isinstance(value, timedelta)
            else value.minute * 60 + value.second
        )
        return TableCell(
            valuetype="time", timevalue=f"PT{seconds // 3600:02}H{seconds // 60 % 60:02}M{seconds % 60:02}S"
        )
    if not isinstance(value, str):
        return TableCell(valuetype="float", value=value)
    if value.startswith("="):
        return TableCell(formula=f"of:{value}")
    error = (
        {"formula": "of:=1/0", "stringvalue": ""} if value.startswith("#") else {}
    )  # as LibreOffice has it
    cell = TableCell(valuetype="string", **error)
    cell.addElement(P(text=value))
    return cell


def write_ods(rows, merges=()):
    cells = [[ods_cell(value) for value in [*row, *[None] * (6 - len(row))]] for row in rows]
    for merge in map(CellRange, merges):
        (top, left), *covered = merge.cells
        cells[top - 1][left - 1].setAttribute("numberrowsspanned", merge.size["rows"])
        cells[top - 1][left - 1].setAttribute("numbercolumnsspanned", merge.size["columns"])
        for row, column in covered:
            cells[row - 1][column - 1] = CoveredTableCell()
    book, table = OpenDocumentSpreadsheet(), Table(name="data")
    for row in cells:
        table.addElement(line := TableRow())
        for cell in row:
            line.addElement(cell)
    book.spreadsheet.addElement(table)
    book.save("t.ods")
    return "t.ods"


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(params=[write_xlsx, write_ods])
def write(request):
    return request.param


def read(path, **options):
    table = read_table(path, **options)
    return [list(table.schema.names), *rows_of(table)]


@pytest.mark.parametrize("error", ["#DIV/0!", "#REF!", "#VALUE!"])
@pytest.mark.parametrize("place", [1, 3, 5])
@pytest.mark.parametrize("others", [[1, 2, 3, 4], list("pqpq")])
def test_an_error_is_refused_unless_it_is_named_or_unused(write, error, place, others):
    rows = [["a", "b"], *([7, other] for other in others)]
    rows.insert(place, [7, error])
    path = write(rows)
    with pytest.raises(GainwoodError, match=f"column 'b' has '{error}' in row {place + 1}"):
        read(path)
    assert read(path, na=[error])[place] == [7, None]
    assert read(path, schema=read_table(path, ignore=["b"]).schema) == [["a"], *[[7]] * 5]


def test_not_available_is_a_gap_even_in_the_last_row(write):
    assert read(write([["a", "b"], [1, 2], ["#N/A", "#N/A"]]))[1:] == [[1, 2], [None, None]]


def test_a_formula_with_no_result_is_refused(write):
    path = write([[], [None, "a", "b"], [None, 1, 2], [None, 2, 3], [None, 3, "=B5>2"]])
    with pytest.raises(GainwoodError, match=r"cell C5 has a formula .* na=\['#UNSAVED!'\]"):
        read(path)
    assert read(path, na=["#UNSAVED!"])[-1] == [3, None]
    assert read(path, skip_footer=1)[-1] == [2, 3]


@pytest.mark.parametrize(("result", "cell"), [(5, 5), ("#N/A", None), (0, "refused")])
def test_xlsxwriters_zero_is_no_result(result, cell):
    with xlsxwriter.Workbook("t.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_column(0, 0, ["a", 1])
        sheet.write_formula(2, 0, "=A2*5", None, result)
    if cell == "refused":
        with pytest.raises(GainwoodError, match="cell A3 has a formula"):
            read("t.xlsx")
    else:
        assert read("t.xlsx") == [["a"], [1], [cell]]


@pytest.mark.parametrize(("xml", "cell"), [(b"><f>A2</f><v>0</v>", 0), (b' t="str"><f>A2</f><v></v>', None)])
def test_a_saved_result_may_be_zero_or_empty(xml, cell):
    with (
        zipfile.ZipFile(write_xlsx([["a", "b"], [1, 2], [3, 77]])) as old,
        zipfile.ZipFile("u.xlsx", "w") as new,
    ):
        for name in old.namelist():
            new.writestr(
                name, old.read(name).replace(b' t="n"><v>77</v>', xml).replace(b'fullCalcOnLoad="1"', b"")
            )
    assert read("u.xlsx")[-1] == [3, cell]


def test_a_merged_value_holds_for_each_cell(write):
    rows = [["Sales"], [], ["a", "b", "c"], ["p", None, 1], [None, None, 2], ["q", "r", 3], ["s", None, 4]]
    expected = [["a", "b", "c"], ["p", "p", 1], ["p", "p", 2], ["q", "r", 3], ["s", "s", 4]]
    assert read(write(rows, ["A1:C2", "A4:B5", "A7:B7"])) == expected


@pytest.mark.parametrize(
    ("end", "merge"), [([["Total", None, 30]], "A4:B4"), ([["Source: a survey"], []], "A4:C5")]
)
def test_a_merged_footer_is_left_out(write, end, merge):
    rows = [["c", "b", "a"], [1, "r", 10], [2, "s", 20]]
    assert read(write(rows + end, [merge])) == rows


def test_a_header_of_two_rows_is_no_data(write):
    rows = [["id", "colour", None], [None, "in", "out"], ["p", "red", "blue"], ["q", "blue", "red"]]
    assert read(write(rows, ["A1:A2", "B1:C1"])) == [["id", "in", "out"], *rows[2:]]


def test_a_name_merged_over_two_columns(write):
    with pytest.raises(GainwoodError, match="both named 'a'"):
        read(write([["a", None, "b"], [1, 2, 3], [4, 5, 6]], ["A1:B1"]))
    widened = write([["a", None, "b"], [1, None, 3], [4, None, 6]], ["A1:B1", "A2:B2", "A3:B3"])
    assert read(widened) == [["a", "b"], [1, 3], [4, 6]]


def test_text_cells_that_are_one_number_are_codes(write):
    path = write([["version", "price"], ["1.10", "1.50"], ["1.1", "2.25"], ["1.2", 3]])
    assert next(read_sheets(Path(path), Reading())).categories == {"version"}


@pytest.mark.parametrize(
    ("cells", "seconds", "form"),
    [
        ([time(0, 10, 5), time(0, 1, 30)], [605, 90], "time"),
        ([timedelta(hours=100, minutes=5), timedelta(hours=9)], [360_300, 32_400], "time"),
        ([timedelta(hours=1000), timedelta(hours=9)], [3_600_000, 32_400], ""),
    ],
)
def test_times_and_durations_are_ordered(write, cells, seconds, form):
    table = read_table(write([["t"], *([cell] for cell in cells)]))
    assert table.values[:, 0].tolist() == seconds
    assert (table.schema.columns[0].form or "") == form


@pytest.mark.parametrize("n_rows", [1, 70])
def test_rows_under_the_header_can_be_skipped(write, n_rows):
    path = write([["a", "b"], *[["(kg)", "(m)"]] * n_rows, [1, 2], [3, 4]])
    assert read(path, skip_rows=n_rows) == [["a", "b"], [1, 2], [3, 4]]


@pytest.mark.parametrize(
    ("top", "merges", "options"),
    [
        ([["Customer", "Customer", "Outcome"], ["x", "z", "y"]], [], "--header-line 2"),
        ([["Customer", None, "Outcome"], ["x", "z", "y"]], ["A1:B1"], "--header-line 2"),
        ([["Customer", None, "y"], ["x", "z", None]], ["A1:B1", "C1:C2"], "--header-line 2"),
        ([["x", "z", "y"], ["mm", "kg", "label"]], [], "--header-line 1 --skip-rows 1"),
        ([[], ["y"], ["x", "z", "y"], ["mm", "kg", None]], [], "--header-line 3 --skip-rows 1"),
    ],
)
def test_the_advice_names_the_sheet_and_the_row_of_the_columns(run, top, merges, options):
    rows = [[k, k % 3, "pq"[k > 9]] for k in range(20)]
    book = openpyxl.Workbook()
    for row in [["Column", "Meaning"], ["y", "the outcome"], ["x", "a length"]]:
        book.active.append(row)
    data = book.create_sheet("My data")
    for row in top + rows:
        data.append(row)
    for merge in merges:
        data.merge_cells(merge)
    book.save("two.xlsx")
    expected = run(f"fit {write_xlsx([['x', 'z', 'y'], *rows])} -t y -a c50 -o m.json").out
    advice = f"--sheet 'My data' {options}"
    assert run("predict m.json two.xlsx", 1).err.endswith(f"give {advice}\n")
    assert run("fit two.xlsx -t y", 1).err.endswith(f"give {advice}\n")
    assert run(f"fit two.xlsx -t y -a c50 {advice}").out == expected


def write_workbook(path, **sheets):
    workbook = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = workbook.create_sheet(name)
        for row in rows:
            sheet.append(row)
    workbook.save(path)
    return path


def test_a_workbook_is_typed_as_its_csv(tmp_path):
    rows = [
        ["code", "n", "day", "ok", 2024],
        ["007", 1.234, date(2024, 1, 2), True, "1,5"],
        [None] * 5,
        ["8", 2, datetime(2024, 1, 3, 8, 30), False, "NA"],
    ]
    (tmp_path / "t.csv").write_text(
        "code,n,day,ok,2024\n007,1.234,2024-01-02,TRUE,1.5\n,,,,\n8,2,2024-01-03 08:30,FALSE,\n"
    )
    clean, table = read_table(tmp_path / "t.csv"), read_table(write_workbook(tmp_path / "t.XLSX", data=rows))
    assert table.schema == clean.schema
    assert_array_equal(table.values, clean.values)
    assert_array_equal(read_table(tmp_path / "t.XLSX", schema=clean.schema).values, clean.values)


@pytest.mark.parametrize("decimal", [None, ","])
def test_a_workbooks_fraction_keeps_its_value_and_its_spelling(tmp_path, decimal):
    rows = [[None, "n", "code", "typed"], [None, 1.234, 1.234, "0,5"], [None, 2, 2.5, "1.234"]]
    path = write_workbook(tmp_path / "t.xlsx", data=[["Title"], *rows])
    table = read_table(path, categorical=["code"], decimal=decimal, header_line=2)
    assert table["code"].column.levels == ("1.234", "2.5")
    assert table.values.tolist() == [[1.234, 0, 0.5], [2, 1, 1234]]
    assert_array_equal(
        read_table(path, schema=table.schema, decimal=decimal, header_line=2).values, table.values
    )


def test_a_stored_fraction_is_not_regrouped_by_a_typed_one(tmp_path):
    with pytest.raises(GainwoodError, match="'1,5' in row 4, whose decimal mark"):
        read_table(write_workbook(tmp_path / "t.xlsx", data=[["n"], [1.234], [2.345], ["1,5"]]))


def test_a_table_may_stand_to_the_right_of_its_title(tmp_path):
    rows = [["Title"], [None, "a", "b"], [None, 1, 2], [None, 3, 4], [None, "Total", 6]]
    with pytest.warns(GainwoodWarning, match="as the header|'Total' in row 5"):
        assert read_table(write_workbook(tmp_path / "t.xlsx", data=rows)).values.tolist() == [[1, 2], [3, 4]]


def test_a_workbook_of_several_sheets_needs_a_choice(tmp_path):
    path = write_workbook(tmp_path / "t.xlsx", notes=[["read me"]], data=[["a"], [1]])
    with pytest.raises(GainwoodError, match=r"'notes', 'data'.*sheet="):
        read_table(path)
    with pytest.raises(GainwoodError, match="no sheet 'dat'"):
        read_table(path, sheet="dat")
    assert read_table(path, sheet="data").values.tolist() == [[1]]


def test_a_workbooks_title_merged_cells_and_row_numbers(tmp_path):
    path = write_workbook(
        tmp_path / "t.xlsx", data=[[], ["Title"], ["a", "b"], ["p", 1], [None, 2], ["q", 3]]
    )
    workbook = openpyxl.load_workbook(path)
    workbook["data"].merge_cells("A4:A5")
    workbook.save(path)
    with pytest.warns(GainwoodWarning, match="took row 3 as the header"):
        assert read_table(path).values.tolist() == [[0, 1], [0, 2], [1, 3]]
    workbook["data"].append(["q", "oops"])
    workbook.save(path)
    with pytest.raises(GainwoodError, match="'oops' in row 7"):
        read_table(path, header_line=3)


def test_a_cell_in_the_far_corner_is_refused(tmp_path):
    workbook = openpyxl.Workbook()
    workbook.active["A1"] = workbook.active["XFD1048576"] = 1
    workbook.save(tmp_path / "t.xlsx")
    with pytest.raises(GainwoodError, match="XFD1048576"):
        read_table(tmp_path / "t.xlsx")


def test_a_workbooks_codes_and_durations(run):
    pd.DataFrame({"code": ["1.10", "1.1"], "wait": ["00:01:30", "00:02:00"]}).to_excel("t.xlsx", index=False)
    assert gainwood.read_table("t.xlsx")["code"].column.levels == ("1.1", "1.10")
    in_seconds = gainwood.CARTClassifier().fit({"wait": [1, 2]}, ["p", "q"]).model_.schema
    assert gainwood.read_table("t.xlsx", schema=in_seconds).values.tolist() == [[90], [120]]
