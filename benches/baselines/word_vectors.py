"""The five ways in which Zhang et al. combine word2vec from other text (source) and psychiatric notes (target)."""

import sys
from pathlib import Path
from typing import Any

import numpy as np
from gensim.models import Word2Vec

from findings import TOKEN, read

DIMENSIONS = 50
EPOCHS = 8
# The target's weight in the concatenation; the source has the rest.
TARGET_WEIGHT = 0.7


def texts(path: Path) -> list[list[str]]:
    return [TOKEN.findall(note["text"].lower()) for note in read(path)]


def trained(sentences: list[list[str]]) -> Any:
    return Word2Vec(sentences, vector_size=DIMENSIONS, sg=1, min_count=2, epochs=EPOCHS, workers=1)


def main(work: Path) -> None:
    source_text, target_text = texts(work / "source.jsonl"), texts(work / "train.jsonl")
    source, target, both = trained(source_text), trained(target_text), trained(source_text + target_text)
    words = both.wv.index_to_key

    def table(model: Any) -> Any:
        return np.stack([model.wv[word] if word in model.wv else np.zeros(DIMENSIONS, np.float32) for word in words])

    tables = {"target only": table(target), "source only": table(source), "source plus target": table(both)}
    tables["weighted concatenation"] = 2 * np.hstack(
        [TARGET_WEIGHT * table(target), (1 - TARGET_WEIGHT) * table(source)]
    )
    source.build_vocab(target_text, update=True)
    source.train(target_text, total_examples=len(target_text), epochs=EPOCHS)
    tables["source retrained on target"] = table(source)
    np.savez(work / "vectors.npz", words=words, **tables)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
