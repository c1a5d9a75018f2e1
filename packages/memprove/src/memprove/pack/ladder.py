"""Fitting lines to a budget. Each cut adjusts a running size, so fitting is linear."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence

from memprove.pack.lines import body
from memprove.problems import problem
from memprove.quoting import counted, numbers, quote, units
from memprove.rules.task import Claim
from pm_digest import sha256

LEAST_BUDGET, DEFAULT_BUDGET, MOST_BUDGET = 1000, 9000, 1_000_000
KEPT_CHARACTERS = 120
_DIGEST_UNITS = len("Digest: sha256:\n") + 64


class Line:
    """A place in the Pack. With no text, it is left out."""

    __slots__ = ("size", "text")

    def __init__(self, text: str = "") -> None:
        self.text, self.size = text, units(text) + 1 if text else 0


class BaseLine(Line):
    def __init__(self, text: str, brief: str) -> None:
        super().__init__(text)
        self.brief = brief


class ClaimLine(Line):
    __slots__ = ("after", "before", "claim", "cut", "verified")

    def __init__(self, claim: Claim, frame: tuple[str, str], *, verified: bool) -> None:
        self.claim, (self.before, self.after), self.verified = claim, frame, verified
        self.cut = ""
        super().__init__(self.before + body(claim) + self.after)


class Ladder:
    """A Pack's lines and the cuts that shrink them. `claims` are in the order of cutting."""

    def __init__(
        self,
        header: str,
        lines: Sequence[Line],
        claims: Sequence[ClaimLine],
        folded: Line,
        unlisted: Line,
    ) -> None:
        self._header, self._lines, self._claims = header, lines, claims
        self._folded, self._unlisted = folded, unlisted
        self._size = units(header) + 1 + sum(line.size for line in lines) + _DIGEST_UNITS
        self._level = 0
        self._cuts: Counter[str] = Counter()
        self._kinds: Counter[str] = Counter()

    def fit(self, budget: int) -> str | None:
        """The text after the first cut that fits. The header ends with the budget."""
        room = budget - len(str(budget))
        for _ in self._steps():
            if self._size <= room and self._whole_size() <= room:
                self._unlisted.text = self._not_listed()
                texts = [f"{self._header}{budget}", *(line.text for line in self._lines)]
                text = joined([*texts, self._omitted()])
                return f"{text}Digest: sha256:{sha256(text.encode())}\n"
        return None

    def least(self) -> int:
        """The least budget that fits. A cut can add more to `Omitted:` than it saves."""
        size = min(self._whole_size() for _ in self._steps())
        return next(size + n for n in range(1, 20) if len(str(size + n)) <= n)

    def _steps(self) -> Iterator[None]:
        yield
        rungs = (self._count_files, self._shorten, self._omit_bodies, self._fold, self._unlist)
        for self._level, rung in enumerate(rungs, 1):
            yield from rung()

    def _count_files(self) -> Iterator[None]:
        for line in self._lines:
            if isinstance(line, BaseLine) and line.brief != line.text:
                self._set(line, line.brief)
                self._cuts["bases"] += 1
                yield

    def _shorten(self) -> Iterator[None]:
        for line in self._claims:
            if (length := _length(line.claim)) > KEPT_CHARACTERS:
                kept = line.claim.text[:KEPT_CHARACTERS]
                note = f"… (body {length} chars, {length - len(kept)} omitted)"
                self._cut(line, "shortened", line.before + quote(kept) + note + line.after)
                yield

    def _omit_bodies(self) -> Iterator[None]:
        for line in self._claims:
            text = f"{line.before}(body omitted, {_length(line.claim)} chars){line.after}"
            if len(text) < line.size - 1:
                self._cut(line, "omitted", text)
                yield

    def _fold(self) -> Iterator[None]:
        if verified := [line for line in self._claims if line.verified]:
            for line in verified:
                self._cut(line, "folded", "")
            which = numbers(sorted(line.claim.number for line in verified))
            narrowed = sum(bool(line.claim.watch) for line in verified)
            note = f"; {narrowed} watch only some files" if narrowed else ""
            self._set(
                self._folded, f"Folded: {counted(len(verified), 'verified fact')}: {which}{note}"
            )
            yield

    def _unlist(self) -> Iterator[None]:
        for line in self._claims:
            if line.text:
                self._cut(line, "unlisted", "")
                self._kinds[line.claim.kind] += 1
                yield

    def _cut(self, line: ClaimLine, cut: str, text: str) -> None:
        self._cuts[line.cut] -= 1
        self._cuts[cut] += 1
        line.cut = cut
        self._set(line, text)

    def _set(self, line: Line, text: str) -> None:
        size = units(text) + 1 if text else 0
        self._size += size - line.size
        line.text, line.size = text, size

    def _whole_size(self) -> int:
        return self._size + Line(self._not_listed()).size + Line(self._omitted()).size

    def _not_listed(self) -> str:
        kinds = ", ".join(counted(n, kind.replace("_", " ")) for kind, n in self._kinds.items())
        return kinds and f"Not listed: {kinds}; read them with --claims or --query"

    def _omitted(self) -> str:
        wording = {
            "bases": "bases without file names",
            "shortened": "bodies shortened",
            "omitted": "bodies omitted",
            "folded": "facts folded",
            "unlisted": "claims not listed",
        }
        parts = [f"{self._cuts[cut]} {words}" for cut, words in wording.items() if self._cuts[cut]]
        return f"Omitted: level {self._level}" + f"; {', '.join(parts)}" * bool(parts)


def _length(claim: Claim) -> int:
    return len(claim.text) + len(claim.rationale or "")


def fitted(build: Callable[[], Ladder], budget: int) -> str:
    if text := build().fit(budget):
        return text
    least = build().least()
    raise problem(
        "pack_too_large",
        f"The Pack does not fit. The least budget that fits is {least}.",
        f"Repeat the command with --budget {least}."
        if least <= MOST_BUDGET
        else "Use `memprove resume --text`, which has no budget.",
        least_budget=least,
    )


def joined(texts: Iterable[str]) -> str:
    """One line for each text, whatever a record from another clone holds outside the quotes."""
    return "".join(" ".join(text.splitlines()) + "\n" for text in texts if text)


def plain(texts: Iterable[str]) -> list[Line]:
    return list(map(Line, texts))
