//! A record of the state topic, and its format.

use std::collections::BTreeSet;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Digest, EncounterRecord, Ledger, NoteRecord, PatientKey, Place, Standing, Version};
use crate::event::{Event, Hop};
use crate::intake::Rejection;
use crate::risk::time::Time;

/// The version of the format, in every record.
const FORMAT: u32 = 1;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Record {
    Standing(Arc<Standing>),
    Alerts(Arc<Ledger>),
    /// The day of the latest note that was ever seen. It never moves back, so what is dropped stays dropped.
    Horizon(Time),
    /// Keeps out an erased record whose own time would not.
    Erased(Digest),
    /// Such a record has gone on to the survivor of a merge. An erasure turns this into its marker.
    Forwarded(Digest),
    Note(Arc<NoteRecord>),
    Encounter(Arc<EncounterRecord>),
    Death(Arc<DeathRecord>),
    Links(Arc<Links>),
    Erasure(Arc<Cutoff>),
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct DeathRecord {
    pub time: Option<Time>,
    pub version: Version,
    /// Of the ids of all reports of the death, so that one which is sent again can't undo its retraction.
    reports: BTreeSet<Digest>,
}

impl DeathRecord {
    /// The record once `self` has arrived after `known`.
    pub fn joined(&self, known: &Self) -> Self {
        let is_repeat =
            !self.version.retracted && self.version.updated.is_none() && self.reports.is_subset(&known.reports);
        let winner = if !is_repeat && self.version.supersedes(known.version) { self } else { known };
        Self { reports: &self.reports | &known.reports, ..*winner }
    }
}

/// The patient's other ids.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Links {
    pub alias: Option<Alias>,
    /// The ids that were merged into this one, in order of id.
    pub absorbed: Vec<Hop>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Alias {
    pub into: String,
    pub merged: Time,
    /// Whether a later merge the other way has made this id the survivor.
    pub is_reversed: bool,
}

/// How far an erasure reaches.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) struct Cutoff {
    pub time: Time,
    pub received: Time,
}

#[derive(Serialize, Deserialize)]
struct Stored<R> {
    format: u32,
    record: R,
}

impl Record {
    /// What a summary, an encounter or a death adds to a chart.
    pub fn of(event: &Event, patient: PatientKey, received: Time) -> Result<Option<Self>, Rejection> {
        Ok(match event {
            Event::Summary(summary) => Some(Self::Note(NoteRecord::new(summary, received)?.into())),
            Event::Encounter(encounter) => {
                Some(Self::Encounter(EncounterRecord::new(encounter, patient, received).into()))
            }
            Event::Death(death) => {
                let version = Version { updated: death.updated, received, retracted: death.retracted };
                let reports = (!death.retracted).then(|| Digest::of([event.id()])).into_iter().collect();
                Some(Self::Death(DeathRecord { time: death.header.time, version, reports }.into()))
            }
            _ => None,
        })
    }

    pub fn place(&self) -> Place {
        match self {
            Self::Standing(_) => Place::Standing,
            Self::Alerts(ledger) => Place::Alerts(ledger.slot),
            Self::Horizon(_) => Place::Horizon,
            Self::Erased(hash) => Place::Erased(*hash),
            Self::Forwarded(hash) => Place::Forwarded(*hash),
            Self::Note(note) => Place::Note(note.slot),
            Self::Encounter(encounter) => Place::Encounter(encounter.id),
            Self::Death(_) => Place::Death,
            Self::Links(_) => Place::Links,
            Self::Erasure(_) => Place::Erasure,
        }
    }

    /// The pieces that an erasure judges one by one: an encounter's messages, or else the whole record.
    pub fn parts(&self) -> Vec<Self> {
        match self {
            Self::Encounter(encounter) => encounter.parts().map(|part| Self::Encounter(part.into())).collect(),
            _ => vec![self.clone()],
        }
    }

    /// By what such a piece is known when it is sent again.
    pub fn marker(&self) -> Digest {
        let visit =
            if let Self::Encounter(encounter) = self { encounter.messages.first().map(|it| &it.visit) } else { None };
        let news = visit.map(|visit| serde_json::json!(visit).to_string());
        Digest::of([self.place().to_string()].into_iter().chain(news))
    }

    /// The time and the arrival of a record that came from the hospital.
    pub fn dates(&self) -> Option<(Option<Time>, Time)> {
        match self {
            Self::Note(note) => Some((note.time, note.version.received)),
            Self::Encounter(encounter) => {
                encounter.messages.first().map(|newest| (newest.time, newest.version.received))
            }
            Self::Death(death) => Some((death.time, death.version.received)),
            _ => None,
        }
    }

    pub fn encode(&self) -> Vec<u8> {
        serde_json::to_vec(&Stored { format: FORMAT, record: self }).expect("all keys of a record are strings")
    }

    /// The error says why not, without quoting the record.
    pub fn decode(json: &[u8]) -> Result<Self, String> {
        if let Ok(Stored { format: FORMAT, record }) = serde_json::from_slice(json) {
            return Ok(record);
        }
        #[derive(Deserialize)]
        struct Envelope {
            format: u32,
        }
        Err(match serde_json::from_slice(json) {
            Ok(Envelope { format }) if format > FORMAT => {
                format!("it has format {format}, and this release reads up to {FORMAT}; upgrade notepulse")
            }
            _ => "it is not a record of patient state".to_owned(),
        })
    }
}
