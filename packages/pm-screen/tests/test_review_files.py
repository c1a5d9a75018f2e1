"""The commands that take a review from files and to them."""

import csv
import json
from pathlib import Path

import pytest

from support.data import CORPUS
from support.screenings import call, plan

RECORDS = CORPUS / "review/records.csv"
RAYYAN = """TY  - JOUR
TI  - A trial
N1  - Ask the authors
N1  - RAYYAN-INCLUSION: {"Ann"=>"Excluded", "Bo"=>"Maybe"} | RAYYAN-EXCLUSION-REASONS: wrong design
ER  -
"""


def write(name, text):
    Path(name).write_text(text, encoding="utf-8")
    return name


def create(cli, *files, id="review", exit=0, **protocol):
    write("protocol.json", json.dumps(plan(**protocol)))
    options = ("--id", id, "--op", "birth", "--protocol", "protocol.json")
    return cli("create", *options, "--records", *(files or [RECORDS]), exit=exit)


def vote(cli, reviewer, **votes):
    for name, each in votes.items():
        (row,) = cli("next", "review", "--reviewer", reviewer, "--candidate", name)["rows"]
        cli("decide", "review", "--input", json.dumps({"ticket": row["ticket"], **call(each)}))


def fill(name, **cells):
    with open(name, encoding="utf-8-sig", newline="") as file:
        rows = [row | cells.get(row["id"], {}) for row in csv.DictReader(file)]
    with open(name, "w", encoding="utf-16", newline="") as file:
        writer = csv.DictWriter(file, rows[0], delimiter="\t")
        writer.writeheader()
        writer.writerows(reversed(rows))


def test_creating_again_from_the_same_files_replays_and_from_changed_ones_refuses(cli):
    write("a.csv", "title\nOne\n")
    assert not create(cli, "a.csv", RECORDS)["replayed"]
    assert [file["records"] for file in create(cli, "a.csv", RECORDS)["files"]] == [1, 6]
    write("a.csv", "title\nTwo\n")
    assert create(cli, "a.csv", RECORDS, exit=4)["code"] == "operation_conflict"


def test_a_fault_in_a_protocol_file_names_the_file_and_the_field(cli):
    assert "protocol.json: criteria.0.text" in create(cli, criteria=[""], exit=2)["message"]
    assert "protocol.json" in create(cli, votes_required=2, exit=2)["message"]
    assert "protocol" in cli("create", "--id", "a", "--op", "b", exit=2)["message"]
    assert "input" in cli("create", "--input", "{}", "--dedupe", exit=2)["message"]
    assert "records" in cli("update", "review", "--op", "b", exit=2)["message"]


def test_a_later_search_keeps_the_decision_on_a_respelled_record(cli):
    old = "TY  - JOUR\nTI  - Old trial{}\nDO  - {}\nER  - \n\n"
    create(cli, write("a.ris", old.format("", "10.5555/old")))
    vote(cli, "first", **{cli("next", "review")["rows"][0]["candidate"]: "include"})
    new = "TY  - JOUR\nTI  - New trial\nDO  - 10.5555/new\nER  - \n"
    write("b.ris", old.format(".", "https://doi.org/10.5555/OLD") + new)
    cli("update", "review", "--op", "later", "--records", "b.ris")
    report = cli("report", "review")
    assert (report["included"], report["aliases"], report["pending"]) == (1, 1, 1)


def test_rayyan_votes_import_only_on_request_and_its_notes_survive(cli):
    create(cli, write("rayyan.ris", RAYYAN), reviewer_slots=["ann", "second"])
    assert cli("report", "review")["pending"] == 1
    command = ("import-votes", "review", "rayyan.ris")
    assert "criterion" in cli(*command, "--as", "Bo=second", exit=2)["message"]
    assert "slot" in cli(*command, "--criterion", "trial", exit=2)["message"]
    cli(*command, "--as", "Bo=second", "--criterion", "trial")
    assert "ann: exclude on trial (wrong design)" in cli("conflicts", "review")["rows"][0]["votes"]
    exported = cli("export", "review", "--format", "ris", raw=True)
    assert "Ask the authors" in exported
    assert "RAYYAN-INCLUSION" in exported


def test_asreview_labels_find_their_records_without_our_ids(cli):
    create(cli)
    rows = ["title,doi,included", "PARKING CHARGES AND HOSPITAL VISITS,10.5555/synthetic.24,0"]
    rows += ["Reminders in outpatient care,,1", "Never imported,,1", "Not read,,"]
    command = ("import-votes", "review", write("asreview.csv", "\n".join(rows)))
    assert "record 3" in cli(*command, "--criterion", "topic", exit=2)["message"]
    done = cli(*command, "--criterion", "topic", "--skip-unmatched")
    assert (done["decisions"], done["unmatched"]) == ({"exclude": 1, "include": 1}, 1)
    assert cli("packet", "review", "--reason", "topic")["rows"][0]["candidate"] == "r4"


def test_a_blind_sheet_hides_other_votes_and_comes_back_in_instalments(cli):
    create(cli, reviewer_slots=["first", "second"])
    vote(cli, "first", r1="topic", r2="topic")
    blind = ("export", "review", "--blind", "--reviewer", "second", "--force", "-o")
    assert cli(*blind, "second.xlsx")["records"] == 6
    assert "Fails" not in cli("read", "second.xlsx", raw=True)
    assert "no votes" in cli("import-votes", "review", "second.xlsx", exit=2)["message"]
    cli(*blind, "sheet.csv")
    blank = Path("sheet.csv").read_bytes()

    def send(*options, exit=0, **cells):
        Path("sheet.csv").write_bytes(blank)
        fill("sheet.csv", **cells)
        return cli("import-votes", "review", "sheet.csv", *options, exit=exit)

    first = {"decision": "Exclude", "criterion": "Topic"}
    assert send(r1=first)["recorded"] == 1
    assert send(r1=first, r2={"decision": "yes"})["unchanged"] == 1
    report = cli("report", "review")
    assert (report["excluded"], report["conflict"]) == (1, 1)
    assert "--amend" in send(r2=first, exit=4)["remedy"]
    assert send("--amend", r2=first)["recorded"] == 1
    assert "record 4" in send(r3={"decision": "perhaps"}, exit=2)["message"]
    assert "no decision" in send(r3={"reason": "Forgot"}, exit=2)["message"]
    write("new.json", json.dumps(plan(criteria=["Something else"])))
    cli("revise", "review", "--op", "pilot", "--protocol", "new.json")
    assert send(r3={"decision": "yes"}, exit=4)["code"] == "stale_ticket"


@pytest.mark.parametrize("format", ["ris", "csv", "xlsx", "jsonl"])
def test_an_export_imports_again_with_every_vote_and_adjudication(cli, format):
    def outcome(name):
        packet = cli("packet", name)
        shown = ("candidate", "disposition", "reviewer", "vote", "criterion", "reason")
        return [[row[column] for column in shown] for row in packet["rows"]]

    team = {"reviewer_slots": ["a", "b"]}
    create(cli, **team)
    vote(cli, "a", r1="include", r2="topic", r3="maybe", r4="trial", r5="include")
    vote(cli, "b", r1="include", r2="include", r3="maybe", r4="topic")
    ticket = cli("conflicts", "review")["rows"][0]["ticket"]
    cli("decide", "review", "--ticket", ticket, "--decision", "include", "--reason", "=Agreed")
    assert cli("export", "review", "-o", f"blind.{format}")["votes_withheld"] == 1
    cli("export", "review", "--unblind", "-o", f"all.{format}")
    create(cli, f"all.{format}", id="copy", **team)
    cli("import-votes", "copy", f"all.{format}")
    assert outcome("copy") == outcome("review")


def test_an_export_filters_and_never_replaces_a_file_unasked(cli):
    def exported(*options):
        lines = cli("export", "review", "--format", "jsonl", *options, raw=True).splitlines()
        return [(row["id"], row["disposition"]) for row in map(json.loads, lines)]

    create(cli, write("a.csv", "id,title\nr1,One\nr2,Two\nr3,Three\n"))
    cli("revise", "review", "--op", "merge", "--merge", "r3=r1")
    vote(cli, "first", r1="include", r2="topic")
    cli("advance", "review", "--op", "on")
    assert exported() == [("r1", "pending")]
    earlier = ("--stage", "title_abstract", "--disposition", "included", "--duplicates")
    assert exported(*earlier) == [("r1", "included"), ("r3", "duplicate")]
    for wrong in (["-o", "a.csv"], ["-o", "a.doc"], ["--reviewer", "first"], ["--blind", *earlier]):
        assert cli("export", "review", *wrong, exit=2)["code"] == "invalid_input"


def test_an_unfinished_reviews_diagram_says_so(cli):
    create(cli)
    options = ("--svg", "f.svg", "--csv", "f.csv", "--label", "records.csv=Registry")
    assert not cli("prisma", "review", *options)["finished"]
    assert "Awaiting a decision" in Path("f.svg").read_text(encoding="utf-8")
    assert "Registry" in Path("f.csv").read_text(encoding="utf-8")


def test_a_decision_typed_into_an_export_is_a_vote(cli):
    create(cli)
    vote(cli, "first", r1="topic", r2="topic")
    cli("export", "review", "-o", "all.csv")
    fill("all.csv", r1={"decision": "include"}, r3={"decision": "maybe"})
    done = cli("import-votes", "review", "all.csv", "--amend")
    assert (done["decisions"], done["unchanged"]) == ({"include": 1, "maybe": 1}, 1)
    cli("export", "review", "-o", "all.csv", "--force")
    fill("all.csv", r2={"criterion": "trial"})
    assert cli("import-votes", "review", "all.csv", "--amend")["recorded"] == 1
    assert cli("report", "review")["primary_reasons"] == {"trial": 1}


def test_odd_ids_and_blank_titles_can_be_screened_to_the_end(cli):
    rows = ['"a\tb",One,', '"c\nd",Two,', "\xa0e\xa0,,Only an abstract", "-f,Three,", "e, ,Words"]
    create(cli, write("odd.csv", "\n".join(["id,title,abstract", *rows])))
    for _ in rows:
        (row,) = cli("next", "review")["rows"]
        assert cli("packet", "review", "--candidate", row["candidate"])["total"] == 1
        cli("decide", "review", "--ticket", row["ticket"], "--decision", "include")
    assert cli("report", "review")["included"] == 5
    assert cli("check", "review")["valid"]


def test_a_diagram_replaces_an_earlier_one_and_no_other_file(cli):
    create(cli, write("a.csv", "title\nOne\n"))
    for _ in range(2):
        cli("prisma", "review", "--svg", "f.svg", "--csv", "f.csv")
    for wrong in (["--csv", "a.csv"], ["--svg", "f.csv"], ["--svg", "g", "--csv", "./g"]):
        assert cli("prisma", "review", *wrong, exit=2)["code"] == "invalid_input"
    assert Path("a.csv").read_text() == "title\nOne\n"
    cli("prisma", "review", "--csv", "a.csv", "--force")
    assert Path("a.csv").read_bytes() == Path("f.csv").read_bytes()


def test_an_option_that_cannot_apply_is_refused_by_name(cli):
    create(cli, write("a.csv", "id,title,decision\nr1,One,include\n"))
    write("q.toml", 'question = "Other?"')
    refusals = {
        "stage": ("export", "review", "--stage", "full_text"),
        "criterion": ("import-votes", "review", "a.csv", "--criterion", "trail"),
        "protocol": ("revise", "review", "--op", "a", "--protocol", "q.toml", "--input", "{}"),
    }
    for field, line in refusals.items():
        assert cli(*line, exit=2)["details"]["field"] == field


def test_a_file_without_records_begins_no_screening(cli):
    assert create(cli, write("a.csv", "id,title\n"), exit=2)["code"] == "invalid_population"


def test_the_receipt_for_very_many_files_fits_and_says_where_the_rest_are(cli):
    files = [write(f"{'long-name-' * 9}{n}.csv", f"title\nStudy {n}\n") for n in range(80)]
    created = create(cli, *files)
    assert created["imported"] == 80 > len(created["files"]) > 0
    assert (
        cli("export", "review", "--kind", "definition", group=(), raw=True).count('"count"') == 80
    )


def test_an_adjudication_is_imported_only_with_the_votes_that_it_settles(cli):
    def judged(*votes):
        cell = json.dumps([{"reviewer": name, "vote": vote} for name, vote in votes])
        return json.dumps({"id": "r1", "title": "One", "judgments": cell}) + "\n"

    create(cli, write("a.csv", "id,title\nr1,One\n"), reviewer_slots=["a", "b"])
    ruling = write("ruling.jsonl", judged(("a", "maybe"), (None, "include")))
    other = write("other.jsonl", judged(("b", "include")))
    assert cli("import-votes", "review", ruling)["recorded"] == 1
    assert cli("import-votes", "review", ruling, other)["recorded"] == 2
    assert cli("report", "review")["included"] == 1


def test_a_reason_from_a_file_is_made_safe_and_never_refused(cli):
    cell = json.dumps([{"reviewer": "first", "vote": "maybe", "reason": "\x1b a@b.org\n" * 99}])
    create(cli, write("a.jsonl", json.dumps({"id": "r1", "title": "One", "judgments": cell})))
    cli("import-votes", "review", "a.jsonl")
    reason = cli("packet", "review")["rows"][0]["reason"]
    assert (len(reason), reason[:18]) == (400, "<U+001B> [e-mail] ")


def test_two_files_that_rule_differently_on_one_record_are_refused(cli):
    def ruled(vote):
        cell = [{"reviewer": "first", "vote": "maybe"}, {"reviewer": None, "vote": vote}]
        row = {"id": "r1", "title": "One", "judgments": json.dumps(cell)}
        return write(f"{vote}.jsonl", json.dumps(row))

    create(cli, ruled("include"))
    refusal = cli("import-votes", "review", "include.jsonl", ruled("maybe"), "--amend", exit=4)
    assert "earlier in the files" in refusal["message"]
