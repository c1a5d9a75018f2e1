"""Small case models, and what brute force says about them. It shares no code with pm-case."""

import random
from itertools import combinations, product

LEVELS = {"browser": ["chrome", "firefox", "safari"], "db": ["mysql", "pg"], "os": ["linux", "mac"]}
FORBIDDEN = [{"browser": "safari", "os": "linux"}]


def model_of(factors=LEVELS, forbidden=FORBIDDEN, mandatory=(), negative=(), **more):
    return {
        "factors": [
            {"factor_id": name, "values": values, "negative": [v for f, v in negative if f == name]}
            for name, values in factors.items()
        ],
        "forbidden_tuples": [{"assignment": each} for each in forbidden],
        "mandatory_cases": list(mandatory),
        **more,
    }


def numbered(levels, forbidden=(), negative=(), **fields):
    """A model whose factors are `f0`, `f1`... and whose cells are given as numbers."""
    factors = [
        {
            "factor_id": f"f{f}",
            "values": [str(v) for v in range(level)],
            "negative": [str(v) for at, v in negative if at == f],
        }
        for f, level in enumerate(levels)
    ]
    tuples = [{"assignment": {f"f{f}": str(v) for f, v in each}} for each in forbidden]
    return {"factors": factors, "forbidden_tuples": tuples, **fields}


def given_rows(*rows):
    """None stands for a cell that is left to the generator."""
    return [tuple((f, v) for f, v in enumerate(row) if v is not None) for row in rows]


def all_different(factors, values):
    pairs = combinations(range(factors), 2)
    return numbered(
        [values] * factors, constraints=[{"expression": f"[f{a}] <> [f{b}]"} for a, b in pairs]
    )


def small_models(count):
    """Random models with forbidden tuples, negative values, and a stronger or weaker group."""
    for chance in map(random.Random, range(count)):
        levels = [chance.randint(1, 3) for _ in range(chance.randint(2, 5))]
        cells = [(f, v) for f, level in enumerate(levels) for v in range(level)]
        tuples = (
            chance.choices(cells, k=chance.randint(2, 3)) for _ in range(chance.randint(0, 4))
        )
        group = chance.sample([f"f{f}" for f in range(len(levels))], chance.randint(1, len(levels)))
        yield numbered(
            levels,
            forbidden=list(tuples),
            negative=chance.sample(cells, chance.randint(0, 2)),
            strength=chance.randint(1, 4),
            groups=[{"factors": group, "strength": chance.randint(1, len(group))}],
        )


def frozen(assignment):
    return frozenset(assignment.items())


class BruteForce:
    """Rows and tuples are frozen sets of `(factor, value)`."""

    def __init__(self, model):
        values = {factor["factor_id"]: factor["values"] for factor in model["factors"]}
        self.negative = {(f["factor_id"], v) for f in model["factors"] for v in f["negative"]}
        self.forbidden = [frozen(each["assignment"]) for each in model["forbidden_tuples"]]
        self.blocks = [(sorted(values), min(model.get("strength", 2), len(values)))]
        self.blocks += [(sorted(g["factors"]), g["strength"]) for g in model.get("groups", ())]
        self.sets = {s for factors, size in self.blocks for s in combinations(factors, size)}
        everything, strength = self.blocks[0]
        if weak := [({*f}, n) for f, n in self.blocks[1:] if n < min(strength, len(f))]:
            sets = (s for n in range(strength) for s in combinations(everything, n + 1))
            spared = [s for s in sets if all(len(f & {*s}) <= n for f, n in weak)]
            self.sets = {s for s in spared if not any({*s} < {*other} for other in spared)}
            self.sets |= {s for f, size in self.blocks[1:] for s in combinations(f, size)}

        def over(names):
            return {
                frozenset(each) for each in product(*([(n, v) for v in values[n]] for n in names))
            }

        self.rows = {
            row
            for row in over(values)
            if len(row & self.negative) < 2 and not any(each <= row for each in self.forbidden)
        }
        self.feasible = self.covered(self.rows)
        self.excluded = set().union(*map(over, self.sets)) - self.feasible

    def covered(self, rows, sets=None):
        tuples = (
            (row, frozenset(cell for cell in row if cell[0] in names))
            for row in rows
            for names in sets or self.sets
        )
        return {each for row, each in tuples if row & self.negative <= each}

    def suspects(self, failing, passing):
        """Each tuple up to the strength that only failing rows test, with how many do."""
        sets = {s for f, most in self.blocks for n in range(most) for s in combinations(f, n + 1)}
        tested = [self.covered([row], sets) for row in failing]
        only = set().union(*tested) - self.covered(passing, sets)
        return {each: sum(each in own for own in tested) for each in only}
