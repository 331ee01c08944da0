//! Alerts on suicide and violence: one for each new sentence, none for its copies.

use std::collections::BTreeMap;
use std::sync::Arc;

use chrono::TimeDelta;

use super::copies;
use crate::event::{AlertKind, Withdrawal};
use crate::labels::Status;
use crate::risk::filing::Revision;
use crate::risk::policy::Policy;
use crate::risk::state::{Ledger, NoteRecord, Raised, Record, Slot, Warning};
use crate::risk::time;
use crate::risk::turn::Turn;
use crate::rules::SafetyRule;

impl Turn<'_> {
    /// Brings the alerts into line with the notes that have changed, or with all notes.
    pub(in crate::risk) fn review_safety(&mut self, revisions: &[Revision], all_notes: bool) {
        let mut withdrawn = Vec::new();
        let (mut due, reach) = (BTreeMap::new(), time::hours(self.policy.alerts.repeat_hours));
        let mut review = |note: &Arc<NoteRecord>| drop(due.insert((note.at(), note.slot), note.clone()));
        for Revision { before, after } in revisions {
            let had_alerts = self.patient.ledger(after.slot).is_some_and(|ledger| !ledger.open.is_empty());
            withdrawn.extend(self.close_unfounded(after.slot));
            if all_notes {
                continue;
            }
            self.patient.note(after.slot).into_iter().for_each(&mut review);
            // A copy that this note's alert kept quiet may now need its own, and so may one after a late denial.
            if let Some(before) = before.as_ref().filter(|_| had_alerts) {
                copies::warnings_near(&self.patient, before.at(), reach).for_each(&mut review);
            }
            copies::parted_by(&self.patient, after, reach).into_iter().for_each(&mut review);
        }
        if all_notes {
            for slot in self.patient.ledgers().map(|ledger| ledger.slot).collect::<Vec<_>>() {
                withdrawn.extend(self.close_unfounded(slot));
            }
            self.patient.notes().iter().filter(|entry| entry.warning.is_some()).for_each(|entry| review(&entry.note));
        }
        due.into_values().for_each(|note| self.raise_new(&note, reach));
        // Last, so that a reader never sees a patient without the alert that replaces these.
        withdrawn.into_iter().for_each(|(alert, reason)| self.withdraw(&alert, reason));
    }

    pub(in crate::risk) fn withdraw_safety_alerts_at_death(&mut self) {
        for ledger in self.patient.ledgers().filter(|ledger| !ledger.open.is_empty()).cloned().collect::<Vec<_>>() {
            ledger.open.iter().for_each(|alert| self.withdraw(alert, Withdrawal::Death));
            self.patient.put(Record::Alerts(Ledger { open: Vec::new(), ..ledger }.into()));
        }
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
    fn raise_new(&mut self, note: &NoteRecord, reach: TimeDelta) {
        let (slot, backfill) = (note.slot, self.is_backfill(note.written()));
        for kind in AlertKind::ALL {
            let ruled = note.warnings.iter().filter_map(|warning| Some((warning, rule(self.policy, warning, kind)?)));
            let is_new = |&(warning, rule): &(&Warning, &SafetyRule)| {
                !copies::is_reported(&self.patient, note, warning, rule, backfill, reach)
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
                alert_id: self.header(None, (note.summary, kind, ledger.count)).event_id,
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
