"""The default recipe's sizes and budgets."""

from hybrid_mt.pipeline.configuration import Tree
from hybrid_mt.runtime.parallel import cores

_LARGE_TEXT = 1_000_000  # words
_PASSES = 10  # over both languages' text, on a CPU


def default_recipe(words: int) -> Tree:
    """For corpora of which the smaller has `words` words."""
    from hybrid_mt.nmt.hardware import best_device, has_bfloat16  # imports torch

    device, large = best_device().type, words > _LARGE_TEXT
    subwords = 2 * 1.5 * words
    model: Tree = {}
    if device == "cuda":
        batch, passes, most = 4000 if large else 2000, 6 * _PASSES, 60_000
        nmt: Tree = {"learning_rate": 1e-3}
        model = {"width": 256, "feed_forward": 1024, "encoder_layers": 4, "decoder_layers": 3}
        if large:
            model = {
                "width": 512,
                "heads": 8,
                "feed_forward": 2048,
                "encoder_layers": 6,
                "decoder_layers": 3,
            }
    else:
        batch, passes, most, nmt = 1600 if large else 1000, _PASSES, 6000 * cores(), {}
        if not has_bfloat16(device):  # float32 takes about twice as long
            passes, most = passes * 2 // 3, most // 2
    updates = min(max(round(passes * subwords / batch / 200) * 200, 1000), most)
    return {
        "subwords": {"merges": 8000 if large else 3000},
        "pbt": {"sentences": 100_000 * cores()},
        "tuning": {"restarts": 5, "sentences": 1500},  # more takes longer and finds no better
        # A "base" encoder has thirty times the weights of the network that a CPU gets.
        "pretrained": {"use": "both" if device == "cuda" else "lexicon"},
        "model": model,
        "nmt": {"batch_tokens": batch, "updates": updates, "validate_every": updates // 10, **nmt},
    }
