"""Constraints in PICT's language, with arithmetic. They are parsed, and never run as code.

Each term becomes a decision diagram over the factors that it reads, so a constraint costs what
its logic needs and not the product of its factors' sizes.
"""

import operator
import re
from collections.abc import Callable, Hashable, Sequence
from fnmatch import fnmatchcase
from fractions import Fraction
from functools import cache, cached_property, lru_cache, reduce
from typing import Any, Literal, NamedTuple

from lark import Lark, Token, Transformer_NonRecursive, Tree, UnexpectedInput, v_args
from lark.exceptions import VisitError

from pm_case.engine.diagrams import FALSE, TRUE, Builder, Rule, TooComplex
from pm_case.model import MAX_EXPRESSION, CaseModel, bad_constraint

_WORK = 3_000_000
_SPLIT = "split it into smaller ones"
_DIGITS = 300
_TOO_LARGE = 10**_DIGITS
_NUMBER = r"(?:\d{1,40}(?:\.\d{0,40})?|\.\d{1,40})(?:[eE][+-]?\d{1,2})?"
_GRAMMAR = rf"""
    start: (implication | any) ";"?
    implication: "IF"i any "THEN"i any ("ELSE"i any)?
    ?any: all ("OR"i all)*
    ?all: term ("AND"i term)*
    ?term: NOT term -> negation
         | sum RELATION sum -> comparison
         | sum [NOT] "LIKE"i TEXT -> like
         | sum [NOT] "IN"i "{{" signed ("," signed)* "}}" -> among
         | POLARITY -> polarity
         | sum
    ?sum: product | sum (PLUS | MINUS) product -> arithmetic
    ?product: signed | product TIMES signed -> arithmetic
    ?signed: atom | (PLUS | MINUS) signed -> sign
    ?atom: FACTOR -> factor | NUMBER -> number | TEXT -> text | "(" any ")"

    NOT: "NOT"i
    RELATION: "<>" | "<=" | ">=" | "=" | "<" | ">"
    PLUS: "+"
    MINUS: "-"
    TIMES: "*" | "/" | "%"
    POLARITY: /IS(NEGATIVE|POSITIVE)\s*\((\\.|[^\\)])*\)/i
    FACTOR: /\[(\\.|[^\\\]])*\]/
    TEXT: /"(\\.|[^\\"])*"/
    NUMBER: /{_NUMBER}/
    %ignore /\s+/
"""
_RELATIONS = {
    "=": operator.eq,
    "<>": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
_ARITHMETIC: dict[str, Callable[[Any, Any], Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": Fraction,
    "%": operator.mod,
}


Number = int | Fraction


class Fault(Exception):
    """What is wrong with a constraint, and how many characters into it."""

    def __init__(self, problem: str, offset: int = 0) -> None:
        super().__init__(problem, offset)
        self.problem, self.offset = problem, offset


class UnknownFactor(Fault):
    pass


class _Term(NamedTuple):
    node: int
    kind: Literal["a condition", "a number", "text"]
    offset: int


class Language:
    """What names and values mean in one model."""

    def __init__(self, model: CaseModel) -> None:
        self.factors = model.factors
        self.fold: Callable[[str], str] = str if model.case_sensitive else str.lower
        self._exact = {factor.factor_id: at for at, factor in enumerate(self.factors)}
        self._folded = {self.fold(name): at for name, at in self._exact.items()}

    def place(self, name: str) -> int | None:
        return self._exact.get(name.strip(), self._folded.get(self.fold(name.strip())))

    @cached_property
    def meanings(self) -> list[Sequence[Number] | Sequence[str]]:
        """A factor's values are numbers if all of them are, and text otherwise."""
        numeric = re.compile(f"[+-]?{_NUMBER}", re.ASCII).fullmatch
        return [
            list(map(_number, values)) if all(map(numeric, values)) else [*map(self.fold, values)]
            for values in (factor.values for factor in self.factors)
        ]

    def compile(self, name: str, expression: str) -> Rule:
        """The rule that an expression states, or a `Fault`."""
        if len(expression) > MAX_EXPRESSION:
            raise Fault(f"the constraint has more than {MAX_EXPRESSION:,} characters; {_SPLIT}")
        builder = Builder(_WORK)
        compiler = _Compiler(self, builder)
        try:
            rule = builder.rule(name, compiler.transform(_parse(expression)))
        except VisitError as error:
            if isinstance(error.orig_exc, TooComplex):
                raise Fault(f"the constraint {error.orig_exc}; {_SPLIT}") from None
            raise error.orig_exc from None
        return rule._replace(mismatched=compiler.mismatched)


def compile_constraints(model: CaseModel) -> list[Rule]:
    language, rules = Language(model), []
    for at, constraint in enumerate(model.constraints):
        try:
            rules.append(language.compile(f"constraints.{at}", constraint.expression))
        except Fault as fault:
            problem = f"{fault.problem} (at character {fault.offset + 1})"
            raise bad_constraint(f"constraints.{at}", problem) from None
    return rules


@cache
def _parser() -> Lark:
    return Lark(_GRAMMAR, parser="lalr", lexer="basic")


@lru_cache(maxsize=4096)
def _parse(expression: str) -> Tree[Token]:
    try:
        return _parser().parse(expression)
    except UnexpectedInput as error:
        if getattr(getattr(error, "token", None), "type", None) == "$END":
            raise Fault("the constraint ends too soon", len(expression.rstrip())) from None
        problem = 'this is not part of a constraint, such as `IF [a] = "x" THEN [b] > 1`'
        raise Fault(problem, error.pos_in_stream or 0) from None


def _number(text: str) -> Number:
    """Whole numbers are kept as such, since their arithmetic is many times quicker."""
    exact = Fraction(text)
    return int(exact) if exact.denominator == 1 else exact


def _unescaped(text: str) -> str:
    return re.sub(r'\\([\\"\])])', r"\1", text)


def _offset(token: Token) -> int:
    return token.start_pos or 0


@v_args(inline=True)
class _Compiler(Transformer_NonRecursive[Token, int]):
    """A method for each rule of the grammar. None stands for the result of dividing by zero."""

    def __init__(self, language: Language, builder: Builder) -> None:
        super().__init__()
        self._language, self._builder = language, builder
        self.mismatched = False

    def start(self, term: _Term) -> int:
        return _node(term, "a condition")

    def implication(self, test: _Term, then: _Term, otherwise: _Term | None = None) -> _Term:
        forwards = self.any(self._not(test), then)
        return self.all(forwards, self.any(test, otherwise)) if otherwise else forwards

    def any(self, *terms: _Term) -> _Term:
        return self._joined(operator.or_, terms)

    def all(self, *terms: _Term) -> _Term:
        return self._joined(operator.and_, terms)

    def negation(self, _: Token, term: _Term) -> _Term:
        return self._not(term)

    def comparison(self, left: _Term, relation: Token, right: _Term) -> _Term:
        if left.kind == "a condition":
            raise Fault("a condition cannot be compared", left.offset)

        def holds(a: Any, b: Any) -> bool:
            return a is not None and b is not None and _RELATIONS[relation](a, b)

        node = self._builder.combine(holds, left.node, _node(right, left.kind))
        self.mismatched |= (str(relation), node) in (("=", FALSE), ("<>", TRUE))
        return _Term(node, "a condition", left.offset)

    def like(self, term: _Term, negated: Token | None, pattern: Token) -> _Term:
        glob = self._language.fold(_unescaped(pattern[1:-1])).replace("[", "[[]")
        _node(term, "text")
        found = self._tested(term, lambda text: fnmatchcase(text, glob))
        self.mismatched |= found.node == FALSE
        return self._not(found) if negated else found

    def among(self, term: _Term, negated: Token | None, *members: _Term) -> _Term:
        found = self.any(*(self.comparison(term, Token("RELATION", "="), m) for m in members))
        return self._not(found) if negated else found

    def polarity(self, call: Token) -> _Term:
        """`IsNegative(name)`. With no name: whether any factor is, or for positive, none."""
        name = _unescaped(call.partition("(")[2][:-1]).strip()
        factors = self._language.factors
        node = FALSE
        for at in [self._place(name, call)] if name else range(len(factors)):
            if negative := factors[at].negative:
                flags = self._builder.lookup(at, (v in negative for v in factors[at].values))
                node = self._builder.combine(operator.or_, node, flags)
        term = _Term(node, "a condition", _offset(call))
        return term if call.upper().startswith("ISNEGATIVE") else self._not(term)

    def arithmetic(self, left: _Term, symbol: Token, right: _Term) -> _Term:
        def value(a: Number | None, b: Number | None) -> Hashable:
            if a is None or b is None or (symbol in "/%" and not b):
                return None
            result: Number = _ARITHMETIC[symbol](a, b)
            if max(abs(result.numerator), result.denominator) >= _TOO_LARGE:
                raise TooComplex(f"makes a number of more than {_DIGITS} digits")
            return result

        operands = _node(left, "a number"), _node(right, "a number")
        return _Term(self._builder.combine(value, *operands), "a number", left.offset)

    def sign(self, symbol: Token, term: _Term) -> _Term:
        zero = _Term(self._builder.leaf(0), "a number", _offset(symbol))
        return self.arithmetic(zero, symbol, term)

    def factor(self, token: Token) -> _Term:
        at = self._place(_unescaped(token[1:-1]), token)
        values = self._language.meanings[at]
        node = self._builder.lookup(at, values)
        return _Term(node, "text" if isinstance(values[0], str) else "a number", _offset(token))

    def number(self, token: Token) -> _Term:
        return _Term(self._builder.leaf(_number(str(token))), "a number", _offset(token))

    def text(self, token: Token) -> _Term:
        value = self._language.fold(_unescaped(token[1:-1]))
        return _Term(self._builder.leaf(value), "text", _offset(token))

    def _place(self, name: str, token: Token) -> int:
        if (at := self._language.place(name)) is None:
            raise UnknownFactor("names an unknown factor", _offset(token))
        return at

    def _joined(self, join: Callable[[bool, bool], bool], terms: Sequence[_Term]) -> _Term:
        # Later terms read later factors, so joining from the right adds to the top of a diagram.
        nodes = reversed([_node(term, "a condition") for term in terms])
        node = reduce(lambda a, b: self._builder.combine(join, a, b), nodes)
        return _Term(node, "a condition", terms[0].offset)

    def _not(self, term: _Term) -> _Term:
        _node(term, "a condition")
        return self._tested(term, operator.not_)

    def _tested(self, term: _Term, test: Callable[[Any], bool]) -> _Term:
        node = self._builder.combine(lambda value, _: test(value), term.node, TRUE)
        return _Term(node, "a condition", term.offset)


def _node(term: _Term, kind: str) -> int:
    if term.kind != kind:
        hint = "" if "a condition" in (kind, term.kind) else "; quote text, and not numbers"
        raise Fault(f"{term.kind} stands where {kind} is needed{hint}", term.offset)
    return term.node
