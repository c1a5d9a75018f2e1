"""Every command, in the order that a user would run them, on inputs of any size.

A story writes its inputs into a folder, yields one step after another, and is sent what each
printed. It can be told again in the same folder under another tag. The fault tests and the
benchmark of every command both play these.
"""

import json
import shlex
from itertools import takewhile
from typing import NamedTuple

from support.inputs import draw_records, write_csv, write_model, write_old_tracker

GROUPS = {"screen", "case", "episode", "package"}
GROUPS |= {"checkpoint", "hook", "ledger", "session", "task"}


class Sizes(NamedTuple):
    items: int
    records: int
    factors: int
    tasks: int
    files: int
    claims: int


TINY = Sizes(items=6, records=24, factors=4, tasks=2, files=3, claims=2)


class Step(NamedTuple):
    line: str
    writes: bool
    input: str | None

    @property
    def argv(self):
        words = shlex.split(self.line)
        return [*words, "--json"] if words[0] == "pm" else words

    @property
    def command(self):
        """Its name, such as `pm screen next`."""
        program, *words = self.line.split()
        depth = len(list(takewhile(GROUPS.__contains__, words))) + 1
        return " ".join([program, *words[:depth]])


def read(line, input=None):
    return Step(line, False, input)


def write(line, input=None):
    return Step(line, True, input if input is None or isinstance(input, str) else json.dumps(input))


def tell(story, run):
    """Play a story. `run` takes a step, and returns what it printed."""
    printed = None
    while True:
        try:
            step = story.send(printed)
        except StopIteration:
            return
        printed = run(step)


def play(user, step):
    return user.run(*step.argv, input=step.input).stdout


def data(printed):
    return json.loads(printed)["data"]


def tracker(folder, sizes, tag):
    write_old_tracker(folder / f"old{tag}", sizes.items, tag)
    item, other = f"login{tag}", f"old{tag}-2"
    yield write("pm init demo --agent-guidance add")
    yield write(f"pm import old{tag}")
    yield write(f"pm create 'Fix the login' --id {item} --op {tag}1")
    yield write(f"pm update {item} --priority 0 --op {tag}2")
    yield write(f"pm link {item} blocked_by {other} --op {tag}3")
    yield write(f"pm unlink {item} blocked_by {other} --op {tag}4")
    yield write(f"pm claim {item} --op {tag}5")
    yield write(f"pm comment {item} 'It leaked hunter-{tag}-two' --op {tag}6")
    for line in ("context", "next", "list", "search login", "verify", "package list"):
        yield read(f"pm {line}")
    for line in ("get", "history", "export"):
        yield read(f"pm {line} {item}")
    yield read("pm completion zsh")
    yield write(f"pm release {item} --op {tag}7")
    yield write(f"pm close {item} Done --op {tag}8")
    yield write(f"pm backup copy{tag}.db")
    yield write(f"pm reopen {item} --op {tag}9")
    yield write(f"pm restore copy{tag}.db")
    yield write("pm reindex")

    there = f"--pm-path colleague{tag} --author colleague"
    yield write(f"pm sync shared{tag}")
    yield write(f"pm join shared{tag} {there}")
    yield write(f"pm update {item} --priority 3 --op {tag}10 {there}")
    yield write(f"pm update {item} --priority 4 --op {tag}11")
    yield write(f"pm sync shared{tag} {there}")
    yield write(f"pm sync shared{tag}")
    yield read("pm conflicts")
    yield write(f"pm resolve {item} --keep-author colleague --op {tag}12")
    yield write("pm redact", f"hunter-{tag}-two")


def screening(folder, sizes, tag):
    review, records = f"review{tag}", draw_records(sizes.records, tag)
    later = draw_records(sizes.records // 10, f"later{tag}")
    plan = {"question": "Which?", "criteria": ["Is a trial"], "reviewer_slots": ["one", "two"]}
    (folder / "protocol.json").write_text(json.dumps(plan))
    write_csv(folder / f"{tag}.csv", records)
    write_csv(folder / f"later{tag}.csv", later)
    votes = [{"title": r["title"], "asreview_label": r["label"]} for r in records[8:]]
    write_csv(folder / f"votes{tag}.csv", votes[: len(votes) // 2])
    yield write("pm init")
    for line in ("read", "dedupe", "simulate"):
        yield read(f"pm screen {line} {tag}.csv")
    files = f"--protocol protocol.json --records {tag}.csv"
    yield write(f"pm screen create --id {review} --op birth --dedupe {files}")
    titles = {"protocol": plan, "records": [{"title": record["title"]} for record in later]}
    yield write(f"pm screen import --id other{tag} --op birth --input -", titles)

    ticket = data((yield read(f"pm screen next {review} --reviewer one")))["rows"][0]["ticket"]
    yield write(f"pm screen decide {review} --ticket {ticket} --decision include --op include")
    offer = json.loads((yield read(f"pm screen next {review} --reviewer two")))
    entry = offer["data"]["candidate"]
    finding = {"criterion_id": "c1", "value": "not_met", "reason": "A survey"}
    judgment = {
        "candidate": entry["canonical_candidate_id"],
        "vector": [finding | {"evidence_refs": [entry["source_ref"]]}],
    }
    pins = {name: offer["data"][name] for name in ("protocol_digest", "source_digest", "reviewer")}
    guard = f"--revision {offer['revision']} --input -"
    yield write(f"pm screen assess {review} --op assess {guard}", judgment | pins)
    yield read(f"pm screen conflicts {review}")
    page = json.loads((yield read(f"pm screen packet {review} --disposition conflict")))
    weighed = {"assessment_digests": [row["assessment_digest"] for row in page["data"]["rows"]]}
    guard = f"--revision {page['revision']} --rationale 'It is a survey' --input -"
    yield write(f"pm screen resolve {review} --op resolve {guard}", judgment | weighed)

    for reviewer in plan["reviewer_slots"]:
        whose = f"--reviewer {reviewer} --criterion c1 --op {reviewer}"
        yield write(f"pm screen import-votes {review} votes{tag}.csv {whose}")
    yield write(f"pm screen rank {review} --reviewer one --op rank")
    for line in ("report", "protocol", "check", "duplicates"):
        yield read(f"pm screen {line} {review}")
    yield write(f"pm screen revise {review} --op revise --input -", {"protocol": {"question": "?"}})
    yield write(f"pm screen update {review} --op update --records later{tag}.csv")
    yield write(f"pm screen union --id all{tag} --op birth --from {review} --from other{tag}")
    yield write(f"pm screen export {review} -o {tag}.xlsx")
    yield write(f"pm screen advance {review} --op advance --leave-unscreened")
    yield write(f"pm screen prisma {review} --svg {tag}.svg")


def suites(folder, sizes, tag):
    suite = f"suite{tag}"
    write_model(folder / f"{tag}.pict", sizes.factors, tag)
    yield write("pm init")
    (folder / f"{tag}.tsv").write_text((yield read(f"pm case generate {tag}.pict")))
    yield read(f"pm case measure {tag}.pict {tag}.tsv")
    yield write(f"pm case create {suite} --op birth --model {tag}.pict")
    proposal = data((yield read(f"pm case propose {suite}")))["proposal"]
    yield write(f"pm case select {suite} --op plan --proposal {proposal}")
    cases = json.loads((yield read(f"pm case export {suite} --format json")))
    outcomes = [{"case_id": case["case_id"], "result": "pass"} for case in cases[::2]]
    outcomes[0]["result"] = "fail"
    yield write(f"pm case record {suite} --op run --input -", {"outcomes": outcomes})
    for line in ("coverage", "packet", "outcomes", "pairs", "curve"):
        yield read(f"pm case {line} {suite}")
    yield read(f"pm case explain {suite} --value f0=a --value f1=a")
    yield read(f"pm case recover {suite} --op run")
    yield write(f"pm case successor {suite} --id next{tag} --op birth")


def episodes(folder, sizes, tag):
    task = f"tasks{tag}/triage-5-0000.json"
    family = f"--family triage --count {sizes.tasks} --seed 5"
    yield write(f"pm episode generate {family} --out tasks{tag}")
    yield read(f"pm episode check {task}")
    yield write(f"pm episode run {task} --policy reference --out run{tag}.json")
    yield read(f"pm episode replay run{tag}.json")
    yield write(f"pm episode eval tasks{tag} --policy reference --jobs 1")


def memory(folder, sizes, tag):
    for number in range(sizes.files):
        path = folder / f"src{tag}/{number // 50}/{number}.txt"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"{number}\n" * 400)
    yield write("memprove init --client claude")
    yield write(f"memprove begin --new-task 'Harden {tag}' --op {tag}1")
    yield write("memprove run --test --test-cases 1 -- python -S -c pass")
    for first in range(0, sizes.claims, 50):
        numbers = range(first, min(first + 50, sizes.claims))
        facts = " ".join(f"--fact 'Record {number} round-trips.'" for number in numbers)
        yield write(f"memprove checkpoint create {facts} --next 'Fuzz it.' --op {tag}c{first}")
    yield write(f"memprove decide 'Keep the header.' --op {tag}2")
    for line in ("resume --pack", "task list", "ledger verify"):
        yield read(f"memprove {line}")
    yield read("memprove hook session-start", json.dumps({"cwd": str(folder)}))
    (folder / f"src{tag}/0/0.txt").write_text("edited\n")
    yield write("memprove rerun")
    yield write(f"memprove sync .memprove/shared{tag}")
    yield write(f"memprove session end 1 --abandoned --op {tag}3")
    yield write(f"memprove begin --op {tag}4")
    yield write(f"memprove task transition --to blocked --op {tag}5")
    yield write(f"memprove task transition --to in_progress --op {tag}6")
    yield write(f"memprove task complete --op {tag}7")
    yield write(f"memprove end --op {tag}8")


STORIES = {
    "pm-core": tracker,
    "pm-screen": screening,
    "pm-case": suites,
    "pm-episodes": episodes,
    "memprove": memory,
}
