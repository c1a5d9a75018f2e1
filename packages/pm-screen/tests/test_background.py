"""`next --order relevant` has an order learned by another process, and never waits for it."""

import sqlite3
import time
from contextlib import closing
from pathlib import Path

import click
import pytest

from pm_core import create_directory_host
from pm_screen.commands import background
from support.screenings import Review


@pytest.fixture
def review(cli, tmp_path, monkeypatch):
    for variable in ("XDG_CONFIG_HOME", "APPDATA"):
        monkeypatch.setenv(variable, str(tmp_path / "settings"))
    with create_directory_host(".agents/pm", "tester") as host:
        yield Review(host).begin()


def learn(review):
    background.rank_once(str(review.host.root), "tester", "review", "first")
    return review.next_screening(order="relevant").order


def test_the_command_answers_at_once_and_the_order_follows(cli, review):
    assert cli("next", "review", "--order", "relevant")["order"] == "frozen"
    for _ in range(600):
        if review.next_screening(order="relevant").order == "relevant":
            break
        time.sleep(0.1)
    assert cli("next", "review", "--order", "relevant")["order"] == "relevant"


def test_an_order_is_not_learned_twice_at_once(review):
    assert learn(review) == "relevant"
    revision = review.screening_report().revision
    (lock,) = Path(click.get_app_dir("pm"), "locks").iterdir()
    with closing(sqlite3.connect(lock)) as other:
        other.execute("BEGIN EXCLUSIVE")
        learn(review)
    assert review.screening_report().revision == revision


def test_an_order_is_learned_where_no_lock_can_be_made(review):
    (folder := Path(click.get_app_dir("pm"))).mkdir(parents=True, exist_ok=True)
    (folder / "locks").write_text("A file in the folder's place")
    assert learn(review) == "relevant"


def test_nothing_is_learned_once_nothing_is_left(review):
    review.votes(r1="include", r2="topic", r3="topic")
    assert not review.next_screening(order="relevant").order_aged
