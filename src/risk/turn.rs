//! The work on one event: file it, raise and withdraw alerts, and score the patient.

use super::features::Features;
use super::filing::{self, Revision};
use super::merge::Delivery;
use super::policy::Policy;
use super::state::{Digest, Edit, Record, Standing};
use super::time::Time;
use super::{erasure, scoring};
use crate::event::{Care, Event, PatientHeader, Risk};

pub(super) struct Turn<'a> {
    pub policy: &'a Policy,
    pub event: &'a Event,
    pub received: Time,
    pub patient: Edit<'a>,
    /// Risks and alerts.
    pub events: Vec<Event>,
    /// Handovers and erasures for other patients.
    pub forwards: Vec<Event>,
}

impl Turn<'_> {
    /// Takes the record of a summary, an encounter or a death, or those of a handover.
    pub fn take(&mut self, records: &[Record], delivery: Delivery) {
        let Delivery { route, part, is_last } = delivery;
        let mut records: Vec<Record> = records.iter().flat_map(Record::parts).collect();
        records.retain(|record| !self.keeps_out(record));
        if !route.is_empty() {
            self.absorb(route);
        }
        if self.follow_alias(delivery, &records) || records.is_empty() && route.is_empty() {
            return;
        }
        let (was_dead, mut revisions) = (self.patient.death().is_some(), Vec::new());
        records.into_iter().for_each(|record| filing::file(&mut self.patient, record, &mut revisions));
        if !is_last {
            return;
        }
        if !route.is_empty() && self.patient.cutoff().is_some() {
            erasure::drop_orphaned_alerts(&mut self.patient);
        }
        if self.patient.death().is_some() {
            self.withdraw_safety_alerts_at_death();
        } else {
            self.review_safety(&revisions, was_dead || part > 0);
        }
        // After the alerts, which even a note too old to keep must raise.
        if self.policy.drops_old_notes {
            filing::drop_old_notes(&mut self.patient);
        }
        self.assess(&revisions);
    }

    /// Writes a risk event, and the alerts that follow from it, if anything in it has changed.
    pub fn assess(&mut self, revisions: &[Revision]) {
        if self.patient.standing().is_none() && !self.patient.has_chart() {
            return;
        }
        let features = Features::new(&self.patient, self.patient.present(), self.policy.windows());
        let (has_notes, mut assessment) = (features.has_notes, scoring::assess(&self.policy.scorer, &features));
        if self.patient.death().is_some() {
            assessment.care = Care::Died;
        }
        let digest = Digest::of([serde_json::to_vec(&assessment).expect("all keys of an event are strings")]);
        let known = self.patient.standing().cloned().unwrap_or_default();
        let mut retractions = revisions.iter().filter(|revision| revision.after.version.retracted);
        if known.assessment == digest && !retractions.any(|revision| known.has_alert_from(&revision.after.note_id)) {
            return;
        }
        let mut standing = Standing { assessment: digest, count: known.count + 1, ..known };
        let note_id = self.event.note_header().map(|header| header.note_id.clone());
        let header = self.header(assessment.as_of, ("risk", &note_id, standing.count, digest));
        let risk = Risk { header, note_id, assessment };
        let alerts_from = self.events.len();
        self.review_readmission(&mut standing, &risk, revisions, has_notes);
        self.events.insert(alerts_from, Event::Risk(risk));
        self.patient.put(Record::Standing(standing.into()));
    }

    pub fn header(&self, time: Option<Time>, identity: impl serde::Serialize) -> PatientHeader {
        PatientHeader::new(self.event.patient_id(), time, &self.policy.version, identity)
    }
}
