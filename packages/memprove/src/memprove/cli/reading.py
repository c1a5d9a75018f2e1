"""`memprove resume`, in each of its forms."""

from typing import Any

import click
import orjson

from memprove.cli.common import call, emit, given, option, task_option
from pm_core.refusal import invalid


@click.command()
@option("--pack", is_flag=True, help="The Context Pack, for an agent.")
@option("--text", is_flag=True, help="One line for each statement, for a person.")
@option("--budget", type=int, help="The Pack's size in UTF-16 units [default: 9000].")
@option("--query", help="Only the claims that match these words.")
@option("--claims", metavar="NUMBERS", help="These claims in full, such as 3,5-7.")
@option("--all", is_flag=True, help="With --text, superseded and withdrawn claims too.")
@task_option
def resume(task: str | None, **options: Any) -> None:
    """Read the Task's memory: as JSON, as the Pack, or as text.

    Example: memprove resume --pack
    """
    chosen = given(options)
    forms: tuple[tuple[str, set[str], set[str]], ...] = (
        ("resume", set(), set()),
        ("read_pack", {"pack"}, {"budget", "query"}),
        ("read_claims", {"pack", "claims"}, set()),
        ("read_text", {"text"}, {"all"}),
        ("read_text", {"text", "claims"}, set()),
    )
    name = next((n for n, needs, more in forms if needs <= chosen.keys() <= needs | more), None)
    if name is None:
        remedy = "Use --pack [--budget N] [--query T], --text [--all], or either with --claims."
        raise invalid("resume", "these options do not go together.", remedy)
    request = {key: chosen.get(key) for key in ("query", "claims", "all")}
    result = call(name, request | {"task": task, "characters": chosen.get("budget")})
    emit(orjson.dumps(result.capsule) + b"\n" if name == "resume" else result.text.encode())
