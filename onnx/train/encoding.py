"""Turns labelled sentences into token ids and a target for each head."""

import json
from dataclasses import dataclass

from tokenizers import Regex, Tokenizer, normalizers

from corpus import Sentence
from labels import DOMAINS, POLARITIES, TAGS, TOKEN_HEADS

IGNORED = -100
# The longest model input, and how many tokens neighbouring windows of a longer sentence share.
WINDOW_TOKENS = 128
OVERLAP_TOKENS = 48


@dataclass
class Example:
    ids: list[int]
    token_targets: dict[str, list[int]]
    domain_targets: list[int]


def clinical_tokenizer(pretrained: Tokenizer) -> Tokenizer:
    description = json.loads(pretrained.to_str())
    # Without added tokens, a "[SEP]" typed into a note stays text.
    description |= {"added_tokens": [], "truncation": None, "padding": None, "post_processor": None}
    tokenizer = Tokenizer.from_str(json.dumps(description))
    # WordPiece makes a whole word unknown if a symbol that it lacks touches it, as in "☒suicidal".
    tokenizer.normalizer = normalizers.Sequence(
        [
            normalizers.Replace(Regex("[☐□]"), " [ ] "),
            normalizers.Replace(Regex("[☑☒■✓✔]"), " [x] "),
            normalizers.Replace(Regex("[‘’´`]"), "'"),
            normalizers.Replace(Regex("[“”]"), '"'),
            normalizers.Replace(Regex(r"[\p{S}&&[^\x00-\x7f]]"), " "),
            normalizers.NFKC(),
            pretrained.normalizer,
        ]
    )
    return tokenizer


def frame(tokenizer: Tokenizer, context: str, ids: list[int]) -> list[int]:
    """The model's input: [CLS] sentence [SEP] section. One token for the section keeps it fast."""
    start, separator = tokenizer.token_to_id("[CLS]"), tokenizer.token_to_id("[SEP]")
    assert start is not None and separator is not None
    return [start, *ids, separator, *tokenizer.encode(context).ids[:1]]


def encode(tokenizer: Tokenizer, sentence: Sentence) -> Example:
    encoding = tokenizer.encode(sentence.text)
    ids = frame(tokenizer, sentence.context, encoding.ids)
    targets = {head: [IGNORED] * len(ids) for head in TOKEN_HEADS}
    targets["tags"][1 : 1 + len(encoding.ids)] = [TAGS.index("outside")] * len(encoding.ids)
    end = 0
    for piece in sentence.pieces:
        start, end = end, end + len(piece.text)
        if piece.mention is None:
            continue
        covered = [1 + at for at, (left, right) in enumerate(encoding.offsets) if left < end and right > start]
        for at in covered:
            targets["tags"][at] = TAGS.index("begin" if at == covered[0] else "inside")
            for head, value in vars(piece.mention).items():
                targets[head][at] = TOKEN_HEADS[head].index(value)
    if not sentence.has_domain_labels:
        return Example(ids, targets, [IGNORED] * len(DOMAINS))
    classes = [None, *POLARITIES.values()]
    return Example(ids, targets, [classes.index(sentence.domains.get(domain)) for domain in DOMAINS.values()])
