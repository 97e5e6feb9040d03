"""Write several varied copies of a text, so that removing repeats does not undo them.

    python benchmarks/enlarge.py TEXT COPIES > LARGER

In each copy but the first, a tenth of the words become others of about the same frequency.
"""

import sys
from pathlib import Path

import numpy as np

from hybrid_mt.runtime.arrays import Ragged
from hybrid_mt.text.corpus import Corpus

corpus, random = Corpus.read(Path(sys.argv[1])).by_frequency(), np.random.default_rng(0)
corpus.write(sys.stdout.buffer)
words, offsets = corpus.rows
for _ in range(int(sys.argv[2]) - 1):
    changed = random.random(len(words)) < 0.1
    changed[offsets[:-1] + random.integers(np.maximum(corpus.rows.lengths, 1))] = True
    others = (words + 10) * random.uniform(0.5, 1.5, len(words))
    varied = np.where(changed, others.astype(np.int32) % len(corpus.words), words)
    Corpus(corpus.words, Ragged(varied, offsets)).write(sys.stdout.buffer)
