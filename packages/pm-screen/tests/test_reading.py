import csv
import io
import json
import re
import zipfile
from itertools import permutations

import pytest
import xlsxwriter
from hypothesis import given, settings, strategies as st
from pydantic import TypeAdapter

from pm_core.model import Key
from pm_core.refusal import Refusal
from pm_screen.records import Record, Vote, files
from pm_screen.records.cleaning import identify
from pm_screen.records.fields import split_authors
from pm_screen.records.files import read_files
from pm_screen.records.votes import blinded
from support.data import CORPUS, public_data


@pytest.fixture
def saved(tmp_path):
    def save(content, name="export.txt"):
        (path := tmp_path / name).write_bytes(
            content if isinstance(content, bytes) else content.encode()
        )
        return path

    return save


@pytest.fixture
def read(saved):
    return lambda content: read_files([saved(content)]).records


@pytest.fixture
def refusal(read):
    def refuse(content):
        with pytest.raises(Refusal) as caught:
            read(content)
        assert caught.value.exit_code == 2
        assert caught.value.details["file"].endswith("export.txt")
        return caught.value

    return refuse


def workbook(**sheets):
    with xlsxwriter.Workbook(data := io.BytesIO()) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
    return data.getvalue()


def test_every_public_export_gives_its_count_abstracts_and_first_title():
    with public_data("exports/expected.tsv").open(encoding="utf-8") as table:
        rows = list(csv.DictReader(table, delimiter="\t", quoting=csv.QUOTE_NONE))
    assert rows
    for row in rows:
        records, [file] = read_files([public_data(f"exports/{row['file']}")])

        found = len(records), sum(bool(r.abstract) for r in records), records[0].title
        assert found == (int(row["records"]), int(row["with_abstract"]), row["first_title"])
        assert (file.count, file.format) == (len(records), row["format"].removesuffix("-semicolon"))


def test_three_formats_of_one_report_give_the_same_fields():
    records = {r.id: r for r in read_files(sorted((CORPUS / "exports").iterdir())).records}

    for record in map(records.get, ["E001", "99000001", "S001"]):
        assert record.title.rstrip(".").endswith("in adults: a randomised trial")
        assert record.abstract.endswith("84% with reminders and 73% without.")
        assert (record.year, record.volume, record.issue) == (2017, "11", "2")
        assert (record.doi.lower(), len(record.authors)) == ("10.5555/synthetic.01", 2)


def test_content_decides_the_format_and_greek_survives(saved):
    path = saved("\ufeff%0 Journal Article\n%T β-blockers in μ doses\n%D 2020\n", "named.ris")

    [record], [file] = read_files([path])

    assert (record.title, record.year, file.format) == (
        "β-blockers in μ doses",
        2020,
        "endnote-tagged",
    )


def test_a_ris_label_is_not_a_decision(read):
    [record] = read("TY  - JOUR\nTI  - A trial\nAB  - Text.\nLB  - 1\nER  - \n")

    assert record.votes == []


def test_text_between_records_is_no_record(read):
    first, second = read(
        "1. \nTY  - JOUR\nT1  - First\nER  - \n\nLink to the text: https://example.org/1\n\n"
        "C1  - Database: Embase <1980 to 2024>\n\nSearch Strategy:\n\n"
        "2. \nTY  - JOUR\nT1  - Second\nER  - \n"
    )

    assert (first.title, second.title) == ("First", "Second")


def test_a_wrapped_line_that_starts_with_er_does_not_end_the_record(read):
    [record] = read("TY  - JOUR\nTI  - R\nAB  - Tumours that are\nER positive respond.\nER  - \n")

    assert record.abstract == "Tumours that are ER positive respond."


@pytest.mark.parametrize(
    "text",
    [
        "TY  - JOUR\nTI  - One\nTY  - JOUR\nTI  - Two\nER  -",
        "TY - JOUR\rTI - One\rER -\rTY - JOUR\rTI - Two\rER -\r",
        "TY  - JOUR\r\r\nTI  - One\r\r\nER  - \r\r\n\ufeffTY  - JOUR\nTI\xa0\xa0– Two\nER  - \n",
        "TY  - JOUR\nTI  - One\nER  - \n\nTI  - Two\nER  - \n",
        "PMID- 1\nTI  - One\n\nPMID- 2\nBTI -\n      Two",
        "PMID- 1\n\x1b[32mTI  - One\x1b[0m\n\nPMID- 2\nTI  - Two",
        "TY  - JOUR\nID  - 1\nTI - One\nER  - \nTY - JOUR\nTI  - \nT1 - Two\nER -\n",
        "FN Any\nVR 1.0\nPT J\nTI One\nER\n\nPT J\nTI Two\nER\n\nEF",
        "%A X\n%T One\n%K a\nb\n\n%A Y\n%T Two\n",
        "%T One\n%0 Book\n%T Two\n",
        "@article{a, title={One}}\n@comment{x}\n@article{a, title={Two}, note={x}, note={y}}",
        "<xml><records><record><titles><title><style>O</style>ne&#x1;</title></titles></record>\n"
        "<record><titles><title>Two</title></titles></record></records></xml>",
        '{"Title": "One", "n": NaN}\n\n{\n "title": "Two"\n}',
        '[{"title": "One"}]\n[{"title": "Two"}]',
        "title\nOne\n\nTwo",
        "title,year\nOne,2020\ntitle,year\nTwo\n",
    ],
)
def test_an_irregular_file_loses_no_record(read, text):
    assert [record.title for record in read(text)] == ["One", "Two"]


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ('id;title;abstract\n1;"Quoted" start;Fine\n2;Second;"Never closed\n3;Third;Fine\n', 2),
        ('Search\n\nid;title\n1;"Two\nlines"\n2;"Never closed\n3;Third\n', 6),
        ("id,title\n1,Fine\n2,Comma, unquoted\n", 3),
        ("TY  - JOUR\nTI  - One\nER  - \n\nTY  - JOUR\nTI  - Cut sho", 5),
        ("TY  - JOUR\nTI  - One\nER  - \n\nPMID- 2\n", 5),
        ("@article{a, title={One}}\n\n@article{b, title={Two}\n@article{c, title={Three}}", 3),
        ('{"title": "One"}\n{"title": "Two",}\n', 2),
        ('{"title": "One"}\n{"title": "Two", "title": "Three"}\n', 2),
        ('{"title": "One"}\n"Two"\n', 2),
        ('{"others": [{"title": "One"}]}', 1),
        ('[{"title": "One"},\n{"title": "Two"}', 2),
        ('```json\n{"title": "One"}\n```', 1),
        ("<xml><records>\n<record><titles></record>", 2),
        ("\n\n<xml><records><record></record>\n<record><titles></record>", 4),
        ("Found:\n  TY  - JOUR\nTY  - JOUR\nER  - \n", 2),
        ("PMID- 1\nTI  - One\n      more\n\nTY  - JOUR\n", 5),
        ("TY  - JOUR\nAB  - Some\ntext\nER  - \n\n" * 3000 + "TY  - JOUR\n", 15001),
    ],
    ids=lambda value: str(value)[:20],
)
def test_an_ambiguous_file_is_refused_at_its_line(refusal, text, line):
    assert refusal(text).details["line"] == line


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (" \n", "is empty"),
        ('<!DOCTYPE x [<!ATTLIST a b CDATA "c">]><records/>', "not EndNote's XML"),
        ("name,size\nx,1\n", "title or abstract column"),
        ("<html><body>Session expired</body></html>", "not EndNote's XML"),
        ('<!DOCTYPE x [<!ENTITY a "b">]><records/>', "not EndNote's XML"),
        (b"PK\x03\x04 cut short", "damaged"),
        (workbook(Only=[["name"], ["x"]]), "title or abstract column"),
    ],
    ids=range(7),
)
def test_a_file_of_another_kind_is_refused_with_the_cause(refusal, content, cause):
    assert cause in refusal(content).message


def test_a_zip_of_exports_is_refused(refusal):
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        archive.writestr("a.ris", "TY  - JOUR\nER  - \n")

    assert "Unpack" in refusal(data.getvalue()).remedy


def test_web_of_science_in_utf_16(read):
    text = (
        'PT\tAU\tTI\tAB\tPY\r\nJ\tMüller, A\t"Soil" fauna\t"Open.\t2019\r\nJ\t\tB\t5"\t2020\t\r\n'
    )

    first, second = read(text.encode("utf-16"))

    assert (first.authors, first.title, first.year) == (["Müller, A"], '"Soil" fauna', 2019)
    assert second.abstract == '5"'


ROWS = [
    ["ID", "Title", "Abstract", "Year", "Volume"],
    ["1", 'Café, "quoted"; and more', "Two\nlines", "2020", "3"],
    ["2", "Second", "TY  - JOUR\nTY  - JOUR", "", ""],
]
CLEAN = [
    Record("1", 'Café, "quoted"; and more', "Two\nlines", year=2020, volume="3"),
    Record("2", "Second", "TY  - JOUR\nTY  - JOUR"),
]


@settings(derandomize=True, deadline=None, max_examples=80)
@given(
    separator=st.sampled_from(",;\t|"),
    ending=st.sampled_from(["\n", "\r\n", "\r"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252", "xlsx"]),
    case=st.sampled_from([str.upper, str.lower, " {} ".format]),
    above=st.lists(st.sampled_from([[], ["Title"], ["Search", "a;b"], ["", ""]]), max_size=3),
    below=st.lists(
        st.sampled_from([[], ["Total", "", "", "", "3"], ["Made by a tool"], ["---"]]), max_size=2
    ),
    volume=st.sampled_from(["3", "3.0"]),
)
def test_a_table_reads_the_same_however_it_was_saved(
    tmp_path_factory, separator, ending, encoding, case, above, below, volume
):
    rows = [*above, list(map(case, ROWS[0])), [*ROWS[1][:4], volume], [], ROWS[2], *below]
    csv.writer(text := io.StringIO(), delimiter=separator).writerows(rows)
    text = text.getvalue().replace("\r\n", ending)
    path = tmp_path_factory.mktemp("table") / "table"
    path.write_bytes(workbook(Sheet=rows) if encoding == "xlsx" else text.encode(encoding))

    records, [file] = read_files([path])

    assert records == CLEAN
    assert len(file.captions) == sum(map(bool, below))


def test_a_row_without_text_is_still_a_record(read):
    assert [record.id for record in read("id,title,label\n7,,0\n8,,\n")] == ["7", "8"]


def test_every_sheet_of_records_is_read_and_numbers_stay_whole(read):
    rows = [["id", "title", "year"], [31415926, "One", 2020]]

    records = read(workbook(About=[["Title"], ["My review"]], A=rows, B=[rows[0], [2, "Two"]]))

    assert [(r.id, r.title, r.year) for r in records] == [
        ("31415926", "One", 2020),
        ("2", "Two", None),
    ]


def test_bibtex_loses_its_markup_and_keeps_its_signs(read):
    [record] = read(
        '@string{j = "J Tests"}\n@ARTICLE{Key 1,\nauthor={M{\\"u}ller, A and {Salt and Light}},\n'
        'title={{DNA} \\& $\\beta$},\nabstract={Fell ~5% for $20 in Z\\"urich},\n'
        'journal=j # " B", pages={1--9}, doi={10.5555/a\\_b}}'
    )

    assert record[:4] == (
        "Key 1",
        "DNA & β",
        "Fell ~5% for $20 in Zürich",
        ["Müller, A", "Salt and Light"],
    )
    assert (record.journal, record.pages, record.doi) == ("J Tests B", "1-9", "10.5555/a_b")


def test_github_issues_are_named_as_github_names_them(read):
    issue = {
        "id": "I_kw",
        "number": 12,
        "title": "Crash",
        "body": "One\r\nTwo",
        "url": "https://github.com/owner/repo/issues/12",
        "author": {"login": "someone", "name": ""},
        "labels": [{"name": "bug"}, {"name": "ui"}],
        "createdAt": "2024-05-01T00:00:00Z",
    }

    full, bare = read(json.dumps([issue, {"number": 13, "title": "Other"}]))

    assert full[:5] == ("owner/repo#12", "Crash", "One\nTwo", ["someone"], 2024)
    assert (full.extra["labels"], full.issue, bare.id) == ("bug; ui", "", "13")


@pytest.mark.parametrize(
    ("cell", "names"),
    [
        ("Yang, Z.", ["Yang, Z."]),
        ("Yang, Z.; Jiang, B.; ", ["Yang, Z.", "Jiang, B."]),
        ("Yang, Z.\n and Jiang, B.", ["Yang, Z.", "Jiang, B."]),
        ("Yang Z, Jiang BK.", ["Yang Z", "Jiang BK."]),
        ("Yang, Z., Jiang, B.-K.", ["Yang, Z.", "Jiang, B.-K."]),
        ("['Yang, Z.', 'Jiang, B.']", ["Yang, Z.", "Jiang, B."]),
        (r"""['O\'Neil,\xa0A', "D'Oz"]""", ["O'Neil, A", "D'Oz"]),
        ("['t Hart]", ["['t Hart]"]),
    ],
)
def test_a_cell_of_authors_is_split_as_its_database_joined_it(cell, names):
    assert split_authors(cell) == names


def test_votes_are_found_and_their_notes_kept(read):
    rayyan = 'RAYYAN-INCLUSION: {"Ann"=>"Excluded", "Bo"=>"Maybe"} | RAYYAN-EXCLUSION-REASONS: age'
    first, second = read(
        f"TY  - JOUR\nTI  - A\nN1  - Ask the authors\nN1  - {rayyan}\nER  - \n"
        "TY  - JOUR\nTI  - B\nN1  - ASReview_relevant\nER  - \n"
    )
    labelled = read("title,asreview_label\nA,0\nB,\nC,-1\n")

    assert first.notes == ["Ask the authors", rayyan]
    assert first.votes == [Vote("Ann", "exclude", "age"), Vote("Bo", "maybe")]
    assert second.votes == [Vote("", "include")]
    assert "Ann" not in repr(blinded(first))
    assert [record.votes for record in labelled] == [[Vote("", "exclude")], [], []]


def test_addresses_credentials_and_controls_are_masked_in_every_field(saved):
    token = "ghp_" + "a1" * 18
    row = {
        "id": "a@example.org",
        "title": "\x1b[32mGreen\u202e",
        "abstract": f"Use {token}\x00 or b@exam\x01ple.org",
        "authors": ["c@example.org"],
        "notes": ["d@example.org"],
        "contact": "e@example.org",
    }

    [record], [file] = read_files([saved(json.dumps(row))])

    assert (record.title, record.abstract) == ("Green", "Use [credential] or [e-mail]")
    assert not re.search("@|ghp_", repr(record))
    assert (file.emails, file.credentials) == (5, 1)


@settings(derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(["", "a", "a~2", "a~3", "b", "x" * 300, "10.5555/a#1"])))
def test_ids_are_unique_legal_and_the_files_own_where_it_has_them(ids):
    identify(records := [Record(each, "Same") for each in ids])

    assert len({record.id for record in records}) == len(ids)
    for position, (own, record) in enumerate(zip(ids, records, strict=True)):
        assert TypeAdapter(Key).validate_python(record.id) == record.id
        assert (record.id == own) == (0 < len(own) < 300 and ids.index(own) == position)


def test_a_made_id_does_not_depend_on_the_position(read):
    assert read("title\nOne\nTwo\n") == read("title\nTwo\nOne\n")[::-1]


def test_progress_adds_up_to_the_files_sizes(saved):
    paths, steps = [saved("title\n" + "A title\n" * 1000), saved("title\nB\n", "b")], []

    read_files(paths, steps.append)

    assert len(steps) > 3
    assert sum(steps) == sum(path.stat().st_size for path in paths)


def test_too_many_records_are_refused(refusal, monkeypatch):
    monkeypatch.setattr(files, "MAX_RECORDS", 2)

    assert refusal("title\nA\nB\nC\n").details["line"] == 4


@pytest.mark.parametrize(
    ("latex", "text"),
    [
        (r"Gar\c{c}on Fran\c cais Mart\'{\i}n Mart\'\i n", "Garçon Français Martín Martín"),
        (r"\textit{In vivo, 5\% or more} Stra{\ss}e Dr.~Oz", "In vivo, 5% or more Straße Dr. Oz"),
        (r"\emph{A title in italics that runs on for more than a few words}", None),
        (r"$\alpha \leq 0.05$ in R&D #1", "α≤0.05 in R&D #1"),
    ],
)
def test_latex_becomes_the_text_that_it_prints(read, latex, text):
    assert read(f"@article{{a, title={{{latex}}}}}")[0].title == (text or latex[6:-1])


def test_columns_with_one_heading_stay_apart(read):
    [record] = read("title,x 4,x,x,\nOne,a,b,c,d\n")

    assert record.extra == {"x 4": "a", "x": "b", "x 4 4": "c", "column 5": "d"}


def test_masking_moves_no_text_from_one_field_to_another(read):
    row = {"title": "Bearer", "doi": "a1" * 12, "url": "https://", "journal": "a:b@example.org"}

    [record] = read(json.dumps(row | {"authors": ["\0", "Oz"], "c@example.org": "x"}))

    assert (record.title, record.doi, record.url) == ("Bearer", "a1" * 12, "https://")
    assert (record.journal, record.authors) == ("a:[e-mail]", ["Oz"])
    assert record.extra == {"[e-mail]": "x"}


def test_a_sheet_that_would_fill_the_memory_is_refused(refusal):
    stray = workbook(A=[["title"], ["One"], *[[]] * 200, [*[None] * 16_000, "stray"]])
    repeated = workbook(A=[["title"], *[["x" * 32_000]] * 2200])

    assert all("expands" in refusal(content).message for content in (stray, repeated))


def test_an_archive_or_a_string_that_expands_is_refused(refusal):
    with zipfile.ZipFile(data := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/workbook.xml", bytes(2**26 + 1))
    strings = f'@string{{j="{"x" * 10_000}"}}\n@article{{a, title=j{"#j" * 7000}}}'

    assert all("expands" in refusal(content).message for content in (data.getvalue(), strings))


def test_columns_are_counted_over_the_whole_file(read, refusal):
    lines = [json.dumps({"title": "One", f"own{number}": 1}) for number in range(1001)]

    assert len(read("\n".join(lines[:1000]))) == 1000
    assert refusal("\n".join(lines)).details["line"] == 1001


EXPORTS = [
    "TY  - JOUR\nTI  - One\nER  - \n",
    "PMID- 1\nTI  - One\n",
    "PT J\nTI One\nER\n",
    "%0 Book\n%T One\n",
    "@article{a,\ntitle={One}}\n",
    '{"title": "One"}\n',
]


@pytest.mark.parametrize(("first", "second"), list(permutations(EXPORTS, 2)))
def test_two_formats_joined_in_one_file_are_refused_where_the_second_starts(refusal, first, second):
    assert refusal(first + second).details["line"] == first.count("\n") + 1


def test_a_data_frames_blanks_give_way_to_a_column_with_a_value(read):
    [record] = read(
        "title,abstract,summary,volume,doi,doi link\nOne,Text,More,NA,NA,doi.org/10.5555%2Fa\n"
    )

    assert (record.abstract, record.volume, record.doi) == ("Text", "", "10.5555/a")
    assert record.extra == {"summary": "More"}
