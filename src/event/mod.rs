//! The events that notepulse writes. The JSON Schema in `docs/events.schema.json` is generated from these types.

mod note;
mod risk;
mod update;

use std::borrow::Cow;

use chrono::{DateTime, Utc};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use note::*;
pub use risk::*;
pub use update::*;

use crate::intake::{Reason, Rejection};

/// The value of every event's `schema` field.
pub const SCHEMA: u32 = 1;

/// The hexadecimal digits in the id of an event.
pub(crate) const ID_DIGITS: usize = 32;

/// Something found in a note, or learned of a patient. Readers must ignore types and fields that they don't know.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "type", rename_all = "snake_case")]
#[non_exhaustive]
pub enum Event {
    /// A mention of a symptom.
    Symptom(Symptom),
    /// The sentiment of a sentence in one domain.
    Sentiment(Sentiment),
    /// What one version of a note says as a whole.
    Summary(Summary),
    /// News of a stay or a visit.
    Encounter(Encounter),
    /// The patient has died.
    Death(Death),
    /// Two ids are one patient.
    Merge(Merge),
    /// A patient's state is to be removed.
    Erasure(Erasure),
    /// State on its way to the patient who survives a merge.
    Handover(Handover),
    /// A patient's risk of readmission, after a change.
    Risk(Risk),
    /// Something that a person should look at, or its withdrawal.
    Alert(Alert),
}

impl Event {
    /// The values that the `type` field can have.
    pub const KINDS: [&str; 10] =
        ["symptom", "sentiment", "summary", "encounter", "death", "merge", "erasure", "handover", "risk", "alert"];

    /// The value of the `type` field.
    pub fn kind(&self) -> &'static str {
        match self {
            Self::Symptom(_) => "symptom",
            Self::Sentiment(_) => "sentiment",
            Self::Summary(_) => "summary",
            Self::Encounter(_) => "encounter",
            Self::Death(_) => "death",
            Self::Merge(_) => "merge",
            Self::Erasure(_) => "erasure",
            Self::Handover(_) => "handover",
            Self::Risk(_) => "risk",
            Self::Alert(_) => "alert",
        }
    }

    /// Reads an event of one of these `kinds`. Any other is `None`, since readers must pass over those.
    pub fn parse(json: &[u8], kinds: &[&str]) -> Result<Option<Self>, Rejection> {
        #[derive(Deserialize)]
        struct Envelope<'a> {
            #[serde(rename = "type", borrow)]
            kind: Cow<'a, str>,
            schema: Option<u32>,
        }
        // serde's own type errors would quote the value.
        let refusal = |error: serde_json::Error, cause: &str| {
            if error.is_data() { Rejection::new(Reason::InvalidField, cause) } else { Rejection::invalid_json(&error) }
        };
        let no_event = "it is not an event; notes go through `notepulse annotate` first";
        let envelope: Envelope = serde_json::from_slice(json).map_err(|error| refusal(error, no_event))?;
        match envelope.schema {
            Some(_) if !kinds.contains(&&*envelope.kind) => Ok(None),
            Some(schema) if schema > SCHEMA => {
                Err(Rejection::new(Reason::InvalidField, format!("its `schema` is {schema}; upgrade notepulse")))
            }
            None => Err(Rejection::new(Reason::InvalidField, no_event)),
            Some(_) => serde_json::from_slice(json).map(Some).map_err(|error| {
                refusal(error, "a field of the event is missing, or not as `notepulse schema` describes it")
            }),
        }
    }

    /// The event as one line of JSON, without a line break.
    pub fn to_json(&self) -> Vec<u8> {
        serde_json::to_vec(self).expect("all keys of an event are strings")
    }

    /// Events as JSON Lines.
    pub fn to_lines(events: &[Self]) -> Vec<u8> {
        let mut lines = Vec::new();
        for event in events {
            lines.extend_from_slice(&event.to_json());
            lines.push(b'\n');
        }
        lines
    }

    /// The fields that all events of a note have, if this is one.
    pub fn note_header(&self) -> Option<&Header> {
        self.header().ok()
    }

    /// The event's id.
    pub fn id(&self) -> &str {
        self.header().map_or_else(|header| &header.event_id, |header| &header.event_id)
    }

    /// The patient, and so the key on Kafka.
    pub fn patient_id(&self) -> Option<&str> {
        self.header().map_or_else(|header| &header.patient_id, |header| &header.patient_id).as_deref()
    }

    /// The timestamp of the Kafka record behind an event that travels with the summaries.
    pub fn received(&self) -> Option<DateTime<Utc>> {
        match self {
            Self::Summary(Summary { received, .. })
            | Self::Encounter(Encounter { received, .. })
            | Self::Death(Death { received, .. })
            | Self::Merge(Merge { received, .. })
            | Self::Erasure(Erasure { received, .. })
            | Self::Handover(Handover { received, .. }) => *received,
            _ => None,
        }
    }

    fn header(&self) -> Result<&Header, &PatientHeader> {
        match self {
            Self::Symptom(Symptom { header, .. })
            | Self::Sentiment(Sentiment { header, .. })
            | Self::Summary(Summary { header, .. }) => Ok(header),
            Self::Encounter(Encounter { header, .. })
            | Self::Death(Death { header, .. })
            | Self::Merge(Merge { header, .. })
            | Self::Erasure(Erasure { header, .. })
            | Self::Handover(Handover { header, .. })
            | Self::Risk(Risk { header, .. })
            | Self::Alert(Alert { header, .. }) => Err(header),
        }
    }
}

/// The fields of every event that is about a patient rather than one note.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct PatientHeader {
    /// The version of the event format.
    pub schema: u32,
    /// The same input in the same order gives the same ids.
    pub event_id: String,
    /// Null only for the risk and the alerts of a file that names no patient.
    pub patient_id: Option<String>,
    /// When it happened.
    pub time: Option<DateTime<Utc>>,
    /// The versions of the model and of the rules that wrote the event.
    pub model: String,
}

impl PatientHeader {
    /// A header whose id is a hash of the patient and of `identity`.
    pub(crate) fn new(
        patient_id: Option<&str>,
        time: Option<DateTime<Utc>>,
        model: &str,
        identity: impl Serialize,
    ) -> Self {
        let event_id = crate::digest::fingerprint(ID_DIGITS, [serde_json::json!([patient_id, identity]).to_string()]);
        Self { schema: SCHEMA, event_id, patient_id: patient_id.map(str::to_owned), time, model: model.to_owned() }
    }
}
