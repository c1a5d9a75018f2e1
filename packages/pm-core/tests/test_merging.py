"""Replicas in memory that meet through folders."""

import random
import shutil
import zlib
from contextlib import suppress
from itertools import count

import pytest

from pm_core import PmClient, Refusal, create_memory_host
from pm_core.ledger import Change, Draft, Entry
from pm_core.model import Request
from pm_core.plugins import Plugin, whole_index
from pm_core.result import Committed
from pm_core.sync import bundle, exchange, indexing
from pm_core.tracker.owned import begin_owned, load_owned
from pm_digest import sha256


def replica(author, **options):
    return PmClient(host=create_memory_host(author, **options))


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "shared"


@pytest.fixture
def meet(folder):
    def call(*replicas):
        return [pm.sync(folder) for pm in (*replicas, *replicas)][-1]

    return call


@pytest.fixture
def pair(meet):
    east, west = replica("east"), replica("west")
    east.create("Login", id="login")
    meet(east, west)
    yield east, west
    east.verify(), west.verify()


def state(pm):
    with pm.host.read() as view:
        items = [view.item(name) for name in view.ids()]
        parts = [(item, list(view.all_parts(item))) for item in items]
    return parts, pm.list(all=True, limit=100).rows, pm.conflicts(limit=100).rows


def events(pm):
    with pm.host.read() as view:
        return {
            event.digest: (event, {(c.kind, c.key): c.value for c in view.changes(seq)})
            for name in view.ids()
            for seq, event in view.history(view.item(name))
        }


def opposed(history):
    """The disputed parts by brute force, from the definition."""
    ancestors = {}
    for name, (event, _) in reversed(history.items()):
        ancestors[name] = {*event.parents}.union(*(ancestors[parent] for parent in event.parents))
    writers = {}
    for name, (event, changes) in history.items():
        for place in changes:
            writers.setdefault((event.item, place), []).append(name)
    found = set()
    for (item, place), names in writers.items():
        last = [name for name in names if not any(name in ancestors[other] for other in names)]
        if len({repr(history[name][1][place]) for name in last}) > 1:
            found |= {(item, " ".join(place), name) for name in last}
    return found


def act(pm, rng, *, tangled):
    name, other = rng.sample(["a", "b", "c", *["d"] * tangled], 2)
    key = {"op": rng.choice("kl")} if tangled and rng.random() < 0.5 else {}
    sides = pm.conflicts().rows
    side = rng.choice(sides) if sides else None
    actions = [
        lambda: pm.update(name, priority=rng.randrange(3), **key),
        lambda: pm.update(name, description=rng.choice(["", "x", "walrus y penguin"]), **key),
        lambda: pm.comment(name, "walrus and penguin", **key),
        lambda: rng.choice([pm.claim, pm.release, pm.reopen])(name, **key),
        lambda: pm.close(name, "done", **key),
        lambda: rng.choice([pm.link, pm.unlink])(name, "blocked_by", other),
        lambda: side and pm.resolve(side.id, keep=side.side, part=side.part),
    ]
    if tangled:
        actions += [
            lambda: pm.create(rng.choice("xy"), id="d", **key),
            lambda: rng.random() < 0.4 and pm.redact(rng.choice(["walrus", "penguin"])),
        ]
    with suppress(Refusal):
        rng.choice(actions)()


@pytest.mark.parametrize("tangled", [False, True], ids=["plain", "twins-creations-redactions"])
@pytest.mark.parametrize("seed", range(15))
def test_three_replicas_converge_keep_every_event_and_show_every_opposed_write(
    tmp_path, seed, tangled
):
    rng = random.Random(seed)
    authors = ["same"] * 3 if tangled else "xyz"
    replicas = [replica(author, ids=lambda n: rng.randbytes(n // 2).hex()) for author in authors]
    for name in "abc":
        replicas[0].create(name, id=name)
    for pm in replicas:
        pm.sync(tmp_path / "0")
    for _ in range(90):
        pm = rng.choice(replicas)
        if rng.random() < 0.25:
            pm.sync(tmp_path / rng.choice("012"))
            pm.verify()
        else:
            act(pm, rng, tangled=tangled)
    written = set().union(*map(events, replicas))

    while any([done.sent + done.received for done in (pm.sync(tmp_path / "0") for pm in replicas)]):  # noqa: C419
        rng.shuffle(replicas)
    newcomer = replica("new")
    newcomer.sync(tmp_path / "0")
    for pm in replicas:
        pm.sync(tmp_path / "0")

    for pm in (*replicas, newcomer):
        pm.verify()
        assert state(pm) == state(newcomer)
        assert events(pm).keys() >= written
    if not tangled:
        shown = {(row.id, row.part, row.side) for row in newcomer.conflicts(limit=100).rows}
        assert shown == opposed(events(newcomer))


def test_changes_to_different_fields_combine_and_the_next_write_joins_the_heads(pair, meet):
    east, west = pair
    heads = [east.update("login", priority=0), west.update("login", title="Sign-in")]
    assert meet(east, west).conflicts == 0
    merged = east.get("login")
    assert (merged.item["priority"], merged.item["title"]) == (0, "Sign-in")
    assert west.get("login").revision == merged.revision
    written = east.comment("login", "Both", revision=merged.revision)
    assert events(east)[written.revision][0].parents == sorted(head.revision for head in heads)
    assert east.get("login", at=merged.revision).item == merged.item


def test_a_disputed_part_refuses_writes_until_it_is_resolved(pair, meet, refused):
    east, west = pair
    east.update("login", priority=0), west.update("login", priority=4)
    assert meet(east, west).conflicts == 1
    assert refused(east.update, "login", priority=3).code == "disputed"
    east.comment("login", "Other parts stay writable")
    assert refused(east.resolve, "login").code == "invalid_input"
    assert refused(east.resolve, "login", keep_author="nobody").code == "not_found"
    assert east.resolve("login", keep_author="west", op="k").remaining == 0
    assert east.resolve("login", keep_author="west", op="k").replayed
    assert meet(east, west).conflicts == 0
    assert west.get("login").item["priority"] == 4
    west.update("login", priority=3)


def test_one_request_under_one_key_counts_once_and_different_requests_both_stay(pair, meet):
    for pm, text in zip(pair, ("One", "Other"), strict=True):
        pm.host.author = "agent"
        pm.comment("login", "Same", op="twin")
        pm.comment("login", text, op="reused")
    meet(*pair)
    for pm in pair:
        assert sorted(c.text for c in pm.get("login").comments) == ["One", "Other", "Same"]
        assert all(pm.comment("login", text, op="reused").replayed for text in ("One", "Other"))


@pytest.mark.parametrize("keeper", ["east", "west"])
def test_two_creations_of_one_id_never_combine(pair, meet, refused, keeper):
    for pm in pair:
        pm.create(f"By {pm.host.author}", id="x", fields={pm.host.author: "yes"})
        pm.comment("x", pm.host.author)
    meet(*pair)
    east, west = pair
    assert {(row.part, row.value) for row in east.conflicts("x").rows} == {
        ("creation", "By east"),
        ("creation", "By west"),
    }
    assert refused(east.comment, "x", "No").code == "disputed"
    east.resolve("x", keep_author=keeper)
    assert meet(east, west).conflicts == 0
    kept = west.get("x")
    assert {"east", "west"} & kept.item.keys() == {keeper} == {c.text for c in kept.comments}


def test_sync_reports_a_cycle_that_neither_side_made(pair, meet, folder):
    east, west = pair
    east.create("Tests", id="tests")
    meet(east, west)
    east.link("login", "blocked_by", "tests"), west.link("tests", "blocked_by", "login")
    east.sync(folder)
    assert west.sync(folder).cycles == ["login"]


def test_an_event_waits_for_the_bundle_that_holds_its_parent(pair, folder, tmp_path):
    east, west = pair
    old = set(folder.iterdir())
    east.update("login", priority=0), east.sync(folder)
    [first] = set(folder.iterdir()) - old
    east.update("login", priority=1), east.sync(folder)
    shutil.move(first, tmp_path)
    waited = west.sync(folder)
    assert (waited.received, waited.bundles_waiting) == (0, 1)
    east.sync(folder)  # which notices what the folder has lost
    assert (west.sync(folder).received, west.get("login").item["priority"]) == (2, 1)


def test_an_event_larger_than_a_bundle_applies_only_when_whole(pair, folder, monkeypatch):
    monkeypatch.setattr(bundle, "PIECE_BYTES", 4000)
    east, west = pair
    old = set(folder.iterdir())
    east.update("login", body="word " * 2000)
    assert east.sync(folder).bundles_written == 3
    min(set(folder.iterdir()) - old).unlink()
    assert west.sync(folder).received == 0
    east.sync(folder)
    assert (west.sync(folder).received, state(west)) == (1, state(east))


def repacked(path, old, new):
    read = bundle.read_bundle(path)
    path.unlink()
    [(name, data)] = bundle.pack(read.label.tracker, {}, read.body.replace(old, new))
    (path.parent / name).write_bytes(data)


def renamed(path, data):
    path.unlink()
    (path.parent / f"{sha256(data)[:32]}.pmb").write_bytes(data)


@pytest.mark.parametrize(
    ("spoil", "code"),
    [
        (lambda path: path.write_bytes(path.read_bytes()[:-9]), "bundle_damaged"),
        (lambda path: renamed(path, path.read_bytes()[:-9]), "bundle_damaged"),
        (lambda path: renamed(path, b"version https://git-lfs"), "bundle_damaged"),
        (lambda p: renamed(p, b"pm-bundle\x001\n" + zlib.compress(bytes(2**25))), "bundle_damaged"),
        (lambda path: renamed(path, b"pm-bundle\x002\n"), "backend_unsupported"),
        (lambda path: repacked(path, b"Second", b"Edited"), "bundle_damaged"),
        (lambda path: repacked(path, b'["comment"', b'["field"'), "bundle_damaged"),
        (lambda path: repacked(path, b'"changes":1', b'"changes":2'), "bundle_damaged"),
        (lambda path: repacked(path, b'"format":1', b'"format":2'), "backend_unsupported"),
    ],
)
def test_a_bad_bundle_is_named_and_changes_nothing(pair, folder, refused, spoil, code):
    east, west = pair
    east.comment("login", "First"), east.sync(folder)
    sound, before = set(folder.iterdir()), state(west)
    east.comment("login", "Second"), east.sync(folder)
    spoil(*set(folder.iterdir()) - sound)
    [bad] = set(folder.iterdir()) - sound
    refusal = refused(west.sync, folder)
    assert (refusal.code, refusal.details["file"], state(west)) == (code, str(bad), before)
    bad.unlink()
    east.sync(folder)
    assert west.sync(folder).received == 2


def test_a_library_sends_chosen_items_under_an_id_of_its_own(pair, tmp_path, refused):
    east, other = pair[0], replica("other")
    east.create("Private", id="private")
    options = {"index": whole_index({}), "tracker_id": "agreed"}
    exchange(east.host, tmp_path / "some", items="login".__eq__, **options)
    exchange(other.host, tmp_path / "some", **options)
    assert [row.id for row in other.list().rows] == ["login"]
    assert refused(pair[1].sync, tmp_path / "some").code == "bundle_foreign"


def test_an_item_whose_plugin_comes_later_is_listed_by_the_next_sync(
    pair, folder, monkeypatch, refused
):
    def index(view, item, changes):
        return [Entry(item.id, key, 0, ["row"]) for kind, key, _ in changes if kind == "row"]

    def decide(view):
        own = begin_owned(view, "mine", package="toy", item_type="Toy", title="Mine")
        return Draft("mine", [*own, Change("row", "k", 1)])

    east, west = pair
    east.host.commit("begin", Request(), decide, Committed, item="mine", index=index)
    east.sync(folder)
    assert "Install or repair" in west.sync(folder).warnings[0]
    with west.host.read() as view:
        assert refused(load_owned, view, "mine", "toy").code == "index_stale"
    monkeypatch.setattr(indexing, "load_all", lambda: ({"toy": Plugin("", indexer=index)}, {}))
    assert west.sync(folder).warnings == []
    with west.host.read() as view:
        assert view.index.counts(load_owned(view, "mine", "toy").id) == {"row": 1}


def test_a_merge_costs_the_same_after_a_long_history(meet, folder):
    def statements(length):
        east, west, name, ticks = replica("east"), replica("west"), f"after-{length}", count()
        east.create("Long", id=name)
        for _ in range(length):
            east.comment(name, "Old")
        meet(east, west)
        east.update(name, priority=0), west.update(name, priority=1), east.sync(folder)
        west.host.ledger.provider._connection.set_progress_handler(lambda: next(ticks) < 0, 10)
        west.sync(folder)
        return next(ticks)

    assert statements(5) * 1.5 > statements(500)


def test_two_creations_are_settled_before_anything_else_and_by_one_side(meet, refused):
    east, twin, west = replica("east"), replica("east"), replica("west")
    east.create("One", id="a")
    meet(east, twin)
    east.update("a", priority=0), twin.update("a", priority=1), west.create("Two", id="a")
    meet(east, twin, west)
    assert refused(east.resolve, "a").details == {"field": "keep"}

    east.resolve("a", keep_author="east", part="creation")

    assert "more than one side" in refused(east.resolve, "a", keep_author="east").message
    side = next(row.side for row in east.conflicts().rows if row.value == "1")
    assert east.resolve("a", keep=side[:8]).remaining == 0
    assert east.get("a").item["priority"] == 1


def test_one_merge_may_reopen_a_blocker_and_end_the_one_before_it(pair, meet):
    east, west = pair
    east.create("Middle", id="middle", blocked_by="login")
    east.create("Last", id="last", blocked_by="middle")
    east.close("middle", "Done")
    meet(east, west)
    east.close("login", "Done"), east.reopen("middle")
    meet(east, west)
    assert [row.id for row in west.next().rows] == ["middle"]
