"""The ranking beside ASReview's default model. The three public sets take about four minutes.

PM_BENCH_LABELLED names another folder of CSV files with `title`, `abstract` and `label` (1 or 0).
"""

import os
from pathlib import Path
from statistics import mean

from bench.bench_records_peers import ONE_THREAD, PEERS
from support.data import public_data

SEEDS = range(10)


def run(bench):
    folder = Path(os.environ.get("PM_BENCH_LABELLED") or public_data("labelled")).resolve()
    if not (paths := sorted(folder.glob("*.csv"))):
        raise SystemExit(f"{folder} holds no CSV file.")
    ours, peer = bench.shell("pm-screen[rank]"), bench.shell("asreview==3.0.8")
    for shell in (ours, peer):
        shell.env |= ONE_THREAD
    scores = {path.stem: score(bench, ours, peer, path) for path in paths}
    scores["mean"] = [mean(column) for column in zip(*scores.values(), strict=True)]
    bench.table(
        "Ranking over ten seeds from the same starting records; target: 0.03 more, in a third",
        ["set", "WSS@95", "ASReview", "gain", "loss", "ASReview", "s", "× ASReview"],
        [row(name, *figures) for name, figures in scores.items()],
    )


def score(bench, ours, peer, path):
    """Each figure's mean over the seeds: ours, then ASReview's."""
    tools = (
        [ours.pm("screen", "simulate", path, "--seed", seed)["data"] for seed in SEEDS],
        bench.script(peer, PEERS, "asreview", path, *SEEDS),
    )
    return [
        mean(run[key] for run in runs) for key in ("wss95", "loss", "seconds") for runs in tools
    ]


def row(name, wss95, peer_wss95, loss, peer_loss, seconds, peer_seconds):
    quality = wss95, peer_wss95, wss95 - peer_wss95, loss, peer_loss
    return name, *(f"{figure:.3f}" for figure in quality), seconds, seconds / peer_seconds
