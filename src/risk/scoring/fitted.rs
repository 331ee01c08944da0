//! A site's logistic model, and the file that `notepulse fit risk` writes it to.

use serde::{Deserialize, Serialize};

use super::{MOST_EVIDENCE, Score, rounded};

use crate::event::Factor;
use crate::risk::features::{Feature, Features};
use crate::rules::{Rules, Tiers, Windows};
use crate::{Error, Result, strict_toml};

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct ModelFile {
    pub format: u32,

    /// The log-odds of a patient with every feature at its mean.
    pub intercept: f64,
    pub tiers: Tiers,
    pub windows: Windows,
    pub term: Vec<Term>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Term {
    pub feature: String,
    /// The log-odds for one unit.
    pub coefficient: f64,
    pub mean: f64,
    /// The model has seen nothing outside these, so a value is held within them.
    pub least: f64,
    pub most: f64,
}

impl ModelFile {
    pub const FORMAT: u32 = 1;

    pub fn parse(origin: &str, text: &str) -> Result<Self> {
        let table = strict_toml::parse(origin, text)?;
        match table.get("format").and_then(toml::Value::as_integer) {
            Some(format) if format > Self::FORMAT.into() => Err(Error::Config(format!(
                "{origin} has format {format}, and this release reads up to {}; upgrade notepulse",
                Self::FORMAT
            ))),
            _ => strict_toml::convert(origin, table),
        }
    }
}

pub(crate) struct Fitted {
    intercept: f64,
    terms: Vec<(Term, Feature)>,
}

impl Fitted {
    pub fn new(file: &ModelFile, rules: &Rules) -> Result<Self, String> {
        let term = |term: &Term| match Feature::parse(&term.feature, rules)? {
            feature if (file.intercept + term.coefficient + term.mean + term.most - term.least).is_finite() => {
                Ok((term.clone(), feature))
            }
            _ => Err(format!("`{}` has a number that is not finite", term.feature)),
        };
        Ok(Self { intercept: file.intercept, terms: file.term.iter().map(term).collect::<Result<_, String>>()? })
    }

    pub(super) fn score(&self, features: &Features) -> Score {
        let (mut score, mut known) = (Score::default(), Vec::new());
        for (term, feature) in &self.terms {
            match features.value(feature) {
                Some(value) => {
                    known.push((feature, value, term.coefficient * (value.max(term.least).min(term.most) - term.mean)));
                }
                // It stays at its mean.
                None => score.unknown.push(term.feature.clone()),
            }
        }
        let shift: f64 = known.iter().map(|(.., log_odds)| log_odds).sum();
        let (usual, probability) = (logistic(self.intercept), logistic(self.intercept + shift));
        // The way from the average patient to this one is shared out in proportion to the log-odds.
        let slope = if shift.abs() > 1e-9 { (probability - usual) / shift } else { usual * (1.0 - usual) };
        for (feature, value, log_odds) in known {
            let contribution = rounded(100.0 * slope * log_odds, 1);
            if contribution != 0.0 {
                score.factors.push(Factor {
                    id: feature.to_string(),
                    label: feature.label(),
                    value: rounded(value, 2),
                    contribution,
                    evidence: features.evidence(std::slice::from_ref(feature), value.signum(), MOST_EVIDENCE),
                });
            }
        }
        let [percent, baseline] = [probability, usual].map(|share| rounded(100.0 * share, 1));
        Score { score: percent, baseline, probability: Some(rounded(probability, 4)), ..score }
    }
}

pub(crate) fn logistic(log_odds: f64) -> f64 {
    1.0 / (1.0 + (-log_odds).exp())
}
