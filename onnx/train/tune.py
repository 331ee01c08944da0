"""Chooses a bundle's thresholds and calibration, by running it through the binary on held-out notes."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch

import bundle
from notes import Binary, Note

Report = dict[str, Any]

MENTION_THRESHOLDS = [0.0, 0.2, 0.3, 0.4]
DOMAIN_THRESHOLDS = [0.5, 0.4, 0.3, 0.25]
WARNING_THRESHOLDS = [0.5, 0.4, 0.3, 0.2, 0.15, 0.1]
RELEVANCE_THRESHOLDS = [0.01, 0.02, 0.05, 0.1]
# The highest threshold that catches this share of the tuning cases is taken, or else the lowest.
WARNING_RECALL = 0.975
# What skipping sentences may cost any score. It may cost no warning at all.
SKIPPING_LOSS = 0.002
FEWEST_EVENTS = 200


class Tuner:
    def __init__(self, binary: Binary, folder: Path) -> None:
        self.binary, self.folder, self.manifest = binary, folder, bundle.read_manifest(folder)

    def set(self, name: str, value: Any) -> None:
        self.manifest["decoding"][name] = value
        bundle.write_manifest(self.folder, self.manifest)

    def report(self, notes: list[Note]) -> Report:
        renamed = [note | {"note_id": str(number)} for number, note in enumerate(notes)]
        return dict(
            self.binary.run("evaluate", "--json", "--device", "cpu", "--model", self.folder, "-", notes=renamed)[0]
        )

    def choose(self, name: str, values: list[float], notes: list[Note], merit: Callable[[Report], float]) -> None:
        def tried(value: float) -> float:
            self.set(name, value)
            return merit(self.report(notes))

        self.set(name, max(values, key=tried))

    def choose_relevance(self, held_out: list[Note], safety: list[Note]) -> None:
        whole, caught = self.report(held_out), self.report(safety)["safety_caught"]
        for value in RELEVANCE_THRESHOLDS:
            last = self.manifest["decoding"]["least_relevance"]
            self.set("least_relevance", value)
            found = self.report(held_out)
            loss = max(whole[name] - found[name] for name in ("symptom_partial", "domain", "polarity_macro"))
            loses_warning = (
                found["safety_caught"] < whole["safety_caught"] or self.report(safety)["safety_caught"] < caught
            )
            if loss > SKIPPING_LOSS + 1e-9 or loses_warning:
                self.set("least_relevance", last)
                return


def platt(bins: list[dict[str, float]]) -> list[float]:
    """The slope and offset for the log odds that bring confidence nearest to accuracy."""
    events, confidence, accuracy = (
        torch.tensor([each[key] for each in bins]) for key in ("events", "confidence", "accuracy")
    )
    fitted = torch.tensor([1.0, 0.0], requires_grad=True)
    optimizer = torch.optim.Adam([fitted], 0.02)
    for _ in range(500 if events.sum() >= FEWEST_EVENTS else 0):
        logits = fitted[0] * confidence.logit(1e-3) + fitted[1]
        torch.autograd.backward(torch.nn.functional.binary_cross_entropy_with_logits(logits, accuracy, events))
        optimizer.step()
        optimizer.zero_grad()
    return [round(value, 3) for value in fitted.tolist()]


def tune(binary: Binary, folder: Path, held_out: list[Note], safety: list[Note]) -> None:
    tuner = Tuner(binary, folder)
    tuner.choose("least_warning", WARNING_THRESHOLDS, safety, lambda r: min(r["safety_caught"], WARNING_RECALL))
    if held_out:
        tuner.choose("least_domain", DOMAIN_THRESHOLDS, held_out, lambda r: r["domain"] + r["polarity_macro"])
        tuner.choose_relevance(held_out, safety)
        for kind, bins in tuner.report(held_out)["reliability"].items():
            tuner.set(f"{kind}_calibration", platt(bins))
        scores = "symptom_exact", "symptom_partial", "active_symptom"
        tuner.choose("least_mention", MENTION_THRESHOLDS, held_out, lambda r: sum(r[name] for name in scores))
