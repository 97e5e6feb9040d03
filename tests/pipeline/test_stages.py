import shutil

import pytest
from support import lines_of

from hybrid_mt import HybridMTError, Translator, Workspace
from hybrid_mt.align.links import Bitext
from hybrid_mt.pipeline import commands
from hybrid_mt.pipeline.stage import Stage, last_finished
from hybrid_mt.pipeline.stages.text import texts
from hybrid_mt.pipeline.status import status
from hybrid_mt.text.reading import read_lines

SENTENCE = "Der Mann liest das Buch."


def states(folder, *overrides):
    return {name: s["state"] for name, s in status(Workspace(folder, overrides))["stages"].items()}


def out_of_date(folder, *overrides):
    return {name for name, state in states(folder, *overrides).items() if state != "finished"}


def test_a_moved_workspace_is_finished_and_translates_without_its_corpora(trained, copy, capsys):
    commands.run(Workspace(copy))
    assert " took " not in capsys.readouterr().err
    shutil.rmtree(copy / "data")
    for system in ("wbw", "iter2", "nmt+iter1"):
        here, there = (
            Translator(w, to="cs", system=system).translate(SENTENCE) for w in (copy, trained)
        )
        assert here == there


@pytest.mark.parametrize(
    ("setting", "stale"),
    [
        ("threads=1", set()),
        ("search.beam=3", set()),
        ("nmt.updates=13", {"nmt+iter1"}),
        ("subwords.merges=400", {"subwords", "pretrain", "nmt+iter1"}),
        (
            "extract.max_length=3",
            {"iter1", "iter2", "nmt+iter1"}
            | {f"{data}.iter1.{d}" for data in ("bitext", "aligned") for d in ("de-cs", "cs-de")},
        ),
    ],
)
def test_a_changed_setting_outdates_exactly_what_depends_on_it(trained, setting, stale):
    assert out_of_date(trained, setting) == stale


def test_a_changed_file_outdates_its_stages_and_a_touched_one_does_not(copy):
    (copy / "data/mono.de").touch()
    with (copy / "data/mono.cs").open("a", encoding="utf-8") as file:
        file.write("Pes spí doma.\n")
    commands.prepare(Workspace(copy))
    builds = [
        len(list((copy / "stages" / f"prepare.{code}").glob("*/stage.json")))
        for code in ("de", "cs")
    ]
    assert builds == [1, 2]
    assert {"lm.cs", "lexicon", "iter2"} <= out_of_date(copy) and "lm.de" not in out_of_date(copy)


def test_an_old_result_is_set_aside_and_comes_back(copy, capsys):
    old = last_finished(copy / "systems/wbw")
    commands.lexicon(Workspace(copy, ["lexicon.candidates=5"]))
    assert last_finished(copy / "systems/wbw") != old
    capsys.readouterr()
    commands.lexicon(Workspace(copy))
    assert last_finished(copy / "systems/wbw") == old
    assert "Up to date" in capsys.readouterr().err


def test_an_interrupted_stage_is_not_finished_and_finds_its_files_again(copy):
    def build(folder):
        if not (folder / "shard").exists():
            (folder / "shard").touch()
            raise KeyboardInterrupt

    workspace = Workspace(copy)
    stage = Stage(workspace.stages / "long", {}, (), build)
    with pytest.raises(KeyboardInterrupt):
        workspace.build([stage])
    assert last_finished(stage.home) is None
    workspace.build([stage])
    assert (last_finished(stage.home) / "shard").exists()


def test_a_second_writer_is_refused_while_readers_go_on(copy):
    def build(folder):
        with pytest.raises(HybridMTError, match="Another hybrid-mt is training"):
            commands.prepare(Workspace(copy))
        seen.extend(
            [states(copy)["long"], Translator(copy, to="cs", system="iter1").translate(SENTENCE)]
        )

    seen = []
    Workspace(copy).build([Stage(copy / "stages/long", {}, (), build)])
    assert seen == ["running", "Muž čte knihu."]


def test_without_parallel_text_the_criterion_passes_over_an_untrained_network(
    new_workspace, tmp_path
):
    workspace = new_workspace(tmp_path, dev=False)
    commands.run(workspace)
    translator = Translator(tmp_path, to="cs")
    assert translator.system in ("iter1", "iter2")
    assert translator.translate(SENTENCE) == "Muž čte knihu."
    assert set(status(workspace)["systems"]["iter1"]["criterion"]) == {"de-cs", "cs-de"}
    text = texts(workspace, "lm")["cs"]
    assert len(text.held_out()) == 133
    assert set(lines_of(text.held_out())).isdisjoint(lines_of(text.corpus()))


@pytest.mark.parametrize("realign", ["true", "false"])
def test_a_real_bitext_joins_the_phrase_table_and_the_neural_data(copy, realign):
    (copy / "real.de").write_text("Der Igel schläft.\nDer Mann sucht Igel.\n\n", "utf-8")
    (copy / "real.cs").write_text("Ježek spí.\nMuž hledá Ježek.\nNic.\n", "utf-8")
    overrides = [
        "data.parallel.de=real.de",
        "data.parallel.cs=real.cs",
        f"pbt.realign={realign}",
        "pbt.iterations=1",
    ]
    workspace = Workspace(copy, overrides)
    commands.pbt(workspace)
    table = read_lines(workspace.finished_systems()["iter1"] / "de-cs/phrase-table.gz")
    assert any(line.startswith("Igel ||| Ježek |||") for line in table)
    data = [s for s in commands.neural_goal(workspace).needs if s.name.startswith("aligned")]
    workspace.build(data)
    assert [len(Bitext.load(stage.folder).source) for stage in data] == [602, 602]


def test_a_seed_dictionary_adds_words_corrects_them_and_brings_phrases(copy):
    entries = 'Igel ježek\n"heute"\t"dnes"\tadverb\nGlück auf\tzdař bůh\n'
    (copy / "seeds").write_text(entries, "utf-8")
    workspace = Workspace(copy, ["data.seed_dictionary=seeds", "pbt.iterations=1"])
    commands.pbt(workspace)
    for system in ("wbw", "iter0", "iter1"):
        into_czech, into_german = (
            Translator(workspace, to=to, system=system) for to in ("cs", "de")
        )
        assert into_czech.translate(["Igel", "Heute"]) == ["Ježek", "Dnes"]
        assert "Igel" in into_german.translate("Muž hledá ježek.")
    table = read_lines(workspace.finished_systems()["iter1"] / "de-cs/phrase-table.gz")
    assert any(line.startswith("Glück auf ||| zdař bůh |||") for line in table)


def test_a_seed_dictionary_the_wrong_way_round_is_refused(copy):
    (copy / "seeds").write_text("muž Mann\npes Hund\n", "utf-8")
    with pytest.raises(HybridMTError, match="seems to have cs first"):
        commands.lexicon(Workspace(copy, ["data.seed_dictionary=seeds"]))


def test_a_workspace_of_a_newer_format_is_refused(copy):
    recipe = copy / "recipe.toml"
    recipe.write_text(recipe.read_text("utf-8").replace("format = 1", "format = 99"), "utf-8")
    with pytest.raises(HybridMTError, match="newer hybrid-mt"):
        Workspace(copy)
