"""The slow sweeps of suite sizes: PICT's own models, strength 3, and the thorough effort.

It takes about a quarter of an hour. `PM_BENCH_SWEEPS` chooses among `pict triples thorough`.
"""

import os

from bench.bench_sizes import listed, sweeper
from support.data import public_data


def run(bench):
    sweep, chosen = sweeper(bench), os.environ.get("PM_BENCH_SWEEPS", "pict triples thorough")
    if "pict" in chosen:
        picts_models(bench)
    if "triples" in chosen:
        quick = sweep(3, "quick", "never above PICT's rows; half its time where that is over 5 s")
        timed = [each for each in quick if each.pict_rows]
        slow = [each for each in timed if float(each.pict_seconds) > 5]
        print(
            f"Most rows over PICT's: {max(m.rows / int(m.pict_rows) for m in timed):.3f}. "
            f"Most time over PICT's: {max(m.seconds / float(m.pict_seconds) for m in slow):.2f}."
        )
        default = sweep(3, "default", "1.08; PICT's time or 100x the floor; 1 GB")
        assert all(more.rows <= less.rows for more, less in zip(default, quick, strict=True))
    if "thorough" in chosen:
        default = sweep(2, "default", "1.008")
        pairs = zip(sweep(2, "thorough", "1.002; 30x the default's time"), default, strict=True)
        print(f"Most time over the default's: {max(a.seconds / b.seconds for a, b in pairs):.1f}.")


def picts_models(bench):
    shell, larger = bench.shell("pm-case"), []
    accepted = [each for each in listed("pict/expected.tsv") if each["pict"] == "accepted"]
    for each in accepted:
        suite = shell.run("pm", "case", "generate", public_data(f"pict/{each['file']}")).stdout
        if (rows := suite.count("\n") - 1) > int(each["pict_rows"]):
            larger.append((each["file"], rows, each["pict_rows"]))
    title = f"Of the {len(accepted)} models that PICT accepts, those with more rows here"
    bench.table(title, ["model", "rows", "PICT rows"], larger)
