"""Each limit on files of records refuses one step past it, and odd files below them cost little."""

import io
import json
import zipfile

import pytest
import xlsxwriter

from support.limits import capped, refuses, sparse_file

TITLE = "Text reminders and attendance at the clinic"


def workbook(cells):
    with xlsxwriter.Workbook(data := io.BytesIO()) as book:
        sheet = book.add_worksheet()
        for cell in [(0, 0, "title"), *cells]:
            sheet.write(*cell)
    return data.getvalue()


def archive(size):
    with zipfile.ZipFile(data := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as packed:
        packed.writestr("xl/workbook.xml", bytes(size))
    return data.getvalue()


def own_columns(numbers):
    return json.dumps({"title": TITLE} | {f"own{number}": "x" for number in numbers})


def save(user, content, name="export"):
    (user.folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return name


PAST = {
    "records": (lambda: "title\n" + "x\n" * 1_000_001, "1,000,000"),
    "columns": (lambda: own_columns(range(1001)), "1,000"),
    "header": (lambda: "A banner\n" * 100 + "title\nx\n", "100 rows"),
    "archive": (lambda: archive(2**26 + 1), "64 MiB"),
    "stray cell": (lambda: workbook([(2**20 - 1, 1, "x")]), "64 MiB"),
    "shared string": (lambda: workbook((n, 0, "x" * 32_000) for n in range(1, 2100)), "64 MiB"),
    "@string": (lambda: f'@string{{j="{"x" * 2**13}"}}\n@a{{k, title=j{"#j" * 2**13}}}', "64 MiB"),
}


@pytest.mark.parametrize("limit", PAST)
def test_a_file_past_a_limit_is_refused(shell, limit):
    user, (content, naming) = shell("pm-screen"), PAST[limit]

    refuses(
        user, "pm", "screen", "read", save(user, content()), code="invalid_input", naming=naming
    )


def test_a_file_past_a_gibibyte_is_refused(shell):
    user = shell("pm-screen")
    path = sparse_file(user.folder / "export", 2**30 + 1)

    refuses(user, "pm", "screen", "read", path, code="invalid_input", naming="1,073,741,824")


def test_too_many_records_to_rank_are_refused(shell):
    user = shell("pm-screen[rank]")
    user.env["OPENBLAS_NUM_THREADS"] = "1"  # each thread reserves memory
    name = save(user, "title,label\n" + "x,1\nx,0\n" * 100_000 + "x,0\n")

    refuses(user, "pm", "screen", "simulate", name, code="invalid_input", naming="200,000")


def test_an_export_wider_than_a_workbook_is_refused(shell):
    user = shell("pm-screen")
    protocol = {
        "question": "Do reminders help?",
        "criteria": [{"criterion_id": "trial", "kind": "inclusion", "text": "A trial"}],
    }
    options = ["--id", "wide", "--op", "1", "--protocol", save(user, json.dumps(protocol), "p")]
    for start in range(0, 17_000, 1000):
        options += ["--records", save(user, own_columns(range(start, start + 1000)), str(start))]
    user.pm("init")
    user.pm("screen", "create", *options)

    export = "pm", "screen", "export", "wide", "-o", "wide.xlsx"
    refuses(user, *export, code="invalid_input", naming="16,384")


ODD = [
    "title" + "".join(f",c{n}" for n in range(100_000)) + "\nx",
    "TY  - JOUR\nTI  - x\n" + "N1  - RAYYAN-INCLUSION\n" * 100_000 + "ER  - \n",
    "@article{k, title={" + "\\sqrt[" * 60 + "}}\nx" + "\n" * 200_000 + "x",
    "title,journal\nx,a" + "\u0301\u0316" * 300_000,
    *(f"title,journal\n{TITLE},{letters * 1_000_000}" for letters in ("ab", "cb")),
    *(
        f"title,author\n{TITLE}," + " ".join(f"{name}{n}" for n in range(30_000))
        for name in ("ab", "xyzzyq")
    ),
]


def test_huge_fields_and_many_identical_titles_stay_under_the_caps(shell):
    user = shell("pm-screen")
    copies = "title\n" + "Soil moisture in orchards in winter\n" * 5000
    names = [save(user, content, str(n)) for n, content in enumerate([*ODD, copies])]

    done = user.run("pm", "screen", "dedupe", *names, preexec_fn=capped)

    assert done.stdout.count("\n") == len(ODD) + 5000
