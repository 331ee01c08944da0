"""From a corpus to a model bundle: fine-tunes the encoder, exports it to ONNX and quantizes it."""

import argparse
import random
import sys
from pathlib import Path

import torch
from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer
from transformers import BertModel

import bundle
import corpus
import reference
from encoding import clinical_tokenizer
from fit import fit
from labels import PROJECT
from network import Network

ENCODER = "sentence-transformers/all-MiniLM-L6-v2"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    parser.add_argument("--corpus", type=Path, default=PROJECT / "onnx/train/corpus", help="a folder of *.notes files")
    parser.add_argument("--out", type=Path, default=PROJECT / "onnx/bundle", help="the folder to write")
    parser.add_argument("--binary", type=Path, default=PROJECT / "target/release/notepulse", help="finds the sections")
    parser.add_argument("--version", default="minilm-l6-1", help="the bundle's name in events")
    parser.add_argument("--epochs", type=int, default=14, help="passes over the corpus")
    parser.add_argument("--seed", type=int, default=1, help="for initial weights, order and augmentation")
    arguments = parser.parse_args()

    try:
        notes = corpus.read_folder(arguments.corpus)
    except corpus.CorpusError as error:
        sys.exit(str(error))
    corpus.add_contexts(notes, arguments.binary)

    torch.manual_seed(arguments.seed)
    tokenizer = clinical_tokenizer(Tokenizer.from_file(hf_hub_download(ENCODER, "tokenizer.json")))
    network = Network(BertModel.from_pretrained(ENCODER, add_pooling_layer=False))
    network.start_concepts_from_descriptions(tokenizer)
    fit(network, tokenizer, notes, arguments.epochs, random.Random(arguments.seed))
    bundle.write(arguments.out, arguments.version, network, tokenizer)
    reference.write(arguments.out, network, tokenizer)
    print(f"wrote {arguments.out}")


if __name__ == "__main__":
    main()
