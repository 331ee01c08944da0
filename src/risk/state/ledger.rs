//! What was already said of a patient. Unlike the chart, it depends on the order in which records came.

use serde::{Deserialize, Serialize};

use super::{Digest, Slot, Version};
use crate::event::{AlertKind, Priority};
use crate::risk::time::Time;

/// An alert that stands. It holds no text.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Raised {
    pub alert_id: String,
    pub kind: AlertKind,
    pub priority: Priority,
    pub rule: String,
    pub note_id: Option<String>,
    pub encounter_id: Option<String>,
    pub time: Option<Time>,
    pub backfill: bool,
    pub score: Option<f64>,
    /// The safety findings that it reported.
    pub wordings: Vec<Digest>,
}

/// The safety alerts of one note. They outlast its record, so that an old note can be repeated or retracted.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Ledger {
    pub slot: Slot,
    /// How many were ever raised, which gives one that is raised again a new id.
    pub count: u32,
    pub open: Vec<Raised>,
    /// Once the note is dropped for its age: its last version, and all that were seen. They must not alert again.
    pub dropped: Option<(Version, Vec<Digest>)>,
}

/// The last risk event, and the alerts on the score.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Standing {
    /// Of the last assessment.
    pub assessment: Digest,
    /// How many risk events there were.
    pub count: u64,
    pub high_tier: Option<Box<Raised>>,
    pub fast_worsening: Option<Box<Raised>>,
    /// When the present run of notes began.
    pub since: Option<Time>,
    pub latest: Option<(Time, f64)>,
    /// Earlier scores that no later one has undercut, the oldest and lowest first.
    pub lows: Vec<(Time, f64)>,
}

impl Standing {
    pub fn has_alert_from(&self, note_id: &str) -> bool {
        self.high_tier.iter().chain(&self.fast_worsening).any(|alert| alert.note_id.as_deref() == Some(note_id))
    }
}
