"""The commands that handle a whole review, at two sizes. A fifth of the records have a vote."""

import random

from bench.harness import time_once
from support.data import CORPUS

SIZES = (10_000, 100_000)
BIRTH = "--op birth --protocol protocol.toml --records"
STEPS = {
    "create": f"create --id review {BIRTH} first.csv",
    "import-votes": "import-votes review first.csv --criterion trial",
    "check": "check review",
    "export": "export review -o all.csv",
    "revise": "revise review --op reworded --protocol reworded.toml",
    "update, by 1%": "update review --op later --records later.csv",
    "union, with 1%": "union --id both --op birth --from review --from other",
    "advance": "advance review --op full-text --leave-unscreened",
    "prisma": "prisma review --svg flow.svg",
}


def write_search(path, size):
    draw = random.Random(path.name)
    words = ["".join(draw.choices("etaoinshrdlu", k=draw.randint(3, 10))) for _ in range(20_000)]
    with path.open("w", encoding="utf-8") as file:
        file.write("title,abstract,authors,year,decision\n")
        for number in range(size):
            title, abstract, name = (" ".join(draw.choices(words, k=k)) for k in (9, 25, 1))
            vote = "" if number % 5 else "exclude" if number % 50 else "include"
            file.write(f"{title},{abstract},{name} A,{draw.randint(1995, 2025)},{vote}\n")


def timed(shell, size):
    write_search(shell.folder / "first.csv", size)
    write_search(shell.folder / "later.csv", size // 100)
    (shell.folder / "protocol.toml").write_bytes((CORPUS / "review/protocol.toml").read_bytes())
    (shell.folder / "reworded.toml").write_text('question = "Do reminders help?"')
    shell.pm("init")
    shell.pm("screen", *f"create --id other {BIRTH} later.csv".split())
    return [time_once(shell, ("pm", "screen", *line.split())) for line in STEPS.values()]


def run(bench):
    small, large = (timed(bench.shell("pm-screen"), size) for size in SIZES)
    bench.table(
        "Whole reviews of 100,000 records",
        ["Command", "Seconds", "MB", "× 10,000 records"],
        [
            (name, many.ms / 1000, many.mb, many.ms / few.ms)
            for name, few, many in zip(STEPS, small, large, strict=True)
        ],
    )
