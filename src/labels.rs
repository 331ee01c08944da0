//! The values that events use for a mention's attributes and a sentence's sentiment. See `docs/labels.md`.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The group of the concepts for suicidal and homicidal thoughts and acts, and self-harm.
pub const SAFETY_GROUP: &str = "safety";

/// Whether a symptom is said to be there.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    /// Affirmed.
    #[default]
    Present,
    /// Denied, not found, or resolved.
    Absent,
    /// Suspected, to be ruled out, or unsure.
    Possible,
    /// Only a condition, a warning or a goal.
    Hypothetical,
}

/// When a symptom was there.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Temporality {
    /// In this episode of illness.
    #[default]
    Current,
    /// Before this episode, and not said to go on.
    Past,
}

/// Who has a symptom.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Experiencer {
    /// The patient, whoever reports it.
    #[default]
    Patient,
    /// A relative or anyone else.
    Other,
}

/// The three attributes of a mention.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Attributes {
    /// Whether the symptom is said to be there.
    pub status: Status,
    /// When it was there.
    pub temporality: Temporality,
    /// Who has it.
    pub experiencer: Experiencer,
}

impl Attributes {
    /// Present, current and the patient's.
    pub fn is_active(self) -> bool {
        self == Self::default()
    }

    /// Present or possible, current and the patient's. Such a mention of the safety group is a warning.
    pub fn may_be_active(self) -> bool {
        matches!(self.status, Status::Present | Status::Possible)
            && Self { status: Status::Present, ..self }.is_active()
    }
}

impl fmt::Display for Attributes {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}, {}, {}", name(self.status), name(self.temporality), name(self.experiencer))
    }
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

impl Polarity {
    /// All three polarities.
    pub const ALL: [Self; 3] = [Self::Positive, Self::Neutral, Self::Negative];
}

/// A label as events spell it.
pub fn name(label: impl Serialize) -> String {
    serde_json::json!(label).as_str().unwrap_or_default().to_owned()
}

/// A label for people.
pub fn in_words(label: impl Serialize) -> String {
    name(label).replace('_', " ")
}
