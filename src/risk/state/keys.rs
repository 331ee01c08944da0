//! Where a record lies. Keys are hashes, so that a tombstone or an erasure's marker shows no id.

use std::borrow::Cow;
use std::fmt;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use crate::digest;

/// A hash that tells apart the things of one patient.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Digest(u64);

impl Digest {
    pub fn of(parts: impl IntoIterator<Item = impl AsRef<[u8]>>) -> Self {
        PatientKey::of(parts).0
    }

    fn parse(digits: &str) -> Option<Self> {
        u64::from_str_radix(digits, 16).ok().map(Self)
    }
}

impl fmt::Display for Digest {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{:016x}", self.0)
    }
}

/// As a string, since many JSON tools round large numbers.
impl Serialize for Digest {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Digest {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::parse(&Cow::<str>::deserialize(deserializer)?).ok_or_else(|| de::Error::custom("not a hash"))
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct PatientKey(Digest, Digest);

impl PatientKey {
    pub fn new(patient_id: &str) -> Self {
        Self::of([patient_id])
    }

    /// A note that names no patient is a patient of its own.
    pub fn of_note(patient_id: Option<&str>, note_id: &str) -> Self {
        patient_id.map_or_else(|| Self::of(["", note_id]), Self::new)
    }

    fn of(parts: impl IntoIterator<Item = impl AsRef<[u8]>>) -> Self {
        let hash = digest::hash(parts);
        let word = |index: usize| Digest(u64::from_be_bytes(hash.as_chunks().0[index]));
        Self(word(0), word(1))
    }

    /// Marks what was filed under this patient, wherever merges take it.
    pub fn origin(self) -> Digest {
        self.0
    }

    /// The patient and the place of a key on the state topic.
    pub fn parse(key: &[u8]) -> Option<(Self, Place)> {
        let parts: Vec<&str> = str::from_utf8(key).ok()?.split('/').collect();
        let (high, low) = parts[0].split_at_checked(16)?;
        let slot = |origin, id| Some(Slot { origin: Digest::parse(origin)?, id: Digest::parse(id)? });
        let place = match parts[1..] {
            ["standing"] => Place::Standing,
            ["alerts", origin, id] => Place::Alerts(slot(origin, id)?),
            ["horizon"] => Place::Horizon,
            ["erased", hash] => Place::Erased(Digest::parse(hash)?),
            ["forwarded", hash] => Place::Forwarded(Digest::parse(hash)?),
            ["note", origin, id] => Place::Note(slot(origin, id)?),
            ["encounter", id] => Place::Encounter(Digest::parse(id)?),
            ["death"] => Place::Death,
            ["links"] => Place::Links,
            ["erasure"] => Place::Erasure,
            _ => return None,
        };
        Some((Self(Digest::parse(high)?, Digest::parse(low)?), place))
    }

    pub fn key(self, place: Place) -> String {
        format!("{}{}/{place}", self.0, self.1)
    }
}

/// A note: the patient that it was filed under, and its id.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) struct Slot {
    pub origin: Digest,
    pub id: Digest,
}

impl Slot {
    pub fn new(patient: PatientKey, note_id: &str) -> Self {
        Self { origin: patient.origin(), id: Digest::of([note_id]) }
    }
}

/// A record among those of its patient.
///
/// Changes are written in this order. What marks an input as done comes after what follows from it, so that
/// without transactions a write that breaks off is done again.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Place {
    Standing,
    Alerts(Slot),
    Horizon,
    Erased(Digest),
    Forwarded(Digest),
    Note(Slot),
    Encounter(Digest),
    Death,
    Links,
    Erasure,
}

impl fmt::Display for Place {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Standing => write!(out, "standing"),
            Self::Alerts(slot) => write!(out, "alerts/{}/{}", slot.origin, slot.id),
            Self::Horizon => write!(out, "horizon"),
            Self::Erased(hash) => write!(out, "erased/{hash}"),
            Self::Forwarded(hash) => write!(out, "forwarded/{hash}"),
            Self::Note(slot) => write!(out, "note/{}/{}", slot.origin, slot.id),
            Self::Encounter(id) => write!(out, "encounter/{id}"),
            Self::Death => write!(out, "death"),
            Self::Links => write!(out, "links"),
            Self::Erasure => write!(out, "erasure"),
        }
    }
}
