"""Runs MUSE's supervised.py from identical strings: muse.py MUSE_HOME SOURCE.vec TARGET.vec"""

import functools
import runpy
import sys
from pathlib import Path

import torch

home, source, target = sys.argv[1:]
# It insists on a dictionary to evaluate with, so it gets one entry.
words = [
    Path(path).read_text("utf-8")[:99_999].split("\n")[1].split()[0] for path in (source, target)
]
Path("evaluation").write_text(" ".join(words).lower() + "\n", "utf-8")
torch.load = functools.partial(torch.load, weights_only=False)
sys.path.insert(0, home)
sys.argv[1:] = [
    *["--cuda", str(torch.cuda.is_available())],
    *["--src_lang", "a", "--tgt_lang", "b", "--dico_train", "identical_char"],
    *["--src_emb", source, "--tgt_emb", target, "--dico_eval", "evaluation", "--exp_path", "muse"],
]
runpy.run_path(f"{home}/supervised.py", run_name="__main__")
