//! The events that come from one note.

use std::collections::BTreeMap;

use chrono::{DateTime, Utc};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::labels::{Attributes, Domain, Experiencer, Polarity, Status, Temporality};

/// The fields that all events of a note have.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Header {
    /// The version of the event format.
    pub schema: u32,
    /// Derived from `summary_id`, so a note that is read again gives the same ids.
    pub event_id: String,
    /// Null only for a file that names no patient.
    pub patient_id: Option<String>,
    /// When the care happened; else when the note was written; else when Kafka received it.
    pub time: Option<DateTime<Utc>>,
    /// The versions of the model bundle and of the rules.
    pub model: String,
    /// The note.
    pub note_id: String,
    /// The visit or stay.
    pub encounter_id: Option<String>,
    /// The same for all events of one version of a note under one model, and different for any other.
    pub summary_id: String,
}

/// A stretch of a note, in Unicode code points.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Span {
    /// The first code point.
    pub start: usize,
    /// The code point after the last.
    pub end: usize,
}

/// A stretch of a note, with its words.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Quote {
    /// The first code point.
    pub start: usize,
    /// The code point after the last.
    pub end: usize,
    /// Exactly the note's text from `start` to `end`.
    pub text: String,
}

impl Quote {
    /// Where the words lie.
    pub fn span(&self) -> Span {
        Span { start: self.start, end: self.end }
    }
}

/// A mention of a psychiatric symptom or sign, substance use, a diagnosis or a bodily complaint.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Symptom {
    /// The fields that all events of a note have.
    #[serde(flatten)]
    pub header: Header,
    /// The mention.
    #[serde(flatten)]
    pub quote: Quote,
    /// An id from `concepts.toml`.
    pub concept: String,
    /// The concept's group, such as `mood` or `safety`.
    pub group: String,
    /// Whether the symptom is said to be there.
    pub status: Status,
    /// When it was there.
    pub temporality: Temporality,
    /// Who has it.
    pub experiencer: Experiencer,
    /// The calibrated probability that these words are a mention of this concept.
    pub confidence: f32,
    /// An id from `sections.toml`.
    pub section: Option<String>,
    /// The sentence around the mention.
    pub sentence: Span,
    /// The words behind the status, temporality or experiencer, where a rule knows them.
    pub cue: Option<Cue>,
    /// The concept's codes in `concepts.toml`.
    pub codes: Vec<Code>,
}

impl Symptom {
    /// Its status, temporality and experiencer.
    pub fn attributes(&self) -> Attributes {
        Attributes { status: self.status, temporality: self.temporality, experiencer: self.experiencer }
    }
}

/// The words behind a mention's attributes.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Cue {
    /// The id of the rule in `cues.toml`.
    pub rule: String,
    /// The words.
    #[serde(flatten)]
    pub quote: Quote,
}

/// A code from a terminology.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Code {
    /// The terminology.
    pub system: String,
    /// The code.
    pub code: String,
}

/// What one sentence says for the patient's prognosis in one domain.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Sentiment {
    /// The fields that all events of a note have.
    #[serde(flatten)]
    pub header: Header,
    /// The sentence.
    #[serde(flatten)]
    pub quote: Quote,
    /// The domain.
    pub domain: Domain,
    /// The most probable polarity.
    pub polarity: Polarity,
    /// The calibrated probability that the sentence has this domain and this polarity.
    pub confidence: f32,
    /// The probability of each polarity, given the domain.
    pub scores: ByPolarity<f32>,
    /// An id from `sections.toml`.
    pub section: Option<String>,
}

/// A value for each polarity.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[schemars(inline)]
pub struct ByPolarity<T> {
    /// Good for the prognosis.
    pub positive: T,
    /// Mixed, or a plain description.
    pub neutral: T,
    /// Bad for the prognosis.
    pub negative: T,
}

impl<T> ByPolarity<T> {
    pub(crate) fn of(&mut self, polarity: Polarity) -> &mut T {
        match polarity {
            Polarity::Positive => &mut self.positive,
            Polarity::Neutral => &mut self.neutral,
            Polarity::Negative => &mut self.negative,
        }
    }
}

/// What one version of a note says as a whole. Every note has one, even with no findings.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Summary {
    /// The fields that all events of a note have.
    #[serde(flatten)]
    pub header: Header,
    /// Whether the note stands or is withdrawn.
    pub state: NoteState,
    /// The site's name for this kind of note.
    pub note_type: Option<String>,
    /// When this version of the note was written.
    pub updated: Option<DateTime<Utc>>,
    /// The timestamp of the Kafka record; null for a file.
    pub received: Option<DateTime<Utc>>,
    /// How much the note holds. The counts are complete even if `truncated` is true.
    pub counts: Counts,
    /// The sentiment of each of the seven domains.
    pub domains: BTreeMap<Domain, DomainSummary>,
    /// Mentions that are present, current and the patient's. Those of the `safety` group come first.
    pub active_symptoms: Vec<Finding>,
    /// Mentions that are possible, current and the patient's. Those of the `safety` group come first.
    pub possible_symptoms: Vec<Finding>,
    /// The concepts that some mention says the patient does not have now.
    pub denied_concepts: Vec<String>,
    /// Scores by the name of the measure. No measure is built in.
    pub measures: BTreeMap<String, f32>,
    /// Whether findings or evidence were left out to keep the summary within 64 KB.
    pub truncated: bool,
    /// The note's text, with `annotate --with-text`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
    /// The note's sentences, with `annotate --with-text`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sentences: Option<Vec<SentenceSpan>>,
}

/// Whether a note stands or is withdrawn.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum NoteState {
    /// The note stands.
    Active,
    /// The note is withdrawn, and its earlier events with it.
    Retracted,
}

/// How much a note holds.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Counts {
    /// Runs of characters between white space.
    pub words: usize,
    /// Sentences and headings.
    pub sentences: usize,
    /// Symptom events.
    pub symptoms: usize,
    /// Symptom events that are present, current and the patient's.
    pub active_symptoms: usize,
    /// Sentiment events.
    pub sentiments: usize,
}

/// The sentiment of a note in one domain.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct DomainSummary {
    /// The number of sentences with each polarity.
    #[serde(flatten)]
    pub tally: ByPolarity<usize>,
    /// Positive minus negative sentences, over all: from -1 to 1, or null if the note is silent on the domain.
    pub score: Option<f32>,
    /// The surest negative sentence, else the surest of the others.
    pub evidence: Option<Quote>,
}

/// A symptom in a summary.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Finding {
    /// The id of the symptom event.
    pub event_id: String,
    /// An id from `concepts.toml`.
    pub concept: String,
    /// The concept's group.
    pub group: String,
    /// The confidence of the symptom event.
    pub confidence: f32,
    /// Where the mention lies.
    #[serde(flatten)]
    pub span: Span,
    /// The sentence, or the 500 characters of it around the mention.
    pub evidence: Quote,
    /// For a safety finding under a list marker or a run-in heading, where the sentence's own words begin.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub after_heading: Option<usize>,
}

/// A sentence and its section.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct SentenceSpan {
    /// Where the sentence lies.
    #[serde(flatten)]
    pub span: Span,
    /// An id from `sections.toml`.
    pub section: Option<String>,
}
