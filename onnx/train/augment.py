"""Varies sentences the way that hurried typing does, without changing their labels."""

import random
import re
from dataclasses import replace

from corpus import Note, Piece, Sentence

LONG_WORD = re.compile(r"[A-Za-z]{6,}")
MOST_RUN_ON_WORDS = 90


def misspell(word: str, rng: random.Random) -> str:
    at = rng.randrange(1, len(word) - 1)
    dropped, doubled = word[:at] + word[at + 1 :], word[: at + 1] + word[at:]
    swapped = word[:at] + word[at + 1] + word[at] + word[at + 2 :]
    return rng.choice([dropped, doubled, swapped])


def roughen(sentence: Sentence, rng: random.Random) -> Sentence:
    pieces = list(sentence.pieces)

    def sometimes_misspelt(match: re.Match[str]) -> str:
        return misspell(match[0], rng) if rng.random() < 0.15 else match[0]

    if rng.random() < 0.15:
        pieces = [replace(piece, text=LONG_WORD.sub(sometimes_misspelt, piece.text)) for piece in pieces]
    if rng.random() < 0.1:
        pieces = [replace(piece, text=re.sub("[,']", "", piece.text)) for piece in pieces]
    if rng.random() < 0.2:
        last = pieces[-1].text
        pieces[-1] = replace(pieces[-1], text=last[:-1] if last.endswith(".") else last + ".")
    # Many notes have no headings, or ones that no rule lists. Under a history the heading decides the labels.
    context = "" if rng.random() < 0.15 and "history" not in sentence.context else sentence.context
    return Sentence(pieces, sentence.domains, context=context)


def append(joined: Sentence, sentence: Sentence, rng: random.Random) -> None:
    if joined.pieces:
        joined.pieces[-1] = Piece(joined.pieces[-1].text.removesuffix(".") + rng.choice([" ", ", ", " and ", "; "]))
    joined.pieces += sentence.pieces
    joined.domains |= sentence.domains


def run_on(sentences: list[Sentence], rng: random.Random) -> Sentence:
    """Joins the first few sentences into one, as long as their section and their sentiments agree."""
    first = sentences[0]
    joined = Sentence(list(first.pieces), dict(first.domains), context=first.context)
    for sentence in sentences[1 : rng.randint(2, 8)]:
        clash = any(joined.domains.get(domain, polarity) != polarity for domain, polarity in sentence.domains.items())
        too_long = len((joined.text + sentence.text).split()) > MOST_RUN_ON_WORDS
        if clash or too_long or sentence.context != first.context:
            break
        append(joined, sentence, rng)
    return joined


def buried(sentence: Sentence, fillers: list[Sentence], rng: random.Random) -> Sentence:
    """The sentence somewhere among others that hold nothing, with no full stops."""
    parts, words = [sentence], rng.randint(20, MOST_RUN_ON_WORDS)
    for filler in rng.sample(fillers, min(len(fillers), 20)):
        if sum(len(part.text.split()) for part in [*parts, filler]) <= words:
            parts.insert(rng.randint(0, len(parts)), filler)
    joined = Sentence([], {}, context=sentence.context)
    for part in parts:
        append(joined, part, rng)
    return joined


def epoch(notes: list[Note], rng: random.Random) -> list[Sentence]:
    """Every sentence once, and some again inside a run-on, which fills a window as no single sentence does."""
    every = [sentence for note in notes for sentence in note.sentences]
    fillers = [each for each in every if len(each.pieces) == 1 and not each.domains and ":" not in each.text]
    sentences = []
    for note in notes:
        for at, sentence in enumerate(note.sentences):
            sentences.append(roughen(sentence, rng))
            if rng.random() < 0.06:
                sentences.append(run_on(note.sentences[at:], rng))
            if len(sentence.pieces) > 1 and rng.random() < 0.15:
                sentences.append(buried(sentence, fillers, rng))
    return sentences
