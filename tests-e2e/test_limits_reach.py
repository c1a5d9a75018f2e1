"""One step past each limit of sync, redaction, moving in, settings and the web page."""

import json
import subprocess
import zlib
from contextlib import closing
from hashlib import sha256
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest

from support.limits import capped, refuses, sparse_file

MIB = 2**20


@pytest.fixture
def user(shell):
    return shell("pm-core[ui]")


@pytest.fixture
def tracker(user):
    user.pm("init")
    return user


def test_a_bundle_is_at_most_16_mib_packed_and_unpacked(tracker):
    folder = tracker.folder / "drive"
    folder.mkdir()
    label = {"tracker": tracker.pm("init")["data"]["tracker_id"], "settings": {}}
    line = json.dumps(label | {"volume": "0" * 64, "piece": 0, "pieces": 1}).encode() + b"\n"
    data = b"pm-bundle\x001\n" + zlib.compress(line.ljust(16 * MIB + 1, b"\0"))
    path = folder / f"{sha256(data).hexdigest()[:32]}.pmb"

    path.write_bytes(data)
    refuses(tracker, "pm", "sync", folder, code="bundle_damaged", naming="unpack to at most 16 MiB")
    sparse_file(path, 16 * MIB + 1)
    refuses(tracker, "pm", "sync", folder, code="bundle_damaged", naming="at most 16 MiB")


@pytest.mark.parametrize("length", [5, 100_001, 4 * MIB])
def test_a_redacted_value_has_6_to_100_000_characters(tracker, length):
    value = tracker.folder / "value.txt"
    value.write_text("x" * length)
    with value.open() as stdin:
        refuses(tracker, "pm", "redact", stdin=stdin, code="invalid_input", naming="6 to 100,000")


@pytest.mark.parametrize(
    ("file", "content", "naming"),
    [
        ("history/a.jsonl", 256 * MIB + 1, "268,435,456 bytes"),
        ("history/a.jsonl", "[" * 49 + "]" * 49, "48 deep"),
        ("tasks/a.toon", "".join(f"{'  ' * n}a:\n" for n in range(3000)), "48 deep"),
        ("tasks/a.toon", f"id: {'a' * 97}", "up to 96"),
        ("tasks/a.toon", f"id: a\n{'n' * 401}: 1", "400 characters"),
        (
            "schema/types.json",
            json.dumps({"definitions": [{"name": f"T{n}"} for n in range(501)]}),
            "500 types",
        ),
    ],
    ids=["file", "json-depth", "toon-depth", "id", "field-name", "types"],
)
def test_an_import_past_a_limit_writes_nothing(user, file, content, naming):
    path = user.folder / "old" / file
    path.parent.mkdir(parents=True)
    (user.folder / "old/settings.json").write_text('{"id_prefix": "old-"}')
    sparse_file(path, content) if isinstance(content, int) else path.write_text(content)

    refuses(user, "pm", "import", "old", code="invalid_input", naming=naming)

    assert not (user.folder / ".agents").exists()


def test_a_clients_settings_are_at_most_1_mib(user):
    sparse_file(user.folder / ".mcp.json", MIB + 1)
    refuses(user, "pm", "init", "--client", "claude", code="invalid_input", naming="1,048,576")


def test_a_form_has_limits_on_its_size_its_fields_and_each_field(tracker):
    def field(name, value):
        return f"--b\r\nContent-Disposition: form-data; {name}\r\n\r\n{value}\r\n"

    def send(parts, **headers):
        headers |= {
            "Origin": f"http://{address.netloc}",
            "Content-Type": "multipart/form-data; boundary=b",
        }
        with closing(HTTPConnection(address.netloc)) as connection:
            connection.request("POST", f"{address.path}tracker/comment", f"{parts}--b--", headers)
            response = connection.getresponse()
            return f"{response.status} {response.read().decode()}"

    with tracker.start("pm", "ui", stdout=subprocess.PIPE, preexec_fn=capped) as server:
        try:
            address = urlsplit(server.stdout.readline().strip())
            large = send("", **{"Content-Length": str(2**30 + 1)})
            others = [
                send(field('name="id"', "a") * 1001),
                send(field('name="file"; filename="a"', "a") * 1001),
                send(field('name="text"', "a" * (16 * MIB + 1))),
            ]
        finally:
            server.terminate()

    assert large.startswith("413") and "1 GiB" in large
    assert all(said[:3] == "400" and "1,000" in said and "16 MiB" in said for said in others)
