//! A clinical note, whatever format it came in.

use chrono::{DateTime, Utc};

/// One version of a note. It has no `Debug`, so that it can't reach a log by accident.
#[derive(Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Note {
    /// Identifies the note among those of its patient.
    pub note_id: String,
    /// The patient. A note from a plain text file has none.
    pub patient_id: Option<String>,
    /// The text, into which events point.
    pub text: String,
    /// The visit or stay.
    pub encounter_id: Option<String>,
    /// The site's name for this kind of note.
    pub note_type: Option<String>,
    /// When the care happened.
    pub time: Option<DateTime<Utc>>,
    /// When this version was written.
    pub updated: Option<DateTime<Utc>>,
    /// The timestamp of the Kafka record that carried it.
    pub received: Option<DateTime<Utc>>,
    /// The id of another note of this patient, which this one retracts.
    pub replaces: Option<String>,
    /// Whether the note is withdrawn. Its text is then not read.
    pub retracted: bool,
}

impl Note {
    /// A note with only the fields that every note on Kafka needs.
    pub fn new(note_id: impl Into<String>, patient_id: impl Into<String>, text: impl Into<String>) -> Self {
        Self { note_id: note_id.into(), patient_id: Some(patient_id.into()), text: text.into(), ..Self::default() }
    }

    /// The text to read: none if the note is retracted.
    pub(crate) fn standing_text(&self) -> &str {
        if self.retracted { "" } else { &self.text }
    }
}
