//! Why an input can't be read, in words that never quote it.

use std::fmt::Display;
use std::io;

/// Why an input gave no events.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Reason {
    /// The record has no value, or the file holds nothing.
    Empty,
    /// The bytes are not text.
    InvalidEncoding,
    /// The input is not a well-formed JSON object.
    InvalidJson,
    /// The input is damaged HL7, XML, CSV, RTF, Avro, base64 or gzip.
    InvalidFormat,
    /// A required field is not there.
    MissingField,
    /// A field has the wrong type or form.
    InvalidField,
    /// The input names no patient, and needs one.
    MissingPatient,
    /// The input is past a limit.
    TooLarge,
    /// The input or its note is in a format that is not read, such as PDF.
    UnsupportedFormat,
    /// The input only points at its note.
    BodyElsewhere,
    /// An Avro record's schema can't be had.
    UnknownSchema,
    /// The file can't be opened or read.
    Unreadable,
    /// An event is larger than its topic allows.
    OutputTooLarge,
    /// The model or the program failed on this note, though it works on others.
    ProcessingFailed,
}

impl Reason {
    /// The reasons that a dead letter can have.
    pub(crate) const OF_RECORDS: [Self; 13] = [
        Self::Empty,
        Self::InvalidEncoding,
        Self::InvalidJson,
        Self::InvalidFormat,
        Self::MissingField,
        Self::InvalidField,
        Self::MissingPatient,
        Self::TooLarge,
        Self::UnsupportedFormat,
        Self::BodyElsewhere,
        Self::UnknownSchema,
        Self::OutputTooLarge,
        Self::ProcessingFailed,
    ];

    /// The name in headers and metrics.
    pub fn code(self) -> &'static str {
        match self {
            Self::Empty => "empty",
            Self::InvalidEncoding => "invalid_encoding",
            Self::InvalidJson => "invalid_json",
            Self::InvalidFormat => "invalid_format",
            Self::MissingField => "missing_field",
            Self::InvalidField => "invalid_field",
            Self::MissingPatient => "missing_patient",
            Self::TooLarge => "too_large",
            Self::UnsupportedFormat => "unsupported_format",
            Self::BodyElsewhere => "body_elsewhere",
            Self::UnknownSchema => "unknown_schema",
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

    pub(crate) fn invalid_json(error: &serde_json::Error) -> Self {
        // For a line of a file, serde's "line 1" would contradict the line number in front of the message.
        Self::new(Reason::InvalidJson, format!("invalid JSON: {error}").replace(" at line 1 column ", " at column "))
    }

    pub(super) fn damaged(detail: impl Into<String>) -> Self {
        Self::new(Reason::InvalidFormat, detail)
    }

    pub(super) fn missing(name: &str) -> Self {
        Self::new(Reason::MissingField, format!("`{name}` is missing or empty"))
    }

    pub(super) fn invalid(name: &str, expected: &str) -> Self {
        Self::new(Reason::InvalidField, format!("`{name}` must be {expected}"))
    }

    pub(super) fn elsewhere(place: &str) -> Self {
        Self::new(Reason::BodyElsewhere, format!("the note is given only by a link in {place}, which is never fetched"))
    }

    pub(super) fn too_large(what: &str, limit: usize) -> Self {
        Self::new(Reason::TooLarge, format!("{what} is longer than the limit of {} MB", limit as f64 / 1e6))
    }

    pub(super) fn too_deep(what: &str, limit: usize) -> Self {
        Self::new(Reason::TooLarge, format!("{what} is nested deeper than the limit of {limit} levels"))
    }

    /// The same, with the place within its input in front.
    pub(super) fn at(self, place: Option<impl Display>) -> Self {
        match place {
            Some(place) => Self::new(self.reason, format!("{place}: {}", self.detail)),
            None => self,
        }
    }
}

impl From<io::Error> for Rejection {
    fn from(error: io::Error) -> Self {
        error.downcast().unwrap_or_else(|error| Self::new(Reason::Unreadable, error.to_string()))
    }
}
