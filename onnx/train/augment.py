"""Varies sentences without changing their labels: typed in a hurry, reworded, run together, or told by a relative."""

import random
import re
from collections import defaultdict
from dataclasses import replace

import numpy as np

from labels import COLUMNS
from sentences import Array, Sentence, Word, in_mention, plain_words, share, target

MOST_RUN_ON_WORDS = 90
VOWELS = "aeiou"
KEY_ROWS = "qwertyuiop asdfghjkl zxcvbnm"
ABBREVIATIONS = """
patient=pt with=w/ without=w/o history=hx symptoms=sx diagnosis=dx treatment=tx because=b/c and=& medication=med
medications=meds alcohol=etoh overdose=od years=yrs weeks=wks months=mos days=d hours=hrs reports=rpts
appointment=appt decreased=decr increased=incr negative=neg positive=pos family=fam mother=mom father=dad
boyfriend=bf girlfriend=gf previous=prev disorder=d/o tablets=tabs about=abt thoughts=thts
"""
SHORT_FORMS = dict(pair.split("=") for pair in ABBREVIATIONS.split())
# By status, temporality and experiencer. A clause can stand beside others; a fragment stands alone.
CLAUSES = {
    ("present", "current", "patient"): "reports _|endorses _|endorsed _|admits to _|has _|c/o _|positive for _"
    "|ongoing _|presents with _|complains of _|continues to have _|is troubled by _|now has _|came in with _",
    ("absent", "current", "patient"): "no _|denies _|denied _|does not endorse _|negative for _|has no _|is free of _",
    (
        "present",
        "past",
        "patient",
    ): "has a history of _|h/o _|past history of _|had _ years ago|used to have _|remote _",
    ("present", "current", "other"): "mother has _|his brother suffers from _|her father battled his _|family hx of _",
    ("hypothetical", "current", "patient"): "return if _|monitor for _|will call for any _|was warned about _",
}
FRAGMENTS = {"present": "_|_.|+_|_: yes|_ present", "absent": "_: no|_: denied|_ absent|_: none"}
SUBJECT = re.compile(r"(he|she|the patient|patient|pt|client) ", re.IGNORECASE)
WITNESSES = "mother|father|mom|dad|wife|husband|sister|brother|daughter|son|aunt|grandmother|girlfriend|friend|roommate"
TELLING = "says|said|reports|reported|states|tells me|told staff|adds|notes|called to say|confirms|is worried because"


def misspell(word: str, rng: random.Random) -> str:
    at = rng.randrange(1, len(word) - 1)
    before, letter, after = word[:at], word[at], word[at + 1 :]
    key = KEY_ROWS.find(letter)
    other = rng.choice(VOWELS if letter in VOWELS else KEY_ROWS[max(key - 1, 0) : key + 2]).strip()
    return before + rng.choice([after, 2 * letter + after, after[0] + letter + after[1:], other + after])


def retyped(word: Word, letters: str) -> Word:
    return Word(word.text[: len(word.text) - len(word.text.lstrip())] + letters, word.target)


def roughen(sentence: Sentence, rng: random.Random) -> Sentence:
    words = sentence.words
    if rng.random() < (0.4 if (sentence.warning or 0) > 0.5 else 0.15):
        words = [
            retyped(word, misspell(letters, rng))
            if len(letters := word.text.strip()) > 3
            and letters.isalpha()
            and rng.random() < 0.1 + 0.25 * in_mention(word)
            else word
            for word in words
        ]
    if rng.random() < 0.1:
        words = [retyped(word, SHORT_FORMS.get(word.text.strip().lower(), word.text.strip())) for word in words]
    if rng.random() < 0.1:
        words = [word for word in words if word.text not in (",", "'", '"')] or words
    if rng.random() < 0.2:
        words = without_stop(words) if words[-1].text == "." else words + plain_words(".")
    if rng.random() < 0.15:
        change_case = rng.choice([str.lower, str.lower, str.upper])
        words = [Word(change_case(word.text), word.target) for word in words]
    # Many notes have no headings, or ones that no rule lists. Under these two the heading decides the labels.
    is_needed = "history" in sentence.context or "exam" in sentence.context
    return replace(sentence, words=words, context="" if rng.random() < 0.15 and not is_needed else sentence.context)


def without_stop(words: list[Word]) -> list[Word]:
    return words[:-1] if len(words) > 1 and words[-1].text == "." else words


def spaced(words: list[Word]) -> list[Word]:
    return [Word(" " + words[0].text.lstrip(), words[0].target), *words[1:]]


def reported(sentence: Sentence, rng: random.Random) -> Sentence:
    """The sentence as a relative tells it. Without these, the model gives the relative what they report."""
    witness = rng.choice(["", "", "his ", "her ", "the patient's ", "pt's "]) + rng.choice(WITNESSES.split("|"))
    telling = f"{witness} {rng.choice(TELLING.split('|'))}"
    opening = rng.choice([f"per {witness},", f"according to {witness},", telling, telling, f"{telling} that"])
    return replace(sentence, words=plain_words(opening) + spaced(sentence.words), embedding=None)


def can_be_reported(sentence: Sentence) -> bool:
    mentioned = [word for word in sentence.words if in_mention(word)]
    is_own = all(share(word, "experiencer", "patient") > 0.9 for word in mentioned)
    return bool(mentioned and is_own and SUBJECT.match(sentence.text) and ":" not in sentence.text)


def short_mentions(sentence: Sentence) -> list[slice]:
    """Where its mentions of up to three words lie. These are terms rather than descriptions."""
    places: list[slice] = []
    for at, word in enumerate(sentence.words):
        if share(word, "tags", "begin") > 0.5:
            places.append(slice(at, at + 1))
        elif places and places[-1].stop == at and in_mention(word):
            places[-1] = slice(places[-1].start, at + 1)
    return [place for place in places if place.stop - place.start <= 3]


def concept(word: Word) -> int:
    """Its number, or -1 where it is unknown or unsure."""
    probabilities = word.target[COLUMNS["concept"]]
    return int(probabilities.argmax()) if probabilities.max() > 0.8 else -1


def terms_by_concept(sentences: list[Sentence]) -> dict[int, list[list[Word]]]:
    """Each wording once, so that a rare one is drawn as often as a common one."""
    found: dict[int, dict[str, list[Word]]] = defaultdict(dict)
    for term in (sentence.words[place] for sentence in sentences for place in short_mentions(sentence)):
        if concept(term[0]) >= 0:
            found[concept(term[0])]["".join(word.text for word in term).strip().lower()] = term
    return {number: list(terms.values()) for number, terms in found.items()}


def with_attributes(term: list[Word], row: Array) -> list[Word]:
    kept = COLUMNS["concept"].stop
    return [Word(word.text, np.concatenate([word.target[:kept], row[kept:]])) for word in spaced(term)]


def with_other_term(sentence: Sentence, terms: dict[int, list[list[Word]]], rng: random.Random) -> Sentence:
    """One term swapped for another of its concept, so that attributes must be read from the words around it."""
    places = [place for place in short_mentions(sentence) if concept(sentence.words[place.start]) in terms]
    if not places:
        return sentence
    place, words = rng.choice(places), list(sentence.words)
    words[place] = with_attributes(rng.choice(terms[concept(words[place.start])]), words[place.start].target)
    return replace(sentence, words=words, embedding=None)


def filled(form: str, terms: list[list[Word]], attributes: tuple[str, ...], rng: random.Random) -> list[Word]:
    row = target(**dict(zip(["status", "temporality", "experiencer"], attributes, strict=True)))
    before, after = form.split("_")
    last = rng.choice([" and", ",", " or" if attributes[0] == "absent" else " and"])
    words = plain_words(" " + before)
    for at, term in enumerate(terms):
        words += plain_words("" if at == 0 else last if at == len(terms) - 1 else ",") + with_attributes(term, row)
    return words + plain_words(after)


def brief(terms: list[list[Word]], rng: random.Random) -> Sentence:
    """Terms in a few words each. The model would otherwise guess their attributes from the terms themselves."""
    if rng.random() < 0.3:
        status = rng.choice(["present", "present", "absent"])
        words = filled(
            rng.choice(FRAGMENTS[status].split("|")), [rng.choice(terms)], (status, "current", "patient"), rng
        )
        return Sentence(words, rng.choice(["", "", "assessment", "plan", "chief complaint", "mental status"]))
    words = []
    for attributes in rng.choices(list(CLAUSES), [4, 4, 2, 1, 1], k=rng.choice([1, 2, 2, 3])):
        words += plain_words(rng.choice([" and", " and", " but", ",", ";"]) if words else "")
        form, count = rng.choice(CLAUSES[attributes].split("|")), rng.choice([1, 1, 1, 2, 3, 4])
        words += filled(form, rng.choices(terms, k=count), attributes, rng)
    return Sentence(words + plain_words(rng.choice([".", ""])), rng.choice(["", "present illness"]))


def joined(parts: list[Sentence], rng: random.Random) -> Sentence:
    """One sentence without full stops. For each domain, the part that is surest of it speaks."""
    words = list(parts[0].words)
    for part in parts[1:]:
        words = without_stop(words) + plain_words(rng.choice(["", ",", " and", ";"])) + spaced(part.words)
    domains = np.stack([part.domains for part in parts])
    # An unknown domain has no "none" either, so it wins and stays unknown.
    surest = domains[domains[:, :, 0].argmin(0), np.arange(domains.shape[1])]
    warnings = [part.warning for part in parts if part.warning is not None]
    return Sentence(words, parts[0].context, surest, max(warnings) if len(warnings) == len(parts) else None)


def run_on(sentences: list[Sentence], rng: random.Random) -> Sentence:
    """Joins the first few sentences, as long as they share a section."""
    parts = sentences[:1]
    for sentence in sentences[1 : rng.randint(2, 7)]:
        if sentence.context != parts[0].context or length([*parts, sentence]) > MOST_RUN_ON_WORDS:
            break
        parts.append(sentence)
    return joined(parts, rng)


def buried(sentence: Sentence, fillers: list[Sentence], rng: random.Random) -> Sentence:
    """The sentence somewhere among others that hold nothing."""
    parts, most = [sentence], rng.randint(20, MOST_RUN_ON_WORDS)
    for filler in rng.sample(fillers, min(len(fillers), 12)):
        if length([*parts, filler]) <= most:
            parts.insert(rng.randint(0, len(parts)), filler)
    return replace(joined(parts, rng), context=sentence.context)


def length(sentences: list[Sentence]) -> int:
    return sum(len(sentence.words) for sentence in sentences)


def epoch(sentences: list[Sentence], rng: random.Random) -> list[Sentence]:
    """Every sentence once, and a few again in another form."""
    has_mention = [any(map(in_mention, sentence.words)) for sentence in sentences]
    fillers = [
        sentence
        for sentence, mentions in zip(sentences, has_mention, strict=True)
        if not mentions and sentence.domains[:, 0].min() > 0.9 and ":" not in sentence.text
    ]
    varied, terms = [], terms_by_concept(sentences)
    for at, sentence in enumerate(sentences):
        is_warning = (sentence.warning or 0) > 0.5
        told = reported(sentence, rng) if rng.random() < 0.1 and can_be_reported(sentence) else sentence
        varied.append(roughen(with_other_term(told, terms, rng) if rng.random() < 0.15 else told, rng))
        if rng.random() < 0.015:
            varied.append(run_on(sentences[at : at + 7], rng))
        if has_mention[at] and rng.random() < (0.08 if is_warning else 0.015):
            varied.append(buried(sentence, fillers, rng))
    # What is denied in a few words is a noun that fits any of the forms.
    own = (sentence.words[place] for sentence in sentences for place in short_mentions(sentence))
    nouns = [term for term in own if share(term[0], "status", "absent") > 0.9]
    varied += [brief(nouns, rng) for _ in range(len(nouns) // 4)]
    return varied
