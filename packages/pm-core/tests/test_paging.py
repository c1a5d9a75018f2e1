import pytest

from pm_core.ledger import Mark
from pm_core.paging import Page, Pager, PageRequest


class Words(Page):
    rows: list[str]


class Other(PageRequest):
    pass


def page(*words, total=5):
    marks = [Mark(-rank, word) for rank, word in enumerate(words)]
    return Words(rows=list(words), **Pager(PageRequest(), "r").page(total, marks))


def test_a_cut_page_continues_after_its_last_row():
    cut = page("a", "two words here", "c", "d").cut(1).cut(1)
    pager = Pager(PageRequest(cursor=cut.next_cursor), "r")

    assert (cut.rows, cut.remaining, cut.extent()) == (["a", "two words here"], 3, (2, 3))
    assert (pager.offset, pager.after) == (2, (-1, "two words here"))
    assert [each.cuts() for each in (cut, page("a"), page())] == [1, 0, 0]


@pytest.mark.parametrize("word", ["a", "ab", "abc"])
def test_a_cursor_needs_no_quoting(word):
    assert page(word).next_cursor.replace("-", "_").isidentifier()


def test_a_cursor_serves_only_its_own_kind_of_request(refused):
    refusal = refused(Pager, Other(cursor=page("a").next_cursor), "r")
    assert (refusal.code, refusal.retryable) == ("stale_cursor", True)


@pytest.mark.parametrize(
    ("offset", "rank"), [(0, 0), (-1, 0), (2**62, 0), (1, 2**63), (1, -(2**63))]
)
def test_a_cursor_beyond_any_list_refuses_though_its_check_is_right(refused, offset, rank):
    cursor = Pager(PageRequest(), "r")._encode(offset, Mark(rank, "a"))
    assert refused(Pager, PageRequest(cursor=cursor), "r").code == "stale_cursor"
