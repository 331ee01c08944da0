//! What is kept of one encounter: the messages that still have the last word on some field.

use serde::{Deserialize, Serialize};

use super::{Digest, PatientKey, Version};
use crate::event::{Disposition, Encounter, EncounterClass, Visit};
use crate::risk::time::Time;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct EncounterRecord {
    /// Of the `encounter_id`.
    pub id: Digest,
    /// The newest first.
    pub messages: Box<[Message]>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Message {
    origin: Digest,
    pub time: Option<Time>,
    pub version: Version,
    pub visit: Visit,
}

/// The fields of an encounter, each from the newest message that has it.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(crate) struct Known<'a> {
    pub class: Option<EncounterClass>,
    pub admitted: Option<Time>,
    pub discharged: Option<Time>,
    pub disposition: Option<Disposition>,
    pub planned: Option<bool>,
    pub psychiatric: Option<bool>,
    pub location: Option<&'a str>,
    pub attending: Option<&'a str>,
    /// That of the newest message.
    pub version: Option<Version>,
    /// That of the message which gave the disposition.
    pub disposition_version: Option<Version>,
    discharge_cancelled: bool,
}

impl<'a> Known<'a> {
    fn with_older(self, Message { visit, version, .. }: &'a Message) -> Self {
        let discharge_cancelled = self.discharge_cancelled || visit.discharge_cancelled;
        Self {
            class: self.class.or(visit.class),
            admitted: self.admitted.or(visit.admitted),
            discharged: self.discharged.or(visit.discharged.filter(|_| !discharge_cancelled)),
            disposition: self.disposition.or(visit.disposition.filter(|_| !discharge_cancelled)),
            planned: self.planned.or(visit.planned),
            psychiatric: self.psychiatric.or(visit.psychiatric),
            location: self.location.or(visit.location.as_deref()),
            attending: self.attending.or(visit.attending.as_deref()),
            version: self.version.or(Some(*version)),
            disposition_version: self.disposition_version.or(visit.disposition.map(|_| *version)),
            discharge_cancelled,
        }
    }

    pub fn class(&self) -> EncounterClass {
        self.class.unwrap_or(EncounterClass::Inpatient)
    }

    /// A feed that starts in the middle of a stay brings only its discharge.
    pub fn began(&self) -> Option<Time> {
        self.admitted.or(self.discharged)
    }
}

impl EncounterRecord {
    pub fn new(encounter: &Encounter, patient: PatientKey, received: Time) -> Self {
        let Encounter { header, encounter_id, updated, visit, .. } = encounter;
        let version = Version { updated: *updated, received, retracted: visit.retracted };
        let message = Message { origin: patient.origin(), time: header.time, version, visit: visit.clone() };
        Self { id: Digest::of([encounter_id]), messages: Box::new([message]) }
    }

    /// The record once `self` has arrived after `known`.
    pub fn joined(&self, known: &Self) -> Self {
        let mut all: Vec<&Message> = known.messages.iter().collect();
        for message in self.messages.iter().rev() {
            let at = all.iter().position(|other| message.version.supersedes(other.version));
            all.insert(at.unwrap_or(all.len()), message);
        }
        let (mut messages, mut by_origin) = (Vec::new(), std::collections::HashMap::<Digest, Known>::new());
        for message in all {
            let known = by_origin.entry(message.origin).or_default();
            if std::mem::replace(known, known.with_older(message)) != *known {
                messages.push(message.clone());
            }
        }
        Self { id: self.id, messages: messages.into() }
    }

    /// A record for each message, the oldest first.
    pub fn parts(&self) -> impl Iterator<Item = Self> {
        self.messages.iter().rev().map(|message| Self { id: self.id, messages: Box::new([message.clone()]) })
    }

    /// The encounter, unless it is retracted. After a merge there are two if both charts had used the id
    /// for different admissions.
    pub fn known(&self) -> impl Iterator<Item = Known<'_>> {
        let fold = |origin: Option<Digest>| {
            let messages = self.messages.iter().filter(|message| origin.is_none_or(|origin| origin == message.origin));
            messages.fold(Known::default(), Known::with_older)
        };
        let (whole, mut apart) = (fold(None), Vec::new());
        if self.messages.iter().any(|message| message.origin != self.messages[0].origin) {
            let origins: std::collections::BTreeSet<_> = self.messages.iter().map(|message| message.origin).collect();
            apart.extend(origins.into_iter().map(Some).map(fold));
            let differs =
                |known: &Known| known.admitted.zip(whole.admitted).is_some_and(|(a, b)| (a - b).num_days() != 0);
            if !apart.iter().any(differs) {
                apart.clear();
            }
        }
        let all = apart.is_empty().then_some(whole).into_iter().chain(apart);
        all.filter(|known| known.version.is_some_and(|version| !version.retracted))
    }
}
