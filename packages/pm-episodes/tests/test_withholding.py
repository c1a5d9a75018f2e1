import json
import tomllib
from unittest.mock import ANY

import pytest
from hypothesis import given, settings, strategies as st

from pm_core import Refusal
from pm_core.tracker.catalog import OPERATIONS
from pm_episodes import TrackerAdapter, define_episode_specification, open_pm_episode
from pm_episodes.tracker.withholding import divide
from support.data import CORPUS

SAMPLE = (CORPUS / "episodes/close-the-duplicate.toml").read_text()
WORDS = ["alpha", "bravo", "login", "export"]
WITHHELD = ["items.*.original", "items.key"]
WITHHELD += [f"items.export.{name}" for name in ("body", "tags", "assignee", "comments")]


def act(name, **request):
    return {"action": name, "input": request}


def world(secrets, withheld=WITHHELD):
    """The sample, with secrets in every place that can be withheld, as often as there are any."""
    document = tomllib.loads(SAMPLE) | {"withheld_fields": withheld}
    del document["actions"]
    document["limits"] |= {"max_actions": 99, "max_observations": 99}
    operations = document["recipe"]["operations"]
    operations.append(act("create", id="key", title=secrets[0], fields={"hint": secrets[-1]}))
    for secret in secrets:
        operations += [
            act("update", id="export", body=f"{secret} " * 3, assignee=secret, add_tags=[secret]),
            act("update", id="signin", fields={"original": secret}),
            act("comment", id="export", text=secret),
            act("comment", id="key", text=secret),
        ]
    operations.append(act("create", title="Last", fields={"original": secrets[0], "seen": "yes"}))
    return define_episode_specification(document)


def agents_bytes(specification, actions):
    session = open_pm_episode(specification)
    told = [session.briefing(), *(session.step(action) for action in actions)]
    record = session.close()
    evidence = [(row.evidence_pointer, row.evidence_digest) for row in record.verdict.predicates]
    return json.dumps([told, [entry.state_id for entry in record.trajectory], evidence])


IDS, WORD = st.sampled_from(["login", "export", "signin", "key"]), st.sampled_from(WORDS)
ACTIONS = st.one_of(
    st.builds(act, st.sampled_from([*OPERATIONS, "observe"])),
    st.builds(act, st.sampled_from(list(OPERATIONS)), id=IDS),
    st.builds(act, st.just("search"), words=WORD, limit=st.integers(1, 3)),
    st.builds(act, st.just("list"), tags=WORD),
    st.builds(act, st.just("list"), assignee=WORD),
    st.builds(act, st.just("create"), title=WORD, id=st.none() | IDS),
    st.builds(act, st.just("update"), id=IDS, fields=st.fixed_dictionaries({"original": WORD})),
    st.builds(act, st.just("update"), id=IDS, unset=st.just(["original", "body"])),
    st.builds(act, st.just("update"), id=IDS, remove_tags=WORD),
    st.builds(act, st.just("update"), id=IDS, title=WORD, revision=st.just("0" * 64)),
    st.builds(act, st.just("comment"), id=IDS, text=WORD, op=st.just("once")),
    st.builds(act, st.just("close"), id=IDS, reason=WORD),
    st.builds(act, st.just("link"), id=IDS, kind=st.just("blocks"), target=IDS),
)
SECRETS = st.lists(WORD, min_size=1, max_size=3)
LOOK = [act(name, id=item) for name in ("get", "history") for item in ("export", "signin", "key")]


@settings(derandomize=True, deadline=None, max_examples=60)
@given(SECRETS, SECRETS, st.lists(ACTIONS, min_size=4, max_size=14))
def test_worlds_that_differ_only_in_withheld_values_give_the_same_bytes(one, other, actions):
    actions = [*actions, *LOOK, act("observe")]

    assert agents_bytes(world(one), actions) == agents_bytes(world(other), actions)


@pytest.mark.parametrize("shown", WITHHELD)
def test_the_same_worlds_are_told_apart_once_any_pattern_is_dropped(shown):
    withheld = [pattern for pattern in WITHHELD if pattern != shown]

    one, other = (agents_bytes(world([word], withheld), LOOK) for word in WORDS[:2])

    assert one != other


def test_a_withheld_value_is_nowhere_in_the_database_and_yet_is_graded():
    specification = world(["zeppelin", "quokka"])
    adapter = TrackerAdapter(specification)
    adapter.reset(specification.recipe)
    adapter.execute(act("claim", id="export"))

    items = adapter.read_recorded_state().state["items"]

    image = adapter._memory.serialize()
    assert b"Signing in" in image
    assert b"zeppelin" not in image
    assert b"quokka" not in image
    assert items["signin"]["original"] == items["key"]["hint"] == "quokka"
    assert items["export"]["tags"] == ["quokka", "zeppelin"]
    assert items["export"]["comments"] == [
        {"author": "setup", "at": ANY, "text": text} for text in ("zeppelin", "quokka")
    ]
    assert items["export"]["claimed_by"] == "agent"


@pytest.mark.parametrize(
    "forgery",
    [
        act("update", id="login", fields={"original": "login"}),
        act("create", title="New", fields={"original": "login"}),
        act("create", id="key", title="Mine"),
        act("comment", id="export", text="Mine"),
        act("close", id="key", reason="Mine"),
        act("update", id="export", unset=["body"]),
    ],
)
def test_an_agent_cannot_write_what_is_withheld(forgery):
    reply = open_pm_episode(world(["alpha"])).step(forgery)

    assert reply.output["refusal"]["code"] == "forbidden_action"


def test_withheld_values_are_edited_as_the_tracker_would_edit_them(document):
    document["recipe"]["operations"] += [
        act("update", id="login", body="Old", assignee=" ann ", tags="a,b", fields={"x": "1"}),
        act("update", id="login", add_tags=["c"], remove_tags=["a"], fields={"y": "2", "z": "3"}),
        act("update", id="login", description="Kept", body="", unset=["x", "z"]),
        act("update", id="export", body="Here", fields={"x": "1"}),
    ]
    withheld = [f"items.login.{name}" for name in ("assignee", "tags", "y", "description")]

    def login(more):
        specification = define_episode_specification(document | {"withheld_fields": more})
        (adapter := TrackerAdapter(specification)).reset(specification.recipe)
        return adapter.read_recorded_state().state["items"]["login"]

    assert login([*withheld, "items.*.x", "items.*.body"]) == login([])


def graded(document, withheld, *operations):
    """The recorded items of the sample with more operations, and the agent's database."""
    recipe = document["recipe"] | {"operations": [*document["recipe"]["operations"], *operations]}
    changes = {"recipe": recipe, "withheld_fields": withheld}
    specification = define_episode_specification(document | changes)
    (adapter := TrackerAdapter(specification)).reset(specification.recipe)
    return adapter.read_recorded_state().state["items"], adapter._memory.serialize()


def test_withheld_writes_follow_the_trackers_own_rules(document):
    note = act("comment", id="login", text="Once", op="key") | {"author": "grader"}
    retag = act("update", id="login", tags=["Auth", "ui"], remove_tags=["AUTH"], title="New")
    own = act("update", id="login", fields={"links": "mine", "comments": "seen"})
    withheld = [f"items.login.{name}" for name in ("comments", "tags", "field:links")]

    items, _ = graded(document, withheld, note, note, retag, own)

    shown = {name: items["login"][name] for name in ("tags", "title", "field:links")}
    assert shown == {"tags": ["ui"], "title": "New", "field:links": "mine"}
    assert items["login"]["comments"] == [{"author": "grader", "at": ANY, "text": "Once"}]
    assert items["login"]["field:comments"] == "seen"


def test_a_withheld_item_has_a_status_links_and_a_plugins_parts_like_any_other(document):
    protocol = {"question": "Which?", "criteria": [{"criterion_id": "c", "text": "Zeppelins"}]}
    operations = [
        act("screen_import", id="gold", op="a", protocol=protocol, records=[{"title": "Quokka"}]),
        act("create", id="key", title="Key", blocked_by=["gold"]),
        act("close", id="key", reason="Because", cancel=True),
    ]

    items, image = graded(document, ["items.key", "items.gold"], *operations)

    assert (items["key"]["status"], items["key"]["links"]) == ("canceled", {"blocked_by": ["gold"]})
    assert "Quokka" in json.dumps(items["gold"]["parts"])
    assert image == graded(document, [])[1]


@pytest.mark.parametrize(
    "operation",
    [
        act("link", id="key", kind="blocked_by", target="login"),
        act("update", id="login", parent="key"),
    ],
)
def test_a_withheld_item_and_a_public_one_cannot_name_each_other(document, operation):
    with pytest.raises(Refusal, match=r"recipe\.operations\.4.*cannot name each other"):
        graded(document, ["items.key"], act("create", id="key", title="Key"), operation)


@pytest.mark.parametrize("place", ["status", "title", "links", "*", "comments.*.text"])
def test_what_the_tracker_acts_on_cannot_be_withheld_from_an_item_that_is_seen(document, place):
    more = act("link", id="login", kind="blocked_by", target="export")

    with pytest.raises(Refusal, match=r"withheld_fields\.0: .* could work it out"):
        graded(document, [f"items.login.{place}"], more, act("comment", id="login", text="Hm"))


def test_a_withheld_value_that_was_removed_again_is_not_there_to_withhold(document):
    gone = act("update", id="signin", unset=["original"])

    with pytest.raises(Refusal, match="names nothing"):
        graded(document, ["items.*.original"], gone)


def test_reading_a_withheld_item_is_like_reading_one_that_never_was():
    session = open_pm_episode(world(["alpha"]))

    assert session.step(act("get", id="key")) == session.step(act("get", id="ghost"))


def test_only_an_edit_is_divided_and_an_address_alone_is_not_run():
    request = {"id": "login", "op": "key", "revision": "0" * 64, "body": "Secret"}
    withheld = [("items", "*", "body")]

    assert divide("update", request, withheld) == (None, {"body": "Secret"})
    assert divide("a_plugins_own", request, withheld) == (request, None)
