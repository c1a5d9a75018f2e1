"""Whatever is read ends in a result or a refusal. The inputs are our own valid ones, mutated."""

import io
import json
import re
import sys
import tomllib
from contextlib import suppress
from copy import deepcopy
from functools import cache
from unittest.mock import patch

from hypothesis import given, settings, strategies as st

from pm_core import Refusal
from pm_core.cli.main import run
from pm_core.tracker.catalog import OPERATIONS
from pm_digest import canonical
from pm_episodes import (
    RecordedState,
    check_specification,
    define_episode_specification,
    define_verdict_contract,
    evaluate_verdict,
    generate_task,
    play_actions,
    replay_episode,
    run_episode,
)
from pm_episodes.contracts.paths import MISSING, differences, lookup, same, select, split, without
from pm_episodes.contracts.specification import parse_specification
from pm_episodes.families import FAMILIES
from pm_episodes.tracker.spelling import Speller
from pm_episodes.trajectory import parse_record
from support.data import CORPUS

FILE = CORPUS / "episodes/close-the-duplicate.toml"
SAMPLE = tomllib.loads(FILE.read_text(encoding="utf-8"))
RECORD = run_episode(define_episode_specification(SAMPLE), "reference")
seeded = settings(derandomize=True, deadline=None, max_examples=60)

ODD = [
    *(None, True, 0, 1, -1, 2**53 - 1, 2**53, 0.5, 1e16, float("nan"), [], {}, [[]], {"": None}),
    *(
        "",
        " ",
        "*",
        "$",
        "items",
        "items.*",
        "reads",
        "a..b",
        "\\",
        "\0",
        "\ud800",
        "é😀",
        "x" * 999,
    ),
    *("1970-01-01T00:00:00+05:00", "0001-01-01T00:00:00+05:00", "observe", "finish", "login"),
]


def places(value):
    """Each container in a value, with each of its keys."""
    for key in value if isinstance(value, dict) else range(len(value)):
        yield value, key
        if isinstance(value[key], dict | list):
            yield from places(value[key])


@st.composite
def mutated(draw, valid):
    """A document in which a few members are lost, odd, repeated, or taken from elsewhere in it."""
    document, dice = deepcopy(valid), draw(st.randoms(use_true_random=True))
    for _ in range(dice.choice([1, 1, 1, 2, 3])):
        if found := list(places(document)):
            holder, key = dice.choice(found)
            alike = [other[at] for other, at in found if type(other[at]) is type(holder[key])]
            match dice.randrange(5):
                case 0:
                    del holder[key]
                case 1 if isinstance(holder, list):
                    holder.append(deepcopy(holder[key]))
                case 2:
                    holder[key] = deepcopy(dice.choice(alike))
                case _:
                    holder[key] = deepcopy(dice.choice(ODD))
    return document


@st.composite
def spliced(draw, valid):
    start = draw(st.integers(0, len(valid)))
    noise = draw(st.binary(max_size=3) | st.sampled_from([b"\r\n", b'"', b"[" * 999, b"9" * 5000]))
    return valid[:start] + noise + valid[start + draw(st.sampled_from([0, 1, 9, 10**6])) :]


def replays_from_its_file(record):
    return replay_episode(parse_record(record.encoded(), "run.json")) is None


@cache
def task(family):
    return generate_task(family, 1)


FAMILY = st.sampled_from(list(FAMILIES))


@seeded
@given(mutated(SAMPLE) | FAMILY.flatmap(lambda family: mutated(task(family).document())))
def test_a_specification_is_refused_or_plays_and_replays(document):
    try:
        specification = define_episode_specification(document)
        record = play_actions(specification, [{"action": "observe"}, *specification.damaging])
    except Refusal:
        return
    again = define_episode_specification(specification.document())
    assert json.dumps(again.document()) == json.dumps(specification.document())
    assert replays_from_its_file(record)
    with suppress(Refusal):
        check_specification(specification)


@seeded
@given(mutated(RECORD.document()))
def test_an_edited_trajectory_is_refused_or_diverges(document):
    with suppress(Refusal):
        record = parse_record(json.dumps(document).encode(), "run.json")
        if replay_episode(record) is None:
            assert record.trajectory_digest == RECORD.trajectory_digest


@seeded
@given(spliced(FILE.read_bytes()), spliced(RECORD.encoded()))
def test_a_damaged_file_is_read_or_refused_by_name(specification, record):
    for parse, data in ((parse_specification, specification), (parse_record, record)):
        try:
            parse(data, "the-file")
        except Refusal as refusal:
            assert refusal.message.startswith("the-file")


def mutated_actions(family):
    """A task's own actions, and its other tools called with the same requests."""
    specification = task(family)
    valid = [*specification.reference, *specification.damaging]
    valid += [
        {"action": name, "input": request}
        for name in specification.actions
        for request in ({}, {"id": specification.task_item_ids[0], "limit": 1})
    ]
    action = st.sampled_from(valid).flatmap(lambda each: st.just(each) | mutated(each))
    return st.tuples(st.just(specification), st.lists(action, min_size=3, max_size=8))


@seeded
@given(FAMILY.flatmap(mutated_actions))
def test_any_action_is_answered_in_an_episodes_words_and_replays(drawn):
    record = play_actions(*drawn)

    answers = json.dumps([step.output for step in record.steps])
    assert not re.search(r'action_failed|[`"]pm |\s--[a-z]', answers)
    assert replays_from_its_file(record)


LINES = [json.dumps(action).encode() for action in (*SAMPLE["reference"], {"action": "observe"})]


@seeded
@given(st.lists(st.sampled_from(LINES).flatmap(spliced) | st.binary(max_size=9), max_size=5))
def test_any_bytes_on_stdin_are_answered_line_by_line_and_end_in_a_verdict(lines):
    sent = b"\n".join(lines)
    stdin, stdout = io.TextIOWrapper(io.BytesIO(sent)), io.TextIOWrapper(io.BytesIO())

    with patch.multiple(sys, stdin=stdin, stdout=stdout):
        assert run(["episode", "run", str(FILE), "--stdio"]) == 0

    kinds = [json.loads(line)["type"] for line in stdout.buffer.getvalue().splitlines()]
    asked = sum(bool(line.strip()) for line in sent.split(b"\n"))
    assert kinds == ["start", *["reply"] * min(asked, 9), "closed"]


@seeded
@given(st.lists(st.sampled_from([*"` \n=", "`pm ", "--", "--op", "--force", "claim", "screen"])))
def test_any_text_can_be_respelled(pieces):
    assert "`pm claim`" not in Speller("claim", list(OPERATIONS)).text(
        "`pm claim`" + "".join(pieces)
    )


@seeded
@given(st.text("a.\\*$0\n", max_size=8))
def test_a_path_is_refused_or_means_the_names_that_spell_it(path):
    with suppress(ValueError):
        assert ".".join(re.sub(r"([.\\])", r"\\\1", step) for step in split(path)) == path


NAMES = st.sampled_from(["a", "b", "0"])
VALUES = st.recursive(
    st.sampled_from([None, True, False, 0, 1, 1.0, 2.5, "", "a"]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(NAMES, inner, max_size=3),
    max_leaves=6,
)
STATES = st.dictionaries(NAMES, VALUES)
PATTERNS = st.lists(
    st.lists(NAMES | st.just("*"), min_size=1, max_size=3).map(".".join), max_size=2
)
PATHS = st.lists(NAMES | st.just("$"), max_size=2).map(".".join)


def predicate(*kinds, **fields):
    return st.fixed_dictionaries({"kind": st.sampled_from(kinds), **fields})


OPERATORS = st.sampled_from(["eq", "ne", "lt", "ge", "contains", "in"])
PREDICATES = st.recursive(
    predicate("field_equals", path=PATHS, expected=VALUES)
    | predicate("field_present", "field_absent", path=PATHS)
    | predicate("compare", path=PATHS, operator=OPERATORS, other=PATHS)
    | predicate("unchanged", path=PATHS, **{"except": PATTERNS}),
    lambda inner: (
        predicate("every", "some", path=PATHS, where=inner)
        | predicate("count", path=PATHS, where=inner, expected=st.integers(0, 2))
        | predicate("all", "any", "not", predicates=st.lists(inner, min_size=1, max_size=2))
    ),
    max_leaves=3,
)


@seeded
@given(PREDICATES, STATES, STATES, PATTERNS)
def test_of_any_predicate_and_its_negation_exactly_one_holds(predicate, before, after, withheld):
    both = [{"id": "is", **predicate}, {"id": "not", "kind": "not", "predicates": [predicate]}]
    contract = define_verdict_contract({"id": "v", "version": 1, "predicates": both})
    initial, final = RecordedState("s0", before), RecordedState("s1", after)

    assert evaluate_verdict(contract, final, initial=initial, withheld=withheld).score == 0.5


@seeded
@given(VALUES, VALUES)
def test_values_are_the_same_exactly_when_their_canonical_bytes_are(one, other):
    places = list(differences(one, other))

    assert same(one, other) == (canonical(one) == canonical(other)) == (not places)
    assert not any(same(lookup(one, place), lookup(other, place)) for place in places)


def leaves(value):
    if isinstance(value, dict | list):
        return sum(map(leaves, value.values() if isinstance(value, dict) else value))
    return int(value is not MISSING)


@seeded
@given(STATES, PATTERNS)
def test_every_value_is_either_selected_or_left(state, patterns):
    steps = [split(pattern) for pattern in patterns]

    assert leaves(select(state, steps)) + leaves(without(state, steps)) == leaves(state)
