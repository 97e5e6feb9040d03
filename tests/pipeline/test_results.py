"""`report`, `export`, `clean` and `run --dry-run`."""

import shutil
import subprocess

import numpy as np
import pytest
from playwright.sync_api import sync_playwright
from support import hybrid_mt, snapshot

from hybrid_mt import HybridMTError, Translator, Workspace
from hybrid_mt.lexicon.dictionary import read_dictionary
from hybrid_mt.pipeline import commands
from hybrid_mt.pipeline.evaluation import evaluate
from hybrid_mt.pipeline.export import export
from hybrid_mt.pipeline.planning import plan
from hybrid_mt.pipeline.reporting import write_report
from hybrid_mt.pipeline.stage import last_finished
from hybrid_mt.text.reading import read_lines

HOSTILE = '<img src=x onerror="document.title=1"></script><script>document.title=1</script>'


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium")
def test_the_report_in_a_browser(copy):
    for code in ("de", "cs"):
        lines = list(read_lines(copy / f"data/test.{code}"))
        (copy / f"data/test.{code}").write_text("\n".join(["<i>a</i>", *lines, "x"]), "utf-8")
    (copy / "data/test.cs").write_text("\n".join([HOSTILE, *lines, "x"]), "utf-8")
    hybrid_mt("report", "-w", copy)
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        requests, errors = [], []
        page.on("request", lambda request: requests.append(request.url))
        page.on("pageerror", lambda error: errors.append(error))
        page.goto((copy / "report.html").as_uri())
        assert (len(requests), errors, page.title()) == (1, [], "hybrid-mt: de ⇄ cs")
        text = page.inner_text("body")
        assert HOSTILE in text and not page.locator("img, i").count()
        for row in evaluate(Workspace(copy))["scores"]:
            assert f"{row['system']}\t{row['bleu']:.1f} ± " in text
        assert page.locator("polyline").count() >= 5 and page.locator(".linked").count() > 10
        page.fill("#search", "MUZ")
        assert page.inner_text("#lexicon-cs-de tr").startswith("muž\tMann")
    assert str(copy.parent) not in (copy / "report.html").read_text("utf-8")


def test_a_report_with_no_parallel_text(new_workspace, tmp_path):
    commands.lexicon(workspace := new_workspace(tmp_path, dev=False))
    write_report(workspace, tmp_path / "page")
    page = (tmp_path / "page").read_text("utf-8")
    assert "no development or test set" in page and 'class="linked"' in page


@pytest.mark.parametrize("system", ["wbw", "iter2", "nmt+iter1"])
def test_an_exported_model_needs_no_workspace(copy, tmp_path, system):
    lines = {
        to: list(read_lines(copy / f"data/test.{x}"))[:30] for x, to in (("de", "cs"), ("cs", "de"))
    }
    expected = {to: Translator(copy, to=to, system=system).translate(x) for to, x in lines.items()}
    export(Workspace(copy), "model", tmp_path / "first", system)
    shutil.rmtree(copy)
    model = shutil.move(tmp_path / "first", tmp_path / "mój model")
    assert Translator(model, to="de").translate(lines["de"]) == expected["de"]
    found = hybrid_mt("translate", "--to", "cs", "--model", model, stdin="\n".join(lines["cs"]))
    assert found.stdout.splitlines() == expected["cs"]


def test_the_dictionary_and_the_bitext(trained, tmp_path):
    hybrid_mt("export", ".", "--what", "dictionary", "-w", trained, cwd=tmp_path)
    assert ("Mann", "muž") in read_dictionary(tmp_path / "de-cs.tsv", ["de", "cs"])
    before = snapshot(tmp_path)
    with pytest.raises(HybridMTError, match="already exists"):
        export(Workspace(trained), "bitext", tmp_path)
    with pytest.raises(HybridMTError, match="has no vectors"):
        export(Workspace(trained), "vectors", tmp_path / "vectors")
    assert snapshot(tmp_path) == before
    export(Workspace(trained), "bitext", tmp_path / "bitext")
    synthetic, real = (list(read_lines(tmp_path / f"bitext/de-cs.{x}")) for x in ("de", "cs"))
    assert len(synthetic) == len(real) == 600 and set(real) < set(
        read_lines(trained / "data/mono.cs")
    )
    assert (
        np.mean(
            [("Mann" in x) == ("muž" in y.lower()) for x, y in zip(synthetic, real, strict=True)]
        )
        > 0.9
    )


def test_exported_vectors_are_in_one_space(copy, tmp_path):
    small = "dimensions=20", "buckets=100", "epochs=20"
    overrides = "lexicon.method=embeddings", "mapping.start=cooccurrence", "lexicon.on_failure=warn"
    commands.lexicon(
        workspace := Workspace(copy, [*overrides, *(f"embeddings.{x}" for x in small)])
    )
    export(workspace, "vectors", tmp_path / "out")
    vectors = {}
    for code in ("de", "cs"):
        header, *rows = map(str.split, read_lines(tmp_path / f"out/{code}.vec"))
        assert header == [str(len(rows)), "20"]
        vectors |= {word: np.array(numbers, float) for word, *numbers in rows}
    assert vectors["Buch"] @ vectors["knihu"] > vectors["Buch"] @ vectors["pes"]


def test_an_exported_moses_model_decodes(trained, tmp_path):
    export(Workspace(trained), "moses", tmp_path)
    found = hybrid_mt(
        "decode", "-f", tmp_path / "de-cs/moses.ini", stdin="der Mann liest das Buch ."
    )
    assert found.stdout == "muž čte knihu .\n"


@pytest.mark.moses
def test_real_moses_runs_an_exported_model(trained, tmp_path):
    export(Workspace(trained), "moses", tmp_path)
    truecase = "$MOSES_HOME/scripts/recaser/truecase.perl --model truecase-model.de"
    script = f"{truecase} | $MOSES_HOME/bin/moses -f moses.ini"
    found = subprocess.check_output(
        script, shell=True, cwd=tmp_path / "de-cs", input=b"Der Mann liest das Buch .\n"
    )
    assert found.decode().strip() == "muž čte knihu ."


def test_clean_lists_first_and_deletes_only_what_nothing_needs(copy, tmp_path):
    first = last_finished(copy / "stages/lexicon")
    commands.lexicon(Workspace(copy, ["lexicon.candidates=5"]))
    second = last_finished(copy / "stages/lexicon")
    commands.lexicon(Workspace(copy, ["lexicon.candidates=6"]))
    (copy / "stages/lexicon/0123456789ab").mkdir()
    (copy / "stages/lexicon/0123456789ab/mine").touch()
    (copy / "stages/notes.txt").touch()
    (copy / "stages/lexicon/ba9876543210").symlink_to(shutil.copytree(second, tmp_path / "outside"))
    before = snapshot(tmp_path)
    listed = hybrid_mt("clean", "-w", copy).stdout
    assert second.name in listed and first.name not in listed and snapshot(tmp_path) == before
    hybrid_mt("clean", "--yes", "-w", copy)
    gone = {path.relative_to(copy).parts[:3] for path in before.keys() - snapshot(tmp_path).keys()}
    assert sorted(map("/".join, gone)) == [line.split()[0] for line in listed.splitlines()[1:-1]]
    assert [parts[1] for parts in sorted(gone)] == ["lexicon", "verbatim", "wbw"]
    assert not plan(Workspace(copy))
    assert Translator(copy, to="cs", system="wbw").translate("Mann") == "Muž"


def test_a_dry_run_lists_what_is_missing_and_changes_nothing(copy):
    before = snapshot(copy)
    shown = hybrid_mt("run", "--dry-run", "--set", "subwords.merges=400", "-w", copy).stdout
    assert [line.split()[0] for line in shown.splitlines()[1:-1]] == [
        "subwords",
        "pretrain",
        "nmt+iter1",
        "total",
    ]
    assert snapshot(copy) == before
    short, long = (
        plan(Workspace(copy, [f"nmt.updates={n}"]))[0].seconds for n in (10_000, 100_000)
    )
    assert 5 * short < long < 10 * short
