"""However a valid export is damaged, reading it gives records or a refusal."""

import io
import json
import os
import zipfile

import pytest
from hypothesis import given, settings, strategies as st

from pm_core.refusal import Refusal
from pm_core.text import fault
from pm_screen.dedupe import find_duplicates
from pm_screen.records import Record
from pm_screen.records.files import read_files
from pm_screen.records.writing import write_records

FUZZ = settings(
    derandomize=True, deadline=None, max_examples=int(os.environ.get("PM_FUZZ_EXAMPLES", 25))
)
RECORDS = [
    Record("a", "Texts, and “visits”", "One.\nTwo.", ["Ames, A", "Öz, B"], 2020, "10.5555/a"),
    Record("b", "=Soil", pages="1-9", notes=["Ask"], extra={"label": "1"}),
]


def written(format):
    write_records(stream := io.BytesIO(), format, RECORDS)
    return stream.getvalue()


SAMPLES = {
    **{format: written(format).decode() for format in ("ris", "csv", "jsonl")},
    "medline": "PMID- 1\nTI  - One\n      more\nAU  - Ames A\nAID - 10.5555/a [doi]\n\nPMID- 2\n",
    "wos": "FN Any\nVR 1.0\nPT J\nAU Ames\n   Oz, B\nTI One\nPY 2020\nER\n\nPT J\nTI Two\nER\nEF",
    "endnote": "%0 Book\n%A Ames\n%T One\n%K a\nb\n\n%T Two\n%D 2020\n",
    "tsv": "PT\tAU\tTI\tAB\nJ\t['Ames', 'O\\'z']\t\"One\" more\tText\nJ\t\tTwo\t\n",
    "bibtex": '@string{j="J"}\n@article{a, title={\\emph{One} $\\beta$}, journal=j # "B",\n'
    'author={M{\\"u}ller, A and Oz}}\n@book(b, title="Two", year=2020)',
    "xml": '<?xml version="1.0"?><xml><records><record><titles><title><style>One</style></title>'
    "</titles><dates><year>2020</year></dates></record>\n<record/></records></xml>",
    "json": json.dumps(
        {"results": [{"title": ["One"], "number": 1, "abstract_inverted_index": {"a": [0]}}]}
    ),
}
SIGNS = [
    *"\n\r\t\0\x1b\x85\xa0\ufeff\u202e \"',;|\\{}[]()<>@#$%&=-~²İ",
    *["\n\n", "\nER  - \n", "\nTY  - ", "\nN1  - PM-SCREEN: ", "\\ud800", "&#0;", "1e999", "null"],
    *["9" * 5000, "[" * 1200, "{" * 1200, "a@example.org", "(continued)", "RAYYAN-INCLUSION"],
]
edits = st.lists(
    st.tuples(
        st.integers(0, 5000),
        st.sampled_from([0, 0, 1, 3, 20, 5000]),
        st.sampled_from(["", *SIGNS]) | st.integers(0, 5000),
    ),
    min_size=1,
    max_size=4,
)
values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.sampled_from(SIGNS),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from(["title", "name", "family", "given"]), inner, max_size=2)
    ),
    max_leaves=5,
)
KEYS = "id title author year notes extra votes number url data abstract_inverted_index"


def damaged(text, changes):
    """Each change puts a sign, or a stretch of the text, in the place of some characters."""
    for place, removed, put in changes:
        at = place % (len(text) + 1)
        new = put if isinstance(put, str) else text[put % (len(text) + 1) :][:30]
        text = text[:at] + new + text[at + removed :]
    return text


@pytest.fixture(scope="module")
def survives(tmp_path_factory):
    path = tmp_path_factory.mktemp("fuzz") / "export"

    def check(data):
        path.write_bytes(data)
        try:
            records, [file] = read_files([path])
        except Refusal as refusal:
            assert (refusal.code, refusal.details["file"]) == ("invalid_input", str(path))
            assert len(refusal.message) < len(str(path)) + 300
            return
        assert len({record.id for record in records}) == len(records) == file.count
        assert not any(fault(f"{r.title} {r.abstract}", "personal") for r in records)
        assert all(match.id != match.duplicate_of for match in find_duplicates(records).sure)
        write_records(path, "jsonl", records)
        assert not records or len(read_files([path]).records) == len(records)

    return check


@pytest.mark.parametrize("format", SAMPLES)
@FUZZ
@given(changes=edits)
def test_damaged_text_is_read_or_refused(survives, format, changes):
    survives(damaged(SAMPLES[format], changes).encode())


@FUZZ
@given(st.dictionaries(st.sampled_from(KEYS.split()), values, max_size=4), st.booleans())
def test_any_json_values_are_read_or_refused(survives, members, in_ris):
    text = json.dumps({"title": "One"} | members)
    survives((f"TY  - JOUR\nN1  - PM-SCREEN: {text}\nER  - \n" if in_ris else text).encode())


WORKBOOK = written("xlsx")


@FUZZ
@given(st.sampled_from(["sheet1.xml", "workbook.xml", "styles.xml", ".rels"]), edits)
def test_a_workbook_with_a_damaged_part_is_read_or_refused(survives, part, changes):
    original = zipfile.ZipFile(io.BytesIO(WORKBOOK))
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        for name in original.namelist():
            text = original.read(name).decode()
            archive.writestr(name, damaged(text, changes) if name.endswith(part) else text)
    survives(data.getvalue())


@FUZZ
@given(st.dictionaries(st.integers(4, len(WORKBOOK) - 1), st.integers(0, 255), max_size=6))
def test_a_damaged_archive_is_read_or_refused(survives, changes):
    survives(bytes(changes.get(place, byte) for place, byte in enumerate(WORKBOOK)))
