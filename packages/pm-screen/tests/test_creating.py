import pytest

import pm_screen as screen
from pm_core.tracker.editing import create_item, update_item
from support.screenings import Review, artifact, definition, entry, plan, records, vector


def witness(name, of, **more):
    ids = {"entry_id": name, "canonical_entry_id": of}
    return ids | {"reason": "A mirror", "evidence_refs": [artifact("proof")]} | more


MIRRORS = [entry("a"), entry("b", "a", "a")]


def test_every_exported_name_resolves():
    assert all(getattr(screen, name) for name in screen.__all__)


def test_aliases_are_counted_and_never_offered(review):
    created = review.create_screening(**definition([*MIRRORS, entry("c")], [witness("b", "a")]))
    assert (created.imported, created.canonical, created.aliases) == (3, 2, 1)
    assert created.source_completeness == "declared_complete"
    assert review.queue() == ["a", "c"]
    assert [line["entry_id"] for line in review.screening_packet().aliases] == ["b"]


@pytest.mark.parametrize(
    ("entries", "witnesses", "problem"),
    [
        (MIRRORS, [], "an alias has no witness"),
        (MIRRORS, [witness("a", "b")], "an alias has no witness"),
        (MIRRORS, [witness("b", "c")], "does not name its group's representative"),
        (MIRRORS, [witness("b", "a")] * 2, "two witnesses"),
        ([entry("a"), entry("b")], [witness("b", "a")], "not an alias"),
        ([entry("a"), entry("b", "a")], [witness("b", "a")], "differs in content"),
    ],
)
def test_an_alias_without_one_true_witness_is_named(review, refused, entries, witnesses, problem):
    with refused("invalid_alias", problem) as caught:
        review.create_screening(**definition(entries, witnesses))
    assert caught.value.details == {"field": "population.alias_witnesses", "entry_id": "b"}


def test_a_population_needs_entries_with_ids_of_their_own(review, refused):
    with refused("invalid_input", "population"):
        review.create_screening(**definition([]))
    with refused("invalid_population", "same entry_id") as caught:
        review.create_screening(**definition([entry("a"), entry("a")]))
    assert caught.value.details == {"field": "population.entries", "entry_id": "a"}


def test_a_rule_lets_a_witness_join_different_content(review):
    entries = [entry("a", "b"), entry("b")]
    review.create_screening(**definition(entries, [witness("a", "b", rule="same DOI")]))
    assert review.next_screening().candidate.entry_id == "b"


@pytest.mark.parametrize(
    "protocol",
    [
        {"primary_reason_order": ["topic"]},
        {"reviewer_slots": ["a", "a"]},
        {"votes_required": 2},
        {"criteria": []},
        {"unknown": 1},
    ],
)
def test_an_incoherent_protocol_is_refused(review, refused, protocol):
    with refused("invalid_input", "protocol"):
        review.create_screening(**definition([entry("a")], **protocol))


@pytest.mark.parametrize("text", ["Ask a@example.org", "See /home/someone/x", "A \u202e trick"])
def test_private_text_is_refused_without_being_repeated(review, refused, text):
    with refused("invalid_input", "question") as caught:
        review.create_screening(**definition([entry("a")]) | {"question": text})
    assert text not in str(caught.value)


def test_imported_text_is_masked_and_counted_instead(review):
    review.begin([{"title": "A trial", "abstract": "Write to a@example.org"}])
    assert review.created.files[0].emails_masked == 1
    assert review.next_screening().rows[0].abstract == "Write to [e-mail]"


def test_the_order_of_a_definition_changes_neither_its_digests_nor_its_replay(review):
    entries = [entry("10.5555/a(1)"), entry("owner/repo#12")]
    first = review.create_screening(op="birth", **definition(entries))
    shuffled = definition(entries[::-1])
    shuffled["protocol"]["criteria"].reverse()
    again = review.create_screening(op="birth", **shuffled)
    assert again.replayed
    assert again.result_digest == first.result_digest


def test_a_key_or_an_id_is_never_reused_for_other_records(review, refused):
    review.import_screening(op="birth", protocol=plan(), records=records(2))
    for key in ("birth", "another"):
        with refused("operation_conflict"):
            review.import_screening(op=key, protocol=plan(), records=records(3))


def test_a_successor_names_the_exact_revision_of_its_predecessor(host, review, refused):
    before = {"item_id": "review", "item_hash": review.begin().created.revision}
    Review(host, "later").create_screening(**definition([entry("a")]), predecessor=before)
    with host.read() as view:
        assert view.part(view.item("later"), "link", "related review")
    review.vote("r1", "include")
    with refused("revision_conflict"):
        Review(host, "third").create_screening(**definition([entry("a")]), predecessor=before)


def test_only_screenings_are_read_as_screenings(host, review, refused):
    with refused("not_found"):
        review.screening_report()
    create_item(host, id="review", title="A task")
    with refused("invalid_record"):
        review.screening_report()


def test_check_says_which_tracker_items_changed_and_an_update_requeues_them(host, review, refused):
    for name in ("bug-1", "bug-2"):
        create_item(host, id=name, title=f"{name} fails", type="Issue", tags=["ui"])
    create_item(host, id="other", title="Not tagged")
    for filters in (["colour:red"], ["tag:none"]):
        with refused("invalid_input", "items"):
            review.import_screening(protocol=plan(), items=filters)
    review.import_screening(protocol=plan(), items=["status:open", "tag:UI"])
    review.votes(**{"bug-1": "include", "bug-2": "include"})
    assert review.check_screening().source_freshness == "current"
    update_item(host, id="bug-2", description="Now with steps")
    checked = review.check_screening()
    assert [(row.entry_id, row.freshness) for row in checked.rows] == [("bug-2", "changed")]
    review.update_screening(items=["tag:ui"])
    assert review.dispositions() == {"bug-1": "included", "bug-2": "pending"}
    assert review.check_screening().source_freshness == "current"


def test_check_asks_the_applications_inspector_and_reports_the_worst(host, review):
    review.create_screening(**definition(map(entry, "abcd")))
    assert review.check_screening().source_freshness == "unknown"
    answers = {"a": "current", "b": "missing", "c": "nonsense"}
    host.inspect_source = lambda source: answers[source.public_uri[-1]]
    checked = review.check_screening()
    assert checked.source_freshness == "missing"
    assert checked.sources == {
        "changed": 0,
        "missing": 1,
        "inaccessible": 1,
        "unknown": 1,
        "current": 1,
    }


def test_a_state_holds_every_receipt_and_gives_the_same_report(host, review):
    review.begin().vote("r1", "topic")
    done = review.assess_candidate(op="mine", **review.assessment("r2", vector()))
    state = screen.read_screening(host, "review")
    assert (state.receipts[-1].op, state.receipts[-1].result_digest) == ("mine", done.result_digest)
    assert screen.read_state(state.model_dump(mode="json")) == state
    assert screen.derive_screening_report(state) == review.screening_report()


def resealed(**change):
    """Alter the first vote so that its own digest still holds."""

    def tamper(state):
        state["assessments"][0] = screen.Assessment.sealed(state["assessments"][0] | change)

    return tamper


@pytest.mark.parametrize(
    ("tamper", "field"),
    [
        (lambda s: s["definition"]["protocol"]["criteria"][0].update(text="X"), "protocol_digest"),
        (lambda s: s["definition"]["population"]["entries"].pop(), "population_digest"),
        (lambda s: s["records"]["r1"].update(title="Other"), "records"),
        (lambda s: s["assessments"][0]["vector"][0].update(reason="Other"), "assessments"),
        (lambda s: s["assessments"].append(s["assessments"][0]), "assessments"),
        (lambda s: s["adjudications"][0].update(rationale="Other"), "adjudications"),
        (lambda s: s["adjudications"].append(s["adjudications"][0]), "adjudications"),
        (resealed(reviewer="nobody"), "assessments"),
        (resealed(candidate="r9"), "assessments"),
        (resealed(vector=vector()[:2]), "assessments"),
        (resealed(protocol_digest="0" * 64), "assessments"),
        (resealed(source_digest="0" * 64), "assessments"),
    ],
)
def test_an_altered_state_is_refused(host, review, refused, tamper, field):
    review.begin().votes(r1="topic").resolve("r1", vector())
    state = screen.read_screening(host, "review").model_dump(mode="json")
    tamper(state)
    with refused("invalid_record", field) as caught:
        screen.read_state(state)
    assert caught.value.details == {"field": field}


@pytest.mark.parametrize(
    ("change", "field"),
    [
        ({"label": "Ask a@example.org"}, "label"),
        ({"source_ref": artifact("a@example.org")}, "source_ref.public_uri"),
    ],
)
def test_private_text_in_any_one_of_many_entries_is_refused(review, refused, change, field):
    entries = [entry(f"e{number:04}") for number in range(1100)]
    entries[1050] |= change
    with refused("invalid_input", f"population.entries.1050.{field}"):
        review.create_screening(**definition(entries))


@pytest.mark.parametrize("change", [{"label": "Other"}, {"source_ref": artifact("other")}])
def test_a_definition_with_another_entry_is_another_request(review, refused, change):
    review.create_screening(op="birth", **definition([entry("a")]))
    with refused("operation_conflict"):
        review.create_screening(op="birth", **definition([entry("a") | change]))


@pytest.mark.parametrize("record", [{"titel": "One"}, {"title": 1}, {"year": "2020"}, "One"])
def test_a_malformed_record_is_refused_by_its_place(review, refused, record):
    with refused("invalid_input", "records.1"):
        review.begin([{"id": None, "title": "Sound"}, record])


def test_no_step_takes_a_review_past_its_capacity(host, review, refused, monkeypatch):
    monkeypatch.setattr("pm_screen.model.population.MAX_ENTRIES", 4)
    review.begin(3).update_screening(records=records(1, 4))
    Review(host, "other").begin(1)
    with refused("capacity_exceeded", "at most 4 entries, not 5"):
        review.update_screening(records=records(1, 5))
    with refused("capacity_exceeded"):
        Review(host, "both").unite_screenings(screenings=["review", "other"])
    with refused("invalid_input", "more than the 4 entries"):
        Review(host, "large").begin(5)
    assert Review(host, "full").begin(4).created.imported == 4


def test_the_digests_are_those_of_the_canonical_json_of_the_definition(host, review):
    entries = [entry(f"é\U0001d11e{number}") | {"label": '"entries":[]'} for number in range(1030)]
    whole = definition([*entries, *MIRRORS], [witness("b", "a", reason='"entries":[]')])
    created = review.create_screening(**whole)
    frozen = screen.Definition(**whole).model_dump(exclude_defaults=True)
    listed = frozen["population"]["entries"]
    manifest = [{name: each[name] for name in ("entry_id", "source_ref")} for each in listed]
    assert created.protocol_digest == screen.digest(frozen["protocol"])
    assert created.population_digest == screen.digest(frozen["population"])
    assert created.source_manifest_digest == screen.digest(manifest)


def test_a_label_is_one_short_line_of_the_title(review):
    review.begin([{"title": " Two\n lines " + "x" * 200}])
    label = review.next_screening().candidate.label
    assert (label[:11], label[-1], len(label)) == ("Two lines x", "…", 160)


def test_a_source_whose_field_is_gone_is_missing(host, review):
    pinned = create_item(host, id="bug", title="Fails", description="Steps")
    native = {"item_id": "bug", "item_hash": pinned.revision, "content_digest": "a" * 64}
    source = {"source_ref": native | {"field_pointer": "/nowhere"}}
    review.create_screening(**definition([entry("a") | source]))
    update_item(host, id="bug", title="Still fails")
    assert review.check_screening().source_freshness == "missing"
