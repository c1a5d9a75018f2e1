"""Screening commands against the floor and at two sizes, and the bytes of a whole packet stream."""

import csv
import itertools
import json
import re
from pathlib import Path

from bench.bench_records import write_export
from bench.harness import FLOOR
from support.data import CORPUS, public_data

FILL = Path(__file__).with_name("scripts") / "fill_screening.py"
PROTOCOL = CORPUS / "review/protocol.toml"
SIZES = (100, 100_000)
KEYS = itertools.count()


def run(bench):
    commands(bench)
    creating(bench)
    packets(bench)


def screen(command, *arguments):
    return ("pm", "screen", command, "review", *arguments)


def decide(shell):
    (row,) = shell.pm("screen", "next", "review")["data"]["rows"]
    return screen("decide", "--ticket", row["ticket"], "--decision", "include")


def assess(shell):
    offer = shell.pm("screen", "next", "review")
    data = offer["data"]
    finding = {"value": "met", "evidence_refs": [data["candidate"]["source_ref"]], "reason": "Yes"}
    request = {name: data[name] for name in ("protocol_digest", "source_digest", "reviewer")} | {
        "candidate": data["rows"][0]["candidate"],
        "vector": [finding | {"criterion_id": name} for name in data["missing_criteria"]],
    }
    guard = ("--revision", offer["revision"], "--op", f"k{next(KEYS)}")
    return screen("assess", *guard, "--input", json.dumps(request))


def commands(bench):
    shells = {size: bench.shell("pm-screen") for size in SIZES}
    timed = {"floor": (shells[100], FLOOR)}
    for size, shell in shells.items():
        shell.pm("init")
        bench.script(shell, FILL, size)
        timed |= {(name, size): (shell, screen(name)) for name in ("next", "report", "packet")}
        timed |= {(w.__name__, size): (shell, lambda w=w, s=shell: w(s)) for w in (assess, decide)}
    times = bench.compare(timed, rounds=15)
    floor = times["floor"]
    bench.table(
        f"Screening commands (the floor: {floor.ms:.0f} ms, {floor.mb:.0f} MB)",
        ["Command", "ms at 100", "× floor", "MB", "100,000 over 100"],
        [
            (f"`pm screen {name}`", few.ms, few.ms / floor.ms, many.mb, many.ms / few.ms)
            for name in ("next", "assess", "decide", "report", "packet")
            for few, many in [(times[name, size] for size in SIZES)]
        ],
    )


def create(name, path):
    options = ("--id", name, "--op", "k", "--protocol", PROTOCOL, "--records", path)
    return ("screen", "create", *options)


def creating(bench):
    shell = bench.shell("pm-screen")
    shell.pm("init")
    path = write_export(shell.folder / "export.ris", 10_000)
    timed = {
        "create": (shell, lambda: ("pm", *create(f"s{next(KEYS)}", path))),
        "create --dedupe": (shell, lambda: ("pm", *create(f"s{next(KEYS)}", path), "--dedupe")),
    }
    times = bench.compare({"floor": (shell, FLOOR), **timed}, rounds=3)
    bench.table(
        f"Creating a screening from 10,000 records ({path.stat().st_size / 1e6:.0f} MB of RIS)",
        ["Command", "ms", "MB", "× floor"],
        [(name, *times[name], times[name].ms / times["floor"].ms) for name in timed],
    )


def packets(bench):
    shell, source = bench.shell("pm-screen"), public_data("labelled/nagtegaal2019.csv")
    with source.open(encoding="utf-8", newline="") as file:
        labels = {row["id"]: row["label"] == "1" for row in csv.DictReader(file)}
    shell.pm("init")
    shell.pm(*create("review", source))
    calls = {True: {"decision": "include"}, False: {"decision": "exclude", "criterion": "trial"}}
    offers = ("screen", "next", "review", "--limit", 100, "--titles-only", "--budget", 8192)
    while rows := shell.pm(*offers)["data"]["rows"]:
        reason = {"reason": "Eighty characters, with a comma".ljust(80, ".")}
        batch = [{"ticket": r["ticket"]} | calls[labels[r["candidate"]]] | reason for r in rows]
        shell.pm("screen", "decide", "review", "--input", json.dumps({"decisions": batch}))
    table = []
    for form, flags in {"TOON": (), "JSON": ("--json",)}.items():
        pages, more = [], ()
        while more is not None:
            pages.append(shell.run(*screen("packet", *flags, *more)).stdout)
            cursor = re.search(r'next_cursor"?: ?"?([\w-]+)', pages[-1])[1]
            more = None if cursor == "null" else ("--cursor", cursor)
        stream = "".join(pages)
        assert stream.count("Eighty characters") == len(labels)
        size = len(stream.encode())
        table.append((form, len(pages), f"{size:,}", f"{size / source.stat().st_size:.1%}"))
    bench.table(
        "Every page of a 2,019-record review, at the default budget",
        ["Form", "Pages", "Bytes", "Of the records' bytes"],
        table,
    )
