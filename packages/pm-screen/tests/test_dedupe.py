import csv
import random

import pytest

from pm_screen.dedupe import find_duplicates, linking
from pm_screen.dedupe.profile import profile
from pm_screen.dedupe.rules import contradict, judge
from pm_screen.records import Record
from pm_screen.records.files import read_files
from support.data import CORPUS, public_data

TITLE = "Tumour screening in older adults with α-thalassaemia: a regional cohort"
PAPER = Record(
    "a", TITLE, authors=["Müller, A.", "van Costa, B."], year=2020,
    journal="Journal of Cancer Epidemiology", volume="12", issue="3", pages="101-108",
)  # fmt: skip
ABSTRACT = "We followed a regional cohort for ten years and counted the tumours found. " * 3
UNPLACED = {"volume": "", "issue": "", "pages": ""}


def outcome(first, second):
    found = find_duplicates([PAPER._replace(**first), PAPER._replace(id="b", **second)])
    return "sure" if found.sure else "doubtful" if found.doubtful else "distinct"


@pytest.mark.parametrize(
    "changes",
    [
        {"title": TITLE.upper().replace("Α", "ALPHA") + ". [Review] [40 refs]"},
        {"title": f"[{TITLE.replace('α', '<i>&alpha;</i>')}]. [German]"},
        {"title": TITLE.replace("Tumour", "Tumor").replace("aemia", "emia")},
        {"title": TITLE.partition(":")[0]},
        {"title": "Krebsfrüherkennung bei Älteren"},
        {"authors": ["Muller A", "Costa B"], "journal": "J Cancer Epidemiol", "pages": "101-8"},
        {"authors": ["Anna Müller"], "journal": "JCE"},
        {"authors": []},
        {"year": 2019},
        {"issue": "7038", "pages": "01-Aug"},
        UNPLACED | {"pages": "1-8"},
        UNPLACED | {"journal": ""},
    ],
)
def test_the_ways_in_which_databases_differ_hide_no_duplicate(changes):
    assert outcome({}, changes) == "sure"


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ({"title": f"{TITLE}. Part I. Design"}, {"title": f"{TITLE}. Part II. Design"}),
        ({}, {"title": f"Erratum: {TITLE}"}),
        ({}, {"title": TITLE.replace("with", "without")}),
        ({}, {"journal": "Blood", "volume": "7", "pages": "S40"}),
        ({"title": "Editorial", **UNPLACED}, {"title": "Editorial", "authors": ["Silva, C."]}),
        ({"title": "Editorial", "pages": ""}, {"title": "Editorial", "issue": "4", "pages": ""}),
        (
            {"doi": "10.5555/supplement"},
            {
                "doi": "10.5555/supplement",
                "title": "Soil fauna",
                "authors": ["Silva, C."],
                "pages": "9",
            },
        ),
        ({"title": "", "authors": [], **UNPLACED}, {"title": "", "authors": [], **UNPLACED}),
    ],
)
def test_related_reports_are_distinct(first, second):
    assert outcome(first, second) == "distinct"


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ({"doi": "10.5555/a1"}, {"doi": "10.5555/a2"}),
        ({}, {"authors": ["Silva, C."]}),
        ({}, {"pages": "S40"}),
        ({}, {"title": "", "authors": PAPER.authors}),
        (
            {"volume": "", "pages": "CD001", "year": 2010},
            {"volume": "", "pages": "CD001", "year": 2011},
        ),
        *(
            ({"title": f"{TITLE} of {x}", **UNPLACED}, {"title": f"{TITLE} of {y}", **UNPLACED})
            for x, y in [
                ("men", "women"),
                ("hypotension", "hypertension"),
                ("hepatitis B", "hepatitis C"),
                ("males", "females"),
            ]
        ),
    ],
)
def test_what_may_be_two_reports_is_left_to_a_reviewer(first, second):
    assert outcome(first, second) == "doubtful"


def test_a_doi_joins_a_short_title_and_the_rule_says_so():
    records = [
        Record("a", "Old trial", doi="10.5555/old"),
        Record("b", "Old trial.", doi="10.5555/OLD"),
    ]

    assert find_duplicates(records).sure == [("b", "a", "same title; same DOI")]


def test_a_title_alone_is_doubtful_and_with_its_abstract_sure():
    bare = [Record(name, TITLE) for name in "ab"]

    assert find_duplicates(bare) == ([], [("b", "a", "same title")])
    assert find_duplicates([record._replace(abstract=ABSTRACT) for record in bare]).sure


def test_two_reports_that_open_with_one_form_are_not_merged():
    records = [
        Record(name, TITLE, f"{ABSTRACT * 2} It fails on {name}.") for name in ("Linux", "macOS")
    ]

    assert find_duplicates(records).sure == []


def test_a_vague_record_does_not_join_two_different_reports():
    meeting = PAPER._replace(id="b", volume="13", pages="S40")

    found = find_duplicates([PAPER, meeting, PAPER._replace(id="c", **UNPLACED)])

    assert len(found.sure) == 1
    assert found.doubtful


def test_the_representative_has_an_abstract_unless_another_was_screened_first():
    records = [PAPER, PAPER._replace(id="b", abstract=ABSTRACT)]

    assert find_duplicates(records).sure[0].duplicate_of == "b"
    assert find_duplicates(records, keep_first=1).sure[0].duplicate_of == "a"


def test_the_corpus_holds_twelve_reports():
    records = read_files(sorted((CORPUS / "exports").iterdir())).records

    found = find_duplicates(records)

    assert (len(records), len(found.sure), found.doubtful) == (17, 5, [])


def test_many_copies_make_one_group_from_a_bounded_number_of_pairs():
    records = [PAPER._replace(id=str(n)) for n in range(500)]

    assert {match.duplicate_of for match in find_duplicates(records).sure} == {"0"}
    assert len(linking._candidates(list(map(linking.profile, records)))) < 10 * len(records)


def test_public_sets_lose_98_percent_of_their_duplicates_and_no_report_in_any_order():
    known = found = 0
    for folder in public_data("dedupe").iterdir():
        records = read_files([folder / "records_pre_merged.csv"]).records
        random.Random(0).shuffle(records)
        with (folder / "merged_record_ids.csv").open() as table:
            groups = [row["merged_ids"].split(";") for row in csv.DictReader(table)]
        group = {member: members[0] for members in groups for member in members}

        sure = find_duplicates(records).sure

        assert [m for m in sure if group.get(m.id, m.id) != group.get(m.duplicate_of)] == []
        known, found = known + len(group) - len(groups), found + len(sure)
    assert found >= 0.98 * known > 0


@pytest.mark.parametrize(
    ("first", "second", "verdict"),
    [
        (
            {},
            {"title": f"{TITLE}s", "year": 2019, "issue": "4"},
            (True, "similar title; same authors, journal, volume, pages; different year, issue", 3),
        ),
        (
            {"title": "Editorial", "doi": "10.5555/a"},
            {"title": "Editorial", "doi": "10.5555/a", "year": 2010, **UNPLACED},
            (False, "same title; same DOI, authors, journal; different year", 1),
        ),
        ({}, {"title": "Soil fauna", "pages": "7"}, None),
    ],
)
def test_a_verdict_names_and_weighs_the_fields_for_and_against(first, second, verdict):
    assert judge(profile(PAPER._replace(**first)), profile(PAPER._replace(**second))) == verdict


@pytest.mark.parametrize(
    ("first", "second", "two_reports"),
    [
        ({"doi": "10.5555/a"}, {"doi": "10.5555/b"}, True),
        ({"doi": "10.5555/a"}, {"doi": "10.5555/a", "pages": "7", "year": 2010}, False),
        ({}, {"year": 2010}, True),
        ({}, {"year": 2019, "volume": "11"}, False),
        ({}, {"pages": "7"}, True),
        ({}, {"pages": "", "volume": "11"}, True),
        ({}, {"pages": "", "year": 2010}, True),
        ({}, {"pages": "", "journal": "Blood"}, False),
        ({}, UNPLACED | {"journal": "Blood"}, True),
        ({}, UNPLACED, False),
    ],
)
def test_a_doi_outranks_pages_and_pages_the_rest_in_telling_two_reports(first, second, two_reports):
    a, b = (profile(PAPER._replace(**changes)) for changes in (first, second))

    assert contradict(a, b) is contradict(b, a) is two_reports
