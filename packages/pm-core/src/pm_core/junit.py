"""What the elements of a JUnit XML report mean, in every runner's dialect."""

from typing import Literal
from xml.etree.ElementTree import Element

SUITES = ("testsuites", "testsuite")
_FAILED = {"failure", "error"}
# GoogleTest and CTest mark a disabled test with a `status`, not with <skipped/>.
_NOT_RUN = {"skipped", "notrun", "disabled"}


def tag(element: Element) -> str:
    """An element's name without its namespace."""
    return element.tag.rpartition("}")[2]


def name_of(test: Element) -> str:
    return ".".join(filter(None, (test.get("classname"), test.get("name"))))


def result_of(test: Element) -> Literal["pass", "fail", "unresolved"]:
    said = {*map(tag, test), test.get("status")}
    if said & _FAILED:
        return "fail"
    return "unresolved" if said & _NOT_RUN else "pass"
