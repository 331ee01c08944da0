//! Changes to a patient, kept so that they can be written to the state topic or undone.

use std::collections::BTreeMap;
use std::ops::Deref;

use super::{Patient, PatientKey, Place, Record};

/// One record of patient state, before and after an event.
#[derive(Debug, Clone)]
pub struct Change {
    pub(crate) patient: PatientKey,
    pub(crate) place: Place,
    pub(crate) before: Option<Record>,
    pub(crate) after: Option<Record>,
}

impl Change {
    /// The record's key, which holds no id.
    pub fn key(&self) -> Vec<u8> {
        self.patient.key(self.place).into_bytes()
    }

    /// The record as JSON, or `None` if it is removed.
    pub fn value(&self) -> Option<Vec<u8>> {
        self.after.as_ref().map(Record::encode)
    }
}

/// The only way to change a patient.
pub(crate) struct Edit<'a> {
    key: PatientKey,
    patient: &'a mut Patient,
    changes: BTreeMap<Place, Change>,
}

impl<'a> Edit<'a> {
    pub fn new(key: PatientKey, patient: &'a mut Patient) -> Self {
        Self { key, patient, changes: BTreeMap::new() }
    }

    pub fn put(&mut self, record: Record) {
        self.set(record.place(), Some(record));
    }

    pub fn remove(&mut self, place: Place) {
        self.set(place, None);
    }

    fn set(&mut self, place: Place, after: Option<Record>) {
        let (patient, before) = (self.key, self.patient.set(place, after.clone()));
        self.changes.entry(place).or_insert(Change { patient, place, before, after: None }).after = after;
    }

    pub fn finish(self) -> Vec<Change> {
        self.changes.into_values().filter(|change| change.before != change.after).collect()
    }
}

impl Deref for Edit<'_> {
    type Target = Patient;

    fn deref(&self) -> &Patient {
        self.patient
    }
}
