//! The uncalibrated index: points for each factor, as a percentage of those that could be given.

use super::{MOST_EVIDENCE, Score, rounded};
use crate::event::Factor;
use crate::risk::features::{Feature, Features};
use crate::rules::{FactorRule, Rules};

pub(crate) struct Index(Vec<(FactorRule, Vec<Feature>)>);

impl Index {
    pub fn new(rules: &Rules) -> Result<Self, String> {
        let mut factors = Vec::new();
        for rule in rules.risk.factor.iter().filter(|rule| rule.points != 0.0) {
            let refusal = |cause: &str| format!("factor `{}`: {cause}", rule.id);
            if !(rule.points.is_sign_positive() && rule.points.is_finite() && (rule.to - rule.from).is_normal()) {
                return Err(refusal("`points` must be 0 or more, and `from` must differ from `to`"));
            }
            let features: Result<_, _> = rule.features.iter().map(|name| Feature::parse(name, rules)).collect();
            factors.push((rule.clone(), features.map_err(|cause| refusal(&cause))?));
        }
        if factors.is_empty() { Err("no factor has points".into()) } else { Ok(Self(factors)) }
    }

    pub(super) fn score(&self, features: &Features) -> Score {
        let (mut score, mut known) = (Score::default(), Vec::new());
        for (rule, parts) in &self.0 {
            match parts.iter().map(|feature| features.value(feature)).sum::<Option<f64>>() {
                Some(value) => known.push((rule, parts, value)),
                None => score.unknown.push(rule.id.clone()),
            }
        }
        // What is unknown leaves the scale, where a zero would count as good news.
        let possible: f64 = known.iter().map(|(rule, ..)| rule.points).sum();
        for (rule, parts, value) in known {
            let share = ((value - rule.from) / (rule.to - rule.from)).clamp(0.0, 1.0);
            let contribution = rounded(100.0 * share * rule.points / possible, 1);
            if contribution > 0.0 {
                score.score += contribution;
                score.factors.push(Factor {
                    id: rule.id.clone(),
                    label: rule.label.clone(),
                    value: rounded(value, 2),
                    contribution,
                    evidence: features.evidence(parts, (rule.to - rule.from).signum(), MOST_EVIDENCE),
                });
            }
        }
        Score { score: rounded(score.score, 1).min(100.0), ..score }
    }
}
