"""Running a marked test once for each case of a model, or of a suite's selection."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pytest

from pm_case.rules.runs import CASE_PROPERTY, SUITE_PROPERTY
from pm_case.testing import MARKER, ROW_MARKER
from pm_core.host import Host, create_directory_host
from pm_core.refusal import Refusal, invalid

WHOLE = "case"
"""The argument that receives a case's whole assignment."""

Cases = Sequence[tuple[str, dict[str, str]]]
_KNOWN = pytest.StashKey[dict[str, Cases]]()
_LONGEST_ID = 100


def parametrize(metafunc: pytest.Metafunc, marker: pytest.Mark) -> None:
    try:
        suite, cases = _cases(metafunc, *marker.args, **marker.kwargs)
    except Refusal as refusal:
        problem = str(refusal)
    else:
        names = [
            name for name in dict.fromkeys([*cases[0][1], WHOLE]) if name in metafunc.fixturenames
        ]
        if names:
            metafunc.parametrize(names, [_parameter(names, *case, suite) for case in cases])
            return
        problem = f"the test must take `{WHOLE}`, or a factor's name, as an argument."
    pytest.fail(f"{metafunc.definition.nodeid}: {MARKER}: {problem}", pytrace=False)


def open_host(config: pytest.Config) -> Host:
    """The tracker that `pm` would use where pytest was started, whatever a test did since."""
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(config.invocation_params.dir)
        return create_directory_host()


def _parameter(names: list[str], case_id: str, values: dict[str, str], suite: str | None) -> Any:
    properties = {CASE_PROPERTY: case_id} | ({SUITE_PROPERTY: suite} if suite else {})
    spelled = "-".join(values.values())
    return pytest.param(
        *(values[name] if name in values else dict(values) for name in names),
        id=spelled if len(spelled) <= _LONGEST_ID else case_id[:12],
        marks=getattr(pytest.mark, ROW_MARKER)(**properties),
    )


def _cases(
    metafunc: pytest.Metafunc, model: Any = None, *, suite: str | None = None, **options: Any
) -> tuple[str | None, Cases]:
    """The cases that a marker names. Tests that name the same ones share one search."""
    if (model is None) == (suite is None) or (suite and options):
        raise invalid("marker", "takes a model with its options, or else suite=ID.")
    known = metafunc.config.stash.setdefault(_KNOWN, {})
    if suite:
        suite = _replacement(suite, metafunc.config.getoption("pm_case_suite"))
    elif isinstance(model, str | Path):
        model = metafunc.definition.path.parent / model
    if (key := repr((model, suite, options))) not in known:
        known[key] = _selected(metafunc.config, suite) if suite else _generated(model, **options)
    return suite, known[key]


def _replacement(suite: str, given: Sequence[str]) -> str:
    replacements = {named: other for named, _, other in (each.rpartition("=") for each in given)}
    return replacements.get(suite) or replacements.get("") or suite


def _selected(config: pytest.Config, suite_id: str) -> Cases:
    from pm_case.operations.listings import selected_cases

    with open_host(config) as host:
        return selected_cases(host, suite_id)


def _generated(model: Any, strength: Any = None, **options: Any) -> Cases:
    from pm_case.formats.models import ModelOptions, read_model_file
    from pm_case.model import CaseModel
    from pm_case.state import generate_cover

    if isinstance(model, Path):
        model = read_model_file(model, ModelOptions(strength))
    if isinstance(model, CaseModel):
        model = model.model_dump(mode="json")
    stated = {**model, "strength": strength} if strength else model
    # Nothing is stored, so values that the ledger would refuse, such as addresses, are fine.
    plan = generate_cover(stated, stored=True, **options)
    return [(case.case_id, case.assignment) for case in plan.cases]
