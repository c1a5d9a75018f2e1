"""Packets: every decision, reason and digest, a page of whole candidates at a time.

A judgment is one flat row. Whatever that row does not imply goes into the side tables, so a
short decision costs one line and a full vector loses nothing. Until a candidate's votes are all
in, its rows say who has voted and not how.
"""

from collections.abc import Iterator
from typing import Any, Literal, Self

from pydantic import Field

from pm_core.host import Host
from pm_core.ledger import Mark, Selection
from pm_core.model import Key, Name
from pm_core.operation import operation
from pm_core.paging import Page, Pager, PageRequest
from pm_core.refusal import invalid
from pm_screen.model.judgments import Judgment
from pm_screen.model.requests import ScreeningRequest, ScreeningResult
from pm_screen.model.stored import Member
from pm_screen.operations.protocol import Brief, left_out
from pm_screen.rules import tags, tally
from pm_screen.rules.eligibility import Ballot, gist, short_vector, standing
from pm_screen.store.reviews import open_screening
from pm_screen.store.screening import Screening

Line = dict[str, str | bool | None]
_TABLES = ("rows", "adjudications", "findings", "notes", "aliases")
_MOST_BYTES = 24_000
_NO_VOTE = dict.fromkeys(("reviewer", "vote", "criterion", "reason", "assessment_digest"))


class PacketRequest(PageRequest, ScreeningRequest):
    candidate: Key | None = Field(None, description="Only this one.")
    disposition: list[
        Literal["included", "excluded", "pending", "uncertain", "conflict", "unresolved"]
    ] = Field([], description="Only these.")
    reason: Name | None = Field(
        None, description="Only those excluded primarily on this criterion."
    )
    reviewer: Name | None = Field(None, description="Show your own votes on pending candidates.")
    titles: bool = Field(False, description="Add each candidate's label and source.")


class Packet(Page, ScreeningResult):
    """`returned`, `total` and `remaining` count candidates, each of which has a row per vote."""

    protocol: Brief | None = Field(description="On the first page.")
    protocol_digest: str
    report: dict[str, int]
    rows: list[Line] = Field(
        description="candidate, disposition, source_digest, reviewer, vote, criterion, reason, "
        "assessment_digest."
    )
    adjudications: list[Line] = []
    findings: list[Line] = Field([], description="The vectors that their rows do not imply.")
    notes: list[Line] = Field([], description="Quotations, and reasons for amendments.")
    aliases: list[Line] = []

    def extent(self) -> tuple[int, int]:
        return len(self.cursors), self.total - len(self.cursors)

    def cuts(self) -> int:
        return max(len(self.cursors), 1)

    def cut(self, steps: int) -> Self:
        """Whole candidates go down to one, then the protocol, and last what no budget admits."""
        kept = max(len(self.cursors) - steps, 1)
        names = list(dict.fromkeys(row["candidate"] for row in self.rows))[:kept]
        update: dict[str, Any] = {
            table: [line for line in getattr(self, table) if line["candidate"] in names]
            for table in _TABLES
        }
        if dropped := len(self.cursors[kept:]):
            cursors, remaining = self.cursors[:kept], self.remaining + dropped
            update |= {"cursors": cursors, "remaining": remaining, "next_cursor": cursors[-1]}
        packet = self.model_copy(update=update)
        if steps < self.cuts():
            return packet
        if self.protocol and self.protocol.bulky():
            packet = packet.cut_to(left_out(self.name), protocol=None)
        if len(packet.model_dump_json(include={*_TABLES}).encode()) <= _MOST_BYTES:
            return packet
        whole = f"`pm export {self.owner_id} --kind KIND`"
        return packet.cut_to(
            f"No page can hold this candidate's findings and aliases; {whole} prints each "
            "assessment, adjudication or alias, and withholds no vote.",
            findings=[],
            aliases=[],
        )


@operation
def screening_packet(host: Host, request: PacketRequest) -> Packet:
    """Page through the candidates, with every vote, reason and digest.

    Example:
      pm screen packet review --limit 2 --budget 1600
      pm screen packet review --disposition included --titles
    """
    with host.read() as view:
        screening = open_screening(view, request.id)
        pager = Pager(request, screening.item.revision)
        own = request.reviewer and screening.slot(request.reviewer)
        total, marks = _page(screening, request, pager.after)
        names = [mark.subject for mark in marks]
        members = screening.candidates(names)
        tables: dict[str, Any] = {table: [] for table in _TABLES}
        for name, ballot in screening.ballots(names).items():
            for table, line in _lines(screening, members[name], ballot, own, request.titles):
                tables[table].append({"candidate": name, **line})
        counts = view.index.counts(screening.id, tags.STATES)
        return Packet(
            **screening.owner(),
            **pager.page(total, marks),
            **tables,
            protocol=None if request.cursor else Brief.of(screening),
            protocol_digest=screening.head["protocol_digest"],
            report=tally.dispositions(screening.head["imported"], counts),
        )


def _page(
    screening: Screening, request: PacketRequest, after: Mark | None
) -> tuple[int, list[Mark]]:
    index, states = screening.view.index, set(tags.STATES)
    if request.disposition:
        states = {tag for each in request.disposition for tag in tags.of_disposition(each)}
    if request.reason:
        if request.reason not in screening.protocol.criterion_ids:
            remedy = f"`pm screen protocol {screening.name}` lists them."
            raise invalid("reason", "is not a criterion of the protocol.", remedy)
        states = {f"{tags.PRIMARY} {request.reason}"} if "excluded" in states else set()
    if name := request.candidate:
        position = screening.candidate(name).position
        listed = index.entries(screening.id, [name])[name].tags
        marks = [] if states.isdisjoint(listed) else [Mark(position, name)]
        return len(marks), marks
    selection = Selection(screening.id, [sorted(states)])
    return index.count(selection), index.select(selection, after=after, limit=request.limit)


def _lines(
    screening: Screening, member: Member, ballot: Ballot, own: str | None, titles: bool
) -> Iterator[tuple[str, Line]]:
    protocol = screening.protocol
    disposition = standing(protocol, ballot).disposition
    shared: Line = {"disposition": disposition, "source_digest": member.source_digest}
    if titles:
        shared |= {"label": member.label, "source": spell(member.source_ref)}
    if not ballot.assessments:
        yield "rows", shared | _NO_VOTE
    for reviewer, assessment in ballot.assessments.items():
        row = shared | _NO_VOTE | {"reviewer": reviewer}
        if disposition == "pending" and reviewer != own:
            yield "rows", row | {"vote": "withheld"}
            continue
        row |= gist(protocol, assessment)._asdict()
        yield "rows", row | {"assessment_digest": assessment.assessment_digest}
        yield from _beyond_the_gist(screening, member, assessment, reviewer)
    if (ruling := ballot.adjudication) and disposition != "pending":
        line: Line = gist(protocol, ruling)._asdict() | {"rationale": ruling.rationale}
        line |= {"stale": not ballot.adjudicated(), "digest": ruling.adjudication_digest}
        yield "adjudications", line
        yield from _beyond_the_gist(screening, member, ruling, None)
    for alias in screening.aliases(member.canonical_candidate_id):
        witness = alias.witness or {}
        line = {"entry_id": alias.entry_id, "source_digest": alias.source_digest}
        yield "aliases", line | {"rule": witness.get("rule"), "reason": witness["reason"]}


def _beyond_the_gist(
    screening: Screening, member: Member, judgment: Judgment, reviewer: str | None
) -> Iterator[tuple[str, Line]]:
    """With no reviewer, the lines are the adjudication's."""
    protocol, source = screening.protocol, member.source_ref
    if judgment.vector != short_vector(protocol, source, *gist(protocol, judgment)):
        for finding in judgment.vector:
            references = [reference.model_dump() for reference in finding.evidence_refs]
            evidence = " ".join("source" if each == source else spell(each) for each in references)
            line: Line = {"criterion": finding.criterion_id, "value": finding.value}
            line |= {"evidence": evidence, "reason": finding.reason}
            yield "findings", {"reviewer": reviewer} | line
    for kind in ("quotation", "amendment_reason"):
        if text := getattr(judgment, kind, None):
            yield "notes", {"reviewer": reviewer, "kind": kind, "text": text}


def spell(reference: dict[str, Any]) -> str:
    """A reference on one line: where the content is, and then its digest."""
    where = reference.get("public_uri") or reference.get("imported")
    if where is None:
        where = "{item_id}@{item_hash}{field_pointer}".format_map(reference)
        where += f"[{reference['citation_id']}]" if "citation_id" in reference else ""
    return f"{where} sha256:{reference['content_digest']}"
