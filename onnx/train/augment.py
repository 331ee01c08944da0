"""Varies sentences the way that hurried typing does, without changing their labels."""

import random
import re
from dataclasses import replace

from corpus import Note, Piece, Sentence

LONG_WORD = re.compile(r"[A-Za-z]{6,}")
MOST_RUN_ON_WORDS = 70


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


def run_on(sentences: list[Sentence], rng: random.Random) -> Sentence:
    """Joins the first few sentences into one, as long as their section and their sentiments agree."""
    first = sentences[0]
    joined = Sentence(list(first.pieces), dict(first.domains), context=first.context)
    for sentence in sentences[1 : rng.randint(2, 8)]:
        clash = any(joined.domains.get(domain, polarity) != polarity for domain, polarity in sentence.domains.items())
        too_long = len((joined.text + sentence.text).split()) > MOST_RUN_ON_WORDS
        if clash or too_long or sentence.context != first.context:
            break
        joined.pieces[-1] = replace(joined.pieces[-1], text=joined.pieces[-1].text.removesuffix("."))
        joined.pieces += [Piece(rng.choice([" ", ", ", " and ", "; "])), *sentence.pieces]
        joined.domains |= sentence.domains
    return joined


def epoch(notes: list[Note], rng: random.Random) -> list[Sentence]:
    """Every sentence once, and some again inside a run-on, which fills a window as no single sentence does."""
    sentences = []
    for note in notes:
        for at, sentence in enumerate(note.sentences):
            sentences.append(roughen(sentence, rng))
            if rng.random() < 0.08:
                sentences.append(run_on(note.sentences[at:], rng))
    return sentences
