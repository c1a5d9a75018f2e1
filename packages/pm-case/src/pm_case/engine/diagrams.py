"""Decision diagrams: the one form that every constraint takes inside the engine.

A diagram asks for one factor's value at each node and ends in a leaf. While a constraint is
being built a leaf may be any value, so arithmetic and logic are the same operation, `combine`.
A finished `Rule` ends only in `FALSE` and `TRUE`.
"""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from operator import and_, or_
from typing import Any, NamedTuple

FALSE, TRUE = 0, 1
MAX_SCOPE = 300
_LEAF = MAX_SCOPE


class TooComplex(Exception):
    """A diagram outgrew a limit, which the message names."""


class Rule(NamedTuple):
    """A constraint on rows. Node `n` is `nodes[n - 2]`: a factor, and a child for each value.

    Children come before their parents. `name` is the model's field, such as `constraints.3`.
    `mismatched` says that it tests for a value that never occurs, as a misspelling does.
    """

    name: str
    root: int
    nodes: Sequence[tuple[int, Sequence[int]]]
    mismatched: bool = False

    @property
    def factors(self) -> list[int]:
        """The factors that it reads, from the root down."""
        return list(dict.fromkeys(factor for factor, _ in reversed(self.nodes)))

    def allows(self, row: Sequence[int] | Mapping[int, int]) -> bool:
        node = self.root
        while node > TRUE:
            factor, children = self.nodes[node - 2]
            node = children[row[factor]]
        return node == TRUE


def forbid(name: str, cells: Iterable[tuple[int, int]], levels: Sequence[int]) -> Rule:
    """The rule that no row holds all of these cells."""
    nodes: list[tuple[int, Sequence[int]]] = []
    below = FALSE
    for factor, value in sorted(cells, reverse=True):
        nodes.append((factor, [below if v == value else TRUE for v in range(levels[factor])]))
        below = len(nodes) + 1
    return Rule(name, below, nodes)


class Builder:
    """Builds reduced diagrams, whose factors are asked for in the order of first mention."""

    def __init__(self, work: int) -> None:
        self._allowed = self._work = work
        self._ranks: dict[int, int] = {}
        self._nodes: list[tuple[int, Any]] = []
        self._ids: dict[tuple[int, Any], int] = {}
        self.leaf(False)
        self.leaf(True)

    def leaf(self, value: Hashable) -> int:
        return self._intern(_LEAF, (isinstance(value, bool), value))

    def lookup(self, factor: int, results: Iterable[Hashable]) -> int:
        """The diagram that gives one result for each of a factor's values."""
        return self._branch(self.rank(factor), tuple(map(self.leaf, results)))

    def rank(self, factor: int) -> int:
        if self._ranks.setdefault(factor, len(self._ranks)) >= MAX_SCOPE:
            raise TooComplex(f"reads more than {MAX_SCOPE} factors")
        return self._ranks[factor]

    def combine(self, operation: Callable[[Any, Any], Hashable], left: int, right: int) -> int:
        """The diagram of `operation(left, right)`."""
        done: dict[tuple[int, int], int] = {}
        settled = {(and_, FALSE): FALSE, (or_, TRUE): TRUE}

        def visit(a: int, b: int) -> int:
            self._work -= 1
            if self._work < 0:
                raise TooComplex(f"takes more than {self._allowed:,} steps to work out")
            if operation in (and_, or_) and min(a, b) <= TRUE:
                return settled.get((operation, min(a, b)), max(a, b))
            if (a, b) not in done:
                (rank_a, below_a), (rank_b, below_b) = self._nodes[a], self._nodes[b]
                if rank_a == rank_b == _LEAF:
                    done[a, b] = self.leaf(operation(below_a[1], below_b[1]))
                else:
                    lefts = below_a if rank_a <= rank_b else [a] * len(below_b)
                    rights = below_b if rank_b <= rank_a else [b] * len(below_a)
                    children = tuple(map(visit, lefts, rights))
                    done[a, b] = self._branch(min(rank_a, rank_b), children)
            return done[a, b]

        return visit(left, right)

    def adopt(self, rule: Rule) -> int:
        """Rebuild a rule in this builder's order."""
        built = [FALSE, TRUE]
        for factor, children in rule.nodes:
            node = FALSE
            for child in dict.fromkeys(children):
                chosen = self.lookup(factor, (each == child for each in children))
                node = self.combine(or_, node, self.combine(and_, chosen, built[child]))
            built.append(node)
        return built[rule.root]

    def rule(self, name: str, root: int) -> Rule:
        """Finish a diagram whose leaves are truth values."""
        factors = list(self._ranks)
        numbers = {FALSE: FALSE, TRUE: TRUE}
        nodes: list[tuple[int, Sequence[int]]] = []

        def number(node: int) -> int:
            if node not in numbers:
                rank, children = self._nodes[node]
                nodes.append((factors[rank], tuple(map(number, children))))
                numbers[node] = len(nodes) + 1
            return numbers[node]

        return Rule(name, number(root), nodes)

    def _branch(self, rank: int, children: tuple[int, ...]) -> int:
        return children[0] if len(set(children)) == 1 else self._intern(rank, children)

    def _intern(self, rank: int, below: Any) -> int:
        node = self._ids.setdefault((rank, below), len(self._nodes))
        if node == len(self._nodes):
            self._nodes.append((rank, below))
        return node
