//! What came of an input. One input can hold many notes, and each is taken, skipped or rejected by itself.

use chrono::{DateTime, Utc};

use super::{Reason, Rejection};
use crate::{Note, Update};

/// Something to work on.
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

/// Why an input is passed over, through no fault of its own.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Skip {
    /// It is something else than a note, such as a lab result or an order.
    NoNote,
    /// It tells of a note without bringing its text.
    NoBody,
    /// The site leaves out this type of note.
    NoteType,
    /// The site leaves out this class of confidentiality.
    Confidentiality,
    /// The site leaves out test messages.
    TestMessage,
}

impl Skip {
    pub(crate) const ALL: [Self; 5] =
        [Self::NoNote, Self::NoBody, Self::NoteType, Self::Confidentiality, Self::TestMessage];

    /// The name in metrics and reports.
    pub fn code(self) -> &'static str {
        match self {
            Self::NoNote => "no_note",
            Self::NoBody => "no_body",
            Self::NoteType => "note_type",
            Self::Confidentiality => "confidentiality",
            Self::TestMessage => "test_message",
        }
    }
}

/// What came of one input: first its [`Item`]s, and later their events.
pub struct Outcome<T> {
    /// What was taken, in order.
    pub items: Vec<T>,
    /// What was passed over.
    pub skips: Vec<Skip>,
    /// What could not be read.
    pub rejections: Vec<Rejection>,
}

impl<T> Outcome<T> {
    /// The same outcome with its items changed.
    pub fn map<U>(self, change: impl FnMut(T) -> U) -> Outcome<U> {
        Outcome { items: self.items.into_iter().map(change).collect(), skips: self.skips, rejections: self.rejections }
    }

    /// The items, unless anything was rejected.
    pub fn into_result(self) -> Result<Vec<T>, Rejection> {
        self.rejections.into_iter().next().map_or(Ok(self.items), Err)
    }
}

impl Outcome<Item> {
    /// The outcome where a note must name its patient, as on Kafka.
    pub fn with_patients(mut self) -> Self {
        let nameless = self.items.extract_if(.., |item| item.patient_id().is_none());
        self.rejections.extend(
            nameless
                .map(|_| Rejection::new(Reason::MissingPatient, "`patient_id` is missing: the note names no patient")),
        );
        self
    }
}

impl<T> Default for Outcome<T> {
    fn default() -> Self {
        Vec::new().into()
    }
}

impl<T> From<Vec<T>> for Outcome<T> {
    fn from(items: Vec<T>) -> Self {
        Self { items, skips: Vec::new(), rejections: Vec::new() }
    }
}

impl<T> From<Rejection> for Outcome<T> {
    fn from(rejection: Rejection) -> Self {
        Self { rejections: vec![rejection], ..Self::default() }
    }
}
