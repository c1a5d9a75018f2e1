"""An evaluation as one self-contained page: its figures, and each episode step by step."""

import os
from itertools import groupby
from pathlib import Path
from typing import Any

import orjson

from pm_core.text import shorten
from pm_core.ui import WebPage, write_page
from pm_episodes.contracts.verdict import ABSENT
from pm_episodes.evaluation.evaluating import Evaluation
from pm_episodes.evaluation.metrics import successes
from pm_episodes.trajectory import Entry, load_record

MOST_EPISODES = 500
MOST_STEPS = 200
_CHARACTERS = 2000
_ORDER = ("error", "violated", "not_applicable", "satisfied")


def write_report(evaluation: Evaluation, policy: str, path: str | os.PathLike[str]) -> None:
    """Every task is listed. Of a very large run, those that went worst are shown in full."""
    worst = sorted(evaluation.trials, key=lambda trial: _ORDER.index(trial.outcome))
    shown = {(trial.task, trial.number): trial for trial in worst[:MOST_EPISODES]}
    episodes = []
    for trial in shown.values():
        record = load_record(evaluation.file(trial))
        episodes.append(
            {
                "trial": trial,
                "file": evaluation.file(trial).name,
                "task": shorten(record.specification.task, _CHARACTERS),
                "verdict": record.verdict,
                "steps": [_step(entry) for entry in record.steps[:MOST_STEPS]],
            }
        )
    values = {
        "summary": evaluation.summary,
        "judged": sum(map(len, successes(evaluation.trials).values())),
        "tasks": [(name, [*some]) for name, some in groupby(evaluation.trials, lambda t: t.task)],
        "places": {key: place for place, key in enumerate(shown, 1)},
        "episodes": episodes,
        "absent": ABSENT,
    }
    write_page(Path(path), WebPage("pm_episodes:report.html", f"Evaluation of {policy}", values))


def _step(entry: Entry) -> dict[str, Any]:
    action, output = entry.action, entry.output
    named = isinstance(action, dict) and isinstance(action.get("action"), str)
    refusal = output.get("refusal") if isinstance(output, dict) else None
    return {
        "sequence": entry.sequence,
        "name": shorten(action["action"], 60) if named else "(malformed)",
        "input": _text(action.get("input", {}) if named else action),
        "ok": entry.ok,
        "refusal": refusal and f"{refusal.get('message')} ({refusal.get('code')})",
        "output": _text(output, orjson.OPT_INDENT_2),
    }


def _text(value: object, option: int = 0) -> str:
    return shorten(orjson.dumps(value, option=option).decode(), _CHARACTERS)
