"""Packing and reading bundles, with no ledger."""

import zlib

import pytest

from pm_core.ledger import Change, Intent
from pm_core.ledger.event import seal
from pm_core.sync import bundle, shapes
from pm_digest import sha256

START = b"pm-bundle\x001\n"


def saved(folder, *volumes):
    for name, data in (each for volume in volumes for each in bundle.pack("t", {}, volume)):
        (folder / name).write_bytes(data)
    return [bundle.read_bundle(path) for path in sorted(folder.iterdir())]


def test_volumes_of_any_size_come_back_whole_and_apart(tmp_path, monkeypatch):
    monkeypatch.setattr(bundle, "PIECE_BYTES", 4)
    volumes = {b"", b"one", b"several pieces", b"as many pieces"}

    bundles = saved(tmp_path, *volumes)

    assert set(map(bundle.content, bundle.volumes(bundles))) == volumes
    assert all(each.path.name == f"{sha256(each.path.read_bytes())[:32]}.pmb" for each in bundles)


def test_puts_deletes_and_an_erasure_from_the_first_byte_come_back(tmp_path):
    changes = [Change("row", "a\tb", "c\td"), Change("row", "gone", None)]
    sealed = seal(
        Intent("redact", "east", "a", None, None),
        *("a", [], changes, {"erased": [["e", 0, 0, 1]]}),
        at="2030-01-01T00:00:00.000000Z",
        ids=lambda digits: "1" * digits,
    )
    assert bundle.decode(bundle.encode(sealed), tmp_path, shapes.well_shaped) == [sealed]


@pytest.mark.parametrize(
    ("data", "named_truly", "code", "cause"),
    [
        (START, False, "bundle_damaged", "does not match its name"),
        (b"version https://git-lfs", True, "bundle_damaged", "not a bundle"),
        (START + b"not zlib", True, "bundle_damaged", "not a bundle"),
        (START + zlib.compress(b"{}\n"), True, "bundle_damaged", "not a bundle"),
        (b"pm-bundle\x002\n", True, "backend_unsupported", "newer format"),
    ],
)
def test_a_file_that_cannot_be_read_is_named_with_the_cause(
    tmp_path, refused, data, named_truly, code, cause
):
    path = tmp_path / f"{sha256(data * named_truly)[:32]}.pmb"
    path.write_bytes(data)

    refusal = refused(bundle.read_bundle, path)

    assert (refusal.code, refusal.details) == (code, {"file": str(path)})
    assert cause in refusal.message and refusal.remedy


def test_an_event_in_a_newer_format_is_named_by_its_file(tmp_path, refused):
    refusal = refused(bundle.decode, b'{"format":2}\n', tmp_path, shapes.well_shaped)
    assert (refusal.code, refusal.details) == ("backend_unsupported", {"file": str(tmp_path)})


def test_a_file_of_the_largest_size_is_read_and_a_larger_one_is_not(tmp_path, monkeypatch, refused):
    [(path, label, _)] = saved(tmp_path, b"")
    monkeypatch.setattr(bundle, "PIECE_BYTES", 0)
    path = path.rename(path.with_stem(sha256(data := path.read_bytes().ljust(999))[:32]))
    path.write_bytes(data)

    monkeypatch.setattr(bundle, "MAX_BYTES", 999)
    assert bundle.read_bundle(path).label == label
    monkeypatch.setattr(bundle, "MAX_BYTES", 998)
    assert refused(bundle.read_bundle, path).details == {"file": str(path)}


def test_a_list_fits_only_if_every_member_does():
    fits = shapes.list_of(shapes.is_text)
    assert [fits(value) for value in ([], ["a"], ["a", 1], "a")] == [True, True, False, False]
