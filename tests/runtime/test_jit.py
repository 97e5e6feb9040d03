import subprocess
import sys

SCRIPT = """
import sys, numpy
from hybrid_mt.runtime.hashing import number_keys
print(*number_keys(numpy.array([7, 5, 7]))[0], "numba.np.linalg" in sys.modules)
"""


def test_a_cached_kernel_runs_without_the_compiler():
    outputs = [subprocess.check_output([sys.executable, "-c", SCRIPT], text=True) for _ in range(2)]
    assert outputs[1].split() == ["0", "1", "0", "False"]
