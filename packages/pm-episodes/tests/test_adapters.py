import copy
import itertools
import json
import runpy

import pytest

from pm_core import Refusal
from pm_digest import digest
from pm_episodes import (
    Executed,
    NonConforming,
    RecordedState,
    Reset,
    TrackerAdapter,
    check_adapter,
    open_pm_episode,
    play_actions,
    replay_episode,
)
from support.data import CORPUS

EXAMPLE = runpy.run_path(str(CORPUS / "episodes/custom_adapter.py"))
SPECIFICATION, CLOSE = EXAMPLE["SPECIFICATION"], {"kind": "close"}


class Sound:
    def reset(self, recipe):
        self.state = {"item": {"title": "T", "status": "open"}}
        self.state["grading"] = {"status": "closed", "note": "top secret"}
        return Reset("w", self.identity())

    def identity(self):
        return digest(self.state["item"])

    def execute(self, action):
        if action != CLOSE:
            self.refuse()
        self.state["item"]["status"] = "closed"
        return Executed(self.identity(), self.output())

    def refuse(self):
        raise Refusal("malformed_action", "No.", "Close.")

    def output(self):
        return self.state

    def read_recorded_state(self):
        return RecordedState(self.identity(), self.state)

    def fork(self):
        return copy.deepcopy(self)


def unsound(**methods):
    return type("Unsound", (Sound,), methods)


def spoil(self):
    self.state["item"]["title"] += "!"
    Sound.refuse(self)


def shared(self, recipe):
    Sound.reset(self, recipe)
    type(self).state = vars(self).pop("state")
    return Reset("w", self.identity())


def lazy(self, recipe):
    return Reset("w", self.identity()) if hasattr(self, "state") else Sound.reset(self, recipe)


def forgetful(self):
    branch = copy.deepcopy(self)
    branch.state["item"]["title"] = "Lost"
    return branch


TICKS = itertools.count()


@pytest.mark.parametrize(
    ("methods", "fault"),
    [
        (
            {"reset": lambda self, recipe: Sound.reset(self, recipe)._asdict()},
            "must return a Reset",
        ),
        ({"read_recorded_state": lambda self: self.state}, "must return a RecordedState"),
        ({"execute": lambda self, action: 1}, "must return an Executed"),
        ({"execute": lambda self, action: Executed("s", 1)}, "No action changed"),
        ({"identity": lambda self: "always"}, "snapshot_id stayed the same"),
        ({"output": lambda self: next(TICKS)}, "Two runs differ"),
        ({"output": lambda self: {1, 2}}, "plain JSON"),
        ({"reset": lazy}, "second reset"),
        ({"reset": shared}, "share state"),
        ({"refuse": lambda self: 1 / 0}, "must raise a Refusal"),
        ({"refuse": spoil}, "refused action changed"),
        ({"fork": lambda self: copy.copy(self)}, "changed its origin"),
        ({"fork": forgetful}, "differs from its origin"),
        ({"output": lambda self: f"Psst: {self.state['grading']['note']}"}, "withheld value"),
    ],
)
def test_the_conformance_check_names_each_broken_promise(methods, fault):
    with pytest.raises(NonConforming, match=fault):
        check_adapter(unsound(**methods), SPECIFICATION, [CLOSE])


def test_sound_adapters_conform_and_replay(specification):
    check_adapter(lambda: TrackerAdapter(specification), specification)
    for make in (Sound, EXAMPLE["FolderAdapter"]):
        check_adapter(make, SPECIFICATION, [CLOSE])

        record = play_actions(SPECIFICATION, [{"action": "observe"}, {}, CLOSE], make())

        assert record.verdict.outcome == "satisfied"
        assert replay_episode(record, make()) is None


def test_withheld_paths_are_removed_from_any_adapters_answers():
    reply = open_pm_episode(SPECIFICATION, Sound()).step(CLOSE)

    assert reply.output == {"item": {"title": "T", "status": "closed"}}


def test_an_answer_over_the_limit_is_not_passed_on():
    reply = open_pm_episode(SPECIFICATION, unsound(output=lambda self: "x" * 999)()).step(CLOSE)

    assert (reply.ok, list(reply.output)) == (True, ["omitted"])


def test_an_adapters_exception_is_recorded_without_its_message():
    adapter = unsound(refuse=lambda self: {}[self.state["grading"]["note"]])()

    reply = open_pm_episode(SPECIFICATION, adapter).step({})

    assert reply.output["refusal"]["code"] == "action_failed"
    assert "secret" not in json.dumps(reply)


def test_an_adapter_needs_only_three_methods():
    with open_pm_episode(SPECIFICATION, EXAMPLE["FolderAdapter"]()) as session:
        assert [tool["name"] for tool in session.briefing()["tools"]] == ["observe", "finish"]
        with pytest.raises(Refusal, match="cannot be forked"):
            session.fork()


def test_withheld_paths_are_removed_from_any_adapters_declared_reads():
    document = SPECIFICATION.document() | {"observable_fields": ["reads"]}
    document["observation"]["tiers"] = [{"id": "all", "max_tokens": 99, "fields": ["reads"]}]
    adapter = unsound(read=lambda self, declared: self.state)()

    payload = open_pm_episode(document, adapter).observe().payload

    assert payload == {"reads": {"get": {"item": {"title": "T", "status": "open"}}}}
