//! The shape of `risk.toml` and `alerts.toml`.

use serde::{Deserialize, Serialize};

use crate::event::{AlertKind, Priority};
use crate::labels::Status;

#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct RiskRules {
    pub tiers: Tiers,
    pub windows: Windows,
    pub factor: Vec<FactorRule>,
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Tiers {
    pub moderate: f64,
    pub high: f64,
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Windows {
    pub symptom_half_life_days: f64,
    pub symptom_days: f64,
    pub possible_weight: f64,
    pub safety_half_life_days: f64,
    pub sentiment_days: f64,
    pub sentiment_notes: usize,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct FactorRule {
    pub id: String,
    pub label: String,
    pub features: Vec<String>,
    pub points: f64,
    pub from: f64,
    pub to: f64,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct AlertRules {
    pub repeat_hours: u32,
    pub backfill_hours: u32,
    pub safety: Vec<SafetyRule>,
    pub readmission: ReadmissionRules,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct SafetyRule {
    pub id: String,
    pub kind: AlertKind,
    pub concepts: Vec<String>,
    pub status: Status,
    pub priority: Priority,
}

#[derive(Debug, Clone, Copy, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct ReadmissionRules {
    pub release_share: f64,
    pub again_after_days: u32,
    pub high_tier: HighTier,
    pub fast_worsening: FastWorsening,
}

#[derive(Debug, Clone, Copy, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct HighTier {
    pub enabled: bool,
    pub priority: Priority,
}

#[derive(Debug, Clone, Copy, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct FastWorsening {
    pub enabled: bool,
    pub priority: Priority,
    pub rise_share: f64,
    pub days: u32,
    pub settle_hours: u32,
}
