"""Finding the items that lead back to themselves, at a cost that follows the size of the graph."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from graphlib import CycleError, TopologicalSorter

from pm_core.tracker.graph import reaches

Graph = Mapping[str, Collection[str]]


def on_cycles(starts: Collection[str], onward: Callable[[str], Iterable[str]]) -> Iterator[str]:
    """Those of `starts` that are on a cycle, in order."""
    graph: dict[str, Collection[str]] = {}
    pending = list(starts)
    while pending:
        if (node := pending.pop()) not in graph:
            graph[node] = list(onward(node))
            pending += graph[node]
    tangle = _without_dead_ends(_reversed(_without_dead_ends(graph)))
    for node in sorted(tangle.keys() & starts):
        if any(reaches(other, node, tangle.__getitem__) for other in tangle[node]):
            yield node


def _without_dead_ends(graph: Graph) -> Graph:
    """The nodes from which a cycle can be reached."""
    order, ended = TopologicalSorter(graph), set[str]()
    with suppress(CycleError):  # it still gives every node that no cycle holds up
        order.prepare()
    while ready := order.get_ready():
        ended.update(ready)
        order.done(*ready)
    return {node: set(others) - ended for node, others in graph.items() if node not in ended}


def _reversed(graph: Graph) -> Graph:
    backward: dict[str, list[str]] = {node: [] for node in graph}
    for node, others in graph.items():
        for other in others:
            backward[other].append(node)
    return backward
