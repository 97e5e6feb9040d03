"""A phrase table with Moses' four scores: p(s|t), lex(s|t), p(t|s) and lex(t|s).

Pairs are spilled by their source phrase, which brings together all that a score needs but the
target phrase's total. That takes one more trip: out by the target phrase, and back.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from hybrid_mt.align.links import Bitext
from hybrid_mt.pbt.embedded.extraction import (
    COUNT,
    SOURCE_WEIGHT,
    TARGET_WEIGHT,
    Shard,
    hash_columns,
    links_of,
    phrase_records,
    phrases_of,
)
from hybrid_mt.pbt.embedded.lexical_weights import LinkCounts, count_links
from hybrid_mt.pbt.settings import ExtractSettings, Smoothing
from hybrid_mt.pbt.table import PhraseTable
from hybrid_mt.runtime.arrays import Array, map_array, offsets_of, save_arrays, shards_of
from hybrid_mt.runtime.errors import HybridMTError
from hybrid_mt.runtime.files import build_once, discard
from hybrid_mt.runtime.hashing import number_keys
from hybrid_mt.runtime.spill import BUCKETS, Buckets, Shuffle
from hybrid_mt.runtime.workers import Workers
from hybrid_mt.text.corpus import Corpus

_GOOD_TURING_COUNTS = 10  # as in Moses, larger counts are trusted
_TOKENS_PER_SHARD = 1 << 17
_BYTES_PER_RECORD_AND_WORD = 70
_MOST_RECORDS_PER_TASK = 1 << 21  # more would only miss the processor's cache
_QUESTION = np.dtype([("target", np.int64), ("joint", np.int32), ("from", np.int32, 2)])


class _Marginal(NamedTuple):
    """Of one side's phrase, for each pair."""

    total: Array
    partners: Array

    @classmethod
    def of(cls, phrase: Array, joint: Array) -> "_Marginal":
        return cls(np.bincount(phrase, joint)[phrase], np.bincount(phrase)[phrase])


@dataclass(frozen=True)
class _Extraction:
    """What the tasks share. A part of the table is named by its first bucket."""

    scratch: Path
    parts: Path  # for what depends on how the table is cut into parts
    settings: ExtractSettings

    def spill(self, numbered: tuple[int, Shard]) -> None:
        def produce() -> tuple[Array, Array]:
            factors = LinkCounts.load(self.scratch / "links").log_factors(numbered[1])
            records = _without_repeats(phrase_records(numbered[1], factors, limit))
            return records, _bucket(hash_columns(records, 0, limit, True))

        limit = self.settings.max_length
        Shuffle(self.scratch / "pairs").write(numbered[0], produce)

    def merge(self, buckets: Buckets) -> Array:
        """Choose each pair's most frequent alignment. Returns how many pairs have each count."""

        def produce() -> tuple[Array, Array]:
            records = Shuffle(self.scratch / "pairs").read(buckets)
            chosen, joint = _distinct_pairs(records, limit)
            save_arrays(folder, chosen=chosen, joint=joint)
            questions = np.empty(len(chosen), _QUESTION)
            questions["target"] = hash_columns(records, limit, 2 * limit, True)[chosen]
            questions["joint"] = joint
            questions["from"][:, 0], questions["from"][:, 1] = buckets[0], np.arange(len(chosen))
            return questions, _bucket(questions["target"])

        limit, folder = self.settings.max_length, self.parts / str(buckets[0])
        Shuffle(self.parts / "questions").write(buckets[0], produce)
        last = _GOOD_TURING_COUNTS + 1
        return np.bincount(np.minimum(map_array(folder, "joint"), last), minlength=last + 1)

    def count_targets(self, buckets: Buckets) -> None:
        def produce() -> tuple[Array, Array]:
            questions = Shuffle(self.parts / "questions").read(buckets)
            marginal = _Marginal.of(number_keys(questions["target"].copy())[0], questions["joint"])
            part, pair = questions["from"].T
            return np.stack([pair, *marginal], axis=1).astype(np.int32), part

        Shuffle(self.parts / "answers").write(buckets[0], produce)

    def score(self, pairs_with_count: Array, buckets: Buckets) -> PhraseTable:
        """The part, without its lists of words."""
        limit, folder = self.settings.max_length, self.parts / str(buckets[0])
        records = Shuffle(self.scratch / "pairs").read(buckets)
        records, joint = records.take(map_array(folder, "chosen"), 0), map_array(folder, "joint")
        answers = Shuffle(self.parts / "answers").read(buckets)
        answers[answers[:, 0].copy()] = answers.copy()
        hashes = hash_columns(records, 0, limit, True)
        phrase = np.cumsum(np.diff(hashes, prepend=hashes[0]) != 0)
        source, target = _Marginal.of(phrase, joint), _Marginal(answers[:, 1], answers[:, 2])
        first = offsets_of(np.bincount(phrase))
        conditional = partial(_conditional, self.settings.smoothing, pairs_with_count, joint)
        scores = [
            conditional(target, source),
            records[:, SOURCE_WEIGHT].view(np.float32),
            conditional(source, target),
            records[:, TARGET_WEIGHT].view(np.float32),
        ]
        return PhraseTable(
            source=Corpus([], phrases_of(records[first[:-1], :limit])),
            hashes=hashes[first[:-1]],
            first=first,
            target=Corpus([], phrases_of(records[:, limit : 2 * limit])),
            scores=np.stack(scores, axis=1, dtype=np.float32),
            links=links_of(records, limit),
            counts=np.stack([target.total, source.total, joint], axis=1).astype(np.int32),
        )


def extract_table(
    bitext: Bitext, settings: ExtractSettings, scratch: Path, workers: Workers
) -> Iterator[PhraseTable]:
    """The table, a part at a time. `scratch` keeps finished shards until the last part is taken."""

    def shards() -> Iterator[Shard]:
        sides = bitext.source.rows, bitext.target.rows, bitext.links
        for shard in shards_of(sides[0].offsets + sides[1].offsets, 2 * _TOKENS_PER_SHARD):
            yield Shard.of(*(side.slice(*shard) for side in sides))

    most = workers.records_per_task(_BYTES_PER_RECORD_AND_WORD * settings.max_length)
    most = min(most, max(_MOST_RECORDS_PER_TASK, len(bitext.links.values) // 30))
    job = _Extraction(scratch, scratch / f"parts-{most}-{workers.cores}", settings)
    build_once(
        scratch / "links", lambda to: LinkCounts.of(workers.map(count_links, shards())).save(to)
    )
    list(workers.map(job.spill, enumerate(shards())))
    parts = Shuffle(scratch / "pairs").ranges(most, workers.cores)
    if not parts:
        raise HybridMTError("No phrase pairs can be extracted: the alignment has too few links.")
    pairs_with_count = np.sum(list(workers.map(job.merge, parts)), axis=0)
    list(
        workers.map(job.count_targets, Shuffle(job.parts / "questions").ranges(most, workers.cores))
    )
    for part in workers.map(partial(job.score, pairs_with_count), parts):
        part.source.words.extend(bitext.source.words)
        part.target.words.extend(bitext.target.words)
        yield part
    discard(scratch)


def _bucket(hashes: Array) -> Array:
    """In the order of the hashes, which have 63 bits."""
    return np.asarray(hashes // (2**63 // BUCKETS))


def _number_variants(records: Array) -> tuple[Array, Array]:
    """A variant is a pair with one of its alignments."""
    return number_keys(hash_columns(records, 0, records.shape[1] + SOURCE_WEIGHT, False))


def _without_repeats(records: Array) -> Array:
    variant, first = _number_variants(records)
    distinct = records.take(first, axis=0)
    distinct[:, COUNT] = np.bincount(variant)
    return distinct


def _distinct_pairs(records: Array, limit: int) -> tuple[Array, Array]:
    """A record for each pair, in the order of the source phrases' hashes; and the pair's count."""
    variant, example = _number_variants(records)
    counts = np.bincount(variant, records[:, COUNT]).astype(np.int64)
    pair = number_keys(hash_columns(records, 0, 2 * limit, False)[example])[0]
    best = np.zeros(pair.max() + 1, np.int64)  # the highest count, and of those the first seen
    np.maximum.at(best, pair, counts << 32 | len(records) - example)
    chosen = len(records) - (best & 0xFFFFFFFF)
    order = np.argsort(hash_columns(records, 0, limit, True)[chosen], kind="stable")
    return chosen[order].astype(np.int32), np.bincount(pair, counts)[order].astype(np.int32)


def _conditional(
    smoothing: Smoothing, pairs_with_count: Array, joint: Array, given: _Marginal, other: _Marginal
) -> Array:
    """p(other | given) for each pair, smoothed as in Foster, Kuhn and Johnson (2006)."""
    adjusted = joint.astype(float)
    if smoothing == "good-turing":
        n, k = pairs_with_count + 0.1, np.arange(1, _GOOD_TURING_COUNTS)
        kept = np.maximum.accumulate(np.clip((k + 1) / k * n[k + 1] / n[k], 0.01, 1))
        adjusted *= np.append(kept, 1)[np.minimum(joint, _GOOD_TURING_COUNTS) - 1]
    elif smoothing == "kneser-ney":
        n, k = np.maximum(pairs_with_count, 1), np.arange(1, 4)
        discounts = k - (k + 1) * n[1] / (n[1] + 2 * n[2]) * n[k + 1] / n[k]
        discount = np.clip(discounts, 0, k - 0.1)[np.minimum(joint, 3) - 1]
        adjusted += discount * (given.partners * (other.partners / pairs_with_count.sum()) - 1)
    return np.asarray(adjusted / given.total)
