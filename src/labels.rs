//! The values that events use for a mention's attributes and a sentence's sentiment. See `docs/labels.md`.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Whether a symptom is said to be there.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    /// Affirmed.
    Present,
    /// Denied, not found, or resolved.
    Absent,
    /// Suspected, to be ruled out, or unsure.
    Possible,
    /// Only a condition, a warning or a goal.
    Hypothetical,
}

/// When a symptom was there.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Temporality {
    /// In this episode of illness.
    Current,
    /// Before this episode, and not said to go on.
    Past,
}

/// Who has a symptom.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Experiencer {
    /// The patient, whoever reports it.
    Patient,
    /// A relative or anyone else.
    Other,
}

/// A domain of readmission risk.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Domain {
    /// Grooming, hygiene, eye contact and motor behavior.
    Appearance,
    /// Mood, affect, anxiety, irritability and interest.
    Mood,
    /// Family, friends, support and conduct toward others.
    Interpersonal,
    /// Alcohol, drugs and tobacco.
    SubstanceUse,
    /// Work, school and income.
    Occupation,
    /// Delusions, hallucinations, obsessions, and suicidal or homicidal thoughts and acts.
    ThoughtContent,
    /// Speech, coherence, attention, memory, insight and judgment.
    ThoughtProcess,
}

impl Domain {
    /// All seven domains.
    pub const ALL: [Self; 7] = [
        Self::Appearance,
        Self::Mood,
        Self::Interpersonal,
        Self::SubstanceUse,
        Self::Occupation,
        Self::ThoughtContent,
        Self::ThoughtProcess,
    ];
}

/// What a sentence says for the patient's prognosis in one domain.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Polarity {
    /// Good for the prognosis.
    Positive,
    /// Mixed, or a plain description.
    Neutral,
    /// Bad for the prognosis.
    Negative,
}
