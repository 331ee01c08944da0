//! The events that travel with the summaries: what the hospital reports of a patient besides notes.

use chrono::{DateTime, Utc};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::PatientHeader;

/// News of a stay or a visit. It changes only the fields that it has.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Encounter {
    /// The fields that all events have.
    #[serde(flatten)]
    pub header: PatientHeader,
    /// Identifies the encounter among those of its patient.
    pub encounter_id: String,
    /// When this news was written.
    pub updated: Option<DateTime<Utc>>,
    /// The timestamp of the Kafka record; null for a file.
    pub received: Option<DateTime<Utc>>,
    /// The news.
    #[serde(flatten)]
    pub visit: Visit,
}

/// What is known of an encounter.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Visit {
    /// The kind of encounter; `inpatient` if it is never given.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub class: Option<EncounterClass>,
    /// When it began.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub admitted: Option<DateTime<Utc>>,
    /// When it ended.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub discharged: Option<DateTime<Utc>>,
    /// Where the patient went.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub disposition: Option<Disposition>,
    /// Whether the admission was planned.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub planned: Option<bool>,
    /// Whether it is for psychiatric care.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub psychiatric: Option<bool>,
    /// The ward or the bed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub location: Option<String>,
    /// The clinician in charge.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub attending: Option<String>,
    /// Whether the discharge is taken back, and its disposition with it.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub discharge_cancelled: bool,
    /// Whether the whole encounter is taken back.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub retracted: bool,
}

/// The kind of an encounter.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum EncounterClass {
    /// A stay in hospital.
    Inpatient,
    /// A visit to the emergency department.
    Emergency,
    /// Any other visit.
    Outpatient,
}

/// Where a patient went at discharge.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Disposition {
    /// Home.
    Home,
    /// To another ward or hospital, as an inpatient.
    Transfer,
    /// The patient died.
    Died,
    /// Anywhere else.
    Other,
}

/// The patient has died, at `time`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Death {
    /// The fields that all events have.
    #[serde(flatten)]
    pub header: PatientHeader,
    /// When this news was written.
    pub updated: Option<DateTime<Utc>>,
    /// The timestamp of the Kafka record; null for a file.
    pub received: Option<DateTime<Utc>>,
    /// Whether the death was reported in error.
    pub retracted: bool,
}

/// `patient_id` is another id of the patient `into`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Merge {
    /// The fields that all events have.
    #[serde(flatten)]
    pub header: PatientHeader,
    /// The timestamp of the Kafka record; null for a file.
    pub received: Option<DateTime<Utc>>,
    /// The id that survives.
    pub into: String,
}

/// The patient's state up to `time` is to be removed.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Erasure {
    /// The fields that all events have.
    #[serde(flatten)]
    pub header: PatientHeader,
    /// The timestamp of the Kafka record; null for a file.
    pub received: Option<DateTime<Utc>>,
}

/// State on its way to the patient who survives a merge. Only the `risk` stage writes and reads it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Handover {
    /// The fields that all events have.
    #[serde(flatten)]
    pub header: PatientHeader,
    /// That of the merge or the late event which set the state moving.
    pub received: Option<DateTime<Utc>>,
    /// The merges that it has followed, in order.
    pub route: Vec<Hop>,
    /// Records as on the state topic.
    pub records: Vec<serde_json::Value>,
    /// 0 for the first part.
    pub part: usize,
    /// False if another part follows.
    pub is_last: bool,
}

/// A merge that a handover has followed.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Hop {
    /// The id that was merged away.
    pub patient_id: String,
    /// When.
    pub merged: DateTime<Utc>,
}
