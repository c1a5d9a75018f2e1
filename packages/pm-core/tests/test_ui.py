import http.client
import re
import subprocess
import sys
from contextlib import closing
from html import unescape
from queue import SimpleQueue
from urllib.parse import urlencode, urlsplit

import pytest
from hypothesis import given, strategies as st

from pm_core import PmClient, create_memory_host, plugins
from pm_core.cli.main import run
from pm_core.ledger import Draft, fields
from pm_core.model import Request
from pm_core.result import Committed
from pm_core.sync.sharing import join_tracker, sync_host
from pm_core.tracker.views import VIEWS
from pm_core.ui import Views, Visit, WebPage, render_page, write_page
from pm_core.ui.charts import plot, ticks
from pm_core.ui.pages import percent, web_address, when
from pm_core.ui.server import listen
from pm_core.ui.site import Site, installed_views
from support.fuzzing import fuzz, splices
from support.site import Tab

MARKUP = '<img src=x onerror="alert(1)"> {{ 7 * 7 }}'


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    with PmClient(cwd=tmp_path_factory.mktemp("project"), author="agent") as client:
        client.init("demo")
        client.create(MARKUP, id="first", description="A needle", tags=["a"])
        client.create("Second", id="second", parent="first")
        client.link("second", "related", "first")
        yield client


@pytest.fixture(scope="module")
def ask(client):
    """Send one request to a real `pm ui`, as its own page would unless told otherwise."""
    command = [sys.executable, "-m", "pm_core", "ui", "--pm-path", client.host.root]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        address = urlsplit(server.stdout.readline().strip())

        def send(view, form=None, *, base=address.path, **headers):
            connection = http.client.HTTPConnection(address.netloc)
            if form:
                own = {"Origin": f"http://{address.netloc}"}
                headers = own | {"Content-Type": "application/x-www-form-urlencoded"} | headers
            given = {name: value for name, value in headers.items() if value}
            body = urlencode(form) if isinstance(form, dict) else form
            connection.request("POST" if form else "GET", base + view, body, given)
            response = connection.getresponse()
            response.text = response.read().decode()
            connection.close()
            return response

        yield send
        server.terminate()


@pytest.mark.parametrize("view", ["home", "home?words=needle", "item?id=first", "history?id=first"])
def test_markup_in_a_title_shows_as_text(ask, view):
    page = ask(f"tracker/{view}")

    assert page.status == 200
    assert "<img" not in page.text
    assert "&lt;img src=x" in page.text
    assert "{{ 7 * 7 }}" in page.text


def test_search_and_filters_choose_the_rows(ask):
    def ids(query):
        return re.findall(r'href="item\?id=(\w+)"', ask(f"tracker/home?{query}").text)

    assert ids("") == ["first", "second"]
    assert ids("words=needle") == ["first"]
    assert ids("parent=first&status=all") == ["second"]
    assert ids("status=closed") == []


@pytest.mark.parametrize(
    "fault",
    [
        {"base": "/"},
        {"base": "/wrong/"},
        {"Host": "example.org"},
        {"Origin": "http://example.org"},
        {"Origin": "null"},
        {"Origin": None},
    ],
)
def test_a_write_without_the_token_or_from_elsewhere_is_turned_away(ask, client, fault):
    answer = ask("tracker/comment", {"id": "first", "op": "k", "text": "No"}, **fault)

    assert answer.status == 403
    assert client.get("first").comment_count == 0


def test_a_read_needs_the_token_and_a_get_never_writes(ask):
    assert ask("tracker/home", base="/").status == 403
    assert ask("tracker/comment?id=first&text=No").status == 404
    assert ask("").getheader("Location").endswith("/tracker/home")


def test_a_doubled_form_is_saved_once_and_a_changed_one_is_explained(ask, client):
    form = {"id": "second", "op": "once", "text": "Hello"}

    first, again = ask("tracker/comment", form), ask("tracker/comment", form)
    changed = ask("tracker/comment", form | {"text": "Other"})

    assert (first.status, again.status, changed.status) == (303, 303, 409)
    assert "already+saved" in again.getheader("Location")
    assert "already sent" in changed.text
    assert [comment.text for comment in client.get("second").comments] == ["Hello"]


def test_a_refusal_is_a_page_with_its_remedy(ask):
    page = ask("tracker/item?id=absent")

    assert page.status == 404
    assert 'role="alert"' in page.text


def test_the_server_listens_on_loopback_and_a_taken_port_is_refused(client, capsys):
    with listen(0) as taken:
        host, port = taken.getsockname()
        status = run(["ui", "--port", str(port), "--pm-path", str(client.host.root)])

    assert (host, status) == ("127.0.0.1", 5)
    assert "port_unavailable" in capsys.readouterr().err


def test_a_written_page_has_no_script_and_names_no_other_file(client, tmp_path):
    page = WebPage("pm_core.ui:page.html", MARKUP + "\u202e")

    write_page(tmp_path / "page.html", page)

    text = (tmp_path / "page.html").read_text()
    assert not re.search(r"<script|<img|url\(|https?:|\u202e", text)
    assert "<style>" in text


def test_only_the_whole_is_a_hundred_percent_and_only_web_addresses_are_links():
    assert [percent(*pair) for pair in [(9999, 10000), (3, 3), (0, 0)]] == ["99.9%", "100%", "n/a"]
    assert web_address("HTTPS://example.org/a") == "HTTPS://example.org/a"
    assert web_address("javascript:alert(1)//https://") is None


def test_a_chart_has_round_ticks_and_keeps_the_end_of_a_long_series():
    assert [list(ticks(most)) for most in (0, 7, 100)] == [
        [0, 1],
        [0, 2, 4, 6, 8],
        [0, 20, 40, 60, 80, 100],
    ]
    drawn = plot([(n, n) for n in range(100_001)], 100_000, 100_000)
    assert drawn.points.count(" ") < 402
    assert drawn.points.endswith(f"{drawn.x_ticks[-1][0]},{drawn.y_ticks[-1][0]}")


def test_a_sync_conflict_is_shown_side_by_side_and_settled_once(tmp_path):
    shared, here, there = (tmp_path / name for name in ("shared", "here", "there"))
    shared.mkdir()
    with PmClient(here, author="east") as east, PmClient(there, author="bo") as bo:
        east.init("demo")
        east.create("First", id="a")
        sync_host(east.host, shared)
        join_tracker(shared, path=there)
        east.update("a", title="Hers")
        bo.update("a", title="His")
        for each in (bo, east):
            sync_host(each.host, shared)
        tab = Tab(here)
        with closing(tab.standing):
            tab.go("/tracker/home")
            assert {"Hers", "His"} <= set(tab.click("Settle the conflicts").split())
            form, side = tab.form("resolve"), re.search(r'value="(\w+)">Keep bo', tab.html)[1]

            assert "No changes are in dispute" in tab.send("resolve", form, keep=side)
            assert "already saved" in tab.send("resolve", form, keep=side)

        assert east.get("a").item["title"] == "His"


def test_a_plugins_page_says_that_there_is_something_to_take_in(tmp_path):
    shared, here, there = (tmp_path / name for name in ("shared", "here", "there"))
    with PmClient(here) as east:
        east.init("demo")
        sync_host(east.host, shared)
        join_tracker(shared, path=there)
        tab = Tab(there)
        plugin = Views("Other", {"home": lambda _: WebPage("pm_core.ui:page.html", "Other", {})})
        tab.site = Site(tab.standing, {"tracker": VIEWS, "other": plugin})
        with closing(tab.standing):
            assert "take in" not in tab.go("/other/home")
            east.create("First")
            sync_host(east.host, shared)

            assert "There is something to take in" in tab.go("/other/home")
            assert tab.go("/tracker/home").count("There is something to take in") == 1


def multipart(fields):
    parts = (
        f'--b\r\nContent-Disposition: form-data; name="{name}\r\n\r\n{value}\r\n'
        for name, value in fields
    )
    return ("".join(parts) + "--b--\r\n").encode()


MULTIPART = {"Content-Type": "multipart/form-data; boundary=b"}
FILES = [('file"; filename="a.csv"', "x"), ('none"; filename=""', "")]


def test_a_form_as_the_browser_sends_it_holds_the_longest_comment_with_plain_line_ends(ask, client):
    client.create("Long", id="long", status="canceled")
    text = "é" * 999_997 + "\r\né"

    answer = ask(
        "tracker/comment", multipart([('id"', "long"), ('text"', text), *FILES]), **MULTIPART
    )

    assert answer.status == 303
    assert client.get("long").comments[0].text == text.replace("\r", "")


def test_a_form_past_a_limit_is_turned_away_with_that_limit(ask):
    many = ask("tracker/comment", multipart([('id"', "first")] * 1001), **MULTIPART)
    large = ask("tracker/comment", b"x", **{"Content-Length": str(2**30 + 1)})

    assert (many.status, "1,000" in many.text) == (400, True)
    assert (large.status, "1 GiB" in large.text) == (413, True)


VALUES = ["", " ", "a", "first", "all", "closed", "0" * 64, "-1", "\0", "é\r\n", "'\"*", "9" * 5000]
NAMES = "id op text revision part keep at cursor words status type parent notice warning"


@fuzz(100)
@given(
    st.sampled_from([*VIEWS.pages, *VIEWS.actions, "", "a/b"]),
    st.dictionaries(st.sampled_from(NAMES.split()), st.sampled_from(VALUES), max_size=3),
    st.none() | splices(b"\r\n", b"--b", b'"', b";", b"\xff", b"=", b"\0"),
)
def test_any_address_or_form_gets_a_page_or_a_refusal(ask, client, view, fields, edited):
    if not client.search("odd").total:
        client.create("Odd", id="a", status="canceled")
    fields = {"id": "a", "text": "Hello"} | fields
    if view in VIEWS.actions:
        form = multipart([*((f'{name}"', value) for name, value in fields.items()), *FILES])
        answer = ask(
            f"tracker/{view}", (edited or bytes)(form.replace(b"first", b"a")), **MULTIPART
        )
    else:
        answer = ask(f"tracker/{view}?{urlencode(fields)}")

    assert answer.status < 500, answer.text.partition("<main")[2]


def test_a_time_is_shown_in_utc_and_what_is_no_time_as_it_is():
    assert when("2030-01-01T01:30:59+02:00") == "2029-12-31 23:30 UTC"
    assert [when(at) for at in ("then", "2030-01-01")] == ["then", "2030-01-01"]


def test_a_visit_gives_its_fields_as_text_or_numbers_or_refuses_by_name(refused):
    visit = Visit(None, {"n": ["1", "7"], "blank": [" "], "word": ["x"]})

    assert (visit.text("n"), visit.number("n", 3), visit.number("blank", 3)) == ("7", 7, 3)
    assert refused(visit.text, "blank").details == {"field": "blank"}
    assert refused(visit.number, "word", 3).details == {"field": "word"}


def test_a_broken_plugin_is_left_out_and_its_items_open_in_the_tracker(client, monkeypatch):
    broken = plugins.Plugin("", views="no_such_module:VIEWS")
    monkeypatch.setattr(plugins, "load_all", lambda: ({"toy": broken}, {}))
    views, [warning] = installed_views()
    assert (list(views), "toy" in warning) == (["tracker"], True)

    tab = Tab(client.host.root)
    with closing(tab.standing):
        assert "A needle" in tab.go("/toy/item?id=first")


def test_a_failing_page_shows_its_traceback_on_stderr_only_for_debugging(
    client, monkeypatch, capsys
):
    tab = Tab(client.host.root)
    tab.site = Site(tab.standing, {"toy": Views("Toy", {"home": lambda _: 1 / 0})})
    with closing(tab.standing):
        assert "outcome_unknown" in tab.go("/toy/home")
        assert capsys.readouterr().err == ""
        monkeypatch.setenv("PM_DEBUG", "1")
        assert "Traceback" not in tab.go("/toy/home")
        assert "Traceback" in capsys.readouterr().err


def test_open_gives_the_browser_the_address_that_is_printed(client, monkeypatch, capfd):
    opened = SimpleQueue()
    monkeypatch.setattr("webbrowser.open", opened.put)
    monkeypatch.setattr("pm_core.ui.server.serve", lambda *_: None)

    assert run(["ui", "--open", "--pm-path", str(client.host.root)]) == 0

    assert opened.get(timeout=10) == capfd.readouterr().out.strip()


def test_no_dispute_is_offered_with_a_side_missing(tmp_path, monkeypatch):
    monkeypatch.setattr("pm_core.tracker.views.disputes.SIDES", 3)
    east, west = (PmClient(host=create_memory_host(name)) for name in ("east", "west"))
    east.create("First", id="a"), east.sync(tmp_path), west.sync(tmp_path)
    for priority, each in enumerate((west, east)):
        each.update("a", title=each.host.author, priority=priority), each.sync(tmp_path)

    values = VIEWS.pages["conflicts"](Visit(east.host)).values

    assert ([len(sides) for sides in values["disputes"]], bool(values["more"])) == ([2], True)


def test_sides_that_differ_only_at_their_end_are_shown_whole(tmp_path):
    east, west = (PmClient(host=create_memory_host(name)) for name in ("east", "west"))
    east.create("First", id="a"), east.sync(tmp_path), west.sync(tmp_path)
    for each in (west, east):
        each.update("a", body="Same. " * 99 + each.host.author), each.sync(tmp_path)

    [sides] = VIEWS.pages["conflicts"](Visit(east.host)).values["disputes"]

    assert {side.value for side in sides} == {"Same. " * 99 + name for name in ("east", "west")}


def test_long_and_nested_fields_stay_out_of_an_items_margin(pm):
    pm.create("First", id="a", tags=["x", "y"], fields={"risk": "low", "why": "Long. " * 20})
    nested = Draft("a", fields(docs=[{"path": "a.md"}]))
    pm.host.commit("import", Request(), lambda _: nested, Committed, item="a")

    page = VIEWS.pages["item"](Visit(pm.host, {"id": ["a"]}))

    main, _, margin = unescape(render_page(page)).partition("<h2>Details")
    assert "Long. Long." in main and '"path": "a.md"' in main
    assert "x, y" in margin and "low" in margin
