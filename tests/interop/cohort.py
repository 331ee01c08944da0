"""A simulated hospital with planted effects. It tests the fitting, and says nothing of clinical performance."""

import math
import random
from datetime import UTC, datetime, timedelta

from conftest import lines, notepulse, parsed

START, DAYS = datetime(2015, 1, 1, tzinfo=UTC), 1460
SENTENCES = {
    "concept.nonadherence": "Refuses her medication.",
    "symptoms.psychosis": "Reports auditory hallucinations.",
    "symptoms.neurovegetative": "Reports insomnia.",
}
# Log-odds. Insomnia is there to be found harmless.
PLANTED = {"concept.nonadherence": 1.0, "symptoms.psychosis": 0.7, "admissions_past_year": 0.3}
INTERCEPT = -2.6


def at(day):
    return (START + timedelta(days=day)).isoformat()


class Writer:
    """Makes summaries from those that the model gives for each choice of sentences."""

    def __init__(self):
        self.known = {}

    def summary(self, patient, note_id, day, features, **more):
        text = " ".join(["Seen today.", *(SENTENCES[feature] for feature in features)])
        if text not in self.known:
            self.known[text] = parsed(notepulse("annotate", text=text))[-1]
        identity = repr((patient, note_id, text, more))
        ids = {"patient_id": patient, "note_id": note_id, "summary_id": identity, "event_id": identity}
        return self.known[text] | ids | {"time": at(day)} | more


def stay(patient, admitted, discharged, **more):
    times = {"admitted": at(admitted), "discharged": at(discharged)}
    return {"type": "encounter", "patient_id": patient, "encounter_id": str(admitted), **times, **more}


def simulate(patients, seed=1):
    """The events, and for each discharge its patient, its day and whether a readmission followed."""
    chance, writer, stays, summaries, outcomes = random.Random(seed), Writer(), [], [], []
    for patient in map("p{}".format, range(patients)):
        admitted, admissions = chance.randrange(DAYS), []
        while admitted < DAYS:
            admissions.append(admitted)
            discharged = admitted + chance.randint(2, 12)
            features = [feature for feature in SENTENCES if chance.random() < 0.35]
            # One id for all of a patient's notes: each is amended at the next stay, as a running summary is.
            summaries.append(writer.summary(patient, "summary", discharged, features, updated=at(discharged)))
            stays.append(stay(patient, admitted, discharged))
            values = dict.fromkeys(features, 1) | {
                "admissions_past_year": sum(discharged - it <= 365 for it in admissions)
            }
            log_odds = INTERCEPT + sum(effect * values.get(feature, 0) for feature, effect in PLANTED.items())
            is_readmitted = chance.random() < 1 / (1 + math.exp(-log_odds))
            outcomes.append((patient, discharged, is_readmitted))
            admitted = discharged + (chance.randint(1, 30) if is_readmitted else chance.randint(31, 1500))
    return notepulse("annotate", text=lines(stays)) + lines(summaries), outcomes
