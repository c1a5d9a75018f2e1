import json
import re

import pytest

from pm_core import Refusal
from pm_episodes import define_episode_specification, generate_task, open_pm_episode
from pm_episodes.families import FAMILIES
from pm_episodes.tracker.spelling import Speller

OFFERED = ["claim", "close", "list", "update", "screen_next"]


@pytest.mark.parametrize(
    ("written", "told"),
    [
        ("Take over: `pm claim a-1 --force`.", "Take over: `claim(id=a-1, force=true)`."),
        ("Run `pm close a REASON`.", "Run `close(id=a, reason=REASON)`."),
        ("`pm list --all --type Issue` lists", "`list(all=true, type=Issue)` lists"),
        ("`pm screen next r --reviewer`", "`screen_next(id=r, reviewer=...)`"),
        ("See `pm update --help`.", "See `update`."),
        ("`pm claim a b`", "`claim(id=a)`"),
        ("Run `pm reopen a` first.", "Run `reopen` (not in this episode) first."),
        ("`pm screen import-votes r`", "`screen_import_votes` (not in this episode)"),
        ("It belongs to `pm screen`.", "It belongs to the `screen` tools."),
        ("Give --op, --add-tags or --field.", "Give `op`, `add_tags` or `fields`."),
        ("Raise --budget.", "Raise `budget` (not in this episode)."),
        ("The id a--force -- is kept.", "The id a--force -- is kept."),
    ],
)
def test_a_command_line_is_told_as_a_call_or_as_absent(written, told):
    assert Speller("claim", OFFERED).text(written) == told


def test_a_respelled_remedy_works_if_it_is_followed(edited):
    session = open_pm_episode(edited({"actions": ...}))
    session.step({"action": "claim", "input": {"id": "login"}})

    refusal = session.step({"action": "claim", "input": {"id": "login"}}).output["refusal"]

    assert (refusal["code"], refusal["details"]) == ("claim_conflict", {"claimed_by": "agent"})
    assert "`claim(id=login, force=true)`" in refusal["remedy"]
    assert session.step({"action": "claim", "input": {"id": "login", "force": True}}).ok


def test_the_workspaces_own_text_is_never_respelled(edited):
    title = "Fix `pm claim x --force`"
    changes = {"actions": ["context", "close"], "recipe.operations.0.input.title": title}

    data = open_pm_episode(edited(changes)).step({"action": "context"}).output["data"]

    assert data["ready"][0]["title"] == title
    assert (data["ready"][0]["command"], data["note"]) == ("`claim` (not in this episode)", "")


@pytest.mark.parametrize("family", FAMILIES)
def test_no_tool_is_described_by_a_command_line(family):
    tools = open_pm_episode(generate_task(family)).briefing()["tools"]

    assert not re.search(r"`pm |\s--[a-z]", json.dumps(tools))


def test_a_cut_answer_stays_within_every_limit_with_its_respelled_warning(edited):
    document = edited({"recipe.operations.0.input.body": "long " * 900})
    for limit in range(400, 440):
        document["limits"]["max_tokens_per_observation"] = limit

        output = open_pm_episode(document).step({"action": "get", "input": {"id": "login"}}).output

        assert "`export` (not in this episode)" in output["warnings"][0]
        assert output["receipt"]["estimate"] <= limit


def test_the_budget_that_a_refused_read_asks_for_is_enough(edited):
    read = {"command": "get", "id": "list", "input": {"id": "login"}, "budget_tokens": 20}
    document = edited(
        {"recipe.operations.0.input.body": "long " * 900, "observation.reads.0": read}
    )
    with pytest.raises(Refusal) as refused:
        open_pm_episode(document)

    read["budget_tokens"] = int(re.search(r"at least (\d+)", refused.value.message)[1])

    assert open_pm_episode(define_episode_specification(document)).observe().status == "served"
