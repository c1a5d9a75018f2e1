"""Ridge regression on words, word pairs and the collection's broad topics.

Words find records like those already included. The rest reaches the last few: topics, from a
truncated SVD of the whole collection, for records that use other words, and the title alone and
a mark for a missing abstract, for records that say little.
"""

import re
from collections.abc import Sequence
from zlib import crc32

import numpy as np
from numpy.typing import NDArray
from scipy import sparse  # type: ignore[import-untyped]
from scipy.sparse.linalg import LinearOperator, cg  # type: ignore[import-untyped]

from pm_core.refusal import invalid
from pm_screen.ranking import Text

Floats = NDArray[np.floating]

MAX_TEXTS = 200_000

_WORDS = re.compile(r"[\u3040-\u9fff]|\w\w+")  # unspaced scripts give a word for each character
_BUCKET_BITS = 22
_CHUNK = 2000

# Chosen on other reviews than those they are measured on: see docs/records.md before changing one.
_STEM = 5  # the letters of a word that count
_TITLE_WEIGHT = 2
_SATURATION = 1.2  # the count at which a term has half its greatest weight, as in BM25
_TOPICS = 10
_WORD_SHARE, _TITLE_SHARE, _TOPIC_SHARE, _BARE_SHARE = 0.95, 0.1, 0.05, 0.15
_BARE = 8  # the terms below which an abstract counts as missing
_BALANCE = 3.0  # how much all relevant records weigh, against all irrelevant ones
_FIT = 0.6  # the mean weight of a decision, against the penalty on the model


class Learner:
    """Describes the texts once; each order then costs a few passes over them."""

    def __init__(self, texts: Sequence[Text]) -> None:
        if len(texts) > MAX_TEXTS:
            problem = f"ranking takes at most {MAX_TEXTS:,} records."
            raise invalid("records", problem, "Screen them in their plain order, or in parts.")
        self._terms, self._dense = _features(texts)

    def order(self, labels: Sequence[bool | None]) -> list[int]:
        signs = np.array([0 if label is None else 1 if label else -1 for label in labels])
        unread, read = np.flatnonzero(signs == 0), np.flatnonzero(signs)
        if (signs > 0).any():
            scores = self._scores(read, signs[read])
            unread = unread[np.argsort(-scores[unread], kind="stable")]
        return list(unread.tolist())

    def _scores(self, read: NDArray[np.intp], signs: NDArray[np.integer]) -> Floats:
        terms, dense, relevant = self._terms[read], self._dense[read], signs > 0
        by_term = terms.T
        weights = np.where(relevant, _BALANCE / relevant.sum(), 1 / max(1, (~relevant).sum()))
        scale = np.sqrt(weights / weights.mean() * _FIT).astype(np.float32)

        def penalised(x: Floats) -> Floats:
            scaled = scale * x
            return np.asarray(x + scale * (terms @ (by_term @ scaled) + dense @ (scaled @ dense)))

        # Solved for one coefficient a decision, scaled so that a few iterations suffice.
        system = LinearOperator((len(read), len(read)), penalised, dtype=np.float32)
        solved = scale * cg(system, (scale * signs).astype(np.float32), rtol=1e-3, maxiter=200)[0]
        return np.asarray(self._terms @ (by_term @ solved) + self._dense @ (solved @ dense))


def _features(texts: Sequence[Text]) -> tuple[sparse.csr_array, Floats]:
    """The sparse and the dense columns, each group scaled to its share of a likeness."""
    hashes = _Hashes()
    titles = _count([title for title, _ in texts], hashes)
    counts = _count([abstract for _, abstract in texts], hashes)
    bare = counts.sum(axis=1) < _BARE
    counts += titles * _TITLE_WEIGHT
    words = _weighted(counts, _WORD_SHARE)
    del counts
    topics = _topics(words, _TOPICS) * _TOPIC_SHARE**0.5
    dense = np.column_stack([topics, bare * _BARE_SHARE**0.5, np.ones(len(texts))])
    return sparse.hstack([words, _weighted(titles, _TITLE_SHARE)], "csr"), dense.astype(np.float32)


class _Hashes(dict[str, int]):
    def __missing__(self, word: str) -> int:
        return self.setdefault(word, crc32(word[:_STEM].encode()))


def _count(texts: Sequence[str], hashes: _Hashes) -> sparse.csr_array:
    starts = range(0, len(texts) or 1, _CHUNK)
    return sparse.vstack([_terms(texts[at : at + _CHUNK], hashes) for at in starts], format="csr")


def _terms(texts: Sequence[str], hashes: _Hashes) -> sparse.csr_array:
    """How often each text has each word and each pair of neighbours, by hash."""
    split = [_WORDS.findall(text.lower()) for text in texts]
    rows = np.repeat(np.arange(len(texts), dtype=np.int32), list(map(len, split)))
    words = np.array([hashes[word] for each in split for word in each], np.uint32)
    paired = rows[1:] == rows[:-1]
    terms = np.concatenate([words, (words[:-1] * np.uint32(0x9E3779B1) + words[1:])[paired]])
    places = np.concatenate([rows, rows[1:][paired]]), (terms >> 32 - _BUCKET_BITS).astype(np.int32)
    shape = len(texts), 2**_BUCKET_BITS
    return sparse.csr_array((np.ones(len(terms), np.float32), places), shape=shape)


def _weighted(counts: sparse.csr_array, share: float) -> sparse.csr_array:
    """TF-IDF rows whose squares add up to `share`, less the terms that only one text has."""
    texts = counts.shape[0]
    frequency = np.bincount(counts.indices).astype(np.float32)
    idf = np.log((1 + texts) / (1 + frequency[counts.indices])) + 1
    counts.data = counts.data / (counts.data + _SATURATION) * idf
    counts.data /= np.repeat(np.sqrt(counts.power(2).sum(axis=1) / share), np.diff(counts.indptr))
    return counts[:, np.flatnonzero(frequency > 1)]


def _topics(terms: sparse.csr_array, count: int) -> Floats:
    """Each text's direction among the leading singular vectors, after the one all texts share."""
    if min(terms.shape) <= count + 10:
        return np.zeros((terms.shape[0], 0), np.float32)
    basis = terms @ np.random.default_rng(0).standard_normal(
        (terms.shape[1], count + 10), np.float32
    )
    for _ in range(4):
        basis = np.linalg.qr(terms @ (terms.T @ basis))[0]
    loadings = terms.T @ basis
    strengths, turns = np.linalg.eigh(loadings.T @ loadings)
    places = (basis @ (turns * np.sqrt(strengths.clip(0))))[:, -count - 1 : -1]
    return np.asarray(places / np.linalg.norm(places, axis=1, keepdims=True).clip(1e-6))
