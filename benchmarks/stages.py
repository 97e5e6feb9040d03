"""The time and peak memory of each stage that a training command builds.

    python benchmarks/stages.py WORKSPACE COMMAND [ARGUMENT ...]

"Resident" includes mapped files, which the system takes back when it needs the room; "own" does
not. Both are of all the command's processes together. Linux only.
"""

import contextlib
import subprocess
import sys
import time
from collections import defaultdict
from pathlib import Path

import psutil
from timing import OURS

folder, samples = Path(sys.argv[1]), defaultdict(list)
process = subprocess.Popen([*OURS, *sys.argv[2:], "-w", folder])
while process.poll() is None:
    with contextlib.suppress(psutil.Error, FileNotFoundError):
        root = psutil.Process(process.pid)
        used = [x.memory_info() for x in [root, *root.children(True)]]
        resident, mapped = sum(x.rss for x in used), sum(x.shared for x in used)
        stage = (folder / ".running").read_text()
        samples[stage].append((time.perf_counter(), resident, resident - mapped))
    time.sleep(0.1)
print("| stage | s | resident MB | own MB |\n" + "|---" * 4 + "|")
for stage, rows in samples.items():
    times, resident, own = zip(*rows, strict=True)
    print(f"| {stage} | {times[-1] - times[0]:.1f} | {max(resident) >> 20} | {max(own) >> 20} |")
sys.exit(process.returncode)
