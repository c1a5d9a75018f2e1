"""How far two records agree, field by field, allowing for the ways in which databases differ."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Literal

from rapidfuzz.distance.Indel import normalized_similarity as similarity
from rapidfuzz.fuzz import partial_ratio

from pm_screen.dedupe.profile import Profile, split_words

FIELDS = ("DOI", "authors", "year", "era", "journal", "volume", "issue", "pages", "abstract")
"""`era` disagrees when the years are more than one apart."""

Agreement = bool | None
"""None when a record lacks the field, or has it in a form that proves nothing."""

Titles = Literal[
    "same", "short", "similar", "longer", "related", "different", "companion", "missing"
]

_NUMBERS = {
    word: str(value)
    for words in ("i ii iii iv v vi vii viii ix x", "one two three four five six")
    for value, word in enumerate(words.split(), 1)
}
_NOTICES = frozenset(
    [
        "erratum",
        "errata",
        "corrigendum",
        "correction",
        "retraction",
        "reply",
        "comment",
        "comments",
        "commentary",
        "re",
        "addendum",
    ]
)
_NEGATIONS = frozenset(["non", "not", "without"])
_DISTINCTIVE_BYTES = 25
_WEEKS = 53


def worth_comparing(a: Profile, b: Profile) -> bool:
    """A quick test that most unrelated pairs fail."""
    return bool(
        _equal(a.doi, b.doi)
        or _equal(a.pages[:1], b.pages[:1])
        or similarity(a.title, b.title, score_cutoff=0.8)
        or _equal(a.title[:40], b.title[:40])
    )


def compare_titles(a: Profile, b: Profile) -> Titles:
    """Name the relation between two titles.

    `short` is the same title where that may be chance ("Editorial"), `similar` differs only in
    spelling, `longer` holds the other, and `companion` is another part or a notice about it.
    """
    short, long = sorted((a.title, b.title), key=len)
    if not short:
        return "missing"
    if short == long:
        return "same" if len(short.encode()) >= _DISTINCTIVE_BYTES else "short"
    only_a, only_b = set(a.words) - set(b.words), set(b.words) - set(a.words)
    negated = (only_a | only_b) & _NEGATIONS
    if (only_a | only_b) & _NOTICES or any(word not in short for word in negated):
        return "companion"
    alike = similarity(short, long)
    held = len(short) >= 15 and partial_ratio(short, long, score_cutoff=92) > 0
    if not held and alike < 0.6:
        return "different"
    numbers_a, numbers_b = _numbers(a.words), _numbers(b.words)
    if numbers_a - numbers_b and numbers_b - numbers_a:
        return "companion"
    new_in_a, new_in_b = _has_new_word(only_a, b, only_b), _has_new_word(only_b, a, only_a)
    if alike >= 0.93 and numbers_a == numbers_b and not (new_in_a or new_in_b):
        return "similar" if len(short.encode()) >= _DISTINCTIVE_BYTES else "longer"
    return "longer" if (held or alike >= 0.9) and not (new_in_a and new_in_b) else "related"


def _has_new_word(words: set[str], other: Profile, others: set[str]) -> bool:
    """Whether a word is more than another spelling, or another spacing, of the other title's."""
    for word in words - {"the", "and", "of", "an"}:
        if len(word) <= 3:  # "hepatitis B" is not "hepatitis C"
            known = word in _NUMBERS or word.isdigit() or (word == "a" and not others)
            known = known or any(word in each and len(each) > len(word) for each in others)
            known = known or any(each in word for each in others)
        else:
            known = word in other.title or any(_respells(word, each) for each in others)
        if not known:
            return True
    return False


def _respells(a: str, b: str) -> bool:
    """True of "tumour" and "tumor"; not of "hypotension" and "hypertension"."""
    edits = round((1 - similarity(a, b)) * (len(a) + len(b)))
    return a[0] == b[0] and edits <= (2 if len(a) > 5 else 1)


def _numbers(words: Sequence[str]) -> set[str]:
    return set(re.findall(r"\d+", " ".join(_NUMBERS.get(word, word) for word in words)))


def compare_fields(a: Profile, b: Profile) -> tuple[set[str], set[str]]:
    """The fields that agree, and those that disagree.

    Three more may agree: `span`, the whole range of an article of three pages or more, which no
    other can share; `conference`, the same series of proceedings; and `text`, the whole abstract
    and not just its opening, which a form may have supplied.
    """
    journal = _same_journal(a.journal, b.journal)
    abstract = _same_abstract(a.abstract, b.abstract)
    found = {
        "DOI": _equal(a.doi, b.doi),
        "authors": _same_authors(a, b),
        "year": _equal(a.year, b.year),
        "era": False if a.year and b.year and abs(a.year - b.year) > 1 else None,
        "journal": journal,
        "volume": _equal(a.volume, b.volume),
        "issue": _same_issue(a.issue, b.issue),
        "pages": _same_pages(a.pages, b.pages),
        "abstract": abstract,
        "text": (abstract and _same_text(a.abstract, b.abstract)) or None,
        "span": (a.pages == b.pages and bool(a.pages) and a.pages[-1] - a.pages[0] >= 2) or None,
        "conference": (journal and "conference" in a.journal + b.journal) or None,
    }
    return (
        {name for name, same in found.items() if same},
        {name for name, same in found.items() if same is False},
    )


def _equal(a: object, b: object) -> Agreement:
    return a == b if a and b else None


def _same_issue(a: int, b: int) -> Agreement:
    # Past the number of weeks, one database is counting issues from the journal's start.
    return None if a != b and max(a, b) > _WEEKS else _equal(a, b)


def _same_pages(a: tuple[int, ...], b: tuple[int, ...]) -> Agreement:
    if not a or not b:
        return None
    if a[0] == b[0]:
        return True
    # An article is paged from 1 until it is printed, and a proof may be a few pages out.
    overlap = min(a[-1], b[-1]) - max(a[0], b[0])
    return None if overlap >= 2 or any(p[0] == 1 and len(p) == 2 for p in (a, b)) else False


def _same_authors(a: Profile, b: Profile) -> Agreement:
    if not a.names or not b.names:
        return None
    few, many = sorted((a, b), key=lambda each: len(each.names))
    parts = frozenset().union(*many.names)
    shared = [
        not name.isdisjoint(parts) or any(similarity(x, y) >= 0.8 for x in name for y in parts)
        for name in few.names
    ]
    if sum(shared) * 2 > len(shared) or (shared[0] and sum(shared) * 3 >= len(shared)):
        return True
    # One database may have taken given names for family names.
    return any(x.names[0] & set(split_words(y.first_author)) for x, y in ((a, b), (b, a)))


def _same_journal(a: Sequence[str], b: Sequence[str]) -> Agreement:
    if not a or not b:
        return None
    return _abbreviates(a, b) or _abbreviates(b, a) or similarity("".join(a), "".join(b)) >= 0.9


def _abbreviates(short: Sequence[str], full: Sequence[str]) -> bool:
    """Whether each word starts one of the other name's, in order, or one word shortens them all."""
    if len(short) == 1 and len(full) > 1:
        letters = iter("".join(full))
        return (
            short[0][0] == full[0][0]
            and short[0] not in full[1:]
            and all(x in letters for x in short[0])
        )
    words = iter(full)
    return all(
        any(word.startswith(part[:4]) or part.startswith(word) for word in words) for part in short
    )


def _same_abstract(a: str, b: str) -> Agreement:
    if min(len(a), len(b)) < 100:
        return None
    return a == b or similarity(_letters(a[:400])[:250], _letters(b[:400])[:250]) >= 0.8


def _same_text(a: str, b: str) -> bool:
    """Whether they are one text throughout, but for a copyright line at the end of either."""
    if a == b:
        return True
    short, long = sorted((_letters(a), _letters(b)), key=len)
    return len(long) - len(short) < 150 and long.startswith(short)


@lru_cache(maxsize=64)  # a record is compared with several others in a row
def _letters(text: str) -> str:
    return "".join(split_words(text))
