"""Pairwise suites at the default effort, against the best published sizes and the floor.

PICT runs beside us if `pict` is on PATH. Otherwise its recorded figures are shown.
"""

import csv
import json
import shutil
from functools import cache
from itertools import combinations
from statistics import geometric_mean, median
from typing import NamedTuple

from bench.harness import FLOOR, time_once
from support.data import public_data
from support.suites import numbered

RECORDED = ("model", "strength", "pict_rows", "pict_seconds")


class Measured(NamedTuple):
    model: str
    rows: int
    seconds: float
    times_floor: float
    mb: float
    best_known: int
    pict_rows: str
    pict_seconds: str


def run(bench):
    sweep = sweeper(bench)
    sweep(2, "default", "1.008; a median of 10x the floor, and none above 35x")
    sweep(2, "default", "1.04", classics=True)


def listed(name):
    with public_data(name).open() as file:
        return list(csv.DictReader(file, delimiter="\t"))


def sweeper(bench):
    """A function that measures every model of one kind, prints the table and returns it."""
    shell = bench.shell("pm-case")
    generate(bench, shell, "apache", 2, "quick")  # compiles the kernel
    floor = bench.compare({"floor": (shell, FLOOR)})["floor"].ms / 1000

    def sweep(strength, effort, targets, classics=False):
        found = []
        for each in listed("models/sizes.tsv"):
            if (each["strength"], each["model"].startswith("ca_")) == (str(strength), classics):
                size, seconds, mb = generate(bench, shell, each["model"], strength, effort)
                peers = (
                    int(each["best_known"]),
                    *pict(bench, shell, *(each[name] for name in RECORDED)),
                )
                found.append(Measured(each["model"], size, seconds, seconds / floor, mb, *peers))
        kind = "Unconstrained" if classics else "Constrained"
        title = f"{kind}, strength {strength}, {effort} effort (targets: {targets})"
        bench.table(title, [name.replace("_", " ") for name in Measured._fields], found)
        times = [each.times_floor for each in found]
        print(
            f"\nRows over best known: {geometric_mean(m.rows / m.best_known for m in found):.4f}. "
            f"Time over the floor: median {median(times):.1f}, most {max(times):.1f}."
        )
        return found

    return sweep


def generate(bench, shell, name, strength, effort):
    """The size of one suite with its seconds and megabytes, once it has been checked."""
    source = json.loads(public_data(f"models/{name}.json").read_text())
    model = numbered(source["levels"], source["forbidden"], strength=strength)
    path = bench.scratch / "model.json"
    path.write_text(json.dumps(model))
    with (bench.scratch / "suite.tsv").open("w+") as suite:
        timing = time_once(shell, ("pm", "case", "generate", path, "--effort", effort), suite)
        suite.seek(0)
        rows = [list(map(int, line.split("\t"))) for line in list(suite)[1:]]
    check(source, strength, rows)
    return len(rows), timing.ms / 1000, timing.mb


@cache
def pict(bench, shell, name, strength, rows, seconds):
    """PICT's rows and seconds. A model that it has never finished is not tried."""
    if not (program := shutil.which("pict")) or not rows:
        return rows, seconds
    source = json.loads(public_data(f"models/{name}.json").read_text())
    lines = [f"f{f}: {','.join(map(str, range(n)))}" for f, n in enumerate(source["levels"])]
    lines += (" OR ".join(f"[f{f}] <> {v}" for f, v in each) + ";" for each in source["forbidden"])
    path = bench.scratch / "model.pict"
    path.write_text("\n".join(lines))
    with (bench.scratch / "suite.tsv").open("w+") as suite:
        timing = time_once(shell, (program, path, f"/o:{strength}"), suite)
        suite.seek(0)
        return str(len(list(suite)) - 1), f"{timing.ms / 1000:.3f}"


def check(source, strength, rows):
    """Without the engine: no row is forbidden, and SAT rules out each tuple that is missing."""
    from pysat.solvers import Glucose4

    levels = source["levels"]
    cells = [(f, v) for f, level in enumerate(levels) for v in range(level)]
    number = {cell: at for at, cell in enumerate(cells, 1)}
    holders = [sum(1 << at for at, row in enumerate(rows) if row[f] == v) for f, v in cells]
    solver = Glucose4()
    for f, level in enumerate(levels):
        choices = [number[f, v] for v in range(level)]
        solver.append_formula([choices, *([-a, -b] for a, b in combinations(choices, 2))])
    for each in source["forbidden"]:
        assert not any(all(row[f] == v for f, v in each) for row in rows)
        solver.add_clause([-number[f, v] for f, v in each])

    def extend(chosen, holding, factor):
        for at in range(number.get((factor, 0), len(cells) + 1) - 1, len(cells)):
            if not holding & holders[at]:
                assert not solver.solve([*chosen, at + 1]), "a feasible tuple is missing"
            elif len(chosen) + 1 < strength:
                extend([*chosen, at + 1], holding & holders[at], cells[at][0] + 1)

    extend([], -1, 0)
