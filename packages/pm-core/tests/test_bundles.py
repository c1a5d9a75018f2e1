"""Bundles that are well formed and true to their digests, with contents that no request makes."""

import zlib
from pathlib import Path
from tempfile import TemporaryDirectory

import orjson
import pytest
from hypothesis import given, strategies as st

from pm_core import PmClient, Refusal, create_memory_host
from pm_core.ledger import Change, Draft
from pm_core.ledger.event import Event, Sealed, SealedEvent, chunk_digest, commit
from pm_core.model import Request
from pm_core.plugins import Plugin
from pm_core.result import Committed
from pm_core.sync import bundle, indexing
from pm_core.sync.cycles import on_cycles
from pm_core.sync.intake import complete
from pm_core.sync.shapes import MAX_NAME, well_shaped
from pm_core.tracker.owned import begin_owned
from pm_digest import sha256
from support.fuzzing import fuzz, json_values, splices

TRACKER, SALT = "0" * 32, "5" * 32
WORDS = ["", "a", "b", "open", "closed", "ready", "screen", "text", "\0", "2030-01-01T00:00:00Z"]
ODD = json_values(
    [None, True, 0, 4, -1, 2**53 - 1, 0.5, *WORDS], ["author", "at", "text", "erased"]
)
FIELDS = "title type status priority tags parent package claimed_by created_at id body close_reason"
PLACES = [
    *(("field", name) for name in FIELDS.split()),
    *(("link", key) for key in ("blocked_by a", "blocked_by b", "related a", "", "x y z")),
    *(("comment", "1"), ("comment", ""), ("other", "k"), ("", ""), ("field", "\0")),
]


def spelled(value):
    return orjson.dumps(value, option=orjson.OPT_SORT_KEYS)


def put(kind, key, data):
    return Sealed(kind, key, commit(SALT, data), SALT, data)


def forged(changes, /, **members):
    """The lines of an event whose digests all hold."""
    opening = SALT + "7" * 64
    header = {
        "format": 1,
        "item": "a",
        "parents": [],
        "author": "other",
        "at": "2030-01-01T00:00:00.000000Z",
        "action": "update",
        "op": None,
        "op_scope": "item",
        "request": sha256(opening.encode()),
        "result": {},
        "chunks": [chunk_digest(changes)] if changes else [],
        "changes": len(changes),
    }
    return bundle.encode(SealedEvent(None, spelled(header | members), opening, changes))


def deliver(folder, volume):
    folder.mkdir(exist_ok=True)
    for name, data in bundle.pack(TRACKER, {}, volume):
        (folder / name).write_bytes(data)
    return folder / name


def tracker():
    pm = PmClient(host=create_memory_host("here", ids=lambda digits: "1" * digits))
    pm.create("First walrus", id="a", tags=["x"])
    pm.comment("a", "A walrus")
    pm.create("Second", id="b", blocked_by=["a"])
    return pm


def syncs_soundly_or_refuses(pm, folder):
    """Whatever was taken in can be read, verified and passed on. A refusal changes nothing."""
    before = pm.list(all=True)
    try:
        pm.sync(folder)
    except Refusal:
        assert pm.list(all=True) == before
        return
    with pm.host.read() as view:
        names = view.ids()
        with_status = {name for name in names if "status" in view.item(name).fields}
    assert {row.id for row in pm.list(all=True).rows} >= with_status
    pm.context(), pm.search("walrus"), pm.conflicts()
    for name in names:
        pm.get(name, budget=1600)
        for row in pm.history(name).rows:
            pm.get(name, at=row.revision)
    try:
        pm.verify()
    except Refusal as refusal:
        assert refusal.code != "ledger_damaged"
    pm.sync(folder / "onward")
    other = PmClient(host=create_memory_host("there"))
    other.sync(folder / "onward")
    assert other.list(all=True).rows == pm.list(all=True).rows


@fuzz(100)
@given(st.data())
def test_odd_events_with_true_digests_are_refused_or_leave_a_tracker_that_works(data):
    pm, volume = tracker(), b""
    known = [row.revision for row in pm.history("a").rows]
    for _ in range(data.draw(st.integers(1, 2))):
        values = data.draw(st.dictionaries(st.sampled_from(PLACES), ODD, max_size=2))
        changes = [
            Sealed(*place, None, None, None) if value is None else put(*place, spelled(value))
            for place, value in values.items()
        ]
        digests, offsets = st.sampled_from(known), st.integers(0, 70)
        erasure = st.tuples(digests, st.integers(0, 5), offsets, offsets)
        members = {"parents": data.draw(st.lists(digests, max_size=2))} | data.draw(
            st.one_of(
                st.just({}),
                st.just({"item": "new", "parents": []}),
                erasure.map(lambda span: {"action": "redact", "result": {"erased": [span]}}),
                (digests | ODD).map(lambda one: {"action": "resolve", "result": {"creation": one}}),
                st.dictionaries(st.sampled_from(["format", *Event._fields]), ODD, max_size=1),
            )
        )
        volume += (lines := forged(changes, **members))
        known.append(sha256(lines.partition(b"\n")[0]))
    with TemporaryDirectory() as folder:
        syncs_soundly_or_refuses(pm, deliver(Path(folder), volume).parent)


@fuzz(50)
@given(st.sampled_from(["volume", "label", "file"]), splices(b"\n", b"\t", b"null", b'"', b"\0"))
def test_edited_bytes_are_refused_or_leave_a_tracker_that_works(layer, edited):
    with TemporaryDirectory() as name:
        source = tracker()
        source.redact("walrus"), source.sync(name)
        [path] = Path(name).iterdir()
        start, packed = path.read_bytes().split(b"\n", 1)
        label, volume = zlib.decompress(packed).split(b"\n", 1)
        path.unlink()
        if layer == "volume":
            deliver(path.parent, edited(volume))
        else:
            label = edited(label) if layer == "label" else label
            whole = start + b"\n" + zlib.compress(label + b"\n" + volume)
            whole = edited(whole) if layer == "file" else whole
            path.with_stem(sha256(whole)[:32]).write_bytes(whole)

        syncs_soundly_or_refuses(PmClient(host=create_memory_host("there")), path.parent)


@pytest.mark.parametrize(
    "change",
    [
        put("field", "priority", b"9007199254740991"),
        put("field", "status", b'"unheard of"'),
        put("field", "package", b"[]"),
        put("comment", "1", b'{"text":"No author"}'),
        put("field", "note", b"0.5"),
        put("field", "note", b'"\\u0077alrus"'),
        put("field", "note", b"null"),
        put("", "note", b"1"),
        put("field", "\0", b"1"),
        Sealed("field", "note", None, SALT, None),
        Sealed("field", "note", ["no digest"], None, b'"x"').erased([(1, 2)]),
    ],
)
def test_a_change_that_no_ledger_writes_is_refused_by_its_file(tmp_path, refused, change):
    path = deliver(tmp_path, forged([]) + forged([change], item="b"))

    refusal = refused(tracker().sync, tmp_path)

    assert (refusal.code, refusal.details) == ("bundle_damaged", {"file": str(path)})
    assert "event 2" in refusal.message


@pytest.mark.parametrize(
    "members",
    [
        {"request": "0" * 64},
        {"chunks": ["0" * 64]},
        {"at": "2030-13-01T00:00:00.000000Z"},
        *(
            {"action": "redact", "result": {"erased": [erasure]}}
            for erasure in (["e", -1, 0, 1], ["e", 2**24, 0, 1], ["e", 0, -1, 1], ["e", 0, 1, 1])
        ),
        {"action": "redact", "result": {"erased": [["e", 0, 0, True]]}},
    ],
)
def test_a_header_that_is_not_true_is_refused(tmp_path, refused, members):
    deliver(tmp_path, forged([], **members))
    assert refused(tracker().sync, tmp_path).code == "bundle_damaged"


def test_an_event_that_writes_one_part_twice_is_refused(tmp_path, refused):
    deliver(tmp_path, forged([put("field", "note", b"1"), put("field", "note", b"2")]))
    assert refused(tracker().sync, tmp_path).code == "bundle_damaged"


def test_a_redaction_that_would_break_a_comment_is_refused(tmp_path, refused):
    pm = tracker()
    comment = pm.get("a").revision
    erased = {"erased": [[comment, 0, 2, 4]]}  # the name of its first member
    deliver(tmp_path, forged([], parents=[comment], action="redact", result=erased))

    assert refused(pm.sync, tmp_path).code == "invalid_record"
    assert pm.get("a").comments[0].text == "A walrus"


def test_pieces_of_different_volumes_do_not_pass_for_one(tmp_path, refused, monkeypatch):
    monkeypatch.setattr(bundle, "PIECE_BYTES", 200)
    monkeypatch.setattr(bundle, "sha256", lambda data: sha256(data if data[:1] == b"p" else b""))
    deliver(tmp_path, forged([]))
    monkeypatch.undo()
    assert "do not fit together" in refused(tracker().sync, tmp_path).message


def test_a_folder_or_a_link_with_a_bundles_name_is_not_read(tmp_path, refused):
    real = deliver(tmp_path / "real", forged([]))
    (tmp_path / real.name).symlink_to(real)
    assert "plain file" in refused(tracker().sync, tmp_path).message


def test_a_shared_drives_copy_of_a_bundle_stops_nobody_and_may_be_deleted(tmp_path):
    tracker().sync(tmp_path)
    [path] = tmp_path.iterdir()
    copy = path.with_stem(f"{path.stem} (conflicted copy)")
    copy.write_bytes(path.read_bytes())
    other = PmClient(host=create_memory_host("there"))

    assert other.sync(tmp_path).received == 3
    copy.unlink()
    assert other.sync(tmp_path).sent == 0


def test_a_redacted_event_waits_for_the_redaction_that_covers_it(tmp_path):
    pm = tracker()
    pm.redact("walrus"), pm.sync(tmp_path)
    [path] = tmp_path.iterdir()
    events = bundle.decode(bundle.read_bundle(path).body, path, well_shaped)
    offered = {sealed.event.digest: sealed for sealed in events}
    *_, redaction = offered

    assert len(complete(offered, {})) == 4
    del offered[redaction]
    assert [sealed.event.item for sealed in complete(offered, {})] == ["b"]


@pytest.mark.parametrize(
    ("kind", "key", "fit", "unfit"),
    [
        ("field", "title", ["", "x" * 9999], [1, ["x"]]),
        ("field", "type", ["x" * MAX_NAME], ["x" * (MAX_NAME + 1), "\0", 1]),
        ("field", "status", ["draft", "canceled"], ["ready", "done", []]),
        ("field", "priority", [0, 4], [-1, 5, True, "1"]),
        ("field", "tags", [[], ["a"]], ["a", ["a", 1]]),
        ("field", "created_at", ["2030-01-01T00:00Z"], ["2030-01-01", "then", 1]),
        ("field", "other", [1, [{}]], []),
        ("comment", "k", [{"author": "", "at": "", "text": ""}], ["x", {"author": "", "at": ""}]),
        ("link", "related a", [{"id": "a"}], [{}, "a"]),
        ("link", "related", [], [{"id": "a"}]),
        ("other", "priority", ["high"], []),
    ],
)
def test_the_trackers_parts_have_shapes_and_any_may_be_deleted(kind, key, fit, unfit):
    assert all(well_shaped(Change(kind, key, value)) for value in [None, *fit])
    assert not any(well_shaped(Change(kind, key, value)) for value in unfit)


@fuzz(100)
@given(st.dictionaries(st.sampled_from("abcdefg"), st.sets(st.sampled_from("abcdefg"), max_size=2)))
def test_the_items_on_cycles_are_those_that_reach_themselves(graph):
    def reached(start):
        found = set(graph.get(start, ()))
        for _ in graph:
            found = found.union(*(graph.get(node, ()) for node in found))
        return found

    expected = [node for node in "abcde" if node in reached(node)]
    assert list(on_cycles([*"edcba"], lambda node: graph.get(node, ()))) == expected


def test_a_long_chain_that_ends_in_a_cycle_is_walked_once():
    names, asked = [f"{n:05}" for n in range(20_000)], []
    graph = {a: [b] for a, b in zip(names, [*names[1:], names[-2]], strict=True)}

    assert list(on_cycles(names, lambda node: asked.append(node) or graph[node])) == names[-2:]
    assert len(asked) == len(names)


def test_sync_reports_parents_that_form_a_cycle_only_when_merged(tmp_path):
    east, west = tracker(), PmClient(host=create_memory_host("west"))
    east.sync(tmp_path), west.sync(tmp_path)
    east.update("a", parent="b"), west.update("b", parent="a"), east.sync(tmp_path)
    assert west.sync(tmp_path).cycles == ["a"]


def test_events_fill_a_bundle_before_another_is_begun(tmp_path, monkeypatch):
    monkeypatch.setattr(bundle, "PIECE_BYTES", 3000)
    assert tracker().sync(tmp_path).bundles_written == 2
    assert [bundle.read_bundle(path).label.pieces for path in tmp_path.iterdir()] == [1, 1]


def test_damage_in_the_ledger_is_never_passed_on(tmp_path, refused):
    pm = tracker()
    with pm.host.ledger.provider.write() as session:
        session.rows("UPDATE changes SET data = ? WHERE kind = 'comment'", (b'"Edited"',))

    assert refused(pm.sync, tmp_path).code == "ledger_damaged"
    assert not list(tmp_path.iterdir())


def test_a_plugin_that_fails_stops_no_sync_but_does_stop_a_redaction(
    tmp_path, monkeypatch, refused
):
    def decide(view):
        return Draft(
            "mine", begin_owned(view, "mine", package="toy", item_type="Toy", title="penguin")
        )

    failing = Plugin("", indexer=lambda *_: 1 / 0)
    monkeypatch.setattr(indexing, "load_all", lambda: ({"toy": failing}, {}))
    east, west = tracker(), PmClient(host=create_memory_host("west"))
    east.host.commit("begin", Request(), decide, Committed, item="mine")
    east.sync(tmp_path)

    assert "repair the plugin that owns mine" in west.sync(tmp_path).warnings[0]
    assert refused(east.redact, "penguin").code == "plugin_missing"
    assert east.get("mine").item["title"] == "penguin"


def test_a_whole_copy_of_an_event_is_preferred_to_one_whose_redaction_is_not_there(tmp_path):
    pm = tracker()
    pm.sync(tmp_path / "old"), pm.redact("walrus"), pm.sync(tmp_path / "new")
    whole, blanked = (bundle.read_bundle(*(tmp_path / n).iterdir()).body for n in ("old", "new"))
    without_redaction = b"".join(blanked.splitlines(keepends=True)[:-2])

    for number, volume in enumerate([whole + without_redaction, without_redaction + whole]):
        folder = deliver(tmp_path / str(number), volume).parent
        assert PmClient(host=create_memory_host("west")).sync(folder).received == 3
