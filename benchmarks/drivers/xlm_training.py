"""Runs XLM's train.py, and writes its tokens a second to the file `rate`.

xlm_training.py XLM_HOME ROUNDS float32|bfloat16 [arguments of train.py]

The text is in the files `a` and `b`.
"""

import functools
import inspect
import runpy
import shutil
import sys
import time
import types
from pathlib import Path

import torch
import torch._dynamo  # before the patches below

home, rounds, precision = sys.argv[1], int(sys.argv[2]), sys.argv[3]
sys.path.insert(0, home)
sys.modules["apex"] = types.ModuleType("apex")
if torch.cuda.is_available():
    torch.set_float32_matmul_precision("high")  # on the matrix units
else:
    torch.Tensor.cuda = torch.nn.Module.cuda = torch.cuda.set_device = lambda self, *_: self
torch.load = functools.partial(torch.load, weights_only=False)
inspect.getargspec = inspect.getfullargspec
# Masks were bytes when it was written.
torch.Tensor.byte, torch.uint8, from_numpy = torch.Tensor.bool, torch.bool, torch.from_numpy
torch.from_numpy = lambda x: from_numpy(x.astype(bool) if x.dtype == "uint8" else x)

from xlm.data.dictionary import Dictionary  # noqa: E402
from xlm.model.transformer import TransformerModel  # noqa: E402
from xlm.trainer import Trainer  # noqa: E402

if precision == "bfloat16":  # its own mixed precision needs apex
    for method in ("forward", "generate"):
        mixed = torch.autocast("cuda", torch.bfloat16)(getattr(TransformerModel, method))
        setattr(TransformerModel, method, mixed)

for language in "ab":
    for part in ("train", "valid", "test"):
        Dictionary.index_data(
            language, f"{part}.{language}.pth", Dictionary.read_vocab("vocabulary")
        )
for name in ("valid.a-b.a", "valid.a-b.b", "test.a-b.a", "test.a-b.b"):  # demanded, but not used
    shutil.copy("train.a.pth", f"{name}.pth")
tokens, times, get_batch = [], [], Trainer.get_batch


def counted_batch(*arguments, **options):
    batch = get_batch(*arguments, **options)
    tokens.append(batch[0].numel() if options.get("stream") else int((batch[1] - 1).sum()))
    return batch


def end_round(trainer):
    times.append(time.perf_counter())
    trainer.n_total_iter += 1
    if len(times) == 1:
        tokens.clear()
    elif len(times) > rounds:
        Path("rate").write_text(str(sum(tokens) / (times[-1] - times[0])))
        sys.exit()


Trainer.get_batch, Trainer.iter = counted_batch, end_round
sys.argv[1:] = [
    "--exp_name",
    "x",
    "--dump_path",
    ".",
    "--data_path",
    ".",
    "--lgs",
    "a-b",
    *sys.argv[4:],
]
runpy.run_path(f"{home}/train.py", run_name="__main__")
