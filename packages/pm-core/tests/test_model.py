from typing import Annotated, Literal

import pytest
from pydantic import Field

from pm_core.host import Host
from pm_core.model import Frozen, Request, parse
from pm_core.operation import operation
from pm_core.result import Result


class Dot(Frozen):
    kind: Literal["dot"]


class Line(Frozen):
    kind: Literal["line"]
    start: Dot


class Drawing(Request):
    privacy = None

    shapes: list[Annotated[Dot | Line, Field(discriminator="kind")]]
    note: str = ""


@pytest.mark.parametrize(
    ("shapes", "message"),
    [
        ([{"kind": "private"}], "shapes.0: must be one of 'dot', 'line'."),
        ([{"kind": "line", "start": "private"}], "shapes.0.line.start: must be an object."),
        ([{"kind": "dot", "private@example.org": 1}], "shapes.0.dot.?: is not a known field."),
        ([{"kind": "line"}] * 5, "shapes.2.line.start: is required (and 2 more)."),
    ],
)
def test_a_nested_fault_is_named_by_its_path_and_not_its_value(refused, shapes, message):
    assert refused(parse, Drawing, {"shapes": shapes}).message.endswith(message)


def test_an_operation_takes_its_model_and_checks_only_the_text_that_it_asks_for(pm):
    @operation
    def echo(host: Host, request: Drawing) -> Result:
        return Result(owner_id=request.note)

    assert echo(pm.host, Drawing(shapes=[], note="\x1b")).owner_id == "\x1b"
