//! What a chart says at one time. Scoring and fitting both get their numbers here.

use std::fmt;

use super::state::{Entry, Mention, Name, NameSet, NoteRecord, Patient};
use super::stays::Utilization;
use super::time::{self, DAYS_IN_YEAR, Time};
use crate::event::{Course, Evidence};
use crate::labels::{Domain, name};
use crate::rules::{Rules, Windows};

/// One number about a patient. See `docs/risk.md`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Feature {
    Symptoms(String),
    Concept(String),
    SafetyHistory,
    Sentiment(Domain),
    Trend(Domain),
    AdmissionsPastYear,
    EmergencyVisitsPastYear,
    DaysSinceDischarge,
    DaysBetweenStays,
    LengthOfStayDays,
}

impl Feature {
    /// All features but those of single concepts.
    pub fn general(rules: &Rules) -> Vec<Self> {
        let mut all = vec![Self::AdmissionsPastYear, Self::EmergencyVisitsPastYear, Self::DaysSinceDischarge];
        all.extend([Self::DaysBetweenStays, Self::LengthOfStayDays, Self::SafetyHistory]);
        all.extend(rules.groups().into_iter().map(|group| Self::Symptoms(group.to_owned())));
        all.extend(Domain::ALL.map(Self::Sentiment).into_iter().chain(Domain::ALL.map(Self::Trend)));
        all
    }

    pub fn parse(text: &str, rules: &Rules) -> Result<Self, String> {
        let feature = match text.strip_prefix("concept.") {
            Some(concept) => rules.group(concept).map(|_| Self::Concept(concept.to_owned())),
            None => Self::general(rules).into_iter().find(|feature| feature.to_string() == text),
        };
        feature.ok_or_else(|| format!("`{text}` is no feature; docs/risk.md lists them"))
    }

    /// Its name for people.
    pub fn label(&self) -> String {
        let label = match self {
            Self::Symptoms(group) => format!("Symptoms: {group}"),
            Self::Concept(concept) => format!("Finding: {concept}"),
            Self::Sentiment(domain) => format!("Sentiment: {}", name(domain)),
            Self::Trend(domain) => format!("Trend: {}", name(domain)),
            Self::SafetyHistory => "A safety finding in recent months".into(),
            Self::AdmissionsPastYear => "Admissions in the past year".into(),
            Self::EmergencyVisitsPastYear => "Emergency visits in the past year".into(),
            Self::DaysSinceDischarge => "Days since discharge".into(),
            Self::DaysBetweenStays => "Days between the last two stays".into(),
            Self::LengthOfStayDays => "Days in the latest stay".into(),
        };
        label.replace('_', " ")
    }
}

impl fmt::Display for Feature {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Symptoms(group) => write!(out, "symptoms.{group}"),
            Self::Concept(concept) => write!(out, "concept.{concept}"),
            Self::Sentiment(domain) => write!(out, "sentiment.{}", name(domain)),
            Self::Trend(domain) => write!(out, "trend.{}", name(domain)),
            Self::SafetyHistory => write!(out, "safety_history"),
            Self::AdmissionsPastYear => write!(out, "admissions_past_year"),
            Self::EmergencyVisitsPastYear => write!(out, "emergency_visits_past_year"),
            Self::DaysSinceDischarge => write!(out, "days_since_discharge"),
            Self::DaysBetweenStays => write!(out, "days_between_stays"),
            Self::LengthOfStayDays => write!(out, "length_of_stay_days"),
        }
    }
}

/// A concept that stands, with its latest mention.
pub(crate) struct Finding<'a> {
    pub concept: &'static str,
    pub group: &'static str,
    weight: f64,
    mention: Mention,
    note: &'a NoteRecord,
}

pub(crate) struct Features<'a> {
    pub as_of: Option<Time>,
    /// Whether any note is recent enough to count.
    pub has_notes: bool,
    /// In order of concept.
    pub symptoms: Vec<Finding<'a>>,
    pub utilization: Option<Utilization<'a>>,
    safety: Option<Finding<'a>>,
    /// Each domain's latest notes with their scores, the newest first.
    tones: [Vec<(f64, &'a NoteRecord)>; 7],
}

impl<'a> Features<'a> {
    /// The features at `as_of`. Nothing that is dated later counts.
    pub fn new(patient: &'a Patient, as_of: Option<Time>, windows: &Windows) -> Self {
        let age = |at: Time| as_of.map_or(0.0, |as_of| time::days(at, as_of).max(0.0));
        let latest_first = |days: f64| {
            let notes = patient.notes_from(|at| age(at) <= days).iter().rev();
            notes.filter(move |entry| entry.is_ahead.is_none() || Some(entry.at) <= as_of)
        };
        let finding = |entry: &'a Entry, mention: Mention, half_life: f64| {
            let sureness = if mention.is_present { 1.0 } else { windows.possible_weight };
            let weight = sureness * 0.5f64.powf(age(entry.at) / half_life);
            Finding {
                concept: mention.concept.as_str(),
                group: mention.group.as_str(),
                weight,
                mention,
                note: &entry.note,
            }
        };
        let standing = standing_mentions(latest_first(windows.symptom_days)).into_iter();
        let mut symptoms: Vec<_> =
            standing.map(|(entry, it)| finding(entry, it, windows.symptom_half_life_days)).collect();
        symptoms.sort_by_key(|finding| finding.concept);
        let latest_warning = |is_present: bool| {
            let entry = latest_first(DAYS_IN_YEAR).find(|entry| entry.warning >= Some(is_present))?;
            Some(finding(entry, entry.note.warnings.first()?.mention, windows.safety_half_life_days))
        };
        let safety = latest_warning(false).map(|latest| match latest_warning(true) {
            Some(present) if present.weight > latest.weight => present,
            _ => latest,
        });
        Self {
            as_of,
            has_notes: latest_first(windows.sentiment_days).next().is_some(),
            symptoms,
            utilization: Utilization::new(patient, as_of),
            safety,
            tones: latest_tones(latest_first(windows.sentiment_days), windows.sentiment_notes),
        }
    }

    pub fn course(&self, domain: Domain) -> Option<Course> {
        let mean = |tones: &[(f64, _)]| {
            (!tones.is_empty()).then(|| tones.iter().map(|(score, _)| score).sum::<f64>() / tones.len() as f64)
        };
        let (newer, older) = self.halves(domain);
        let recent = mean(newer)?;
        Some(Course { recent, trend: mean(older).map(|earlier| recent - earlier) })
    }

    /// `None` if it is unknown. A domain that no note speaks of is neutral.
    pub fn value(&self, feature: &Feature) -> Option<f64> {
        let within_year = |days: Option<f64>| days.map_or(DAYS_IN_YEAR, |days| days.min(DAYS_IN_YEAR));
        Some(match feature {
            Feature::Symptoms(_) | Feature::Concept(_) | Feature::SafetyHistory => {
                self.findings(feature).fold(0.0, |sum, finding| sum + finding.weight)
            }
            Feature::Sentiment(domain) => self.course(*domain).map_or(0.0, |course| course.recent),
            Feature::Trend(domain) => self.course(*domain).and_then(|course| course.trend).unwrap_or(0.0),
            Feature::AdmissionsPastYear => self.utilization?.admissions_past_year.into(),
            Feature::EmergencyVisitsPastYear => self.utilization?.emergency_visits_past_year.into(),
            Feature::DaysSinceDischarge => within_year(self.utilization?.days_since_discharge),
            Feature::DaysBetweenStays => within_year(self.utilization?.days_between_stays),
            Feature::LengthOfStayDays => self.utilization?.length_of_stay_days,
        })
    }

    /// Up to `most` different sentences behind these features, those that weigh most towards `direction` first.
    pub fn evidence(&self, features: &[Feature], direction: f64, most: usize) -> Vec<Evidence> {
        let mut cited: Vec<(f64, &NoteRecord, u16, Option<Name>)> = Vec::new();
        for feature in features {
            let findings = self.findings(feature);
            cited.extend(findings.map(|it| (it.weight, it.note, it.mention.excerpt, Some(it.mention.concept))));
            if let Feature::Sentiment(domain) | Feature::Trend(domain) = *feature
                && let Some(weight) = self.value(feature).map(|value| value * direction).filter(|&weight| weight > 0.0)
                && let Some((_, note)) =
                    self.halves(domain).0.iter().min_by(|a, b| (b.0 * direction).total_cmp(&(a.0 * direction)))
            {
                cited.extend(note.domains[domain as usize].and_then(|tone| Some((weight, *note, tone.excerpt?, None))));
            }
        }
        cited.sort_by(|a, b| b.0.total_cmp(&a.0));
        let mut seen = Vec::new();
        let different = cited.into_iter().filter(|(_, note, excerpt, _)| {
            let is_new = !seen.contains(&(note.slot, *excerpt));
            seen.push((note.slot, *excerpt));
            is_new
        });
        different.filter_map(|(_, note, excerpt, concept)| note.evidence(excerpt, concept)).take(most).collect()
    }

    fn findings(&self, feature: &Feature) -> impl Iterator<Item = &Finding<'a>> {
        let symptoms = self.symptoms.iter().filter(move |finding| match feature {
            Feature::Symptoms(group) => finding.group == group,
            Feature::Concept(concept) => finding.concept == concept,
            _ => false,
        });
        symptoms.chain(self.safety.iter().filter(move |_| *feature == Feature::SafetyHistory))
    }

    fn halves(&self, domain: Domain) -> (&Tones<'a>, &Tones<'a>) {
        let tones = &self.tones[domain as usize];
        tones.split_at(tones.len().div_ceil(2))
    }
}

type Tones<'a> = [(f64, &'a NoteRecord)];

/// The latest mention of each concept that no later note denies. At one and the same time, a mention wins.
fn standing_mentions<'a>(latest_first: impl Iterator<Item = &'a Entry>) -> Vec<(&'a Entry, Mention)> {
    let (mut standing, mut denials) = (Vec::<(&Entry, Mention)>::new(), Vec::<(Name, Time)>::new());
    let mut settled = NameSet::default();
    let mut settled_at = None;
    for entry in latest_first {
        if entry.concepts.is_surely_within(settled) {
            continue;
        }
        if settled_at.replace(entry.at) != Some(entry.at) {
            denials.iter().for_each(|&(concept, _)| settled.insert(concept));
        }
        for &mention in &entry.note.mentions {
            let is_denied = || denials.iter().any(|&(concept, at)| concept == mention.concept && at > entry.at);
            if standing.iter().all(|(_, known)| known.concept != mention.concept) && !is_denied() {
                standing.push((entry, mention));
                settled.insert(mention.concept);
            }
        }
        for &concept in &entry.note.denied {
            if denials.iter().all(|&(known, _)| known != concept) {
                denials.push((concept, entry.at));
            }
        }
    }
    standing
}

fn latest_tones<'a>(latest_first: impl Iterator<Item = &'a Entry>, most: usize) -> [Vec<(f64, &'a NoteRecord)>; 7] {
    let (mut tones, mut wanted): ([Vec<_>; 7], u8) = (Default::default(), 0x7f);
    for entry in latest_first {
        if entry.domains & wanted == 0 {
            continue;
        }
        for (index, tone) in entry.note.domains.iter().enumerate() {
            tones[index]
                .extend(tone.filter(|_| wanted & 1 << index != 0).map(|tone| (tone.score.into(), &*entry.note)));
            wanted &= !(u8::from(tones[index].len() >= most) << index);
        }
        if wanted == 0 {
            break;
        }
    }
    tones
}
