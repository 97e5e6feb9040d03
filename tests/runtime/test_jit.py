import os
import subprocess
import sys

MODULE = """
import numpy as np
from hybrid_mt.runtime.jit import kernel

@kernel
def doubled(values):
    return values.copy() * 2
"""
SCRIPT = """
import sys, numpy, module
print(module.doubled(numpy.arange(7))[-1], sum(module.doubled.stats.cache_hits.values()))
print("numba.np.linalg" in sys.modules)
"""


def test_code_in_an_unwritable_folder_is_cached_and_loads_without_the_compiler(tmp_path):
    (tmp_path / "module.py").write_text(MODULE)
    (tmp_path / "__pycache__").write_text("in the way, even for root")
    own = dict.fromkeys(["HOME", "XDG_CACHE_HOME"], str(tmp_path / "home"))
    variables = {**os.environ, **own, "NUMBA_CACHE_DIR": ""}
    first, second = (
        subprocess.check_output([sys.executable, "-c", SCRIPT], cwd=tmp_path, env=variables).split()
        for _ in range(2)
    )
    assert (first, second) == ([b"12", b"0", b"True"], [b"12", b"1", b"False"])
