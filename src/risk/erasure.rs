//! Removes a patient's state, and keeps it out when it comes again.

use super::state::{Cutoff, Edit, Links, Patient, Place, Record};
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
        self.covers(Some(merged), self.received - chrono::TimeDelta::nanoseconds(1))
    }
}

/// On Kafka a record without a time has been given that of its arrival.
fn own_time(at: Option<Time>, received: Time) -> Option<Time> {
    at.filter(|&at| at != received)
}

impl Turn<'_> {
    pub(super) fn erase(&mut self, erasure: &Erasure) {
        let cutoff = Cutoff { time: erasure.header.time.unwrap_or(self.received), received: self.received };
        let is_repeat = |known: Cutoff| cutoff.time == known.time || cutoff.reach() < known.reach();
        if self.patient.cutoff().is_some_and(is_repeat) {
            return;
        }
        for record in self.patient.records().collect::<Vec<_>>() {
            // What is already here came first, though a timestamp may be too coarse to show it.
            let just_after = Cutoff { received: cutoff.received + chrono::TimeDelta::nanoseconds(1), ..cutoff };
            if is_covered(just_after, &record) {
                remove(&mut self.patient, cutoff, &record);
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
        is_erased || is_marked(&self.patient, record)
    }
}

fn is_covered(cutoff: Cutoff, record: &Record) -> bool {
    match record {
        Record::Horizon(day) => *day <= cutoff.reach(),
        _ => record.dates().is_some_and(|(at, received)| cutoff.covers(at, received)),
    }
}

fn remove(patient: &mut Edit, cutoff: Cutoff, record: &Record) {
    patient.remove(record.place());
    mark(patient, cutoff, record);
}

/// Remembers a record that would look new if it were sent again.
fn mark(patient: &mut Edit, cutoff: Cutoff, record: &Record) {
    if record.dates().is_some_and(|(at, received)| own_time(at, received).is_none_or(|at| at > cutoff.reach())) {
        patient.put(Record::Erased(record.place().erased()));
    }
}

fn is_marked(patient: &Patient, record: &Record) -> bool {
    patient.get(Place::Erased(record.place().erased())).is_some()
}

pub(super) fn drop_orphaned_alerts(patient: &mut Edit) {
    let orphans = patient.ledgers().map(|ledger| ledger.slot).filter(|&slot| patient.note(slot).is_none());
    for slot in orphans.collect::<Vec<_>>() {
        patient.remove(Place::Alerts(slot));
    }
}
