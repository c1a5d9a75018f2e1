"""Evaluating a policy on a folder of tasks."""

from pathlib import Path

import click

from pm_core.cli.session import Invocation, command, progress
from pm_core.refusal import invalid
from pm_episodes.cli.common import FILE, EpisodeResult, prepare_output
from pm_episodes.evaluation.evaluating import Evaluation, evaluate_policy
from pm_episodes.evaluation.executors import MAX_JOBS, dask_cluster, process_pool
from pm_episodes.evaluation.metrics import Summary
from pm_episodes.evaluation.tasks import task_files
from pm_episodes.running import DEFAULT_TIMEOUT


class Evaluated(Summary, EpisodeResult):
    resumed: int
    out: str


@command("eval")
@click.argument("folder", type=FILE)
@click.option("--policy", required=True, help="reference, noop or module:function.")
@click.option("--trials", type=int, default=1, show_default=True, help="Episodes for each task.")
@click.option("--jobs", type=int, help="Episodes at once [default: one for each core].")
@click.option("--timeout", type=float, default=DEFAULT_TIMEOUT, help="Seconds each [default: 600].")
@click.option("--out", type=FILE, help="For trajectories [default: FOLDER/runs/POLICY].")
@click.option("--html", type=FILE, help="Also write every episode, step by step, as one page.")
@click.option("--scheduler", metavar="ADDRESS", help="Run on the Dask cluster at this address.")
@click.option("--restart", is_flag=True, help="Replace saved episodes instead of resuming.")
@click.option("--retry-errors", is_flag=True, help="Play again where the policy itself failed.")
def evaluate(
    pm: Invocation,
    folder: Path,
    policy: str,
    trials: int,
    jobs: int | None,
    timeout: float,
    out: Path | None,
    html: Path | None,
    scheduler: str | None,
    restart: bool,
    retry_errors: bool,
) -> None:
    """Play every task in a folder, save the trajectories, and report success rate and pass^k.

    Repeating the command resumes it.

    Example: pm episode eval tasks --policy reference --trials 4 --jobs 2 --html report.html
    """
    if jobs is not None and (scheduler or not 1 <= jobs <= MAX_JOBS):
        raise invalid("jobs", f"must be from 1 to {MAX_JOBS:,}, and cannot go with --scheduler.")
    tasks = task_files(folder)
    home = folder if folder.is_dir() else folder.parent
    out = out or home / "runs" / policy.replace(":", "-")
    if folder.is_dir() and out.resolve() == folder.resolve():
        raise invalid("out", "is the folder of the tasks.", "Name another folder.")
    if html:
        prepare_output(html, folder)
    with (
        dask_cluster(scheduler) if scheduler else process_pool(jobs) as executor,
        progress("Evaluating", len(tasks) * trials) as advance,
    ):
        evaluation = evaluate_policy(
            tasks,
            policy,
            out,
            trials=trials,
            executor=executor,
            timeout=timeout,
            restart=restart,
            retry_errors=retry_errors,
            advance=advance,
        )
    if html:
        from pm_episodes.evaluation.report import write_report

        write_report(evaluation, policy, html)
    summary, resumed = dict(evaluation.summary), evaluation.resumed
    pm.report(Evaluated(**summary, resumed=resumed, out=str(out), warnings=_warnings(evaluation)))


def _warnings(evaluation: Evaluation) -> list[str]:
    warnings = []
    if evaluation.resumed:
        warnings.append("The resumed episodes were read from out; --restart plays them again.")
    for trial in evaluation.trials:
        if trial.error:
            where = evaluation.file(trial).name
            return [*warnings, f"The first policy error is in {where}: {trial.error.message}"]
    return warnings
