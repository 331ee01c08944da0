"""A linear-chain CRF on words, affixes and shapes: the baseline of Zhang et al."""

import re
import sys
from pathlib import Path

import pycrfsuite

from findings import mentions, read, tagged, write


def features(tokens: list[re.Match[str]]) -> list[list[str]]:
    words = ["", "", *(token[0].lower() for token in tokens), "", ""]
    return [
        [
            *(f"{offset}={words[at + offset]}" for offset in range(-2, 3)),
            *(f"pair{offset}={words[at + offset]} {words[at + offset + 1]}" for offset in (-1, 0)),
            *(f"prefix={words[at][:size]}" for size in (3, 5)),
            *(f"suffix={words[at][-size:]}" for size in (2, 3, 4)),
            f"shape={token[0].isupper()}{token[0].istitle()}{token[0].isdigit()}",
        ]
        for at, token in enumerate(tokens, 2)
    ]


def main(work: Path) -> None:
    trainer = pycrfsuite.Trainer(params={"c1": 0.05, "c2": 0.1, "max_iterations": 80}, verbose=False)
    for _, tokens, tags in tagged(read(work / "train.jsonl")):
        trainer.append(features(tokens), list(map(str, tags)))
    trainer.train(str(work / "crf.model"))
    tagger = pycrfsuite.Tagger()
    tagger.open(str(work / "crf.model"))
    events = []
    for note, tokens, _ in tagged(read(work / "test.jsonl")):
        events += mentions(note, tokens, list(map(int, tagger.tag(features(tokens)))))
    write(work / "Feature CRF.events", events)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
