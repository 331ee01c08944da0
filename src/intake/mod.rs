//! From bytes to notes and updates.

pub mod files;
pub mod native;

use chrono::{DateTime, Utc};

use crate::{Note, Update};

/// The most bytes of text in one note.
pub const LONGEST_TEXT: usize = 10_000_000;
/// The most bytes in one record or line. JSON's escapes make it larger than its text.
pub const LARGEST_RECORD: usize = 32_000_000;

/// What an input holds.
#[derive(Clone, PartialEq, Eq)]
pub enum Item {
    /// Text for the model.
    Note(Note),
    /// News that goes straight to the `risk` stage.
    Update(Update),
}

impl Item {
    /// The patient.
    pub fn patient_id(&self) -> Option<&str> {
        match self {
            Self::Note(note) => note.patient_id.as_deref(),
            Self::Update(update) => Some(&update.patient_id),
        }
    }

    /// The item as it came in a Kafka record with this timestamp.
    pub fn received_at(self, received: Option<DateTime<Utc>>) -> Self {
        match self {
            Self::Note(note) => Self::Note(Note { received, ..note }),
            Self::Update(update) => Self::Update(Update { received, ..update }),
        }
    }
}

/// Why an input gave no events.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Reason {
    /// The record has no value, or the file holds nothing.
    Empty,
    /// The bytes are not UTF-8.
    InvalidEncoding,
    /// The input is not a well-formed JSON object.
    InvalidJson,
    /// A required field is not there.
    MissingField,
    /// A field has the wrong type or form.
    InvalidField,
    /// A note on Kafka names no patient.
    MissingPatient,
    /// The input is past a limit.
    TooLarge,
    /// The file is in a format that is not read.
    UnsupportedFormat,
    /// The file can't be opened or read.
    Unreadable,
    /// An event is larger than its topic allows.
    OutputTooLarge,
    /// The model or the program failed on this note, though it works on others.
    ProcessingFailed,
}

impl Reason {
    /// The reasons that a dead letter can have.
    pub(crate) const OF_RECORDS: [Self; 9] = [
        Self::Empty,
        Self::InvalidEncoding,
        Self::InvalidJson,
        Self::MissingField,
        Self::InvalidField,
        Self::MissingPatient,
        Self::TooLarge,
        Self::OutputTooLarge,
        Self::ProcessingFailed,
    ];

    /// The name in headers and metrics.
    pub fn code(self) -> &'static str {
        match self {
            Self::Empty => "empty",
            Self::InvalidEncoding => "invalid_encoding",
            Self::InvalidJson => "invalid_json",
            Self::MissingField => "missing_field",
            Self::InvalidField => "invalid_field",
            Self::MissingPatient => "missing_patient",
            Self::TooLarge => "too_large",
            Self::UnsupportedFormat => "unsupported_format",
            Self::Unreadable => "unreadable",
            Self::OutputTooLarge => "output_too_large",
            Self::ProcessingFailed => "processing_failed",
        }
    }
}

/// One input that gave no events. The work goes on without it.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{detail}")]
pub struct Rejection {
    /// The kind of fault.
    pub reason: Reason,
    /// The cause in words, which never quote the input.
    pub detail: String,
}

impl Rejection {
    /// A rejection; `detail` must not quote the input.
    pub fn new(reason: Reason, detail: impl Into<String>) -> Self {
        Self { reason, detail: detail.into() }
    }

    fn too_large(what: &str, limit: usize) -> Self {
        Self::new(Reason::TooLarge, format!("{what} is longer than the limit of {} MB", limit / 1_000_000))
    }
}

fn utf8(bytes: &[u8]) -> Result<&str, Rejection> {
    str::from_utf8(bytes).map_err(|error| {
        let detail = format!("byte {} is not UTF-8; save or send the text as UTF-8", error.valid_up_to() + 1);
        Rejection::new(Reason::InvalidEncoding, detail)
    })
}
