"""Kernel: counting what each row of a finished suite would add to the rows placed so far."""

from typing import NamedTuple

from pm_case.engine.kernel.state import BEST, State, filled, zeros

_WORD = 62
"""Rows to a word of a bit set."""
_DIGITS = 32


class Placing(NamedTuple):
    words: int  # in a set of rows
    gains: memoryview  # by row: its tuples that no placed row has
    placed: memoryview  # a set of rows
    agreeing: memoryview  # by factor: the rows with the same value as the row being placed
    seen: memoryview  # by set of factors: how many of its tuples are placed
    losses: memoryview  # by word: for each binary digit, the rows whose loss has it


def new_placing(rows: int, factors: int, sets: int) -> Placing:
    words = rows // _WORD + 1
    return Placing(
        words=words,
        gains=filled([sets] * rows),
        placed=zeros("q", words),
        agreeing=zeros("q", factors * words),
        seen=zeros("i", sets),
        losses=zeros("q", words * _DIGITS),
    )


def place_row(s: State, p: Placing, row: int) -> None:
    """Put a row of `best` next in the suite, and take its new tuples off the others' gains."""
    rows = s.counters[BEST]
    for at in range(s.factors * p.words):
        p.agreeing[at] = 0
    for other in range(rows):
        for factor in range(s.factors):
            if s.best[other * s.factors + factor] == s.best[row * s.factors + factor]:
                p.agreeing[factor * p.words + other // _WORD] |= 1 << other % _WORD
    for each in range(s.sets):
        if p.seen[each] < s.bases[each + 1] - s.bases[each] and _is_new(s, p, each):
            p.seen[each] += 1
            for word in range(p.words):
                # Add one to the loss of every row in a word at once, digit by digit.
                carry, digit = _holders(s, p, each, word), word * _DIGITS
                while carry:
                    p.losses[digit], carry = p.losses[digit] ^ carry, p.losses[digit] & carry
                    digit += 1
    for at in range(p.words * _DIGITS):
        first = at // _DIGITS * _WORD
        for bit in range(min(_WORD, rows - first) if p.losses[at] else 0):
            p.gains[first + bit] -= (p.losses[at] >> bit & 1) << at % _DIGITS
        p.losses[at] = 0
    p.placed[row // _WORD] |= 1 << row % _WORD


def _is_new(s: State, p: Placing, each: int) -> bool:
    word = 0
    while word < p.words and not _holders(s, p, each, word) & p.placed[word]:
        word += 1
    return word == p.words


def _holders(s: State, p: Placing, each: int, word: int) -> int:
    """One word of the rows that have the same tuple in a set as the row being placed."""
    rows = -1
    for at in range(each * s.width, (each + 1) * s.width):
        if s.members[at] >= 0:
            rows &= p.agreeing[s.members[at] * p.words + word]
    return rows
