//! How patients are scored and when they raise alerts: the rules and the model, checked.

use std::path::Path;

use super::filing::KEPT_DAYS;
use super::scoring::{Fitted, Index, Method, ModelFile, Scorer};
use crate::event::AlertKind;
use crate::labels::{SAFETY_GROUP, Status};
use crate::rules::{AlertRules, Rules, Tiers, Windows};
use crate::{Error, Result, digest};

/// How patients are scored and when they raise alerts.
pub struct Policy {
    pub(crate) scorer: Scorer,
    pub(super) alerts: AlertRules,
    pub(super) version: String,
    pub(super) drops_old_notes: bool,
}

impl Policy {
    /// The index of `rules`, or in its place the fitted model in the file `model`.
    pub fn new(rules: &Rules, model: Option<&Path>) -> Result<Self> {
        let origin = model.map_or("risk.toml".into(), |path| path.display().to_string());
        let wrong = |cause: String| Error::Config(format!("{origin}: {cause}"));
        let (scorer, name) = match model {
            None => {
                let method = Method::Index(Index::new(rules).map_err(wrong)?);
                (Scorer { method, tiers: rules.risk.tiers, windows: rules.risk.windows }, "index".into())
            }
            Some(path) => {
                let text = std::fs::read_to_string(path).map_err(|error| wrong(error.to_string()))?;
                let file = ModelFile::parse(&origin, &text)?;
                let method = Method::Fitted(Fitted::new(&file, rules).map_err(wrong)?);
                let name = format!("fitted.{}", digest::fingerprint(8, [serde_json::json!(file).to_string()]));
                (Scorer { method, tiers: file.tiers, windows: file.windows }, name)
            }
        };
        check_scorer(&scorer).map_err(|cause| wrong(cause.into()))?;
        check_alerts(rules).map_err(|cause| Error::Config(format!("alerts.toml: {cause}")))?;
        let version = format!("{name}+rules.{}", rules.risk_version);
        Ok(Self { scorer, alerts: rules.alerts.clone(), version, drops_old_notes: true })
    }

    /// The `model` field of risks and alerts.
    pub fn version(&self) -> &str {
        &self.version
    }

    pub(crate) fn windows(&self) -> &Windows {
        &self.scorer.windows
    }
}

fn check_scorer(Scorer { tiers, windows, .. }: &Scorer) -> Result<(), &'static str> {
    let Tiers { moderate, high } = *tiers;
    if !(0.0 < moderate && moderate <= high && high <= 100.0) {
        return Err("the tiers must be above 0 and up to 100, and `moderate` at most `high`");
    }
    let spans =
        [windows.symptom_half_life_days, windows.symptom_days, windows.safety_half_life_days, windows.sentiment_days];
    if !spans.iter().all(|&days| days > 0.0 && days <= KEPT_DAYS) {
        return Err("the days of `windows` must be above 0 and up to 400, since older notes are dropped");
    }
    if !(0.0..=1.0).contains(&windows.possible_weight) || windows.sentiment_notes == 0 {
        return Err("`possible_weight` must be from 0 to 1, and `sentiment_notes` at least 1");
    }
    Ok(())
}

fn check_alerts(rules: &Rules) -> Result<(), String> {
    for rule in &rules.alerts.safety {
        if let Some(concept) = rule.concepts.iter().find(|concept| rules.group(concept) != Some(SAFETY_GROUP)) {
            return Err(format!("rule `{}`: `{concept}` is not of the group `safety` in concepts.toml", rule.id));
        }
        if !matches!(rule.status, Status::Present | Status::Possible) || rule.kind == AlertKind::ReadmissionRisk {
            return Err(format!(
                "rule `{}`: `status` must be present or possible, and `kind` suicide_risk or violence_risk",
                rule.id
            ));
        }
    }
    let readmission = rules.alerts.readmission;
    if !((0.0..1.0).contains(&readmission.release_share) && readmission.fast_worsening.rise_share > 0.0) {
        return Err("`release_share` must be from 0 to under 1, and `rise_share` above 0".into());
    }
    Ok(())
}
