"""One step past each limit in docs/episodes.md."""

import json
import tomllib

import pytest

from support.data import CORPUS
from support.limits import capped, refuses, sparse_file

SAMPLE = CORPUS / "episodes/close-the-duplicate.toml"
EVAL = ("eval", SAMPLE, "--policy", "noop", "--out", "out")
GENERATE = ("generate", "--family", "triage", "--out", "out")


@pytest.fixture
def user(shell):
    return shell("pm-episodes")


@pytest.mark.parametrize(
    ("arguments", "naming"),
    [
        ((*GENERATE, "--count", 1_000_001), "1,000,000"),
        ((*GENERATE, "--seed", 2**64), "2^64 - 1"),
        ((*EVAL, "--trials", 10_001), "10,000"),
        ((*EVAL, "--jobs", 1025), "1,024"),
        ((*EVAL, "--timeout", 2_592_001), "2,592,000"),
    ],
)
def test_an_option_past_its_limit_refuses(user, arguments, naming):
    refuses(user, "pm", "episode", *arguments, code="invalid_input", naming=naming)


def test_too_many_episodes_refuse_before_any_task_is_read(user):
    for number in range(101):
        (user.folder / f"{number}.json").touch()

    command = ("pm", "episode", "eval", ".", "--policy", "noop", "--trials", 9901)

    refuses(user, *command, code="invalid_input", naming="1,000,000 episodes")


@pytest.mark.parametrize(
    ("arguments", "limit"),
    [(("check",), 2**26), (("eval", "--policy", "noop"), 2**26), (("replay",), 2**30)],
)
def test_a_file_past_its_limit_refuses_unread(user, arguments, limit):
    file = sparse_file(user.folder / "large.json", limit + 1)

    refuses(user, "pm", "episode", *arguments, file, code="invalid_input", naming=f"{limit:,}")


def names(count):
    return [f"n{number}" for number in range(count)]


def nested(depth):
    return [nested(depth - 1)] if depth else 0


TIER = {"max_tokens": 1, "fields": ["reads.list"]}


@pytest.mark.parametrize(
    ("path", "make", "naming"),
    [
        ("task", lambda: "x" * 100_001, "100000"),
        ("id", lambda: "x" * 201, "200"),
        ("observable_fields", lambda: ["x" * 1025], "1024"),
        ("observable_fields", lambda: names(257), "256"),
        ("withheld_fields", lambda: names(257), "256"),
        ("observation.tiers.0.fields", lambda: names(257), "256"),
        ("observation.tiers", lambda: [TIER | {"id": name} for name in names(17)], "16"),
        ("observation.reads", lambda: [{"command": "list", "budget_tokens": 1}] * 257, "256"),
        ("observation.reads.0.budget_tokens", lambda: 10**9 + 1, "1000000000"),
        ("actions", lambda: names(1001), "1000"),
        ("verdict.predicates.2.except", lambda: names(10_001), "10000"),
        ("verdict.predicates.0.expected", lambda: nested(45), "48 deep"),
        ("limits.max_actions", lambda: 2**53, "too large to be exact"),
        ("recipe.operations", lambda: [{"action": "list"}] * 1_000_001, "1000000"),
        ("recipe.tickMs", lambda: 86_400_001, "86400000"),
        ("recipe.clock", lambda: "3000-01-01T00:00:00Z", "2999"),
        ("recipe.operations.0.author", lambda: "x" * 97, "96"),
    ],
)
def test_a_specification_past_a_limit_refuses(user, path, make, naming):
    holder = document = tomllib.loads(SAMPLE.read_text(encoding="utf-8"))
    *steps, last = (int(step) if step.isdigit() else step for step in path.split("."))
    for step in steps:
        holder = holder[step]
    holder[last] = make()
    (user.folder / "task.json").write_text(json.dumps(document))

    refuses(user, "pm", "episode", "check", "task.json", code="invalid_input", naming=naming)


@pytest.mark.parametrize(
    ("lines", "code", "naming"),
    [
        (['{"action": "finish"'.ljust(2**22) + "}"], "malformed_action", "4,194,304"),
        ([json.dumps({"action": "get", "input": nested(61)})], "malformed_action", "61 deep"),
        (['{"action": "list"}'] * 9, "limit_exceeded", "max_actions"),
        (['{"action": "observe"}'] * 4, "limit_exceeded", "max_observations"),
    ],
    ids=["size", "depth", "actions", "observations"],
)
def test_an_action_past_a_limit_is_refused_and_the_episode_is_judged(user, lines, code, naming):
    command = ("pm", "episode", "run", SAMPLE, "--stdio")

    said = user.run(*command, input="\n".join(lines), preexec_fn=capped).stdout

    _, *earlier, last, closed = map(json.loads, said.splitlines())
    assert all(reply["ok"] for reply in earlier)
    assert last["output"]["refusal"]["code"] == code
    assert naming in last["output"]["refusal"]["message"]
    assert closed["verdict"]["outcome"] == "violated"
