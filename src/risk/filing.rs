//! Files records in a patient's chart, so that any order gives the same one.

use std::sync::Arc;

use chrono::{DurationRound, TimeDelta};

use super::state::{Edit, Ledger, NoteRecord, Place, Record, Slot};
use super::time::{self, Time};

/// A note is dropped when it lies this far behind the patient's latest.
pub(super) const KEPT_DAYS: f64 = 400.0;

/// A note whose standing version has changed.
pub(super) struct Revision {
    pub before: Option<Arc<NoteRecord>>,
    pub after: Arc<NoteRecord>,
}

/// Files one record, and adds the notes that it changes to `revisions`.
pub(super) fn file(patient: &mut Edit, record: Record, revisions: &mut Vec<Revision>) {
    match (record.clone(), patient.get(record.place())) {
        (Record::Note(new), Some(Record::Note(known))) => file_note(patient, new, Some(known), revisions),
        (Record::Note(new), _) => file_note(patient, new, None, revisions),
        (Record::Encounter(new), Some(Record::Encounter(known))) => {
            patient.put(Record::Encounter(new.joined(&known).into()))
        }
        (Record::Death(new), Some(Record::Death(known))) => patient.put(Record::Death(new.joined(&known).into())),
        (Record::Horizon(day), _) => advance_horizon(patient, day),
        (Record::Alerts(new), Some(Record::Alerts(known))) if new.count <= known.count => {}
        _ => patient.put(record),
    }
}

fn file_note(
    patient: &mut Edit,
    note: Arc<NoteRecord>,
    before: Option<Arc<NoteRecord>>,
    revisions: &mut Vec<Revision>,
) {
    if let Some(at) = note.time.filter(|&at| !note.version.retracted && !time::is_ahead(at, note.version.received)) {
        advance_horizon(patient, at.duration_trunc(TimeDelta::days(1)).unwrap_or(at));
    }

    if let Some((last, seen)) = patient.ledger(note.slot).and_then(|ledger| ledger.dropped.as_ref())
        && before.is_none()
        && (seen.contains(&note.summary) || !note.version.supersedes(*last))
    {
        return;
    }
    let after = before.as_ref().map_or(note.clone(), |known| note.joined(known).into());
    patient.put(Record::Note(after.clone()));
    if before.as_ref().is_some_and(|known| known.summary == after.summary) {
        return;
    }
    revisions.push(Revision { before, after: after.clone() });
    if patient.links().is_none() {
        return;
    }
    let namesakes = patient.notes().iter().filter(|entry| entry.slot.id == after.slot.id);
    for other in namesakes.map(|entry| entry.note.clone()).collect::<Vec<_>>() {
        let (newer, older) = if after.continues(&other) { (&after, &other) } else { (&other, &after) };
        if newer.continues(older) {
            let emptied = Arc::new(older.emptied());
            patient.put(Record::Note(emptied.clone()));
            move_alerts(patient, older.slot, newer.slot);
            revisions.extend([emptied, newer.clone()].map(|after| Revision { before: Some(older.clone()), after }));
        }
    }
}

fn move_alerts(patient: &mut Edit, from: Slot, to: Slot) {
    if let (Some(ledger), None) = (patient.ledger(from).cloned(), patient.ledger(to)) {
        patient.remove(Place::Alerts(from));
        patient.put(Record::Alerts(Ledger { slot: to, ..ledger }.into()));
    }
}

fn advance_horizon(patient: &mut Edit, day: Time) {
    if patient.horizon() < Some(day) {
        patient.put(Record::Horizon(day));
    }
}

/// Drops the notes behind the horizon. Retractions stay, and so does a note that was amended since.
pub(super) fn drop_old_notes(patient: &mut Edit) {
    let Some(horizon) = patient.horizon() else { return };
    let is_old = |at| time::days(at, horizon) > KEPT_DAYS;
    let old = patient.notes_from(|_| true).iter().take_while(|entry| is_old(entry.at));
    for note in old.map(|entry| entry.note.clone()).filter(|note| is_old(note.written())).collect::<Vec<_>>() {
        patient.remove(Place::Note(note.slot));
        if let Some(mut ledger) = patient.ledger(note.slot).cloned() {
            let seen = ledger.dropped.take().map(|(_, seen)| seen).unwrap_or_default();
            ledger.dropped = Some((note.version, [&seen, &*note.superseded, &[note.summary]].concat()));
            patient.put(Record::Alerts(ledger.into()));
        }
    }
}
