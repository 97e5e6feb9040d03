"""A seeded generator of German and Czech sentences that mean the same.

German has articles, puts the verb second in a main clause and last in a subordinate one. Czech has
no articles and keeps subject, verb, object. Adjectives agree in both.
"""

from collections.abc import Sequence
from random import Random
from typing import TypeVar

from hybrid_mt.pipeline.demo import words

T = TypeVar("T")
Pair = tuple[str, str]
_NOTHING: Pair = ("", "")

# By case and gender: the German definite article and adjective ending, and the Czech ending.
_ARTICLES = {
    "subject": {"m": ("der", "e"), "f": ("die", "e"), "n": ("das", "e")},
    "object": {"m": ("den", "en"), "f": ("die", "e"), "n": ("das", "e")},
    "place": {"m": ("dem", "en"), "f": ("der", "en"), "n": ("dem", "en")},
}
_CZECH_ENDINGS = {
    "subject": {"m": "ý", "f": "á", "n": "é"},
    "object": {"m": "ý", "f": "ou", "n": "é", "p": "é"},
    "place": {"m": "ém", "f": "é", "n": "ém"},
}


def distinct_pairs(count: int, seed: int) -> list[Pair]:
    random, pairs = Random(seed), dict[str, str]()
    while len(pairs) < count:
        german, czech = _sentence(random)
        pairs[czech] = german
    ordered = [(german, czech) for czech, german in pairs.items()]
    random.shuffle(ordered)  # short sentences come early, and then run out
    return ordered


def _sentence(random: Random) -> Pair:
    german, czech = _clause(random, subordinate=False)
    if random.random() < 0.3:
        conjunction, rest = _pick(random, words.CONJUNCTIONS), _clause(random, subordinate=True)
        german += f", {conjunction[0]} {rest[0]}"
        czech += f", {conjunction[1]} {rest[1]}"
    return f"{german[0].upper()}{german[1:]}.", f"{czech[0].upper()}{czech[1:]}."


def _clause(random: Random, subordinate: bool) -> Pair:
    verb = _pick(random, words.VERBS)
    subject = _noun_phrase(random, words.SUBJECTS[_pick(random, verb.subjects)], "subject")
    if "Frau" in verb.subjects and random.random() < 0.15:
        name = _pick(random, words.NAMES)
        subject = name, name
    thing = place = infinitive = _NOTHING
    if verb.objects:
        thing = _noun_phrase(random, words.OBJECTS[_pick(random, verb.objects)], "object")
    if random.random() < (0.4 if verb.objects else 0.9):
        place = _place(random, _pick(random, verb.places))
    finite = verb.german[0], verb.czech[0]
    if random.random() < 0.2:
        finite, infinitive = (
            _pick(random, _as_suits(verb, words.MODALS)),
            (verb.german[1], verb.czech[1]),
        )
    time = _pick(random, _as_suits(verb, words.TIMES)) if random.random() < 0.25 else _NOTHING

    if subordinate:
        german = [subject, time, thing, place, infinitive, finite]
    else:
        first, third = (subject, time) if time == _NOTHING else (time, subject)
        german = [first, finite, third, thing, place, infinitive]
    czech = [time, subject, finite, infinitive, thing, place]
    return " ".join(p[0] for p in german if p[0]), " ".join(p[1] for p in czech if p[1])


def _noun_phrase(random: Random, noun: words.Noun, case: str) -> Pair:
    article, ending = _ARTICLES[case][noun.german_gender]
    if random.random() < 0.6:
        return f"{article} {noun.german}", noun.czech
    stem = _pick(random, noun.adjectives)
    czech_adjective = words.ADJECTIVES[stem] + _CZECH_ENDINGS[case][noun.czech_gender]
    return f"{article} {stem}{ending} {noun.german}", f"{czech_adjective} {noun.czech}"


def _place(random: Random, name: str) -> Pair:
    german, czech = _noun_phrase(random, words.PLACES[name], "place")
    german_preposition, czech_preposition = words.PREPOSITIONS[name]
    if czech_preposition == "v" and czech.startswith(("v", "st", "m")):
        czech_preposition = "v" if czech.startswith("mal") else "ve"
    return f"{german_preposition} {german}".replace("in dem", "im"), f"{czech_preposition} {czech}"


def _as_suits(verb: words.Verb, items: Sequence[T]) -> list[T]:
    """Each verb has its favourite. With no such habits, nothing could tell "must" from "can"."""
    return [items[words.VERBS.index(verb) % len(items)]] * 4 + list(items)


def _pick(random: Random, items: Sequence[T]) -> T:
    """Frequencies fall with rank, as they do in real text."""
    return random.choices(items, [1 / (rank + 2) for rank in range(len(items))])[0]
