from random import Random

import pytest

from hybrid_mt import HybridMTError, Workspace
from hybrid_mt.pipeline import commands
from hybrid_mt.pipeline.stages.text import texts


def babble(lines):
    """Words with realistic frequencies, and with habits that no other text shares."""
    random = Random(0)
    words = ["".join(random.choices("bcdfgaeiou", k=7)) for _ in range(600)]
    weights = [1 / (rank + 1) for rank in range(len(words))]
    return "".join(" ".join(random.choices(words, weights, k=12)) + "\n" for _ in range(lines))


def test_unrelated_texts_stop_at_the_lexicon_unless_overridden(new_workspace, tmp_path, capsys):
    new_workspace(tmp_path, "prepare.select_comparable=false")
    (tmp_path / "data/mono.de").write_text(babble(3000), "utf-8")
    with pytest.raises(
        HybridMTError, match=r"lexicon has failed: .* score of 0\.\d\d.* same topics"
    ):
        commands.run(Workspace(tmp_path))
    assert not Workspace(tmp_path).finished_systems()
    capsys.readouterr()
    commands.lexicon(Workspace(tmp_path, ["lexicon.on_failure=warn"]))
    shown = capsys.readouterr().err
    assert "Warning" in shown and "lexicon took" not in shown
    assert list(Workspace(tmp_path).finished_systems()) == ["wbw"]


def test_only_the_comparable_part_of_a_much_larger_text_is_used(new_workspace, tmp_path):
    workspace = new_workspace(tmp_path)
    with (tmp_path / "data/mono.de").open("a", encoding="utf-8") as file:
        file.write(babble(30_000))
    commands.prepare(workspace)
    kept = texts(workspace)["de"].corpus()
    assert 3000 < len(kept) <= 4000
    assert all(sentence[-1] == "." for sentence in kept)
