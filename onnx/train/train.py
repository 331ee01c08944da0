"""Trains a model bundle on the built-in corpus and on your own notes. See docs/training.md."""

import argparse
import random
import sys
from pathlib import Path
from typing import Any

import torch

import bundle
import distil
import pretrained
import reference
from data import Data, Paths, gather
from encoder import Encoder
from encoding import Vocabulary, encode, inputs
from fit import Schedule, fit
from labels import PROJECT
from network import Network
from notes import Binary, TrainingError
from pretrain import pretrain
from sentences import Sentence
from tune import tune

# Learning rates for an encoder 384 wide; a wider one needs less.
FRESH_RATE = 2e-4
FURTHER_RATE = 5e-5
TEACHER_RATE = 8e-5
# How often an epoch takes each sentence of these kinds.
SITE_REPEATS = 3
ATTRIBUTES_SHARE = 0.3
UNLABELLED_SHARE = 0.3


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    add = parser.add_argument
    files: dict[str, Any] = {"type": Path, "nargs": "+", "action": "extend", "default": [], "metavar": "PATH"}
    add("--out", type=Path, required=True, help="the folder to write")
    add("--version", default="site-1", help="the bundle's name in events")
    add("--labelled", **files, help="your labelled notes, in any format that `notepulse evaluate` reads")
    add("--unlabelled", **files, help="your other notes, in any format that `notepulse annotate` reads")
    add("--evaluation", **files, help="notes that you score on; training text may share no long run of words with them")
    add("--start", default=str(PROJECT / "onnx/bundle"), help="a bundle, or a BERT-family model on the hub or on disk")
    add("--epochs", type=int, default=3, help="passes over the labelled notes")
    add("--rate", type=float, help=f"the encoder's learning rate: {FURTHER_RATE} for a bundle, else {FRESH_RATE}")
    add("--pretrain-epochs", type=int, default=0, help="passes of continued pre-training over the unlabelled notes")
    add("--layers", type=int, help="keep only this many of the encoder's layers")
    add("--feed-forward", type=int, help="keep only this many units in each layer's feed-forward part")
    add("--teacher", help="a larger encoder to fine-tune first, and to distil from")
    add("--teacher-epochs", type=int, default=2, help="the teacher's passes over the labelled notes")
    add("--teacher-weights", type=Path, help="where the fine-tuned teacher is saved; if it is there, it is reused")
    add("--corpus", type=Path, default=PROJECT / "onnx/train/corpus", help="a folder of *.notes files")
    add("--public", type=Path, help="a folder with the public data sets")
    add("--binary", type=Path, default=PROJECT / "target/release/notepulse", help="splits, converts and scores notes")
    add("--seed", type=int, default=1, help="for initial weights, order and augmentation")
    return parser.parse_args()


def labelled_sources(data: Data) -> list[tuple[list[Sentence], float]]:
    return [(data.corpus, 1), (data.site, SITE_REPEATS), (data.attributes_only, ATTRIBUTES_SHARE)]


def untrained(name: str) -> tuple[Network, Vocabulary]:
    encoder, vocabulary = pretrained.student(name)
    network = Network(encoder)
    network.start_concepts_from_descriptions(vocabulary)
    return network, vocabulary


def trained_teacher(arguments: argparse.Namespace, data: Data, rng: random.Random) -> tuple[Network, Vocabulary]:
    model, vocabulary = pretrained.load(arguments.teacher)
    teacher, saved = Network(pretrained.Teacher(model)), arguments.teacher_weights
    if saved and saved.exists():
        teacher.load_state_dict(torch.load(saved))
        return teacher, vocabulary
    print("Fine-tuning the teacher", flush=True)
    teacher.start_concepts_from_descriptions(vocabulary)
    fit(teacher, vocabulary, labelled_sources(data), Schedule(arguments.teacher_epochs, TEACHER_RATE, rng))
    if saved:
        torch.save(teacher.state_dict(), saved)
    return teacher, vocabulary


def shrink(network: Network, vocabulary: Vocabulary, sample: list[Sentence], arguments: argparse.Namespace) -> None:
    assert isinstance(network.encoder, Encoder)
    shape = network.encoder.shape
    layers, units = arguments.layers or shape.layers, arguments.feed_forward or shape.feed_forward
    if not (2 <= layers <= shape.layers and 1 <= units <= shape.feed_forward):
        raise TrainingError(f"--layers is from 2 to {shape.layers}, and --feed-forward at most {shape.feed_forward}")
    if (layers, units) != (shape.layers, shape.feed_forward):
        network.encoder = network.encoder.shrunk(
            layers, units, *inputs([encode(vocabulary, each).ids for each in sample])
        )


def train(arguments: argparse.Namespace) -> None:
    binary, rng = Binary(arguments.binary), random.Random(arguments.seed)
    torch.manual_seed(arguments.seed)
    # A folder that can't be written should fail now, not after the training.
    arguments.out.mkdir(parents=True, exist_ok=True)
    paths = Paths(arguments.corpus, arguments.labelled, arguments.unlabelled, arguments.evaluation, arguments.public)
    data = gather(binary, paths)
    every = data.corpus + data.site + data.attributes_only + data.unlabelled
    if not data.corpus + data.site:
        raise TrainingError("there are no labelled notes to train on")
    print(f"{len(data.corpus + data.site):,} labelled sentences, {len(every):,} in all", flush=True)

    is_trained = Path(arguments.start, bundle.MANIFEST).exists()
    network, vocabulary = bundle.read(Path(arguments.start)) if is_trained else untrained(arguments.start)
    if arguments.teacher:
        distil.teach(*trained_teacher(arguments, data, rng), every)
    elif is_trained:
        # Self-training: the model's answers for clean notes are its targets for the same notes roughened.
        distil.teach(network, vocabulary, data.unlabelled)
    elif data.unlabelled and not arguments.pretrain_epochs and not arguments.public:
        raise TrainingError("from a hub model, unlabelled notes need --teacher or --pretrain-epochs")
    distil.keep_embeddings(network, vocabulary, every)
    shrink(network, vocabulary, rng.sample(every, min(len(every), 300)), arguments)

    assert isinstance(network.encoder, Encoder)
    rate = arguments.rate or (FURTHER_RATE if is_trained else FRESH_RATE) * (384 / network.encoder.width) ** 2
    if arguments.pretrain_epochs and data.unlabelled:
        print("Continuing the pre-training", flush=True)
        pretrain(network.encoder, vocabulary, data.unlabelled, Schedule(arguments.pretrain_epochs, rate, rng))
    print("Fine-tuning", flush=True)
    taught = data.unlabelled if arguments.teacher or is_trained else []
    fit(
        network,
        vocabulary,
        [*labelled_sources(data), (taught, UNLABELLED_SHARE)],
        Schedule(arguments.epochs, rate, rng),
    )

    bundle.write(arguments.out, arguments.version, network, vocabulary)
    reference.write(arguments.out, network, vocabulary)
    print("Choosing thresholds", flush=True)
    tune(binary, arguments.out, data.held_out, data.safety_tuning)
    print(f"Wrote {arguments.out}. Compare it with `notepulse evaluate --model` before you use it.")


if __name__ == "__main__":
    try:
        train(parse())
    except (TrainingError, OSError) as error:
        sys.exit(f"error: {error}")
