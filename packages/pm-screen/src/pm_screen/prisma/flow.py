"""The counts of a PRISMA 2020 flow, which must add up."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Self

from pydantic import Field, NonNegativeInt, model_validator

from pm_core.model import Frozen
from pm_screen.model.stored import Method
from pm_screen.rules import tags, tally

METHODS: Mapping[Method, str] = {
    "websites": "Websites",
    "organisations": "Organisations",
    "citations": "Citation searching",
}


class Column(Frozen):
    """Each main box, less its side box and those waiting, gives the next."""

    sources: dict[str, NonNegativeInt] = Field(description="Records from each file or method.")
    duplicates: NonNegativeInt
    removed_other: NonNegativeInt = 0
    screened: NonNegativeInt = Field(description="Records that reached screening.")
    excluded: NonNegativeInt = Field(description="Records excluded on title and abstract.")
    awaiting_screening: NonNegativeInt = Field(default=0, description="Not yet settled there.")
    sought: NonNegativeInt
    not_retrieved: NonNegativeInt = 0
    awaiting_assessment: NonNegativeInt = Field(default=0, description="Sought, and not settled.")
    assessed: NonNegativeInt = Field(description="Reports settled on their full text.")
    reports_excluded: dict[str, NonNegativeInt] = Field(default={}, description="By reason.")
    included: NonNegativeInt = Field(description="Reports included.")

    @property
    def identified(self) -> int:
        return sum(self.sources.values())

    @model_validator(mode="after")
    def _adds_up(self) -> Self:
        left = {
            "screened": self.identified - self.duplicates - self.removed_other,
            "sought": self.screened - self.excluded - self.awaiting_screening,
            "assessed": self.sought - self.not_retrieved - self.awaiting_assessment,
            "included": self.assessed - sum(self.reports_excluded.values()),
        }
        for name, count in left.items():
            if getattr(self, name) != count:
                raise ValueError(f"the boxes above leave {count} for `{name}`")
        return self


class Flow(Column):
    """The column of databases and registers, and beside it any other."""

    other_methods: Column | None = Field(default=None, description="What no database found.")
    studies: NonNegativeInt | None = Field(default=None, description="If fewer than the reports.")

    @property
    def columns(self) -> list[Column]:
        return [self, self.other_methods] if self.other_methods else [self]

    @property
    def waiting(self) -> int:
        return sum(each.awaiting_screening + each.awaiting_assessment for each in self.columns)

    @property
    def unfinished(self) -> bool:
        return self.waiting > 0

    @property
    def notice(self) -> str:
        return f"Unfinished review: {self.waiting:,} awaiting a decision"

    @property
    def included_reports(self) -> int:
        return sum(each.included for each in self.columns)

    @property
    def included_studies(self) -> int:
        return self.included_reports if self.studies is None else self.studies

    @model_validator(mode="after")
    def _no_more_studies_than_reports(self) -> Self:
        if self.included_studies > self.included_reports:
            raise ValueError("there are more studies than reports of them")
        return self


def count_column(
    sources: Mapping[str, int], titles: Counter[str], texts: Counter[str], labels: Mapping[str, str]
) -> Column:
    """A column, from the counts of its candidates' tags at each stage."""
    first = tally.dispositions(sum(sources.values()), titles)
    sought, assessed = first["included"] + first["uncertain"], texts["included"] + texts["excluded"]
    return Column(
        sources=dict(sources),
        duplicates=first["aliases"],
        screened=first["canonical"],
        excluded=first["excluded"],
        awaiting_screening=first["pending"] + first["conflict"],
        sought=sought,
        not_retrieved=texts[tags.NOT_RETRIEVED],
        awaiting_assessment=sought - assessed - texts[tags.NOT_RETRIEVED],
        assessed=assessed,
        reports_excluded=summed(
            (labels.get(c, c), n) for c, n in tally.under(tags.PRIMARY, texts).items()
        ),
        included=texts["included"],
    )


def summed(counts: Iterable[tuple[str, int]]) -> dict[str, int]:
    total: Counter[str] = Counter()
    for name, count in counts:
        total[name] += count
    return dict(total)
