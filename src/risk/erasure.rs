//! Removes a patient's state, and keeps it out when it comes again.

use chrono::TimeDelta;

use super::filing;
use super::state::{Cutoff, Edit, Links, Place, Record};
use super::time::{self, Time};
use super::turn::Turn;
use crate::event::{Erasure, Event, PatientHeader};

impl Cutoff {
    /// The latest time of care that is erased. A mistyped date must not keep a patient's future notes out.
    fn reach(self) -> Time {
        self.time.min(self.received)
    }

    /// Whether something with this time and arrival is erased.
    pub(super) fn covers(self, at: Option<Time>, received: Time) -> bool {
        match own_time(at, received) {
            Some(at) if !time::is_ahead(at, received) => at.min(received) <= self.reach(),
            Some(at) if time::is_ahead(self.time, self.received) => at <= self.time,
            _ => received < self.received,
        }
    }

    pub(super) fn covers_merge(self, merged: Time) -> bool {
        self.covers(Some(merged), self.received - TimeDelta::nanoseconds(1))
    }

    /// For what is already here: it came first, though a timestamp may be too coarse to show it.
    fn just_after(self) -> Self {
        Self { received: self.received + TimeDelta::nanoseconds(1), ..self }
    }
}

/// On Kafka a record without a time has been given that of its arrival.
fn own_time(at: Option<Time>, received: Time) -> Option<Time> {
    at.filter(|&at| at != received)
}

impl Turn<'_> {
    pub(super) fn erase(&mut self, erasure: &Erasure) {
        let cutoff = Cutoff { time: erasure.header.time.unwrap_or(self.received), received: self.received };
        let is_repeat =
            |known: Cutoff| cutoff.time == known.time || (cutoff.reach(), cutoff.time) < (known.reach(), known.time);
        if self.patient.cutoff().is_some_and(is_repeat) {
            return;
        }
        for record in self.patient.records().collect::<Vec<_>>() {
            if let Record::Forwarded(marker) = record {
                self.patient.remove(record.place());
                self.patient.put(Record::Erased(marker));
            }
            let (erased, kept): (Vec<_>, Vec<_>) =
                record.parts().into_iter().partition(|part| is_covered(cutoff.just_after(), part));
            if !erased.is_empty() {
                self.patient.remove(record.place());
                erased.iter().for_each(|part| mark(&mut self.patient, cutoff, part));
                kept.into_iter().for_each(|part| filing::file(&mut self.patient, part, &mut Vec::new()));
            }
        }
        self.patient.remove(Place::Standing);
        self.patient.put(Record::Erasure(cutoff.into()));
        drop_orphaned_alerts(&mut self.patient);
        self.erase_other_ids(cutoff);
        self.assess(&[]);
    }

    /// The other ids are the same person, and each link names one.
    fn erase_other_ids(&mut self, cutoff: Cutoff) {
        let Some(Links { alias, mut absorbed }) = self.patient.links().cloned() else { return };
        for id in alias.iter().map(|alias| &alias.into).chain(absorbed.iter().map(|hop| &hop.patient_id)) {
            self.pass_erasure_on(cutoff, id);
        }
        absorbed.retain(|hop| !cutoff.covers_merge(hop.merged));
        self.set_links(Links { alias: alias.filter(|alias| !cutoff.covers_merge(alias.merged)), absorbed });
    }

    pub(super) fn pass_erasure_on(&mut self, cutoff: Cutoff, patient_id: &str) {
        let identity = ("erasure", self.event.id(), cutoff.time);
        let header = PatientHeader::new(Some(patient_id), Some(cutoff.time), &self.policy.version, identity);
        self.forwards.push(Event::Erasure(Erasure { header, received: Some(cutoff.received) }));
    }

    /// Whether a record that arrives is one of those that were erased.
    pub(super) fn keeps_out(&mut self, record: &Record) -> bool {
        let Some(cutoff) = self.patient.cutoff() else { return false };
        let is_erased = is_covered(cutoff, record);
        if is_erased {
            mark(&mut self.patient, cutoff, record);
        }
        is_erased || self.patient.get(Place::Erased(record.marker())).is_some()
    }
}

fn is_covered(cutoff: Cutoff, record: &Record) -> bool {
    match record {
        Record::Horizon(day) => *day <= cutoff.reach(),
        _ => record.dates().is_some_and(|(at, received)| cutoff.covers(at, received)),
    }
}

/// Remembers a record that would look new if it were sent again.
fn mark(patient: &mut Edit, cutoff: Cutoff, record: &Record) {
    if record.dates().is_some_and(|(at, received)| own_time(at, received).is_none_or(|at| at > cutoff.reach())) {
        patient.put(Record::Erased(record.marker()));
    }
}

/// Remembers, at an id that is merged away, those of its records that `mark` would have to.
pub(super) fn mark_forwarded(patient: &mut Edit, record: &Record) {
    for part in record.parts() {
        if part.dates().is_some_and(|(at, received)| own_time(at, received).is_none_or(|at| at > received)) {
            patient.put(Record::Forwarded(part.marker()));
        }
    }
}

pub(super) fn drop_orphaned_alerts(patient: &mut Edit) {
    let orphans = patient.ledgers().map(|ledger| ledger.slot).filter(|&slot| patient.note(slot).is_none());
    for slot in orphans.collect::<Vec<_>>() {
        patient.remove(Place::Alerts(slot));
    }
}
