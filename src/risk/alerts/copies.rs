//! Tells a sentence that was copied forward from one that is news.

use std::collections::HashSet;
use std::sync::Arc;

use chrono::TimeDelta;

use crate::risk::state::{NoteRecord, Patient, Raised, Warning};
use crate::risk::time::Time;
use crate::rules::SafetyRule;

/// The notes with a safety finding within `reach` of a time, in order.
pub(super) fn warnings_near(
    patient: &Patient,
    centre: Time,
    reach: TimeDelta,
) -> impl Iterator<Item = &Arc<NoteRecord>> {
    let near = patient.notes_between(|at| centre - at <= reach, |at| at - centre <= reach);
    near.iter().filter(|entry| entry.warning.is_some()).map(|entry| &entry.note)
}

/// Whether an alert that stands has reported this finding, for this note or for one that it copies.
pub(super) fn is_reported(
    patient: &Patient,
    note: &NoteRecord,
    warning: &Warning,
    rule: &SafetyRule,
    backfill: bool,
    reach: TimeDelta,
) -> bool {
    let alerts_of = |note: &NoteRecord| {
        let reports = |alert: &&Raised| {
            alert.kind == rule.kind && alert.priority >= rule.priority && alert.wordings.contains(&warning.wording)
        };
        patient.ledger(note.slot).into_iter().flat_map(|ledger| &ledger.open).filter(reports)
    };
    if alerts_of(note).next().is_some() {
        return true;
    }
    let near = warnings_near(patient, note.at(), reach);
    let same = near.filter(|other| other.says(warning.wording) && other.encounter_id == note.encounter_id);
    // Nobody may have been paged for an alert that is marked as backfill.
    let alerted = same.filter(|other| alerts_of(other).any(|alert| backfill || !alert.backfill));
    let (earlier, later): (Vec<_>, Vec<_>) = alerted.partition(|other| order(other) <= order(note));
    let nearest = [earlier.into_iter().max_by_key(|it| order(it)), later.into_iter().min_by_key(|it| order(it))];
    nearest.into_iter().flatten().any(|other| !is_denied_between(patient, warning, other, note))
}

/// The copies that a denial which came late may have cut off from their alert. On each side the nearest of
/// a kind is enough, since its alert covers the others.
pub(super) fn parted_by<'a>(patient: &'a Patient, denial: &NoteRecord, reach: TimeDelta) -> Vec<&'a Arc<NoteRecord>> {
    if denial.denied.is_empty() || patient.notes_from(|at| at > denial.at()).is_empty() {
        return Vec::new();
    }
    let near = warnings_near(patient, denial.at(), reach).filter(|note| note.slot != denial.slot);
    let (mut earlier, mut later): (Vec<_>, Vec<_>) = near.partition(|note| order(note) <= order(denial));
    earlier.reverse();
    for side in [&mut earlier, &mut later] {
        let mut seen = HashSet::new();
        side.retain(|&note| {
            let denied = note.warnings.iter().filter(|warning| denial.denied.contains(&warning.mention.concept));
            let kinds = denied.map(|it| (it.wording, it.mention.is_present, note.denied.contains(&it.mention.concept)));
            kinds.filter(|&kind| seen.insert((kind, &note.encounter_id))).count() > 0
        });
    }
    [earlier, later].concat()
}

/// While each note carries the sentence forward beside today's denial, nothing is new, or each would alert.
fn is_denied_between(patient: &Patient, warning: &Warning, other: &NoteRecord, judged: &NoteRecord) -> bool {
    let (first, last) = (order(judged).min(order(other)), order(judged).max(order(other)));
    let concept = warning.mention.concept;
    let between = patient.notes_between(|at| at >= first.0, |at| at <= last.0).iter();
    between.filter(|entry| entry.concepts.may_hold(concept)).map(|entry| &entry.note).any(|note| {
        note.denied.contains(&concept)
            && (first..=last).contains(&order(note))
            && ![other.slot, judged.slot].contains(&note.slot)
            && !(note.says(warning.wording) && judged.denied.contains(&concept))
    })
}

fn order(note: &NoteRecord) -> (Time, Time) {
    (note.at(), note.version.received)
}
