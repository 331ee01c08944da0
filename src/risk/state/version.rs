//! Which of two versions of a note, an encounter's field or a death stands.

use serde::{Deserialize, Serialize};

use crate::risk::time::Time;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Version {
    pub updated: Option<Time>,
    pub received: Time,
    pub retracted: bool,
}

impl Version {
    /// The later `updated` wins, else the later arrival; on a tie a retraction, else this one.
    ///
    /// `updated` is never held against `received`: in a backfill every arrival is later than any amendment.
    pub fn supersedes(self, other: Self) -> bool {
        match (self.updated, other.updated) {
            (Some(ours), Some(theirs)) => {
                (ours, self.retracted, self.received) >= (theirs, other.retracted, other.received)
            }
            _ => (self.received, self.retracted) >= (other.received, other.retracted),
        }
    }
}
