"""Synthetic inputs of any size, drawn from a seed."""

import csv
import json
import random
from itertools import accumulate


def phrases(draw):
    """A function from a count to that many made-up words, as unevenly used as real ones."""
    words = ["".join(draw.choices("etaoinshrdlu", k=draw.randint(3, 11))) for _ in range(20_000)]
    weights = list(accumulate(1 / rank for rank in range(1, len(words) + 1)))
    return lambda count: " ".join(draw.choices(words, cum_weights=weights, k=count))


def write_old_tracker(root, items, seed):
    """A tracker of the TypeScript `pm`. Each item has a parent or a blocker, or neither."""
    draw = random.Random(seed)
    phrase = phrases(draw)
    (root / "tasks").mkdir(parents=True)
    (root / "settings.json").write_text('{"version": 1, "id_prefix": "old-"}')
    for number in range(items):
        fields = {"id": f"{root.name}-{number}", "title": phrase(6), "description": phrase(40)}
        fields |= {"type": "Task", "status": "open", "priority": draw.randrange(5)}
        if number % 3:
            relation = "parent" if number % 3 == 1 else "blocked_by"
            fields[relation] = f"{root.name}-{draw.randrange(number)}"
        lines = (f"{name}: {json.dumps(value)}" for name, value in fields.items())
        (root / f"tasks/{fields['id']}.toon").write_text("\n".join(lines))


def draw_records(count, seed):
    """Records of about 1.5 kB. One in ten is relevant, and one in eight repeats the last."""
    draw = random.Random(seed)
    phrase, records = phrases(draw), []
    for number in range(count):
        relevant = number % 10 == 0
        record = {
            "title": phrase(12) + " trial" * relevant,
            "abstract": phrase(180),
            "authors": f"{phrase(1).title()}, A.; {phrase(1).title()}, B.",
            "year": draw.randint(1995, 2025),
            "label": int(relevant),
        }
        records.append(records[-1] if number % 8 == 7 else record)
    return records


def write_csv(path, rows):
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)


def write_model(path, factors, seed):
    """A PICT model of two to five values a factor, with a constraint for every four factors."""
    draw = random.Random(seed)
    lines = [f"f{n}: {', '.join('abcde'[: draw.randint(2, 5)])}" for n in range(factors)]
    for _ in range(factors // 4):
        first, second = draw.sample(range(factors), 2)
        lines.append(f'IF [f{first}] = "a" THEN [f{second}] <> "a";')
    path.write_text("\n".join(lines) + "\n")
