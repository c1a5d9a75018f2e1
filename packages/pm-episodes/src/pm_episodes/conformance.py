"""A check for adapters: does one keep the promises on which replay and withholding rest?"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from copy import deepcopy
from typing import Any

from pm_core.envelopes import Envelope
from pm_core.refusal import Refusal
from pm_digest import JsonError, canonical
from pm_episodes.adapter import EpisodeRuntimeAdapter, Executed, RecordedState, Reset
from pm_episodes.contracts.paths import is_collection, member, names, plain, select, split, without
from pm_episodes.contracts.specification import EpisodeSpecification

_NONSENSE: tuple[dict[str, Any], ...] = ({}, {"action": "no-such-action", "input": {}})
_TELLING = 4
"""The length from which a withheld text is unlikely to appear by chance."""


class NonConforming(AssertionError):
    """`faults` says which promises an adapter broke, and what the likely mistake is."""

    def __init__(self, faults: Sequence[str]) -> None:
        super().__init__("\n".join(faults))
        self.faults = list(faults)


def check_adapter(
    make: Callable[[], EpisodeRuntimeAdapter],
    specification: EpisodeSpecification,
    actions: Sequence[dict[str, Any]] | None = None,
) -> None:
    """Exercise new adapters with actions (by default the reference), or raise `NonConforming`."""
    trial = _Trial(make, specification, list(actions or specification.reference or ()))
    checks = (trial.repeats, trial.independent, trial.refuses, trial.forks, trial.withholds)
    faults: list[str] = []
    try:
        faults += trial.shapes()
        for check in () if faults else checks:  # the others rely on the shapes
            faults += check()
    except JsonError:
        faults.append("The state and every output must be plain JSON: no dates, sets or bytes.")
    finally:
        trial.close()
    if faults:
        raise NonConforming(list(dict.fromkeys(faults)))


class _Trial:
    def __init__(
        self, make: Callable[[], Any], specification: EpisodeSpecification, actions: list[Any]
    ) -> None:
        self._make, self._specification, self._actions = make, specification, actions
        self._opened: list[Any] = []

    def shapes(self) -> Iterator[str]:
        adapter = self._keep(self._make())
        if not isinstance(adapter.reset(self._specification.recipe), Reset):
            yield "reset must return a Reset(workspace_id, state_id)."
        recorded = adapter.read_recorded_state()
        if not isinstance(recorded, RecordedState) or not isinstance(recorded.state, Mapping):
            yield "read_recorded_state must return a RecordedState whose state is a mapping."
            return
        start, changed = _state(adapter), False
        for action in self._actions:
            before, result = _state(adapter), _outcome(adapter, action)
            if not isinstance(result, Executed | Refusal):
                yield f"execute must return an Executed or raise a Refusal, not {_kind(result)}."
            elif (after := _state(adapter))[1] != before[1]:
                changed = True
                if after[0] == before[0]:
                    yield "snapshot_id stayed the same while the state changed."
        if not changed and _state(adapter) == start:
            yield "No action changed the state, so nothing was shown. Pass actions that do."

    def repeats(self) -> Iterator[str]:
        adapter = self._keep(self._make())
        first = self._transcript(adapter)
        if self._transcript(self._keep(self._make())) != first:
            yield "Two runs differ. Take time and ids from `Sources.of(recipe)` and nowhere else."
        elif self._transcript(adapter) != first:
            yield "A second reset left something behind. It must rebuild the whole workspace."

    def independent(self) -> Iterator[str]:
        idle, busy = self._ready(), self._ready()
        before = _state(idle)
        self._play(busy)
        if _state(idle) != before:
            yield "Two adapters share state. Keep the workspace on the instance."

    def refuses(self) -> Iterator[str]:
        adapter = self._ready()
        before = _state(adapter)
        for action in _NONSENSE:
            if not isinstance(result := _outcome(adapter, action), Refusal):
                yield f"A malformed action must raise a Refusal, not give {_kind(result)}."
        if _state(adapter) != before:
            yield "A refused action changed the state. Validate before writing."

    def forks(self) -> Iterator[str]:
        adapter = self._ready()
        if hasattr(adapter, "fork"):
            branch, before = self._keep(adapter.fork()), _state(adapter)
            played = self._play(branch)
            if _state(adapter) != before:
                yield "Acting in a fork changed its origin. Copy the workspace deeply."
            elif self._play(adapter) != played:
                yield "A fork differs from its origin. Copy the clock and the ids with it."

    def withholds(self) -> Iterator[str]:
        """A search for withheld texts. It finds accidents, and cannot prove that there are none."""
        withheld = [split(field) for field in self._specification.withheld_fields]
        adapter = self._ready()
        for action in (*_NONSENSE, *self._actions):
            shown = [*_texts(without(_shown(_outcome(adapter, action))[1], withheld))]
            state = adapter.read_recorded_state().state
            public = [*_texts(without(state, withheld)), *_texts(action)]
            if any(
                len(secret) >= _TELLING and _among(secret, shown) and not _among(secret, public)
                for secret in _texts(select(state, withheld))
            ):
                yield "An answer or a refusal holds a withheld value. Keep it out of the workspace."

    def close(self) -> None:
        for adapter in self._opened:
            getattr(adapter, "close", lambda: None)()

    def _keep(self, adapter: Any) -> Any:
        self._opened.append(adapter)
        return adapter

    def _ready(self) -> Any:
        adapter = self._keep(self._make())
        adapter.reset(self._specification.recipe)
        return adapter

    def _play(self, adapter: Any) -> list[object]:
        return [
            (canonical(_shown(_outcome(adapter, action))), _state(adapter))
            for action in self._actions
        ]

    def _transcript(self, adapter: Any) -> list[object]:
        return [adapter.reset(self._specification.recipe), _state(adapter), *self._play(adapter)]


def _state(adapter: Any) -> tuple[str, bytes]:
    snapshot_id, state = adapter.read_recorded_state()
    return snapshot_id, canonical(plain(state))


def _outcome(adapter: Any, action: dict[str, Any]) -> object:
    try:
        return adapter.execute(deepcopy(action))
    except Exception as error:
        return error


def _shown(result: object) -> list[Any]:
    if isinstance(result, Executed):
        return [result.state_id, plain(result.output)]
    return [None, Envelope(result).document() if isinstance(result, Refusal) else _kind(result)]


def _kind(result: object) -> str:
    return type(result).__name__


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif is_collection(value):
        for name in names(value):
            yield from _texts(member(value, name))


def _among(part: str, texts: Sequence[str]) -> bool:
    return any(part in text for text in texts)
