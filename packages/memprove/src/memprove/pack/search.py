"""`--query`: the claims that match a phrase, best first. No character is an operator."""

import re
import sqlite3
from collections import Counter
from collections.abc import Sequence
from contextlib import closing

from memprove.rules.task import Claim


def search(claims: Sequence[Claim], phrase: str) -> list[Claim]:
    """Those that match every term come first, then the active, then by BM25, then by number."""
    terms = list(dict.fromkeys(phrase.casefold().split()))
    texts = {claim.number: f"{claim.text}\n{claim.rationale or ''}".casefold() for claim in claims}
    hits: Counter[int] = Counter()
    scores: dict[int, float] = {}
    with closing(sqlite3.connect(":memory:")) as index:
        index.execute("CREATE VIRTUAL TABLE t USING fts5(body, tokenize = 'trigram')")
        index.executemany("INSERT INTO t (rowid, body) VALUES (?, ?)", texts.items())
        for term in terms:
            found = {claim.number: 0.0 for claim in claims if claim.kind == term}
            if len(term) >= 3:
                literal = '"' + term.replace('"', '""') + '"'
                found.update(index.execute("SELECT rowid, rank FROM t(?)", (literal,)))
            else:
                word = re.compile(rf"(?<!\w){re.escape(term)}(?!\w)")
                found = {number: 0.0 for number, text in texts.items() if word.search(text)}
            hits.update(found.keys())
            scores |= {number: scores.get(number, 0) + score for number, score in found.items()}
    return sorted(
        (claim for claim in claims if claim.number in hits),
        key=lambda c: (hits[c.number] < len(terms), c.standing != "active", scores[c.number]),
    )


def with_successors(matches: Sequence[Claim]) -> list[Claim]:
    """Each match, followed by whatever superseded it."""
    listed: dict[int, Claim] = {}
    claim: Claim | None
    for claim in matches:
        while claim and claim.number not in listed:
            listed[claim.number], claim = claim, claim.successor
    return list(listed.values())
