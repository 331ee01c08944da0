"""Keeps the wording of evaluation sets out of training."""

import re
from collections import Counter

from notes import Note, TrainingError

# Shorter runs are the stock phrases of any chart.
RUN_WORDS = 12
# Wording that this many evaluation notes share comes from a site's templates.
TEMPLATE_NOTES = 3


def runs(text: str) -> set[int]:
    words = re.findall(r"[^\W_]+", text.lower())
    return {hash(tuple(words[at : at + RUN_WORDS])) for at in range(len(words) - RUN_WORDS + 1)}


class Guard:
    def __init__(self, evaluation: list[Note], allows_templates: bool = False) -> None:
        counts = Counter(run for note in evaluation for run in runs(note["text"]))
        self.runs = {run for run, count in counts.items() if not (allows_templates and count >= TEMPLATE_NOTES)}

    def is_clean(self, note: Note) -> bool:
        return self.runs.isdisjoint(runs(note["text"]))

    def without_shared(self, notes: list[Note]) -> list[Note]:
        """For text that nobody can rewrite, or that costs nothing to lose."""
        clean = list(filter(self.is_clean, notes))
        if len(clean) < len(notes):
            print(f"{len(notes) - len(clean):,} of {len(notes):,} notes share wording with an evaluation set; left out")
        return clean

    def refuse(self, notes: list[Note]) -> None:
        if shared := [note["note_id"] for note in notes if not self.is_clean(note)]:
            raise TrainingError(
                f"these notes share {RUN_WORDS} words in a row with an evaluation set: {', '.join(shared)}"
            )
