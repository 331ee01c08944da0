//! A whole file of events at once: who is who after all merges, which notes stand, and what was known when.

use std::collections::HashMap;
use std::sync::Arc;

use chrono::{DateTime, Utc};

use super::features::Features;
use super::state::{Digest, Edit, Known, NoteRecord, Patient, PatientKey, Record, Slot};
use super::stays::Stay;
use super::time::{self, Time};
use super::{Policy, Replay, Tracker, filing, tracker};
use crate::event::{Event, Summary};
use crate::intake::Rejection;
use crate::rules::Windows;

/// The `risk` stage with a memory that drops no note and no version, for exports and for fitting.
pub struct History {
    replay: Replay,
    ids: HashMap<PatientKey, String>,
    /// Each with whether it came through Kafka.
    versions: HashMap<Slot, Vec<(Arc<NoteRecord>, bool)>>,
    first_received: Option<Time>,
}

/// How well it is known when the versions of notes were written.
#[derive(Debug, Clone, Copy, Default, serde::Serialize)]
pub struct Dating {
    /// All versions and retractions.
    pub versions: usize,
    /// Those that count from their time of care, for want of anything better.
    pub by_time_of_care: usize,
    /// Those that nothing dates, and that are not used.
    pub undated: usize,
}

/// One patient of a history.
pub(crate) struct Chart<'a> {
    /// `None` for a note that names no patient.
    pub patient_id: Option<&'a str>,
    key: PatientKey,
    patient: &'a Patient,
    history: &'a History,
}

impl History {
    /// Events without a `received` count as arriving at `now`, one after the other.
    pub fn new(policy: Policy, now: DateTime<Utc>) -> Self {
        let replay = Replay::new(Policy { drops_old_notes: false, ..policy }.into(), now);
        Self { replay, ids: HashMap::new(), versions: HashMap::new(), first_received: None }
    }

    /// Takes an event, and returns the risks and alerts that follow from it.
    pub fn push(&mut self, event: &Event) -> Result<Vec<Event>, Rejection> {
        // Its own merges hand everything over, and do so at once.
        if matches!(event, Event::Handover(_)) || !Tracker::READS.contains(&event.kind()) {
            return Ok(Vec::new());
        }
        let (key, events) = (tracker::key_of(event)?, self.replay.apply(event, false)?);
        let survivor = if let Event::Merge(merge) = event { Some(merge.into.as_str()) } else { None };
        for id in event.patient_id().into_iter().chain(survivor) {
            self.ids.entry(PatientKey::new(id)).or_insert_with(|| id.to_owned());
        }
        self.first_received = self.first_received.into_iter().chain(event.received()).min();
        if let Event::Summary(summary) = event {
            let (slot, digest) = NoteRecord::identity(summary);
            // The tracker's own copy is shared where it has one, which halves the memory.
            let note = match self.replay.tracker.patient(key).and_then(|patient| patient.note(slot)) {
                Some(note) if note.summary == digest && !note.version.retracted => note.clone(),
                _ => NoteRecord::new(summary, summary.received.unwrap_or(self.replay.arrival()))?.into(),
            };
            self.versions.entry(slot).or_default().push((note, summary.received.is_some()));
        }
        Ok(events)
    }

    /// The patients who are neither merged away nor wholly erased, in order of id.
    pub(crate) fn charts(&self) -> Vec<Chart<'_>> {
        let patients = self.replay.tracker.all().filter(|(_, patient)| patient.has_chart());
        let chart =
            |(key, patient)| Chart { patient_id: self.ids.get(&key).map(String::as_str), key, patient, history: self };
        let mut charts: Vec<Chart> = patients.map(chart).collect();
        charts.sort_by_key(|chart| (chart.patient_id, chart.key));
        charts
    }

    /// The id that merges have given a patient.
    pub(crate) fn survivor<'a>(&'a self, patient_id: &'a str) -> &'a str {
        let next = |id: &&str| Some(self.replay.tracker.patient(PatientKey::new(id))?.alias()?.into.as_str());
        std::iter::successors(Some(patient_id), next).take(self.ids.len() + 1).last().unwrap_or(patient_id)
    }

    /// Whether something of this patient with this time lies within an erasure.
    pub(crate) fn is_erased(&self, patient_id: &str, at: Option<Time>) -> bool {
        let patient = self.replay.tracker.patient(PatientKey::new(patient_id));
        let cutoff = patient.and_then(Patient::cutoff);
        cutoff.is_some_and(|cutoff| at <= Some(cutoff.time) || !patient.is_some_and(Patient::has_chart))
    }

    /// When a version existed at the latest, as far as can be told.
    fn existed_since(&self, note: &NoteRecord, came_by_kafka: bool, is_first: bool) -> Option<Time> {
        let received = came_by_kafka.then_some(note.version.received);
        // A note from before the feed began came in a backfill, so its arrival says nothing.
        let live = received.filter(|_| note.time >= self.first_received);
        match (note.version.updated, is_first && !note.version.retracted) {
            (Some(updated), _) => Some(updated),
            (None, true) => note.time.max(live),
            (None, false) => received,
        }
    }
}

impl<'a> Chart<'a> {
    /// The standing version of each note, as [`Chart::version_of`] names it, in the order of time.
    pub fn standing_notes(&self) -> impl Iterator<Item = (Slot, Digest)> + use<'a> {
        self.patient.notes_from(|_| true).iter().map(|entry| (entry.slot, entry.note.summary))
    }

    pub fn version_of(summary: &Summary) -> (Slot, Digest) {
        NoteRecord::identity(summary)
    }

    pub fn stays(&self) -> Vec<Stay> {
        self.patient.present().map(|now| Stay::all(self.patient, now)).unwrap_or_default()
    }

    pub fn death(&self) -> Option<Time> {
        self.patient.death()
    }

    /// The time of the latest record, and whether it is ahead of `now`.
    pub fn present(&self) -> Option<(Time, bool)> {
        self.patient.present().map(|at| (at, time::is_ahead(at, self.history.replay.arrival())))
    }

    /// Calls `read` with the features at each of these rising times, from only the versions that existed by then.
    pub fn features_at<T>(&self, times: &[Time], windows: &Windows, mut read: impl FnMut(&Features) -> T) -> Vec<T> {
        let mut dated: Vec<(Time, Record)> = Vec::new();
        for record in self.patient.records() {
            match &record {
                Record::Note(note) => {
                    dated.extend(self.versions(note.slot).map(|(at, it)| (at, Record::Note(it.clone()))))
                }
                Record::Encounter(encounter) => {
                    let began = encounter.known().filter_map(|known| Known::began(&known)).min();
                    dated.extend(began.map(|at| (at, record.clone())));
                }
                Record::Links(_) => dated.push((Time::MIN_UTC, record)),
                _ => {}
            }
        }
        dated.sort_by_key(|(at, _)| *at);
        let (mut dated, mut then) = (dated.into_iter().peekable(), Patient::default());
        let mut patient = Edit::new(self.key, &mut then);
        let at_time = |&as_of: &Time| {
            while let Some((_, record)) = dated.next_if(|(at, _)| *at <= as_of) {
                filing::file(&mut patient, record, &mut Vec::new());
            }
            read(&Features::new(&patient, Some(as_of), windows))
        };
        times.iter().map(at_time).collect()
    }

    /// The time of the first note.
    pub fn first_note(&self) -> Option<Time> {
        self.patient.notes().iter().flat_map(|entry| self.versions(entry.slot)).filter_map(|(_, note)| note.time).min()
    }

    /// Counts the versions of the notes by how they are dated.
    pub fn count_versions(&self, counts: &mut Dating) {
        for slot in self.patient.notes().iter().map(|entry| entry.slot) {
            let all = self.history.versions.get(&slot).map_or(0, Vec::len);
            let by_care =
                |(at, note): &(Time, &Arc<NoteRecord>)| note.version.updated.is_none() && note.time == Some(*at);
            counts.versions += all;
            counts.by_time_of_care += self.versions(slot).filter(by_care).count();
            counts.undated += all - self.versions(slot).count();
        }
    }

    fn versions(&self, slot: Slot) -> impl Iterator<Item = (Time, &'a Arc<NoteRecord>)> {
        let history = self.history;
        let versions = history.versions.get(&slot).into_iter().flatten().enumerate();
        versions
            .filter_map(|(index, (note, by_kafka))| Some((history.existed_since(note, *by_kafka, index == 0)?, note)))
    }
}
