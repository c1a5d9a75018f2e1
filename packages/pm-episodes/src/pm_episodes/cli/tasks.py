"""Making and checking specifications."""

from pathlib import Path

import click
import orjson

from pm_core.cli.session import Invocation, command, progress
from pm_core.files import write_file
from pm_core.refusal import Conflict, invalid
from pm_episodes.checking import Checked, check_specification
from pm_episodes.cli.common import FILE, EpisodeResult, blaming
from pm_episodes.contracts.specification import load_specification
from pm_episodes.families import FAMILIES, generate_task
from pm_episodes.folders import make_folder

MAX_COUNT = 1_000_000


class Generated(EpisodeResult):
    family: str
    count: int
    out: str
    first: str


class CheckResult(Checked, EpisodeResult):
    pass


@command()
@click.option("--family", type=click.Choice(list(FAMILIES)), required=True)
@click.option("--count", type=int, default=10, show_default=True, help="How many tasks.")
@click.option("--seed", type=int, default=0, show_default=True, help="Same seed, same tasks.")
@click.option("--out", type=FILE, required=True, help="The folder to write them in.")
def generate(pm: Invocation, family: str, count: int, seed: int, out: Path) -> None:
    """Write seeded tasks, one JSON specification to a file, each with its reference solution.

    Example: pm episode generate --family triage --count 20 --seed 7 --out tasks
    """
    if not 1 <= count <= MAX_COUNT:
        raise invalid("count", f"must be from 1 to {MAX_COUNT:,}.")
    files = []
    with progress("Generating", count) as advance:
        for index in range(count):
            task = generate_task(family, seed, index)
            files.append(path := out / f"{task.id}.json")
            data = orjson.dumps(task.document(), option=orjson.OPT_INDENT_2) + b"\n"
            if not path.exists():
                make_folder(out)
                write_file(path, data)
            elif not path.is_file() or path.read_bytes() != data:
                problem = f"{path}: is there already, and differs from the generated task."
                raise Conflict("file_exists", problem, "Remove it, or choose another --out.")
            advance(1)
    pm.report(Generated(family=family, count=count, out=str(out), first=str(files[0])))


@command()
@click.argument("spec", type=FILE)
def check(pm: Invocation, spec: Path) -> None:
    """Validate a specification, calibrate its observation, try its reference and state its cost.

    Example: pm episode check tasks/triage-7-0000.json
    """
    specification = load_specification(spec)
    with blaming(spec):
        checked = check_specification(specification)
    warnings = []
    if checked.reference is None:
        warnings.append("There is no reference, so nothing shows that the task can be solved.")
    if checked.unseen_fields:
        warnings.append("The unseen_fields were in no observation; check their spelling.")
    pm.show(CheckResult(owner_id=specification.id, warnings=warnings, **dict(checked)))
