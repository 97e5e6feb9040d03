"""Files as people have them, and mistakes in choosing them."""

import gzip
import os
import subprocess
import unicodedata

import pytest
from support import COMMAND, QUICK, hybrid_mt, lines_of, snapshot

from hybrid_mt import HybridMTError, Translator, Workspace
from hybrid_mt.pipeline import commands
from hybrid_mt.pipeline.creation import Extras, create_workspace
from hybrid_mt.pipeline.stage import last_finished
from hybrid_mt.pipeline.stages.text import texts
from hybrid_mt.runtime.files import read_json
from hybrid_mt.text.languages import language_code
from hybrid_mt.text.reading import read_lines

SAVED_AS = {
    "bom-crlf": lambda x: b"\xef\xbb\xbf" + x.replace("\n", "\r\n").encode(),
    "blank lines, no last newline": lambda x: x.replace("\n", "\n\n \t\n").strip().encode(),
    "tabs and no-break spaces": lambda x: (
        x.replace(" v ", "\tv\u00a0").replace("\n", " \n").encode()
    ),
    "decomposed é": lambda x: unicodedata.normalize("NFD", x).encode(),
    "paragraphs": lambda x: x.replace(".\n", ". ", 1000).encode(),
    "packed.gz": lambda x: gzip.compress(x.encode()),
    "cp1250": lambda x: x.encode("cp1250"),
    "utf-16": lambda x: x.replace("\n", "\r\n").encode("utf-16"),
}


def czech_corpus(folder):
    workspace = Workspace(folder)
    workspace.inputs.check()
    workspace.build([texts(workspace)["cs"].stage])
    return lines_of(texts(workspace)["cs"].corpus())


def init(folder, mono, dev=None, test=None, codes=("de", "cs"), overrides=(), **extras):
    return create_workspace(
        folder, codes, mono, dev, test, "demo", [*QUICK, *overrides], Extras(**extras)
    )


@pytest.fixture(scope="module")
def clean_corpus(trained):
    return lines_of(texts(Workspace(trained))["cs"].corpus())


@pytest.mark.parametrize("name", SAVED_AS)
def test_a_file_as_people_save_it_gives_the_same_corpus(sample, clean_corpus, tmp_path, name):
    (file := tmp_path / name).write_bytes(SAVED_AS[name](sample["mono"][1].read_text("utf-8")))
    encodings = [f"{file}={name}"] if name in ("cp1250", "utf-16") else []
    init(tmp_path, [sample["mono"][0], file], codes=["DE-at", "cs_CZ"], encodings=encodings)
    assert czech_corpus(tmp_path) == clean_corpus


def test_a_pipe_is_kept_and_the_locale_does_not_matter(sample, clean_corpus, tmp_path):
    plain = {**os.environ, "LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    arguments = "init", "de", "cs", "--mono", sample["mono"][0], "-", "--recipe", "demo", "-w"
    hybrid_mt(*arguments, tmp_path / "new/w", stdin="ok", succeeds=False, env=plain)
    assert not snapshot(tmp_path)
    hybrid_mt(*arguments, tmp_path, stdin=gzip.compress(sample["mono"][1].read_bytes()), env=plain)
    assert czech_corpus(tmp_path) == clean_corpus


def test_translate_names_the_encoding_to_pass_and_takes_it(trained):
    arguments, text = ["translate", "--to", "de", "-w", trained], "\nMuž čte knihu.\n"
    error = hybrid_mt(*arguments, stdin=text.encode("cp1250"), succeeds=False).stderr
    assert "line 2" in error and "--encoding" in error
    found = hybrid_mt(
        *arguments,
        "--encoding",
        "cp1250",
        stdin=text.encode("cp1250"),
        env={**os.environ, "LC_ALL": "C"},
    )
    assert found.stdout == Translator(trained, to="de").translate(text)


def test_translate_stops_quietly_at_a_closed_pipe(trained):
    command = [*COMMAND, "translate", "--to", "cs", "--system", "wbw", "-w", trained]
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen(command, **pipes) as process:
        process.stdout.close()
        process.stdin.write(b"Der Mann liest.\n")
        process.stdin.close()
        assert process.stderr.read() == b""


@pytest.mark.parametrize(
    ("code", "expected"), [("DE", "de"), ("pt-BR", "pt"), ("sr_Latn", "sr"), ("es_419", "es")]
)
def test_language_codes(code, expected):
    assert language_code(code) == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Pes spí.\n", "too little text: 2 words"),
        ("犬が公園を走っています。\n" * 900, "without spaces"),
        ("ok\n" + "slovo " * 200_000, "line 2: this line is longer than the limit"),
    ],
    ids=["little", "spaces", "long"],
)
def test_unusable_text_is_named(sample, tmp_path, text, message):
    (tmp_path / "text").write_text(text, "utf-8")
    with pytest.raises(HybridMTError, match=message):
        init(tmp_path, [sample["mono"][0], tmp_path / "text"])


def test_swapped_and_identical_files_are_named(sample, tmp_path):
    with pytest.raises(HybridMTError, match="seem to be swapped"):
        init(tmp_path, sample["mono"][::-1])
    with pytest.raises(HybridMTError, match="seem to be swapped"):
        init(tmp_path, sample["mono"][::-1], codes=["de", "xx"])
    with pytest.raises(HybridMTError, match="hold the same text"):
        init(tmp_path, sample["mono"][:1] * 2)
    with pytest.raises(HybridMTError, match=r"test set .* opposite orders"):
        init(tmp_path, sample["mono"], test=sample["test"][::-1], codes=["xx", "yy"])
    assert not snapshot(tmp_path)


def test_test_sentences_in_the_corpus_are_named_and_left_out(
    sample, clean_corpus, tmp_path, capsys
):
    leaked = [x for x in read_lines(sample["test"][1]) if x.count(" ") > 3][:7]
    (tmp_path / "text").write_text(
        sample["mono"][1].read_text("utf-8") + " \n".join(leaked), "utf-8"
    )
    init(tmp_path, [sample["mono"][0], tmp_path / "text"], test=sample["test"])
    assert "7 development or test sentences are also in the cs" in capsys.readouterr().err
    assert czech_corpus(tmp_path) == clean_corpus
    report = read_json(last_finished(tmp_path / "stages/prepare.cs") / "report.json")
    assert report["dropped"] == {"in a development or test set": 7}


@pytest.mark.parametrize(
    ("spelling", "letters"),
    [
        ({"ž": "z'", "k": "7", "í": "ị̀", "Ž": "Z'", "K": "7"}, "'7"),
        (
            dict(
                zip(
                    "aábcčdďeéěfghiíjklmnňoóprřsštťuúůvyýzž",
                    map(chr, range(0x1200, 0x1240)),
                    strict=False,
                )
            ),
            "",
        ),
    ],
    ids=["signs as letters", "no case"],
)
def test_a_small_language_is_learned_and_written_as_its_text_is(
    sample, tmp_path, spelling, letters
):
    def respelled(text):
        return (text if letters else text.lower()).translate(str.maketrans(spelling))

    (tmp_path / "text").write_text(respelled(sample["mono"][1].read_text("utf-8")), "utf-8")
    overrides = [f'prepare.letters.qqq="{letters}"', "pbt.iterations=1"]
    commands.pbt(
        init(
            tmp_path,
            [sample["mono"][0], tmp_path / "text"],
            codes=["de", "qqq"],
            overrides=overrides,
        )
    )
    german, own = "Der Mann liest das Buch.", respelled("Muž čte knihu.")
    assert Translator(tmp_path, to="qqq").translate(german) == own
    assert Translator(tmp_path, to="de").translate(own).endswith("Mann liest das Buch.")


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("<p>Der Mann liest das <b>Buch</b>.</p>", "<p>Muž čte <b>knihu</b>.</p>"),
        ("Mann|Frau", "Muž|žena"),
        ("**Der Mann liest das Buch.**", "**Muž čte knihu.**"),
    ],
)
def test_words_inside_markup_are_translated(trained, line, expected):
    assert Translator(trained, to="cs", system="wbw").translate(line) == expected
