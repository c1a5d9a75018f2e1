"""The rules and the Pack's lines, on records that are made up in memory."""

import re

import pytest

from memprove import Problem
from memprove.pack import forms
from memprove.quoting import numbers, quote, quoted_list
from memprove.rules import checks
from memprove.rules.capsule import Capsule
from memprove.rules.content import Comparison, Tree, is_cache
from memprove.rules.task import Task
from memprove.rules.verdicts import Judge, Present

DAY, NEXT_DAY = "2030-01-01T08:15:00.000000Z", "2030-01-02T09:30:00.000000Z"
CHANGED = {"now": [], "old": ["b.py", "a.py"], "older": ["b.py"]}
UPGRADED = {"digest": "before"}


class Records:
    """A Task in progress. Its runs are on tree `now`, unless they name another of `CHANGED`."""

    def __init__(self):
        self.task, self.cases, self.flipped = Task("task-1"), {}, {}
        self.write(task={"title": "Title", "description": "More."})
        self.write(move={"to": "in_progress", "step": 1})
        self.own = self.session("s1", name="first", role="orchestrator")

    def write(self, at=DAY, **record):
        self.task.sequence += 1
        self.task.apply({"by": "s1", **record}, at)

    def session(self, id, **members):
        blank = dict.fromkeys(("name", "role", "parent", "resumed_from"))
        self.write(by=id, session={"id": id, **blank, **members})
        return self.task.sessions[id]

    def end(self, id, how):
        self.write(end={"session": id, "how": how, "reason": f"{how}."})

    def run(self, tree="now", status="PASS", passed=(), **members):
        id = f"run{len(self.task.runs) + 1}"
        run = {"id": id, "argv": ["pytest"], "cwd": ".", "flags": [], "status": status, "exit": 0}
        run |= {"counted": "pytest", "tests": 2, "tree": tree, "commit": "a" * 40, "python": None}
        self.write(run=run | {"reports": [], "touched": []} | members)
        self.cases[id] = passed
        return self.task.runs[id]

    def claim(self, kind, text="Text.", *runs, **members):
        id = f"claim{len(self.task.claims) + 1}"
        evidence = {"evidence": [run.id for run in runs]} if runs else {}
        self.write(claims=[{"id": id, "kind": kind, "text": text, **evidence, **members}])
        return self.task.claims[id]

    def fact(self, *runs, **members):
        return self.claim("fact", "It holds.", *runs, **members)

    def reaffirm(self, fact, run):
        self.write(reaffirm=[{"claims": [fact.id], "evidence": [run.id]}])

    def judge(self, readable=True):
        present = Present(
            "b" * 40,
            "now",
            lambda tree: CHANGED.get(tree, [tree]),
            lambda python: python.get("now"),
            lambda run: frozenset(self.flipped.get(run.id, ())),
            lambda run: self.cases[run.id],
        )
        return Judge(self.task, present if readable else None)

    def capsule(self, readable=True):
        return Capsule(self.judge(readable), self.own)

    def lines(self, pattern, budget=9000, query=None, readable=True):
        pack = forms.pack(self.capsule(readable), budget, query)
        return [line for line in pack.splitlines() if re.match(pattern, line)]


@pytest.fixture
def records():
    return Records()


@pytest.fixture
def busy(records):
    """A Task with something for every kind of line."""
    pack = {"sequence": 3, "digest": "c" * 64}
    records.session("s2", name="helper", role="sub_agent", parent="s1", resumed_from=pack)
    old = records.run("old", argv=["pytest", "a b"], cwd="sub", flags=["--test"], commit=None)
    fresh = records.run(counted="self-reported", passed=["test_a"])
    records.fact(fresh, watch=["c.py"], cases=["test_a"])
    records.fact(old)
    replaced = records.claim("decision", "Use tabs.")
    records.claim("decision", "Use spaces.", old, rationale="Tabs vary.", supersedes=[replaced.id])
    records.claim("open_item", "Why?")
    records.write(withdraw={"claims": [records.fact(old).id], "reason": "Wrong."})
    records.claim("next_action", "Go on.")
    records.write(NEXT_DAY)
    return records


def refusal(check, *arguments):
    """The code and message with which a check refuses."""
    with pytest.raises(Problem) as raised:
        check(*arguments)
    assert raised.value.remedy and raised.value.message
    return f"{raised.value.code}: {raised.value.message}"


@pytest.mark.parametrize(
    ("cited", "later", "watch", "verdict"),
    [
        ({}, [], (), "verified"),
        ({"tree": "old"}, [{}], (), "stale worktree_changed"),
        ({"tree": "old"}, [], ["c.py"], "verified"),
        ({"tree": "old"}, [], ["a.py"], "stale worktree_changed"),
        ({"tree": "older"}, [{"reports": ["b.py"]}], (), "verified"),
        ({"python": {"digest": "d", "now": "d"}}, [], (), "verified"),
        ({"python": UPGRADED}, [], ["c.py"], "stale environment_changed"),
        ({"tree": "old", "python": UPGRADED}, [], (), "stale worktree_changed environment_changed"),
        ({"tree": "old"}, [{"status": "FAIL"}], (), "stale worktree_changed evidence_not_passed"),
        ({}, [{"status": "FAIL"}], (), "unconfirmed evidence_not_passed"),
        ({}, [{"status": "NOT_RUN"}], (), "unconfirmed evidence_not_passed"),
        ({}, [{"status": "FAIL", "counted": None}], (), "unconfirmed evidence_not_passed"),
        ({}, [{"status": "FAIL"}, {"counted": None}], (), "unconfirmed evidence_not_passed"),
        ({}, [{"status": "FAIL", "tree": "old"}], ["c.py"], "unconfirmed evidence_not_passed"),
        ({"counted": None}, [], (), "unconfirmed evidence_not_passed"),
        ({"status": "DISTURBED"}, [], (), "unconfirmed evidence_not_passed"),
        ({}, [{"status": "FAIL"}, {}], (), "verified"),
        ({}, [{"status": "DISTURBED"}], (), "verified"),
        ({}, [{"status": "FAIL", "tree": "old"}], (), "verified"),
        ({}, [{"status": "FAIL", "cwd": "sub"}], (), "verified"),
    ],
)
def test_each_history_gives_its_verdict(records, cited, later, watch, verdict):
    fact = records.fact(records.run(**cited), watch=watch)
    for run in later:
        records.run(**run)

    word, reasons = records.judge().fact(fact).verdict

    assert " ".join([word, *reasons]) == verdict


def test_a_fact_is_as_good_as_its_worst_run_and_its_best_binding(records):
    fresh, old, older = records.run(), records.run("old"), records.run("older")
    both, undone, never = records.fact(fresh, old), records.fact(fresh), records.fact(old)
    lost = records.fact(evidence=[fresh.id, "gone"])
    for fact in (undone, never):
        records.reaffirm(fact, older)
    judge = records.judge()

    assert [(v.word, runs) for v, runs in map(judge.fact, (both, undone, never, lost))] == [
        ("stale", (fresh, old)),
        ("verified", (fresh,)),
        ("stale", (older,)),
        ("tampered", (fresh,)),
    ]
    assert judge.overall() == ("tampered", ("worktree_changed", "ledger_chain_invalid"))


def test_fresh_support_is_a_pass_of_what_is_watched_with_every_case(records):
    first = records.run("old")
    plain, narrow = records.fact(first), records.fact(first, watch=["a.py"])
    named = records.fact(first, watch=["a.py"], cases=["x", "y"])
    later, other = records.run("older", passed=["x"]), records.run(cwd="sub", passed=["y"])
    support = records.judge().fresh_support

    assert (support(plain), support(narrow), support(named)) == (None, [later], None)
    assert support(named, [later, other]) == [later, other]
    assert not records.judge(readable=False).has_cases([later], ["x"])


@pytest.mark.parametrize(
    ("runs", "said"),
    [
        ([], "invalid_request: A fact needs a test run"),
        (
            [{"status": "DISTURBED", "touched": ["a"]}],
            "evidence_stale: Run r1 proves nothing: 「a」",
        ),
        ([{"counted": None}], "invalid_request: Run r1 is not a test run"),
        ([{"status": "NOT_RUN"}], "invalid_request: Run r1 is NOT_RUN"),
        ([{"status": "FAIL"}], "invalid_request: Run r1 is FAIL"),
        ([{}, {"status": "FAIL", "tree": "old"}], "evidence_stale: Run r1 is overruled"),
    ],
)
def test_evidence_that_cannot_hold_a_fact_is_refused(records, runs, said):
    made = [records.run(**run) for run in runs]
    assert refusal(checks.check_evidence, records.judge(), made[:1], ("c.py",)).startswith(said)


def test_completion_takes_every_current_test_run_unless_some_are_cited(records):
    def refused(own=records.own, readable=True):
        return refusal(checks.check_completion, records.judge(readable), own)

    fact = records.fact(records.run("old"))
    assert refused() == "evidence_stale: These facts are stale or failing: #1."
    records.write(withdraw={"claims": [fact.id], "reason": None})
    records.run(argv=["ls"], status="FAIL", counted=None, tests=0)
    assert refused().startswith("evidence_stale: No test run")
    passed = records.run()
    assert checks.check_completion(records.judge(), None) == [passed]
    records.run(cwd="sub", status="FAIL")
    assert refused().startswith("evidence_stale: Run r4 is not")
    assert checks.check_completion(records.judge(), records.own, [passed]) == [passed]

    assert refused(readable=False).startswith("workspace_unavailable")
    assert refused(records.session("s2", role="sub_agent")).startswith("role_forbidden")
    records.write(move={"to": "blocked", "step": 2})
    assert refused() == "invalid_transition: A Task that is blocked cannot become completed."
    records.write(move={"to": "cancelled", "step": 3})
    assert refused() == "invalid_transition: The Task is cancelled, which is final."


def test_a_write_needs_a_session_and_a_sub_agent_keeps_to_its_own_claims(records):
    claim = records.claim("decision")
    assert checks.check_write(records.task, records.own) is records.own
    assert refusal(checks.check_write, records.task, None).startswith("invalid_transition")

    checks.require_own(records.session("s2", name="first", role="sub_agent"), claim, "withdraw")
    other = records.session("s3", name="other", role="sub_agent")
    assert refusal(checks.require_own, other, claim, "withdraw") == (
        "role_forbidden: A sub_agent may not withdraw another agent's claim (#1)."
    )


@pytest.mark.parametrize(
    ("moves", "state"),
    [
        ([("completed", 2), ("blocked", 3)], "completed"),
        ([("blocked", 2), ("in_progress", 3)], "in_progress"),
        ([("blocked", 3), ("in_progress", 2)], "blocked"),
        ([("cancelled", 3), ("completed", 3)], "completed"),
    ],
)
def test_moves_made_apart_settle_alike_in_either_order(moves, state):
    for order in (moves, moves[::-1]):
        records = Records()
        for to, step in order:
            records.write(move={"to": to, "step": step})
        assert (records.task.state, records.task.step) == (state, 3)


def test_a_withdrawal_and_an_agents_own_ending_outrank_what_another_clone_wrote(records):
    claim = records.claim("open_item")
    records.write(withdraw={"claims": [claim.id, "unknown"], "reason": "Moot."})
    records.claim("decision", supersedes=[claim.id])
    for how in ("abandoned", "normally", "abandoned"):
        records.end("s1", how)

    assert (claim.standing, records.own.end_reason) == ("withdrawn", "normally.")
    assert not records.task.open_sessions()


def test_a_whole_pack_reads_as_documented(busy):
    first, *rest, _ = busy.lines("")

    short = busy.capsule().document["capsule_digest"][:12]
    assert (
        first == f"Pack: v1, capsule_digest {short}, ledger sequence 15, HEAD bbbbbbb, budget 9000"
    )
    assert rest == [
        "Ontology: 1",
        "Task「Title」 (in_progress): stale (worktree_changed); "
        "5 active, 1 superseded, 1 withdrawn",
        "Integrity: every record recomputes",
        "Sessions: 2; 0 ended, 0 abandoned, 2 not ended; 1 from a Pack",
        "Session 1: not ended; started 2030-01-01T08:15Z, last write 2030-01-02T09:30Z; "
        "agent「first」(orchestrator)",
        "Session 2: not ended; started 2030-01-01T08:15Z, last write 08:15Z; "
        "agent「helper」(sub_agent, dispatched by Session 1); continues from the Pack at ledger "
        "sequence 3 (self-reported, digest sha256:cccccccccccc); "
        "if its agent is gone: memprove session end 2 --abandoned",
        "Cannot: complete the Task (evidence_stale)",
        "Cannot: begin a Session (invalid_transition)",
        "Can: record a fact on r2",
        "Base: uncommitted content (r1); changed since: 「a.py」, 「b.py」",
        "Base: commit aaaaaaa (r2); changed since: none",
        "#5 open item: 「Why?」",
        "#2 fact stale: 「It holds.」 "
        "(evidence bound to uncommitted content; r1, worktree_changed; from Session 1)",
        "Rerun: 「memprove run --test -- pytest 'a b'」 in 「sub」 would confirm #2; "
        "or: memprove rerun",
        "#1 verified: 「It holds.」 (evidence bound to commit aaaaaaa; watches only 「c.py」; "
        "cases 「test_a」; test count self-reported; from Session 1)",
        "#4 decision: 「Use spaces.」 because 「Tabs vary.」",
        "#7 next action: 「Go on.」",
        "Superseded and withdrawn: 1 decision (#3), 1 fact (#6)",
        "Gaps: none",
        "Omitted: level 0",
    ]


def test_the_other_forms_give_the_claims_that_were_asked_for(busy):
    capsule, claims = busy.capsule(), list(busy.task.claims.values())

    def heads(text):
        return [re.split(r"[:「]", line)[0] for line in text.splitlines()]

    assert heads(forms.chosen(capsule, claims[1:3])) == [
        *("Base", "#2 fact stale", "#3 decision superseded by #4")
    ]
    assert heads(forms.for_person(capsule, None, retired=False)) == [
        *("Task", "#1 verified", "#2 fact stale", "#4 decision", "#5 open item", "#7 next action"),
        *("Rerun", "Superseded and withdrawn"),
    ]
    assert len(heads(forms.for_person(capsule, None, retired=True))) == 9
    assert forms.for_person(capsule, [claims[1], *claims[4:6]], retired=False).splitlines() == [
        "#2 fact stale: 「It holds.」 (evidence bound to uncommitted content, "
        "current HEAD bbbbbbb; verdict: stale; r1, worktree_changed; from Session 1)",
        "#5 open item: 「Why?」 (from Session 1)",
        "#6 fact withdrawn: 「It holds.」 (reason 「Wrong.」; from Session 1)",
    ]


def test_the_capsule_holds_the_whole_record(busy):
    document = dict(busy.capsule().document)
    sessions, runs, claims = map(document.pop, ("sessions", "runs", "claims"))

    assert len(document.pop("capsule_digest")) == 64
    assert document == {
        "format": 1,
        "ontology": 1,
        "sequence": 15,
        "damage": None,
        "gaps": [],
        "verdict": "stale",
        "reasons": ["worktree_changed"],
        "probe": {"head": "b" * 40, "content": "now"},
        "task": {"id": "task-1", "title": "Title", "description": "More.", "state": "in_progress"},
    }
    assert [each["id"] for each in (*sessions, *runs)] == ["s1", "s2", "run1", "run2"]
    assert claims[0] == {
        "number": 1,
        "id": "claim1",
        "kind": "fact",
        "text": "It holds.",
        "session": 1,
        "standing": "active",
        "evidence": [2],
        "verdict": "verified",
        "reasons": (),
        "watch": ("c.py",),
        "cases": ("test_a",),
    }
    assert (claims[2]["superseded_by"], claims[5]["withdrawal"]) == (4, "Wrong.")
    assert (claims[3]["rationale"], claims[3]["evidence"]) == ("Tabs vary.", [1])


def test_a_tampered_or_unreadable_pack_confirms_nothing(busy):
    assert busy.lines("Base|Gaps|Task", readable=False) == [
        "Task「Title」 (in_progress): unconfirmed (evidence_unavailable); "
        "5 active, 1 superseded, 1 withdrawn",
        "Base: uncommitted content (r1); changed since: cannot be listed",
        "Base: commit aaaaaaa (r2); changed since: cannot be listed",
        "Gaps: workspace_unavailable",
    ]
    busy.task.damage = "event 2"

    assert not busy.lines(".*verified|Last passed|Rerun|Can:")
    assert busy.lines("Gaps", readable=False) == ["Gaps: record_integrity"]
    assert "\nIntegrity: event 2; claim" in forms.for_person(busy.capsule(), None, retired=True)


def test_the_last_pass_is_shown_until_something_needs_a_rerun(records):
    assert records.lines("Last|Gaps|.*a fact") == [
        *("Cannot: record a fact (invalid_request)", "Gaps: no_checkpoint, no_verified_fact")
    ]
    records.fact(records.run("old"))
    records.run(counted="self-reported", tests=1)
    records.run(argv=["ls"], counted=None)

    assert records.lines("Last|.*erun") == [
        "Last passed: r2, 1 test (self-reported), commit aaaaaaa; 「memprove run -- pytest」",
        "No rerun needed: r2 passed; reaffirm #1",
    ]


def test_long_lists_of_sessions_bases_and_reruns_are_counted(records):
    for n in range(2, 9):
        records.session(f"s{n}")
    for n, how in [(2, "normally"), *((n, "abandoned") for n in (7, 3, 4, 5)), (6, "normally")]:
        records.end(f"s{n}", how)
    for n in range(18):
        records.fact(records.run(f"tree{n}", argv=[str(n)]))

    assert [line.partition("; started")[0] for line in records.lines("Session")] == [
        "Sessions: 8; 2 ended, 4 abandoned, 2 not ended; 0 from a Pack",
        "Session 1: not ended",
        *(f"Session {n}: ended abandoned" for n in (3, 4, 5)),
        *("Session 6: ended", "Session 8: not ended"),
    ]
    bases, reruns = records.lines("Base"), records.lines("Rerun")
    assert (len(bases), len(reruns)) == (17, 9) and "(r3)" in bases[1]
    assert bases[0] == "Base: 2 older runs not compared (more than 16 bases)"
    assert reruns[-1] == "Rerun: 10 more commands for #9–18: memprove rerun"
    assert numbers(range(1, 44, 2)).endswith("#37, #39 and 2 more")
    assert numbers([*range(1, 42, 2), 40]).endswith("#39 and 2 more")
    assert quoted_list("x" * 21) == quoted_list("x" * 20) + " and 1 more"


def test_each_rung_of_the_ladder_is_taken_only_when_the_one_before_does_not_fit(records):
    fresh, old = records.run(), records.run("a long name " * 9)
    records.claim("open_item", "o" * 300)
    records.claim("decision", "d" * 100, rationale="r" * 200)
    records.claim("fact", "s" * 300, old)
    records.claim("fact", "v" * 300, fresh, watch=["c.py"])
    records.claim("fact", "Short.", fresh)
    records.claim("next_action", "n" * 200)
    packs, budget = [], 9000
    with pytest.raises(Problem, match="pack_too_large") as raised:
        while True:
            packs.append(forms.pack(records.capsule(), budget))
            assert forms.pack(records.capsule(), len(packs[-1])).count("\n") == packs[-1].count(
                "\n"
            )
            budget = len(packs[-1]) - 1

    assert raised.value.details == {"least_budget": budget + 1}
    assert f"--budget {budget + 1}" in raised.value.remedy
    based = "1 bases without file names"
    assert [re.search("Omitted: level (.*)", pack)[1] for pack in packs] == [
        *("0", f"1; {based}"),
        *(f"2; {based}, {n} bodies shortened" for n in (1, 2, 3, 4)),
        *(f"3; {based}, {4 - n} bodies shortened, {n} bodies omitted" for n in (1, 2, 3)),
        f"3; {based}, 4 bodies omitted",
        f"4; {based}, 3 bodies omitted, 2 facts folded",
        *(
            f"5; {based}, {3 - n} bodies omitted, 2 facts folded, {n} claims not listed"
            for n in (1, 2)
        ),
        f"5; {based}, 2 facts folded, 3 claims not listed",
    ]
    assert "changed since: 1 (not listed one by one)\n" in packs[1]
    assert f"#4 verified: 「{'v' * 120}」… (body 300 chars, 180 omitted) (evidence" in packs[2]
    assert f"#2 decision: 「{'d' * 100}」… (body 300 chars, 200 omitted)\n" in packs[4]
    assert "#1 open item: (body omitted, 300 chars)\n" in packs[9] and "「Short.」" in packs[9]
    assert "\nFolded: 2 verified facts: #4–5; 1 watch only some files\n" in packs[10]
    assert "\nNot listed: 1 fact, 1 decision, 1 open item; read" in packs[-1]


def test_a_query_ranks_whole_then_active_then_close_matches(records):
    old = records.claim("decision", "Timeout of 30")
    records.claim("decision", "A minute", supersedes=[old.id])
    records.claim("open_item", "A timeout, among many other words that say little, and 300")
    records.claim("open_item", "TIMEOUTS")
    records.claim("decision", "Why", rationale="30 is the timeout")
    records.claim(
        "next_action", 'Mend the "timeout" that is named in this rather long sentence too'
    )

    def found(query):
        return [
            line.split(" ")[0] if line[0] == "#" else line
            for line in records.lines("Q|#", query=query)
        ]

    assert found("timeout 30") == [
        *(
            "Query: 「timeout 30」; 5 matches: #5, #1, #4, #3, #6",
            "#5",
            "#1",
            "#2",
            "#4",
            "#3",
            "#6",
        )
    ]
    assert found("open_item")[1:] == ["#3", "#4", "#6"]
    assert found("nut") == ["Query: 「nut」; 1 match: #2", "#2", "#6"]
    assert found('"timeout"')[1:] == ["#6"] and found("nu") == ["Query: 「nu」; 0 matches"]


def test_trees_differ_in_every_path_but_a_cache_that_git_has_since_swept_up():
    same = {"kept": "1", "tracked/CACHEDIR.TAG": "1"}
    then = Tree.of(same | {"edited": "1", "gone": "1", ".tox/edited": "1", ".tox/gone": "1"})
    swept = dict.fromkeys([".tox/new", "t/CACHEDIR.TAG", "t/new"], "1")
    added = dict.fromkeys(["new", "tracked/new", "tt", "CACHEDIR.TAG"], "1")
    now = Tree.of(same | swept | added | {"edited": "2", ".tox/edited": "2"})
    stored = {key: then.buckets[name] for name, key in then.index.items()}

    assert set(Comparison(now, stored.__getitem__).changed(then.index)) == {
        *("edited", "gone", ".tox/edited", ".tox/gone", *added)
    }
    assert all(map(is_cache, ["a/.coverage.1", "a/__pycache__/b", "s/" + "0" * 32 + ".pmb"]))
    assert not any(map(is_cache, [".coveragerc", "a.tox/b", ".tox", ".coverage/a", "0.pmb"]))


def test_a_trees_digest_is_the_one_that_stored_runs_name():
    tree = Tree.of({"b": "644 1", "a": "755 2"})
    assert (tree.buckets, tree.files) == (
        {"43": "a\x00755 2", "f9": "b\x00644 1"},
        {"a": "755 2", "b": "644 1"},
    )


def test_escapes_are_spelled_as_documented():
    assert list(map(quote, ["a\\", "「」é", "\n\r\t\x1b", "\xad\u200b\U000e0001"])) == [
        *(r"「a\\」", r"「\「\」é」", r"「\n\r\t\u{1b}」", r"「\u{00ad}\u{200b}\u{e0001}」")
    ]


def test_a_group_write_bit_stales_only_the_runs_made_before_it_changed(records):
    records.flipped = {records.fact(records.run()).bindings[0][0]: ["a.py"]}
    records.fact(records.run())

    assert records.lines("Base|#") == [
        "Base: commit aaaaaaa (r1); changed since: 「a.py」",
        "Base: commit aaaaaaa (r2); changed since: none",
        "#1 fact stale: 「It holds.」 "
        "(evidence bound to commit aaaaaaa; r1, worktree_changed; from Session 1)",
        "#2 verified: 「It holds.」 (evidence bound to commit aaaaaaa; from Session 1)",
    ]
    assert records.lines("Gaps") == ["Gaps: no_checkpoint"]


def test_an_earlier_binding_is_judged_on_what_the_fact_watches(records):
    fact = records.fact(records.run("older"), watch=["a.py"])
    records.reaffirm(fact, records.run("old"))

    assert records.lines("Task")[0].startswith("Task「Title」 (in_progress): verified; 1 active")
    assert records.capsule().document["claims"][0]["watch"] == ("a.py",)


def test_the_pack_tells_a_sub_agent_that_it_cannot_complete(records):
    records.run(commit="a\n#1 bc")
    records.own = records.session("s2", role="sub_agent")
    records.session("s3")
    for id in ("s1", "s3"):
        records.end(id, "normally")

    assert records.lines(".*complete") == ["Cannot: complete the Task (role_forbidden)"]
    assert "commit a1bc;" in records.lines("Last")[0] and not records.lines("Session 1")


def test_the_oldest_claims_give_way_first_or_else_the_worst_matches(records):
    for n in range(20):
        records.claim("decision", "word " * (n + 25) + "other " * (20 - n))

    def kept(query):
        return [line.split()[0] for line in records.lines("#", 1300, query)]

    assert kept(None) == [f"#{n}" for n in range(21 - len(kept(None)), 21)]
    assert kept("word") == [f"#{n}" for n in range(20, 20 - len(kept("word")), -1)]
    assert 0 < len(kept("word")) < 20 and 0 < len(kept(None)) < 20
    assert records.lines("Not", 1300)[0].startswith(f"Not listed: {20 - len(kept(None))} decisions")


def test_a_query_adds_up_how_well_each_term_matches(records):
    for text in ("one one one two", "one two two two xx", *["other"] * 5):
        records.claim("decision", text)

    assert records.lines("Query", query="one two")[0].endswith(": #1–2")


def test_a_pack_that_no_budget_holds_points_to_the_text(records):
    records.claim("next_action", "x" * 10**6)
    with pytest.raises(Problem, match="resume --text"):
        records.lines("")


def test_a_claim_withdrawn_without_a_reason_or_read_without_a_probe_still_has_its_line(records):
    claims = [records.fact(records.run()), records.claim("open_item")]
    records.write(withdraw={"claims": [claims[1].id], "reason": None})

    text = forms.for_person(records.capsule(readable=False), claims, retired=True)

    assert "current HEAD none; verdict: unconfirmed" in text
    assert text.endswith("#2 open item withdrawn: 「Text.」 (from Session 1)\n")
