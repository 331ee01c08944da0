//! The events of the `risk` stage.

use std::collections::BTreeMap;

use chrono::{DateTime, Utc};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{PatientHeader, Quote};
use crate::labels::Domain;

/// A patient's risk of readmission. The last one for a patient is the current one.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Risk {
    /// The fields that all events have.
    #[serde(flatten)]
    pub header: PatientHeader,
    /// The note that brought the change, if one did.
    pub note_id: Option<String>,
    /// The score and what it rests on.
    #[serde(flatten)]
    pub assessment: Assessment,
}

/// A score and what it rests on. It does not depend on the order in which the records came.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Assessment {
    /// The time of the patient's latest note, admission or discharge.
    pub as_of: Option<DateTime<Utc>>,
    /// From 0 to 100: points of the uncalibrated index, or a fitted model's probability in percent.
    pub score: f64,
    /// The band that the score lies in.
    pub tier: Tier,
    /// The probability of readmission within 30 days of discharge; null without a fitted model.
    pub probability: Option<f64>,
    /// The score before any factor: 0 for the index, and the average patient's for a fitted model.
    pub baseline: f64,
    /// What moves the score from `baseline`, the largest rise first.
    pub factors: Vec<Factor>,
    /// The ids of factors that are left out because nothing is known of the patient's encounters.
    pub unknown: Vec<String>,
    /// The domains that recent notes speak of.
    pub domains: BTreeMap<Domain, Course>,
    /// By group, the concepts that were affirmed or suspected and have not been denied since.
    pub active_symptoms: BTreeMap<String, Vec<String>>,
    /// Inpatient stays that began in the year up to `as_of`; null if no encounter is known.
    pub admissions_past_year: Option<u32>,
    /// From the latest discharge to `as_of`; null if none is known.
    pub days_since_discharge: Option<f64>,
    /// Where the patient stands.
    pub care: Care,
    /// The ward or bed of the encounter in progress.
    pub location: Option<String>,
    /// Its clinician in charge.
    pub attending: Option<String>,
}

/// A band of scores.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Tier {
    /// Below the moderate threshold. It does not mean no risk.
    Low,
    /// Between the thresholds.
    Moderate,
    /// At or above the high threshold.
    High,
}

/// Where a patient stands.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Care {
    /// No encounter is known.
    Unknown,
    /// In hospital.
    Inpatient,
    /// Not in hospital.
    Outside,
    /// The patient has died.
    Died,
}

/// The sentiment of one domain over the latest notes.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Course {
    /// The mean score of the newer half of those notes, from -1 to 1.
    pub recent: f64,
    /// That minus the mean of the older half; null for a single note.
    pub trend: Option<f64>,
}

/// One reason for a score.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Factor {
    /// An id from `risk.toml`, or a fitted model's feature.
    pub id: String,
    /// Its name for people.
    pub label: String,
    /// What was measured.
    pub value: f64,
    /// The points that it adds to the score, or takes from it.
    pub contribution: f64,
    /// Up to three sentences behind it; none for a factor that rests on encounters.
    pub evidence: Vec<Evidence>,
}

/// Words of a note.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Evidence {
    /// The note.
    pub note_id: String,
    /// The note's time.
    pub time: Option<DateTime<Utc>>,
    /// The concept that was found in the words, unless they stand for a sentiment.
    pub concept: Option<String>,
    /// The sentence, or a part of a long one.
    #[serde(flatten)]
    pub quote: Quote,
}

/// Something that a person should look at, or its withdrawal.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Alert {
    /// The fields that all events have.
    #[serde(flatten)]
    pub header: PatientHeader,
    /// The same for an alert and its withdrawal.
    pub alert_id: String,
    /// Whether the alert is raised or taken back.
    pub state: AlertState,
    /// Why it is taken back; null when it is raised.
    pub reason: Option<Withdrawal>,
    /// What it warns of.
    pub kind: AlertKind,
    /// How soon it needs a person.
    pub priority: Priority,
    /// The id of the rule in `alerts.toml`.
    pub rule: String,
    /// The note that raised it; null if an encounter or a merge did.
    pub note_id: Option<String>,
    /// That note's encounter.
    pub encounter_id: Option<String>,
    /// The sentences behind it. A withdrawal has none.
    pub evidence: Vec<Evidence>,
    /// The score, for a `readmission_risk` that is raised.
    pub score: Option<f64>,
    /// Whether the note was old when it arrived. A withdrawal has the mark of its alert.
    pub backfill: bool,
    /// The patient's ward or bed, where an encounter gives it.
    pub location: Option<String>,
    /// The clinician in charge, where an encounter gives one.
    pub attending: Option<String>,
}

/// Whether an alert is raised or taken back.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum AlertState {
    /// It needs a person.
    Raised,
    /// It no longer stands.
    Withdrawn,
}

/// Why an alert is taken back.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Withdrawal {
    /// A note behind it was retracted or replaced.
    Retracted,
    /// A new version of its note no longer says so.
    Amended,
    /// The score has fallen well below what raised it.
    ScoreFell,
    /// A newer alert, or the risk of the patient who survives a merge, takes its place.
    Superseded,
    /// The patient has died.
    Death,
}

/// What an alert warns of.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum AlertKind {
    /// Suicidal thoughts, an attempt or self-harm.
    SuicideRisk,
    /// Thoughts of harming others.
    ViolenceRisk,
    /// A high or fast-rising score.
    ReadmissionRisk,
}

impl AlertKind {
    /// All three kinds.
    pub const ALL: [Self; 3] = [Self::SuicideRisk, Self::ViolenceRisk, Self::ReadmissionRisk];
}

/// How soon an alert needs a person.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Priority {
    /// At the next round.
    Review,
    /// Now.
    Urgent,
}
