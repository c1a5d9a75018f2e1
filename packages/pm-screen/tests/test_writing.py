import csv
import io
import re
import zipfile

import pytest
from hypothesis import given, settings, strategies as st

from pm_core.refusal import Refusal
from pm_screen.records import Record, Vote
from pm_screen.records.files import read_files
from pm_screen.records.writing import FORMATS, write_records
from support.data import public_data

each_format = pytest.mark.parametrize("format", FORMATS)


def again(folder, format, records, columns={}):  # noqa: B006
    write_records(folder / "out", format, records, columns)
    return read_files([folder / "out"]).records


@each_format
def test_every_public_export_reads_back_whole(tmp_path, format):
    paths = sorted(set(public_data("exports").iterdir()) - {public_data("exports/expected.tsv")})
    records = read_files(paths).records

    assert again(tmp_path, format, records) == records


PIECES = [
    "=",
    "+",
    "-",
    "@",
    "'",
    '"',
    ";",
    ",",
    " and ",
    "é",
    "😀",
    "a",
    "B.",
    "1",
    '["',
    "_x000D_",
]
words = st.lists(st.sampled_from(PIECES), max_size=5).map(
    lambda parts: " ".join("".join(parts).split())
)
prose = st.lists(words | st.sampled_from(["\n", "\n\n", "\nER  - \n", "\t", "\u2028"]), max_size=4)
prose = prose.map(lambda parts: "".join(parts).strip())


@each_format
@settings(derandomize=True, deadline=None, max_examples=60)
@given(
    record=st.builds(
        Record,
        id=words.filter(bool),
        title=words.filter(bool),
        abstract=prose,
        authors=st.lists(words.filter(bool), max_size=3),
        year=st.none() | st.integers(1900, 2030),
        pages=st.sampled_from(["", "1-9", "e5", "3-3", "1 - 9", "S1-4; 7-9"]),
        notes=st.lists(prose.filter(bool), max_size=2),
        votes=st.just([]),
        **dict.fromkeys(["doi", "url", "journal", "volume", "issue"], words),
        extra=st.dictionaries(st.sampled_from(["remark", "keywords"]), prose.filter(bool)),
    )
)
def test_any_text_reads_back_whole(tmp_path_factory, format, record):
    assert again(tmp_path_factory.mktemp("out"), format, [record]) == [record]


@each_format
def test_decisions_travel_as_votes_and_replace_no_source_column(tmp_path, format):
    records = [Record("a", "A", notes=["Ask"], extra={"decision": "old"}), Record("b", "B")]
    columns = {"Decision": ["excluded", ""], "reason": ["age", ""], "notes": ["Asked", ""]}

    decided, pending = again(tmp_path, format, records, columns)

    assert decided.votes == [Vote("", "exclude", "age")]
    assert decided.extra == {"source decision": "old", "decision": "excluded", "reason": "age"}
    assert (decided.notes, pending) == (["Ask", "Asked"], records[1])


@each_format
def test_no_records_make_a_file_that_opens(tmp_path, format):
    write_records(tmp_path / "out", format, [], {"decision": []})

    if format in ("ris", "jsonl"):
        assert (tmp_path / "out").read_bytes() == b""
    else:
        assert read_files([tmp_path / "out"]).records == []


def test_text_longer_than_a_cell_survives_a_workbook(tmp_path):
    records = [Record("a", "A", "word 😀 " * 9000 + "end"), Record("b", "B", "Short")]

    assert again(tmp_path, "xlsx", records) == records


FORMULAS = [Record("-1", "=1+1", "@SUM(A1)", ["+x"], url="https://example.org", pages="1-6")]


def test_no_csv_cell_is_a_formula():
    write_records(stream := io.BytesIO(), "csv", FORMULAS, {"=name": ["=2"]})

    cells = [
        cell
        for row in csv.reader(io.StringIO(stream.getvalue().decode("utf-8-sig")))
        for cell in row
    ]
    assert {"'=1+1", "'=name", "'=2"} <= set(cells)
    assert not any(cell.startswith(tuple("=+-@")) for cell in cells)


def test_every_workbook_cell_is_a_string_and_choices_are_offered():
    choices = {"decision": ["include", "exclude"]}
    write_records(stream := io.BytesIO(), "xlsx", FORMULAS, {"decision": [""]}, choices=choices)

    sheet = zipfile.ZipFile(stream).read("xl/worksheets/sheet1.xml").decode()
    assert all('t="inlineStr"' in cell for cell in re.findall(r"<c [^>]*>", sheet))
    assert "<t>=1+1</t>" in sheet
    assert re.search('sqref="D2".*"include,exclude"', sheet)


def test_more_columns_than_a_workbook_holds_are_refused_and_not_dropped(tmp_path):
    record = Record("a", "A", extra={f"own{number}": "x" for number in range(16_384)})

    with pytest.raises(Refusal, match="16,384"):
        write_records(tmp_path / "out", "xlsx", [record])
    assert list(tmp_path.iterdir()) == []
