//! Alerts on suicide and violence: one for each new sentence, none for its copies.

use std::collections::BTreeSet;

use crate::event::{AlertKind, Priority, Withdrawal};
use crate::labels::Status;
use crate::risk::filing::Revision;
use crate::risk::policy::Policy;
use crate::risk::state::{Ledger, NoteRecord, Patient, Raised, Record, Slot, Warning};
use crate::risk::time::{self, Time};
use crate::risk::turn::Turn;
use crate::rules::SafetyRule;

impl Turn<'_> {
    /// Brings the alerts into line with the notes that have changed, or with all notes.
    pub(in crate::risk) fn review_safety(&mut self, revisions: &[Revision], all_notes: bool) {
        let mut withdrawn = Vec::new();
        let mut due: BTreeSet<(Time, Slot)> = BTreeSet::new();
        for Revision { before, after } in revisions {
            let had_alerts = self.patient.ledger(after.slot).is_some_and(|ledger| !ledger.open.is_empty());
            withdrawn.extend(self.close_unfounded(after.slot));
            due.extend((!after.warnings.is_empty()).then(|| (after.at(), after.slot)));
            // A copy that this note's alert kept quiet may now need its own, and so may one after a late denial.
            if let Some(before) = before.as_ref().filter(|_| had_alerts && !all_notes) {
                due.extend(self.warnings_around(before.at()));
            }
            if !all_notes && !after.denied.is_empty() && !self.patient.notes_from(|at| at > after.at()).is_empty() {
                due.extend(self.warnings_around(after.at()));
            }
        }
        if all_notes {
            for slot in self.patient.ledgers().map(|ledger| ledger.slot).collect::<Vec<_>>() {
                withdrawn.extend(self.close_unfounded(slot));
            }
            let notes = self.patient.notes().iter().filter(|entry| entry.warning.is_some());
            due.extend(notes.map(|entry| (entry.at, entry.slot)));
        }
        due.into_iter().for_each(|(_, slot)| self.raise_new(slot));
        // Last, so that a reader never sees a patient without the alert that replaces these.
        withdrawn.into_iter().for_each(|(alert, reason)| self.withdraw(&alert, reason));
    }

    pub(in crate::risk) fn withdraw_safety_alerts_at_death(&mut self) {
        for ledger in self.patient.ledgers().filter(|ledger| !ledger.open.is_empty()).cloned().collect::<Vec<_>>() {
            ledger.open.iter().for_each(|alert| self.withdraw(alert, Withdrawal::Death));
            self.patient.put(Record::Alerts(Ledger { open: Vec::new(), ..ledger }.into()));
        }
    }

    fn warnings_around(&self, centre: Time) -> impl Iterator<Item = (Time, Slot)> {
        let reach = time::hours(self.policy.alerts.repeat_hours);
        let near =
            self.patient.notes_from(|at| centre - at <= reach).iter().take_while(move |it| it.at - centre <= reach);
        near.filter(|entry| entry.warning.is_some()).map(|entry| (entry.at, entry.slot))
    }

    /// Takes out the alerts of a note that no longer says any of what they reported, or says it less surely.
    fn close_unfounded(&mut self, slot: Slot) -> Vec<(Raised, Withdrawal)> {
        let (Some(mut ledger), Some(note)) = (self.patient.ledger(slot).cloned(), self.patient.note(slot)) else {
            return Vec::new();
        };
        let reason = if note.version.retracted { Withdrawal::Retracted } else { Withdrawal::Amended };
        let is_unfounded = |alert: &mut Raised| {
            let mut reported = note.warnings.iter().filter(|warning| alert.wordings.contains(&warning.wording));
            !reported.any(|warning| {
                rule(self.policy, warning, alert.kind).is_some_and(|rule| rule.priority >= alert.priority)
            })
        };
        let closed = ledger.open.extract_if(.., is_unfounded).map(|alert| (alert, reason)).collect();
        self.patient.put(Record::Alerts(ledger.into()));
        closed
    }

    /// Raises an alert of each kind for the note's findings that none has reported.
    fn raise_new(&mut self, slot: Slot) {
        let Some(note) = self.patient.note(slot).cloned() else { return };
        let backfill = self.is_backfill(note.written());
        for kind in AlertKind::ALL {
            let ruled = note.warnings.iter().filter_map(|warning| Some((warning, rule(self.policy, warning, kind)?)));
            let is_new = |&(warning, rule): &(&Warning, &SafetyRule)| {
                !self.is_reported(&note, warning, (kind, rule.priority), backfill)
            };
            let mut new: Vec<_> = ruled.filter(is_new).collect();
            new.sort_by_key(|(_, rule)| std::cmp::Reverse(rule.priority));
            let Some(&(_, rule)) = new.first() else { continue };
            let mut ledger = self.patient.ledger(slot).cloned().unwrap_or(Ledger {
                slot,
                count: 0,
                open: Vec::new(),
                dropped: None,
            });
            let alert = Raised {
                alert_id: crate::digest::fingerprint(
                    crate::event::ID_DIGITS,
                    [serde_json::json!([note.summary, kind, ledger.count]).to_string()],
                ),
                kind,
                priority: rule.priority,
                rule: rule.id.clone(),
                note_id: Some(note.note_id.to_string()),
                encounter_id: note.encounter_id.as_deref().map(str::to_owned),
                time: note.time,
                backfill,
                score: None,
                wordings: new.iter().map(|(warning, _)| warning.wording).collect(),
            };
            let mentions = new.iter().map(|(warning, _)| warning.mention);
            self.raise(&alert, mentions.filter_map(|it| note.evidence(it.excerpt, Some(it.concept))).collect());
            ledger.count += 1;
            ledger.open.push(alert);
            self.patient.put(Record::Alerts(ledger.into()));
        }
    }

    /// Whether an alert that stands has reported this finding, for this note or for one that it copies.
    fn is_reported(
        &self,
        note: &NoteRecord,
        warning: &Warning,
        (kind, priority): (AlertKind, Priority),
        backfill: bool,
    ) -> bool {
        let reports = |alert: &Raised| {
            alert.kind == kind && alert.priority >= priority && alert.wordings.contains(&warning.wording)
        };
        if self.patient.ledger(note.slot).is_some_and(|own| own.open.iter().any(reports)) {
            return true;
        }
        let reach = time::hours(self.policy.alerts.repeat_hours);
        let is_near = |at: Time| (at - note.at()).abs() <= reach;
        // Nobody may have been paged for an alert that is marked as backfill.
        let silences =
            |alert: &Raised| alert.time.is_none_or(is_near) && reports(alert) && (backfill || !alert.backfill);
        let alerted = self.patient.ledgers().filter(|ledger| ledger.open.iter().any(silences));
        alerted.filter_map(|ledger| self.patient.note(ledger.slot)).any(|other| {
            other.encounter_id == note.encounter_id
                && is_near(other.at())
                && other.says(warning.wording)
                && !is_denied_between(&self.patient, warning, other, note)
        })
    }
}

/// The most pressing rule of this kind that applies.
fn rule<'a>(policy: &'a Policy, warning: &Warning, kind: AlertKind) -> Option<&'a SafetyRule> {
    let (concept, is_present) = (warning.mention.concept.as_str(), warning.mention.is_present);
    let applies = |rule: &&SafetyRule| {
        rule.kind == kind
            && (rule.status == Status::Present) == is_present
            && rule.concepts.iter().any(|id| id == concept)
    };
    policy.alerts.safety.iter().filter(applies).max_by_key(|rule| rule.priority)
}

/// While each note carries the sentence forward beside today's denial, nothing is new, or each would alert.
fn is_denied_between(patient: &Patient, warning: &Warning, other: &NoteRecord, judged: &NoteRecord) -> bool {
    let order = |note: &NoteRecord| (note.at(), note.version.received);
    let (first, last) = (order(judged).min(order(other)), order(judged).max(order(other)));
    let concept = warning.mention.concept;
    let between = patient.notes_from(|at| at >= first.0).iter().take_while(|entry| entry.at <= last.0);
    between.filter(|entry| entry.concepts.may_hold(concept)).any(|entry| {
        let note = &entry.note;
        let is_between = (first..=last).contains(&order(note)) && ![other.slot, judged.slot].contains(&note.slot);
        is_between
            && note.denied.contains(&concept)
            && !(note.says(warning.wording) && judged.denied.contains(&concept))
    })
}
