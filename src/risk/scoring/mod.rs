//! From features to a score with its reasons: by the index in `risk.toml`, or by a site's fitted model.

mod fitted;
mod index;

use std::collections::BTreeMap;

pub(crate) use fitted::{Fitted, ModelFile, Term, logistic};
pub(crate) use index::Index;

use super::features::Features;
use crate::event::{Assessment, Care, Course, Factor, Tier};
use crate::labels::Domain;
use crate::rules::{Tiers, Windows};

const MOST_EVIDENCE: usize = 3;

pub(crate) struct Scorer {
    pub method: Method,
    pub tiers: Tiers,
    pub windows: Windows,
}

pub(crate) enum Method {
    Index(Index),
    Fitted(Fitted),
}

#[derive(Default)]
struct Score {
    score: f64,
    baseline: f64,
    probability: Option<f64>,
    factors: Vec<Factor>,
    unknown: Vec<String>,
}

pub(super) fn assess(scorer: &Scorer, features: &Features) -> Assessment {
    let Score { score, baseline, probability, mut factors, unknown } = match &scorer.method {
        Method::Index(index) => index.score(features),
        Method::Fitted(model) => model.score(features),
    };
    factors.sort_by(|a, b| b.contribution.total_cmp(&a.contribution));
    let mut active_symptoms: BTreeMap<String, Vec<String>> = BTreeMap::new();
    for finding in &features.symptoms {
        active_symptoms.entry(finding.group.to_owned()).or_default().push(finding.concept.to_owned());
    }
    let course = |domain| {
        let Course { recent, trend } = features.course(domain)?;
        Some((domain, Course { recent: rounded(recent, 2), trend: trend.map(|trend| rounded(trend, 2)) }))
    };
    let (used, current) = (features.utilization, features.utilization.and_then(|used| used.current));
    Assessment {
        as_of: features.as_of,
        score,
        tier: tier(scorer.tiers, score),
        probability,
        baseline,
        factors,
        unknown,
        domains: Domain::ALL.into_iter().filter_map(course).collect(),
        active_symptoms,
        admissions_past_year: used.map(|used| used.admissions_past_year),
        days_since_discharge: used.and_then(|used| used.days_since_discharge).map(|days| rounded(days, 1)),
        care: used.map_or(Care::Unknown, |used| if used.is_inpatient { Care::Inpatient } else { Care::Outside }),
        location: current.and_then(|known| known.location).map(str::to_owned),
        attending: current.and_then(|known| known.attending).map(str::to_owned),
    }
}

fn tier(tiers: Tiers, score: f64) -> Tier {
    match score {
        _ if score >= tiers.high => Tier::High,
        _ if score >= tiers.moderate => Tier::Moderate,
        _ => Tier::Low,
    }
}

pub(crate) fn rounded(value: f64, decimals: i32) -> f64 {
    let scale = 10f64.powi(decimals);
    // Adding zero turns -0.0 into 0.0.
    (value * scale).round() / scale + 0.0
}
