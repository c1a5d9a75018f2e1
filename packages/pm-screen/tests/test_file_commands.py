import json

from click.testing import CliRunner

from pm_screen.commands import files
from support.data import CORPUS

EXPORTS = sorted(map(str, (CORPUS / "exports").iterdir()))


def run(command, *arguments):
    return CliRunner().invoke(command, list(map(str, arguments)), catch_exceptions=False)


def rows(result):
    return list(map(json.loads, result.stdout.splitlines()))


def test_what_read_prints_reads_back_the_same(tmp_path):
    printed = run(files.read, *EXPORTS)
    (tmp_path / "all.jsonl").write_bytes(printed.stdout_bytes)

    assert len(rows(printed)) == 17
    assert run(files.read, tmp_path / "all.jsonl").stdout == printed.stdout


def test_a_row_that_is_passed_over_is_named_outside_the_stream(tmp_path):
    (tmp_path / "a.csv").write_text("id,title,year\n1,One,2020\nTotal,,1\n")

    result = run(files.read, tmp_path / "a.csv")

    assert [row["id"] for row in rows(result)] == ["1"]
    assert result.stderr == "a.csv: a banner or a total, not a record: line 3\n"


def test_dedupe_prints_every_record_with_its_matches(tmp_path):
    title = "Soil moisture sensors that send text alerts to growers"
    (tmp_path / "a.csv").write_text(f"id,title\nlater,{title}\n")

    found = {row["id"]: row for row in rows(run(files.dedupe, *EXPORTS, tmp_path / "a.csv"))}

    merged = {name: row["duplicate_of"] for name, row in found.items() if row["duplicate_of"]}
    assert merged == {
        "99000001": "E001",
        "99000002": "E002",
        "99000006": "E006",
        "S001": "E001",
        "S009": "E009",
    }
    assert found["99000002"]["duplicate_rule"].startswith("similar title; same authors")
    assert found["later"]["maybe_duplicate_of"] == [{"id": "S010", "rule": "same title"}]


def test_simulate_answers_with_its_measures(tmp_path):
    lines = [f"reminder trial {n},yes\nsoil sensor {n},no\n" for n in range(10, 20)]
    (tmp_path / "a.csv").write_text("title,Kept\n" + "".join(lines))

    result = run(files.simulate, tmp_path / "a.csv", "--label-column", "Kept", "--json")

    data = json.loads(result.stdout)["data"]
    assert (data["records"], data["relevant"], data["wss95"], data["loss"]) == (20, 10, 0.45, 0)
    assert data["seconds"] >= 0
