"""PICT's model files: parameters, then sub-models, then constraints."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from pm_case.formats.notes import Notes
from pm_case.model import MAX_ENTRIES, MAX_FACTORS, MAX_VALUES, CaseModel, Constraint, Factor, Group
from pm_core.model import Model, parse
from pm_core.refusal import Refusal, invalid_file

if TYPE_CHECKING:
    from pm_case.formats.models import ModelOptions

_CONSTRAINT = re.compile(
    r"(?:IF|NOT|\()?$|(?:IF\b|NOT\b|\()[^:\[]*+\[|\[[^\]]*+\](?!\s*:)"
    r"|(?:IF|NOT|\(|\s)*+IS(?:NEGATIVE|POSITIVE)\s*(?:\(|$)|IF(?:NOT|\(|\s)*+$",
    re.IGNORECASE,
)
_SUB_MODEL = re.compile(r"\{([^}]*)\}\s*(?:@\s*(\d{1,4}))?")
# It ends at a `;` outside quotes and brackets. One left open runs on, for the parser to find.
_STATEMENT = re.compile(r'\s*+((?:"(?:\\.|[^\\"])*+"?|\[(?:\\.|[^\\\]])*+\]?|[^;])++);?')
_WEIGHTED = re.compile(r"(.*)\(\s*+0*([1-9]\d{0,8})(?:\.\d*)?\s*\)")
_KEEP_ORDER = "Correct the model: parameters come first, then sub-models, then constraints."
_MEND_CONSTRAINT = (
    "Correct the constraint. Constraints come last, end with `;`, and have factors in [brackets] "
    "and text in quotes."
)


class _Value(NamedTuple):
    name: str
    aliases: list[str]
    negative: bool
    weight: int


def read_pict(text: str, path: Path, options: "ModelOptions") -> tuple[CaseModel, list[str]]:
    """A model, and warnings of what in the file is no part of it."""
    notes = Notes(path)
    return _Reader(path, options, notes).model(text), notes.warnings()


class _Reader:
    def __init__(self, path: Path, options: "ModelOptions", notes: Notes) -> None:
        self._path, self._options, self._notes = path, options, notes
        self._values: dict[str, list[_Value]] = {}
        self._factors: dict[str, Factor] = {}
        self._groups: list[Group] = []
        self._line = 1

    def model(self, text: str) -> CaseModel:
        lines = re.split(r"\r\n?|\n", text)
        lines = ["" if line.lstrip().startswith("#") else line for line in lines]
        rest = ""
        for self._line, line in enumerate(map(str.strip, lines), 1):
            if line and _CONSTRAINT.match(line):
                rest = "\n".join(lines[self._line - 1 :])
                break
            if line.startswith("{") and ("}" in line or ":" not in line):
                self._sub_model(line)
            elif line:
                self._parameter(line)
        if not self._factors:
            raise self._fault("a model starts with parameters, such as `Name: a, b`.")
        model = self._checked(
            CaseModel,
            strength=self._options.strength or 2,
            factors=list(self._factors.values()),
            groups=self._groups,
            case_sensitive=self._options.case_sensitive,
        )
        constraints = list(self._constraints(rest, model)) if rest else []
        return model.model_copy(update={"constraints": constraints})

    def _key(self, name: str) -> str:
        return name.strip() if self._options.case_sensitive else name.strip().lower()

    def _parameter(self, line: str) -> None:
        separator = self._options.value_separator
        name, found, listed = line.partition(":" if ":" in line else separator)
        if not found:
            raise self._fault("a parameter is written `Name: a, b`.", len(line) + 1)
        if ordered := re.fullmatch(r"([^@]*)@\s*\d+\s*", name):
            name = ordered[1]
            self._note("a parameter's own order is ignored; use a sub-model")
        if not name.strip():
            name = "(unnamed)"
            self._note("the parameter has no name")
        if self._key(name) in self._factors:
            raise self._fault("repeats the name of an earlier parameter.", remedy="Rename it.")
        if len(self._factors) == MAX_FACTORS:
            raise self._fault(
                f"a model has at most {MAX_FACTORS:,} parameters.",
                remedy="Split it into models whose parameters do not interact.",
            )
        values = self._distinct_values(listed.split(separator))
        self._values[self._key(name)] = list(values.values())
        self._factors[self._key(name)] = self._checked(
            Factor,
            factor_id=name,
            values=list(values),
            aliases={v.name: v.aliases for v in values.values() if v.aliases},
            negative=[v.name for v in values.values() if v.negative],
            weights={v.name: min(v.weight, 10**6) for v in values.values() if v.weight > 1},
        )

    def _distinct_values(self, words: list[str]) -> dict[str, _Value]:
        values: dict[str, _Value] = {}
        distinct = dict.fromkeys(map(str.strip, words))
        listed = len(words) - len(distinct)
        for value in (each for word in distinct for each in self._value(word)):
            values.setdefault(value.name, value)
            listed += 1
            if len(values) > MAX_VALUES:
                remedy = "Merge values that behave alike."
                raise self._fault(f"a parameter has at most {MAX_VALUES:,} values.", remedy=remedy)
        if listed > len(values):
            self._note("a repeated value counts once")
        if "" in values:
            self._note("one value is empty; if that is not meant, remove the spare separator")
        if any(" #" in name for name in values):
            self._note("a `#` after a value is part of it; a comment needs a line of its own")
        return values

    def _value(self, word: str) -> list[_Value]:
        weight = 1
        if word[:1] + word[-1:] == "<>" and self._key(word[1:-1]) in self._values:
            return self._values[self._key(word[1:-1])]
        if weighted := _WEIGHTED.fullmatch(word):
            word, weight = weighted[1], int(weighted[2])
        first, *aliases = map(str.strip, word.split(self._options.alias_separator))
        name = first.removeprefix(self._options.negative_prefix)
        return [_Value(name.strip(), aliases, name != first, weight)]

    def _sub_model(self, line: str) -> None:
        found = _SUB_MODEL.fullmatch(line)
        if not found or not found[1].strip() or (found[2] and not int(found[2])):
            raise self._fault("a sub-model is written `{ A, B, C } @ 3`.")
        for separator in (",", self._options.value_separator):
            keys = dict.fromkeys(map(self._key, found[1].strip().split(separator)))
            if keys.keys() <= self._factors.keys():
                break
        else:
            self._note("the sub-model names an unknown parameter, and is skipped")
            return
        strength = int(found[2]) if found[2] else self._options.strength or 2
        whole = isinstance(strength, int) and strength >= len(keys)
        names = [self._factors[key].factor_id for key in keys]
        self._groups.append(
            self._checked(Group, factors=names, strength="max" if whole else strength)
        )

    def _constraints(self, text: str, model: CaseModel) -> Iterator[Constraint]:
        from pm_case.engine.constraints import Fault, Language, UnknownFactor

        language, read = Language(model), 0
        for count, statement in enumerate(_STATEMENT.finditer(text.rstrip())):
            start = statement.start(1)
            self._line += text.count("\n", read, start)
            read = start
            if count == MAX_ENTRIES:
                remedy = "Join constraints with AND, or list values with IN."
                raise self._fault(f"a model has at most {count:,} constraints.", remedy=remedy)
            try:
                language.compile("", statement[1].rstrip())
            except UnknownFactor:
                self._note(
                    "the constraint names an unknown parameter, and is skipped: cases may break it"
                )
            except Fault as fault:
                at = start + fault.offset
                self._line += text.count("\n", start, at)
                column = at - text.rfind("\n", 0, at)
                raise self._fault(f"{fault.problem}.", column, _MEND_CONSTRAINT) from None
            else:
                expression, rationale = statement[1], f"line {self._line}"
                yield self._checked(Constraint, expression=expression, rationale=rationale)

    def _checked(self, schema: type[Model], **fields: Any) -> Model:
        try:
            return parse(schema, fields)
        except Refusal as refusal:
            raise self._fault(refusal.message, remedy="Correct that line.") from None

    def _note(self, problem: str) -> None:
        self._notes.add(problem, self._line)

    def _fault(self, problem: str, column: int = 1, remedy: str = _KEEP_ORDER) -> Refusal:
        return invalid_file(self._path, problem, remedy, line=self._line, column=column)
