"""What a write requires. The Pack's `Can:` and `Cannot:` lines call these same functions."""

from collections.abc import Sequence

from memprove.problems import problem
from memprove.quoting import numbers, quoted_list
from memprove.rules.task import MOVES, Claim, Run, Session, State, Task
from memprove.rules.verdicts import VERIFIED, Judge

RUN_TESTS = "Run the tests with `memprove run -- COMMAND`, then try again."
COUNT_TESTS = (
    "If it does run tests, say how to count them: `memprove run --test -- COMMAND` reads a "
    "runner's summary, `--report GLOB` its JUnit XML, and `--test-cases N` takes your word."
)


def require_intact(task: Task) -> None:
    if task.damage:
        raise problem(
            "evidence_stale",
            f"The Task's records were tampered with: {task.damage}.",
            "Put back a copy of the ledger, or start again with `memprove begin --new-task TITLE`.",
        )


def require_unfinished(task: Task) -> None:
    require_intact(task)
    if task.is_final:
        raise problem(
            "invalid_transition",
            f"The Task is {task.state}, which is final.",
            "Start another with `memprove begin --new-task TITLE`.",
        )


def require_no_session(own: Session | None) -> None:
    if own:
        raise problem(
            "invalid_transition",
            f"Session {own.number}, begun here, has not ended.",
            "Carry on, or run `memprove end`. If its agent is gone: `memprove begin --takeover`.",
        )


def require_session(own: Session | None) -> Session:
    if own is None:
        raise problem(
            "invalid_transition", "You have no open Session on the Task.", "Run `memprove begin`."
        )
    return own


def require_move(task: Task, state: State) -> None:
    require_unfinished(task)
    if state not in MOVES[task.state]:
        raise problem(
            "invalid_transition",
            f"A Task that is {task.state} cannot become {state}.",
            f"It can become {' or '.join(MOVES[task.state])}: see `memprove task --help`.",
        )


def require_authority(own: Session | None, deed: str) -> None:
    if own and own.role == "sub_agent":
        raise problem(
            "role_forbidden",
            f"A sub_agent may not {deed}.",
            "Leave an open item for the Session that dispatched you.",
        )


def require_own(own: Session, claim: Claim, deed: str) -> None:
    if not (claim.session and claim.session.name == own.name):
        require_authority(own, f"{deed} another agent's claim (#{claim.number})")


def require_probe(judge: Judge) -> None:
    if not judge.present:
        raise problem(
            "workspace_unavailable", "The workspace cannot be read.", "Check `git status` here."
        )


def check_begin(task: Task, own: Session | None) -> None:
    require_unfinished(task)
    require_no_session(own)


def check_write(task: Task, own: Session | None) -> Session:
    require_unfinished(task)
    return require_session(own)


def check_evidence(judge: Judge, runs: Sequence[Run], watch: tuple[str, ...] = ()) -> None:
    """A fact rests only on test runs that passed, undisturbed, and have not failed since."""
    require_probe(judge)
    if not runs:
        raise problem("invalid_request", "A fact needs a test run, and there is none.", RUN_TESTS)
    for run in runs:
        if run.status == "DISTURBED":
            raise problem(
                "evidence_stale",
                f"Run {run.label} proves nothing: {quoted_list(run.touched)} changed while it ran.",
                "Run it again. If the tests themselves write there, have git ignore it.",
            )
        if not run.counted:
            message = f"Run {run.label} is not a test run: its command is no runner that is known."
            raise problem("invalid_request", message, COUNT_TESTS)
        if run.status == "NOT_RUN":
            message = f"Run {run.label} is NOT_RUN: it showed no test that passed."
            raise problem("invalid_request", message, COUNT_TESTS)
        if run.status == "FAIL":
            raise problem("invalid_request", f"Run {run.label} is FAIL.", RUN_TESTS)
        if (latest := judge.latest(run, watch)) and latest.status != "PASS":
            raise problem(
                "evidence_stale",
                f"Run {run.label} is overruled: its command is {latest.status} in {latest.label}.",
                RUN_TESTS,
            )


def check_completion(judge: Judge, own: Session | None, cited: Sequence[Run] = ()) -> list[Run]:
    """The runs on which the Task may complete: those cited, or else all of the present content."""
    require_move(judge.task, "completed")
    require_probe(judge)
    require_authority(own, "complete the Task")
    if facts := judge.unverified():
        raise problem(
            "evidence_stale",
            f"These facts are stale or failing: {numbers([fact.number for fact in facts])}.",
            "Run `memprove rerun`, or withdraw those that no longer hold.",
        )
    runs = list(cited) or [run for run in judge.current_runs() if run.tests]
    if not runs:
        raise problem("evidence_stale", "No test run has passed on the present content.", RUN_TESTS)
    for run in runs:
        if judge.run(run) != VERIFIED:
            raise problem(
                "evidence_stale",
                f"Run {run.label} is not a passing test run of the present content.",
                "Make it pass, or name the runs that count with --evidence.",
            )
    return runs
