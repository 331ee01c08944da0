//! The state of many patients, and what each event does to it.

use std::collections::HashMap;
use std::sync::Arc;

use chrono::{DateTime, Utc};

use super::merge::Delivery;
use super::state::{Change, Edit, Patient, PatientKey, Place, Record};
use super::turn::Turn;
use super::{Policy, merge};
use crate::event::{Event, Handover};
use crate::intake::{Reason, Rejection};

/// Follows patients through their summaries and updates. It never reads the clock.
pub struct Tracker {
    policy: Arc<Policy>,
    patients: HashMap<PatientKey, Patient>,
    notes: usize,
}

/// What an event has brought about.
#[derive(Debug, Default)]
pub struct Effects {
    /// Risks and alerts.
    pub events: Vec<Event>,
    /// Handovers and erasures that must go to the tracker of their own patient.
    pub forwards: Vec<Event>,
    /// The records of state that have changed.
    pub changes: Vec<Change>,
}

impl Tracker {
    /// The types of event that change a patient. Any other is passed over.
    pub const READS: [&str; 6] = ["summary", "encounter", "death", "merge", "erasure", "handover"];

    /// A tracker that knows no patient.
    pub fn new(policy: Arc<Policy>) -> Self {
        Self { policy, patients: HashMap::new(), notes: 0 }
    }

    /// Applies an event. `arrival` stands in for its `received` if it has none. A rejection changes nothing.
    pub fn apply(&mut self, event: &Event, arrival: DateTime<Utc>) -> Result<Effects, Rejection> {
        if !Self::READS.contains(&event.kind()) {
            return Ok(Effects::default());
        }
        let (key, received) = (key_of(event)?, event.received().unwrap_or(arrival));
        let records = match event {
            Event::Handover(handover) => merge::records(handover)?,
            _ => Record::of(event, key, received)?.into_iter().collect(),
        };
        let policy = self.policy.clone();
        Ok(self.with_patient(key, |patient| {
            let patient = Edit::new(key, patient);
            let mut turn = Turn { policy: &policy, event, received, patient, events: Vec::new(), forwards: Vec::new() };
            match event {
                Event::Merge(merge) => turn.merge(merge),
                Event::Erasure(erasure) => turn.erase(erasure),
                &Event::Handover(Handover { ref route, part, is_last, .. }) => {
                    turn.take(&records, Delivery { route, part, is_last })
                }
                _ => turn.take(&records, Delivery::DIRECT),
            }
            Effects { events: turn.events, forwards: turn.forwards, changes: turn.patient.finish() }
        }))
    }

    /// Takes back a change. Several must be taken back in reverse order.
    pub fn undo(&mut self, change: Change) {
        self.with_patient(change.patient, |patient| patient.set(change.place, change.before));
    }

    /// Puts back the [`Change::key`] and [`Change::value`] of an earlier run. The error says why it can't.
    pub fn restore(&mut self, key: &[u8], value: Option<&[u8]>) -> Result<(), String> {
        let record = value.map(Record::decode).transpose()?;
        let fits = |&(_, place): &(PatientKey, Place)| record.as_ref().is_none_or(|record| record.place() == place);
        let (key, place) = PatientKey::parse(key).filter(fits).ok_or("its key is not one of patient state")?;
        self.with_patient(key, |patient| patient.set(place, record));
        Ok(())
    }

    /// The number of patients, with those of whom only an alias or an erasure is left.
    pub fn patients(&self) -> usize {
        self.patients.len()
    }

    /// The number of notes and retractions that are kept.
    pub fn notes(&self) -> usize {
        self.notes
    }

    pub(super) fn patient(&self, key: PatientKey) -> Option<&Patient> {
        self.patients.get(&key)
    }

    pub(super) fn all(&self) -> impl Iterator<Item = (PatientKey, &Patient)> {
        self.patients.iter().map(|(key, patient)| (*key, patient))
    }

    fn with_patient<T>(&mut self, key: PatientKey, change: impl FnOnce(&mut Patient) -> T) -> T {
        let patient = self.patients.entry(key).or_default();
        self.notes -= patient.notes().len();
        let result = change(patient);
        self.notes += patient.notes().len();
        if patient.is_empty() {
            self.patients.remove(&key);
        }
        result
    }
}

pub(super) fn key_of(event: &Event) -> Result<PatientKey, Rejection> {
    match (event.patient_id(), event.note_header()) {
        (patient_id, Some(header)) => Ok(PatientKey::of_note(patient_id, &header.note_id)),
        (Some(patient_id), None) => Ok(PatientKey::new(patient_id)),
        (None, None) => Err(Rejection::new(Reason::MissingPatient, "`patient_id` is missing")),
    }
}
