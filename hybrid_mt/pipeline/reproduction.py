"""Every row of the paper's Tables 2 to 4."""

from dataclasses import replace
from typing import Any, NamedTuple

from hybrid_mt.pipeline.inputs import UNNAMED_TEST_SET
from hybrid_mt.pipeline.stage import Stage
from hybrid_mt.pipeline.stages import lexicon, nmt, pbt
from hybrid_mt.pipeline.stages.nmt import Request
from hybrid_mt.pipeline.translator import Translator
from hybrid_mt.pipeline.workspace import Workspace
from hybrid_mt.scoring.reporting import corpus_bleu

PRIMARY = "nmt+iter0-primary"
_PRIMARY_SHARE = 12 / 62  # the submission was trained for about 12 of the later 62 hours


class Row(NamedTuple):
    table: int
    row: str
    test_set: str
    system: str
    paper_bleu: float


ROWS = [
    Row(2, "wbw", "newstest2013", "wbw-unsplit", 4.2),
    Row(2, "wbw+comp. split", "newstest2013", "wbw", 4.3),
    Row(2, "unsup. PBT iter. 0", "newstest2013", "iter0", 6.0),
    Row(2, "unsup. PBT iter. 1", "newstest2013", "iter1", 7.9),
    Row(2, "unsup. PBT iter. 2", "newstest2013", "iter2", 8.4),
    Row(3, "unsup. NMT", "newstest2013", "nmt", 17.0),
    Row(3, "unsup. NMT + PBT iter. 0", "newstest2013", "nmt+iter0", 18.5),
    Row(3, "+ fine-tune no PBT", "newstest2013", "nmt+iter0+none", 18.3),
    Row(3, "+ fine-tune PBT iter. 1", "newstest2013", "nmt+iter0+iter1", 18.8),
    Row(3, "unsup. NMT + PBT iter. 1", "newstest2013", "nmt+iter1", 19.1),
    Row(4, "unsup. NMT", "newstest2019", "nmt", 16.2),
    Row(4, "*unsup. NMT + PBT iter. 0", "newstest2019", PRIMARY, 17.0),
    Row(4, "‡unsup. NMT + PBT iter. 0", "newstest2019", "nmt+iter0", 17.6),
    Row(4, "+ fine-tune no PBT", "newstest2019", "nmt+iter0+none", 17.4),
    Row(4, "+ fine-tune PBT iter. 1", "newstest2019", "nmt+iter0+iter1", 17.8),
    Row(4, "unsup. NMT + PBT iter. 1", "newstest2019", "nmt+iter1", 17.8),
]


def reproduce(workspace: Workspace, trainer: str | None = None) -> list[dict[str, Any]]:
    """Train all rows' systems, and score them from the first language to the second."""
    workspace.inputs.check()
    stages = _stages(workspace, trainer)
    workspace.build(stages.values())
    test_sets = workspace.inputs.test_sets()
    if UNNAMED_TEST_SET in test_sets:
        test_sets.setdefault("newstest2013", test_sets[UNNAMED_TEST_SET])
    source, to = workspace.settings.languages

    def score(row: Row) -> float | None:
        if row.test_set not in test_sets:
            return None
        lines = workspace.inputs.lines(test_sets[row.test_set])
        translator = Translator(workspace, to=to, system=stages[row.system].name)
        return corpus_bleu(translator.translate(lines[source]), lines[to])

    return [
        {
            "table": r.table,
            "row": r.row,
            "test_set": r.test_set,
            "bleu": score(r),
            "paper_bleu": r.paper_bleu,
        }
        for r in ROWS
    ]


def _stages(workspace: Workspace, trainer: str | None) -> dict[str, Stage]:
    # The paper's starting points, whatever the recipe's are.
    baseline = Request(start=nmt.PRETRAIN, trainer=trainer)
    first = Request("iter0", baseline, trainer=trainer)
    requests = {
        "nmt": baseline,
        "nmt+iter0": first,
        PRIMARY: replace(first, name=PRIMARY, share=_PRIMARY_SHARE),
        "nmt+iter0+none": replace(first, with_pbt=None, start=first),
        "nmt+iter0+iter1": replace(first, with_pbt="iter1", start=first),
        "nmt+iter1": replace(first, with_pbt="iter1"),
    }
    return {
        "wbw-unsplit": lexicon.word_by_word(workspace, split=False),
        "wbw": lexicon.word_by_word(workspace),
        **{f"iter{number}": pbt.iteration(workspace, number) for number in range(3)},
        **{name: nmt.neural(workspace, request) for name, request in requests.items()},
    }
