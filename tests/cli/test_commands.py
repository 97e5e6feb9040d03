import json
import subprocess

import pytest
from support import COMMAND, hybrid_mt, snapshot

from hybrid_mt import Translator


def test_the_demo_runs_every_stage_and_learns(tmp_path):
    shown = hybrid_mt("demo", tmp_path).stdout
    assert "The sample is synthetic" in shown
    rows = json.loads(hybrid_mt("evaluate", "--json", "-w", tmp_path).stdout)["scores"]
    floors = {"copy": 0, "wbw": 10, "iter0": 30, "iter1": 40, "iter2": 40, "nmt": 60}
    assert [row["system"].partition("+")[0] for row in rows] == [*floors] * 2
    assert all(row["bleu"] >= floors[row["system"].partition("+")[0]] for row in rows), shown
    assert rows[0]["bleu"] < 3 and rows[0]["bleu_signature"].startswith("nrefs:1|case:mixed")
    assert Translator(tmp_path, to="de").translate("Muž čte knihu.") == "Der Mann liest das Buch."


@pytest.mark.parametrize(
    ("content", "more", "message"),
    [
        (None, [], "does not exist."),
        (b" \n\n", [], "is empty."),
        ("ok\nžena\n".encode("cp1250"), [], "line 2: this is not UTF-8 text; save it as UTF-8, or"),
        (b"one\rtwo\r", [], "carriage returns alone"),
        (b"ok\n", ["--set", "nmt.update=3"], "did you mean 'nmt.updates'?"),
        (b"ok\n", ["--set", "lm.order=x"], "The setting lm.order is wrong"),
        (b"ok\n", ["--recipe", "wmt91"], "There is no recipe 'wmt91'"),
        (b"ok\n", ["--dev", "text", "two"], "has 1 lines and"),
    ],
)
def test_init_refuses_in_one_sentence_and_writes_nothing(tmp_path, content, more, message):
    (tmp_path / "two").write_text("a\nb\n")
    if content is not None:
        (tmp_path / "text").write_bytes(content)
    before = snapshot(tmp_path)
    error = hybrid_mt(
        "init", "de", "cs", "--mono", "text", "two", *more, cwd=tmp_path, succeeds=False
    ).stderr
    assert message in error and error.count("\n") == 1
    assert snapshot(tmp_path) == before


@pytest.mark.parametrize(
    ("file", "addition", "message"),
    [
        ("data/mono.cs", b"\xff\n", "line 4001: this is not UTF-8"),
        ("hybrid-mt.toml", b"[lexikon]\ncandidates = 3\n", "did you mean 'lexicon.candidates'?"),
        ("hybrid-mt.toml", b"[nmt\n", "is not valid TOML"),
    ],
)
def test_a_later_fault_leaves_the_workspace_as_it_was(copy, file, addition, message):
    (copy / file).write_bytes((copy / file).read_bytes() + addition)
    before = snapshot(copy)
    assert message in hybrid_mt("run", cwd=copy, succeeds=False).stderr
    assert snapshot(copy) == before


@pytest.mark.parametrize("system", ["wbw", "iter2", "nmt+iter1"])
def test_translate_gives_a_line_for_each_line_and_equals_the_python_api(trained, system):
    lines = [
        "Der Mann liest.",
        "",
        " \t",
        "Anna\u2028schläft.\x0c Eva\rwartet.",
        "x" * 300,
        "Brot " * 700,
    ]
    written = hybrid_mt(
        "translate", "--to", "cs", "--system", system, "-w", trained, stdin="\n".join(lines)
    )
    found = written.stdout.split("\n")[:-1]
    assert [bool(line) for line in found] == [True, False, False, True, True, True]
    assert Translator(trained, to="cs", system=system).translate(lines) == found


@pytest.mark.parametrize("system", ["wbw", "iter0", "iter2", "nmt+iter1"])
@pytest.mark.parametrize(
    ("to", "frame"), [("cs", "Der Mann liest {} im Park."), ("de", "Muž čte {} v parku.")]
)
def test_numbers_names_and_addresses_come_through(trained, system, to, frame):
    spans = [
        "1989", "3,5", "12:30", "1/2", "+420", "Jan Kowalski", "Anna", "B-52", "🙂",
        "|", "|||", "<b>", "&amp;", "[x]", "<s>", "</s>", "<unk>", "@@", "▁", "<a href=\"x y\">",
        "👩\u200d🔬", "한국 사람",
        "https://example.org/a_(b)?x=1&y=%20|", "www.example.org/x", "jan.novak+x@example.org",
    ]  # fmt: skip
    lines = [*map(frame.format, spans), *spans]
    for span, line in zip(
        spans * 2, Translator(trained, to=to, system=system).translate(lines), strict=True
    ):
        assert line.count(span) == 1, line


def test_translate_answers_a_pipe_line_by_line(trained):
    command = [*COMMAND, "translate", "--to", "cs", "--system", "iter1", "-w", trained]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0
    ) as process:
        process.stdin.write(b"Der Mann liest das Buch.\n")
        assert process.stdout.readline().decode() == "Muž čte knihu.\n"


def test_status_names_the_makers_and_the_default_is_the_best_on_dev(trained):
    state = json.loads(hybrid_mt("status", "--json", "-w", trained).stdout)
    systems = state["systems"]
    assert list(systems) == ["wbw", "iter0", "iter1", "iter2", "nmt+iter1"]
    assert (systems["iter1"]["engine"], systems["nmt+iter1"]["trainer"]) == ("embedded", "torch")
    best = systems[state["default_systems"]["cs"]]["dev_bleu"]["de-cs"]
    assert best == max(system["dev_bleu"]["de-cs"] for system in systems.values())


def test_evaluate_scores_the_lexicon_against_a_dictionary(trained, tmp_path):
    (tmp_path / "gold").write_text("mann\tmuž\nigel\tježek\n", "utf-8")
    shown = hybrid_mt("evaluate", "--json", "--dictionary", tmp_path / "gold", "-w", trained).stdout
    assert [(row["words"], row["precision_at_10"]) for row in json.loads(shown)["lexicon"]] == [
        (2, 50)
    ] * 2
