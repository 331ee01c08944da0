"""Varies sentences without changing their labels: typed in a hurry, run together, or told by a relative."""

import random
import re
from dataclasses import replace

from corpus import Mention, Note, Piece, Sentence

LONG_WORD = re.compile(r"[A-Za-z]{6,}")
MOST_RUN_ON_WORDS = 90

BRIEF_FORMS = {
    "present": "_|_.|+_|reports _.|endorses _|endorsed _.|admits to _|has _|c/o _|positive for _|ongoing _|_: yes"
    "|_ present",
    "absent": "no _|no _.|denies _|denied _.|does not endorse _|negative for _|_: no|_: denied|_ absent",
}
SUBJECT = re.compile(r"(he|she|the patient|patient|pt|client) ", re.IGNORECASE)
WITNESSES = "mother|father|mom|dad|wife|husband|sister|brother|daughter|son|aunt|grandmother|girlfriend|friend|roommate"
TELLING = "says|said|reports|reported|states|tells me|told staff|adds|notes|called to say|confirms|is worried because"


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


def reported(sentence: Sentence, rng: random.Random) -> Sentence:
    """The sentence as a relative tells it. Without these, the model gives the relative all that they report."""
    first, *rest = sentence.pieces
    witness = rng.choice(["", "", "his ", "her ", "the patient's ", "pt's "]) + rng.choice(WITNESSES.split("|"))
    opening = rng.choice([f"per {witness}, ", f"according to {witness}, "])
    words = first.text
    if subject := SUBJECT.match(words):
        words = rng.choice([subject[0], subject[0], "the patient ", "patient ", "pt "]) + words[subject.end() :]
        if rng.random() < 0.85:
            opening = f"{witness} {rng.choice(TELLING.split('|'))} {rng.choice(['', 'that '])}"
    return Sentence([Piece(opening + words), *rest], sentence.domains, context=rng.choice(["", sentence.context]))


def chance_of_report(sentence: Sentence) -> float:
    mentions = [piece.mention for piece in sentence.pieces if piece.mention]
    if not mentions or ":" in sentence.text or any(mention.experiencer == "other" for mention in mentions):
        return 0
    return 0.3 if SUBJECT.match(sentence.pieces[0].text) else 0.02


def brief(term: Piece, rng: random.Random) -> Sentence:
    """A term affirmed or denied in a word or two. Safety terms are mostly denied, and the model would assume so."""
    assert term.mention
    status = rng.choice(["present", "present", "absent"])
    before, after = rng.choice(BRIEF_FORMS[status].split("|")).split("_")
    mention = Mention(term.mention.concept, status, "current", "patient")
    return Sentence([Piece(before), Piece(term.text, mention), Piece(after)], {}, has_domain_labels=False)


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
    # What is denied in a few words is a term rather than a description.
    terms = [piece for each in every for piece in each.pieces if piece.mention and piece.mention.status == "absent"]
    sentences = [brief(term, rng) for term in terms if len(term.text.split()) <= 3 and rng.random() < 0.5]
    for note in notes:
        for at, sentence in enumerate(note.sentences):
            sentences.append(roughen(sentence, rng))
            if rng.random() < chance_of_report(sentence):
                sentences.append(reported(sentence, rng))
            if rng.random() < 0.06:
                sentences.append(run_on(note.sentences[at:], rng))
            if len(sentence.pieces) > 1 and rng.random() < 0.15:
                sentences.append(buried(sentence, fillers, rng))
    return sentences
