"""Feasibility, decided by SAT for each set of factors that constraints tie together.

Every answer is a fact about the constraints, never an accident of the solver, so that suites are
the same with any version of it.
"""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property, lru_cache
from itertools import accumulate, combinations, pairwise, product
from math import prod
from random import Random

from pm_case.engine.diagrams import FALSE, TRUE, Rule
from pm_case.engine.space import Cell, Cells, Factors
from pm_core.refusal import Refusal

MAX_CONFLICTS = 300_000
"""The dead ends that the solver may meet in answering one question."""
_CONFLICTS_AT_ONCE = 10_000
_HITTING_ROUNDS = 200

Domains = Mapping[int, Sequence[int]]
_LISTING_WORK = 2000
"""Trying this many rows against a rule is quicker than loading the solver."""


class Formula:
    """Rules as clauses. Each rule holds only while its entry in `switches` is assumed."""

    def __init__(self, domains: Domains, rules: Sequence[Rule]) -> None:
        from pysat.solvers import Minisat22  # type: ignore[import-untyped]

        self.solver = Minisat22()
        self._top = 0
        self.variables = {(f, v): self._fresh() for f, values in domains.items() for v in values}
        self._cells = list(self.variables)
        self._spans = list(pairwise([0, *accumulate(map(len, domains.values()))]))
        for start, end in self._spans:
            self._exactly_one(list(range(start + 1, end + 1)))
        self.switches = [self._encode(rule, domains) for rule in rules]

    def solve(self, cells: Iterable[Cell], switches: Iterable[int] = ()) -> bool:
        literals = [self.variables.get(cell, 0) for cell in cells]
        if not all(literals):
            return False
        assumed = [*switches, *literals]
        # In short spells and without the solver's own signal handler, so that Ctrl-C works.
        for _ in range(MAX_CONFLICTS // _CONFLICTS_AT_ONCE):
            self.solver.conf_budget(_CONFLICTS_AT_ONCE)
            if (answer := self.solver.solve_limited(assumed, expect_interrupt=True)) is not None:
                return bool(answer)
        raise Refusal(
            "model_limit",
            f"The solver met {MAX_CONFLICTS:,} dead ends without deciding the constraints.",
            "Simplify them. Asking many factors to differ, with barely enough values, is the "
            "usual cause.",
            {"field": "constraints", "limit": MAX_CONFLICTS},
        )

    def solution(self) -> dict[int, int]:
        truth = self.solver.get_model()
        # A factor's variables are consecutive, and only the true one is positive.
        return dict(self._cells[max(truth[start:end]) - 1] for start, end in self._spans)

    def prefer(self, wanted: Iterable[Cell], unwanted: Iterable[Cell]) -> None:
        """Have the next search try these cells first."""
        number = self.variables.__getitem__
        self.solver.set_phases([*(-number(cell) for cell in unwanted), *map(number, wanted)])

    def _fresh(self) -> int:
        self._top += 1
        return self._top

    def _exactly_one(self, literals: list[int]) -> None:
        self.solver.add_clause(literals)
        while len(literals) > 6:  # fold four into one, which keeps the clauses linear
            folded = self._fresh()
            self._at_most_one([*literals[-4:], -folded])
            literals = [*literals[:-4], folded]
        self._at_most_one(literals)

    def _at_most_one(self, literals: list[int]) -> None:
        self.solver.append_formula([-a, -b] for a, b in combinations(literals, 2))

    def _encode(self, rule: Rule, domains: Domains) -> int:
        reached = [self._fresh() for _ in range(len(rule.nodes) + 2)]
        self.solver.append_formula([[-reached[FALSE]], [reached[TRUE]]])
        for node, (factor, children) in enumerate(rule.nodes, 2):
            self.solver.append_formula(
                [-reached[node], -self.variables[factor, value], reached[children[value]]]
                for value in domains[factor]
                if children[value] != TRUE
            )
        return reached[rule.root]


class Component:
    """Factors that rules tie together. Each solution found proves many tuples feasible at once."""

    def __init__(self, domains: Domains, rules: Sequence[Rule]) -> None:
        self.domains, self.rules = domains, rules
        self.factors = tuple(sorted(domains))
        self._proofs: dict[Cell, int] = {}  # the solutions that hold each cell, as bits
        self._solutions = 0
        self._counts: dict[Factors, int] = {}
        self._first: dict[Cells, dict[int, int] | None] = {}
        self.dead_ends: dict[Cells, None] = {}
        """Infeasible tuples. Each one that `allowed` left out contains one of these."""
        self.allowed = lru_cache(maxsize=256)(self._allowed)
        self._listed: list[dict[int, int]] | None = None
        if prod(map(len, domains.values())) * len(rules) <= _LISTING_WORK:
            rows = product(*([(f, value) for value in domains[f]] for f in self.factors))
            self._listed = [r for r in map(dict, rows) if all(rule.allows(r) for rule in rules)]
            for solution in self._listed:
                self._remember(solution)

    @cached_property
    def _formula(self) -> Formula:
        formula = Formula(self.domains, self.rules)
        formula.solver.append_formula([switch] for switch in formula.switches)
        return formula

    def feasible(self, cells: Cells) -> bool:
        return bool(self._holding(cells)) or self._prove(cells)

    def count(self, factors: Factors) -> int:
        if factors not in self._counts:
            self._counts[factors] = len(self.allowed(factors))
        return self._counts[factors]

    def first(self, cells: Cells) -> dict[int, int] | None:
        """The first solution, in order of factor and value, that holds these cells."""
        if self._listed is not None:
            return next((row for row in self._listed if row.items() >= set(cells)), None)
        if cells not in self._first:
            self._first[cells] = self._descend(list(cells)) if self._formula.solve(cells) else None
        return self._first[cells]

    def _holding(self, cells: Cells) -> int:
        """The known solutions that hold these cells, as bits."""
        proofs = (1 << self._solutions) - 1
        for cell in cells:
            proofs &= self._proofs.get(cell, 0)
        return proofs

    def _descend(self, chosen: list[Cell]) -> dict[int, int]:
        known, given = self._formula.solution(), dict(chosen)
        for factor in (f for f in self.factors if f not in given):
            for value in self.domains[factor]:
                if value == known[factor]:
                    break
                if self._formula.solve([*chosen, (factor, value)]):
                    known = self._formula.solution()
                    break
            chosen.append((factor, known[factor]))
        return known

    def _allowed(self, factors: Factors) -> list[Cells]:
        """The feasible tuples of these factors, in order."""
        if not factors:
            return [()]
        last = [(factors[-1], value) for value in self.domains[factors[-1]]]
        for size in range(100, len(factors) - 1, 100):  # fill the cache without deep recursion
            self.allowed(factors[:size])
        allowed: list[Cells] = []
        known = [(cell, self._proofs.get(cell, 0)) for cell in last]
        for start in self.allowed(factors[:-1]):
            holding = self._holding(start)
            allowed += [
                (*start, cell)
                for cell, proofs in known
                if holding & proofs or self.feasible((*start, cell))
            ]
        return allowed

    def _prove(self, cells: Cells) -> bool:
        if cells in self.dead_ends:
            return False
        if len(cells) > 1:
            smaller = (cells[:at] + cells[at + 1 :] for at in range(len(cells)))
            if cells[-1:] in self.dead_ends or any(s in self.dead_ends for s in smaller):
                return False
        if self._listed is not None or not self._formula.solve(cells):
            self.dead_ends[cells] = None
            return False
        if self._solutions < 4096:
            solution = self._formula.solution()
            self._remember(solution)
            self._vary(solution)
        return True

    def _remember(self, solution: dict[int, int]) -> None:
        bit = 1 << self._solutions
        for cell in solution.items():
            self._proofs[cell] = self._proofs.get(cell, 0) | bit
        self._solutions += 1

    def _vary(self, last: dict[int, int]) -> None:
        """Steer the next solution away from the last, so that it proves more that is new."""
        wanted = [(f, self._chance.choice(values)) for f, values in self.domains.items()]
        self._formula.prefer(wanted, last.items())

    @cached_property
    def _chance(self) -> Random:
        return Random(0)


def connected(rules: Iterable[Rule]) -> list[tuple[list[int], list[Rule]]]:
    """Split rules into groups that share no factor, each with its factors."""
    leaders: dict[int, int] = {}

    def leader(factor: int) -> int:
        while leaders.setdefault(factor, factor) != factor:
            leaders[factor] = leaders[leaders[factor]]
            factor = leaders[factor]
        return factor

    scoped = [(rule.factors, rule) for rule in rules if rule.root != TRUE]
    for factors, _ in scoped:
        for factor in factors:
            leaders[leader(factor)] = leader(factors[0])
    groups: dict[int, tuple[dict[int, None], list[Rule]]] = {}
    for factors, rule in scoped:
        members, own = groups.setdefault(leader(factors[0]) if factors else -1, ({}, []))
        members.update(dict.fromkeys(factors))
        own.append(rule)
    return [(list(members), own) for members, own in groups.values()]


def smallest_conflict(domains: Domains, rules: Sequence[Rule], cells: Cells) -> list[Rule]:
    """The fewest rules that exclude these cells, which all the rules together must do.

    A set of rules excludes them only if it meets every set whose removal would admit them. So
    take the smallest set that meets those known so far, until it is itself a conflict. If that
    takes too long, settle for a set from which no rule can be dropped.
    """
    from pysat.examples.hitman import Hitman  # type: ignore[import-untyped]

    formula = Formula(domains, rules)

    def admits(chosen: Iterable[int]) -> bool:
        return formula.solve(cells, (formula.switches[at] for at in chosen))

    everything = range(len(rules))
    with Hitman(htype="sorted") as hitting:
        for _ in range(min(_HITTING_ROUNDS, 200_000 // len(rules))):
            kept = set(hitting.get())
            if not admits(kept):
                return [rules[at] for at in sorted(kept)]
            row = formula.solution()
            for at in everything:
                if rules[at].allows(row):
                    kept.add(at)
                elif admits([*kept, at]):
                    row = formula.solution()
                    kept.add(at)
            hitting.hit([at for at in everything if at not in kept])
    admits(everything)
    core = set(formula.solver.get_core())
    needed = [at for at in everything if formula.switches[at] in core]
    for at in list(needed):
        if not admits(other for other in needed if other != at):
            needed.remove(at)
    return [rules[at] for at in needed]
