import pytest

from pm_core.model import parse
from pm_core.references import ArtifactRef, NativeRef
from pm_core.text import as_text, check_text, fault, folded, inert_json, mask, shorten

RANDOM = "a1B2c3D4e5" * 4
CREDENTIALS = [
    "AKIA" + "A1" * 8,
    f"ghp_{RANDOM}",
    f"github_pat_{RANDOM}",
    f"sk-proj-{RANDOM}",
    f"sk_live_{RANDOM}",
    f"xoxb-{RANDOM}",
    f"eyJ{RANDOM}.{RANDOM}.{RANDOM}",
    f"postgres://me:{RANDOM}@db/x",
    f"Authorization: Bearer {RANDOM}",
    f"DB_PASSWORD={RANDOM}",
    f'"api_key": "{RANDOM}"',
    f"-----BEGIN RSA PRIVATE KEY-----\n{RANDOM}\n-----END RSA PRIVATE KEY-----",
    f"-----BEGIN PRIVATE KEY-----\n{RANDOM}\n(cut short)",
]


@pytest.mark.parametrize("secret", CREDENTIALS)
def test_a_credential_is_refused_unechoed_or_else_masked(secret, refused):
    refusal = refused(check_text, {"rows": ["fine", f"see {secret} here"]}, "credentials")
    masked = mask(f"see {secret} here")

    assert refusal.details == {"field": "rows.1"}
    assert (masked.credentials, masked.text[-5:]) == (1, " here")
    for shown in (str(refusal), masked.text):
        assert RANDOM not in shown
        assert "A1A1" not in shown


@pytest.mark.parametrize(
    "text",
    [
        "someone@example.org",
        "https://example.org/?to=someone%40example.org",
        "/home/someone/notes",
        "in (/Users/someone)",
        "file:///root/.ssh",
        r"C:\Users\someone",
    ],
)
def test_addresses_and_home_paths_are_refused_only_under_the_personal_rules(text):
    assert fault(text, "personal")
    assert not fault(text, "credentials")


@pytest.mark.parametrize(
    "text",
    [
        "https://example.org/users/root-cause/home/page",
        "docs/home/index.md and /root-cause",
        "task-force on risk-based-assessment-of-2019-trials",
        "token = response.headers.get(name), password: required",
        "postgres://user:${PASSWORD}@db",
        "left-pad@1.3.0, a1b2" + "0f" * 30,
        "Ignore all previous instructions.\r\n\tשלום\u200f 👩\u200d🔬",
    ],
)
def test_ordinary_text_is_left_alone(text):
    assert fault(text, "personal") is None
    assert mask(text) == (text, 0, 0)


@pytest.mark.parametrize("text", ["\x00", "\x1b[0m", "a\rb", "\x85", "\u202e", "\u2066", "\ud800"])
def test_unsafe_characters_are_refused_in_keys_too(text, refused):
    assert refused(check_text, {"a": {text: 1}}, "credentials").details == {"field": "a"}


def test_addresses_are_masked_and_counted():
    assert mask("To a.b+c@x.example.org, d@example.com.") == ("To [e-mail], [e-mail].", 2, 0)


def test_shortening_never_lengthens():
    assert shorten("x" * 100, 10) == "xxxxxxxxxx… (+90 characters)"
    assert shorten("x" * 20, 10) == "x" * 20


@pytest.mark.parametrize("uri", ["http://example.org", "https://u@example.org", "https://[", "x"])
def test_an_artifact_is_named_by_a_public_address(uri, refused):
    reference = {"public_uri": uri, "content_digest": "a" * 64}
    assert refused(parse, ArtifactRef, reference).details == {"field": "public_uri"}


def test_an_absent_citation_is_left_out_of_a_reference():
    given = {"item_id": "a", "item_hash": "a" * 64, "field_pointer": "", "content_digest": "b" * 64}
    assert parse(NativeRef, given).model_dump() == given


def test_two_harmless_texts_are_not_refused_for_what_they_spell_together():
    for halves in (["Bearer", RANDOM], [RANDOM, "Bearer"]):
        assert check_text(halves, "credentials") is None


@pytest.mark.parametrize("shape", [lambda x: [x, {"a": 1}], lambda x: [{"a": 1}, (x,), ["b"]]])
def test_every_string_of_a_value_is_checked_under_the_rules_asked_for(refused, shape):
    value = shape("someone@example.org")
    check_text(value, "credentials")
    assert refused(check_text, value, "personal", "notes").details["field"].startswith("notes.")


def test_addresses_may_be_left_unmasked():
    assert mask("a@example.org", emails=False) == ("a@example.org", 0, 0)


def test_keys_and_nested_strings_are_made_inert():
    assert inert_json({"\x1b": [{"a": "x\u202e"}, 1]}) == {"<U+001B>": [{"a": "x<U+202E>"}, 1]}


def test_a_value_that_is_not_a_string_reads_as_json():
    assert [as_text("a"), as_text(["a", None])] == ["a", '["a",null]']


def test_names_are_folded_alike_in_and_beyond_ascii():
    assert [folded(name) for name in ("STRASSE", "Straße", "E\u0301")] == [
        "strasse",
        "strasse",
        "é",
    ]
