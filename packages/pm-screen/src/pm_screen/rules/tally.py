"""From the counts of tags to the counts of a report."""

from collections import Counter, defaultdict
from collections.abc import Mapping

from pm_screen.rules import tags


def dispositions(imported: int, counts: Counter[str]) -> dict[str, int]:
    """The terms of the two conservation equations."""
    canonical = sum(counts[state] for state in tags.STATES)
    return {
        "imported": imported,
        "canonical": canonical,
        "aliases": imported - canonical,
        "included": counts["included"],
        "excluded": counts["excluded"],
        "pending": counts["pending"] + counts[tags.UNREAD],
        "uncertain": counts["uncertain"],
        "conflict": counts["conflict"],
    }


def under(kind: str, counts: Counter[str]) -> dict[str, int]:
    """The counts of one kind of tag by the rest of the tag, the largest first."""
    ordered = sorted(counts.items(), key=lambda pair: (-pair[1], pair[0]))
    return {tag.partition(" ")[2]: n for tag, n in ordered if tag.startswith(f"{kind} ")}


def vote_tables(counts: Counter[str]) -> dict[str, dict[tuple[str, str], int]]:
    """For each two reviewers, how often they cast each pair of votes."""
    tables: defaultdict[str, dict[tuple[str, str], int]] = defaultdict(dict)
    for rest, n in under(tags.PAIR, counts).items():
        reviewers, first, second = rest.rsplit(" ", 2)
        tables[reviewers][first, second] = n
    return dict(sorted(tables.items()))


def cohens_kappa(table: Mapping[tuple[str, str], int]) -> float | None:
    """Agreement beyond chance. It is undefined when both only ever cast one and the same vote."""
    rows: Counter[str] = Counter()
    columns: Counter[str] = Counter()
    for (first, second), n in table.items():
        rows[first] += n
        columns[second] += n
    total = rows.total()
    agreed = sum(table.get((vote, vote), 0) for vote in rows) * total
    by_chance = sum(rows[vote] * columns[vote] for vote in rows)
    return None if by_chance == total**2 else (agreed - by_chance) / (total**2 - by_chance)
