//! One row for each discharge: what was known then, and what followed.

use std::collections::{BTreeMap, HashMap};
use std::fmt;

use chrono::{DateTime, Utc};
use serde::Serialize;

use super::{FEWEST_OUTCOMES, Outcomes};
use crate::config::Readmission;
use crate::event::Disposition;
use crate::labels::SAFETY_GROUP;
use crate::risk::features::Feature;
use crate::risk::stays::Stay;
use crate::risk::time::{self, Time};
use crate::risk::{Chart, Dating, History};
use crate::rules::{Rules, Windows};
use crate::{Error, Result};

pub(super) const FOLLOW_UP_DAYS: f64 = 30.0;
/// These get a coefficient of their own, apart from their groups'.
const CONCEPTS: [&str; 5] = ["suicidal_ideation", "suicide_attempt", "self_harm", "homicidal_ideation", "nonadherence"];

/// Which discharges are used, and where their outcomes come from.
#[derive(Default)]
pub struct Selection {
    /// Which stays count as readmissions, if the outcomes come from encounters.
    pub readmission: Readmission,
    /// The discharges and their outcomes, in place of those from encounters.
    pub outcomes: Option<Outcomes>,
    /// Up to when readmissions are known; else the latest time in the history.
    pub until: Option<DateTime<Utc>>,
}

/// The discharges of a history.
pub struct Cohort {
    pub(super) features: Vec<Feature>,
    pub(super) rows: Vec<Row>,
    pub(super) windows: Windows,
    pub(super) readmission: Option<Readmission>,
    pub(super) left_out: LeftOut,
    pub(super) dating: Dating,
}

pub(super) struct Row {
    pub patient: usize,
    pub discharged: Time,
    pub is_readmitted: bool,
    pub has_notes: bool,
    pub admissions: Option<f64>,
    pub values: Vec<Option<f64>>,
}

/// Discharges that tell nothing, by reason.
#[derive(Debug, Clone, Copy, Default, Serialize)]
pub struct LeftOut {
    /// Less than 30 days are known after them.
    pub no_follow_up: usize,
    /// They lie before the first note of the whole history, and would seem free of symptoms.
    pub before_notes: usize,
    /// The patient died in the stay, or within 30 days and without a readmission.
    pub died: usize,
    /// The stay went on at another hospital.
    pub transferred: usize,
    /// The file of outcomes names a patient of whom there are no events.
    pub unknown_patient: usize,
}

impl fmt::Display for LeftOut {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let Self { no_follow_up, before_notes, died, transferred, unknown_patient } = self;
        write!(
            out,
            "{no_follow_up} discharges without 30 days of follow-up, {before_notes} before the first note, \
             {died} deaths, {transferred} transfers out, {unknown_patient} of patients without events"
        )
    }
}

/// A discharge, and whether a readmission followed, if that is known.
type Discharge = (Time, Option<bool>);

impl Cohort {
    /// Computes each discharge's features with the code that serves them.
    pub fn new(history: &History, rules: &Rules, selection: &Selection) -> Result<Self> {
        let mut features = Feature::general(rules);
        // One is always zero at a discharge, and the other is the sum of concepts that follow.
        features.retain(|it| ![Feature::DaysSinceDischarge, Feature::Symptoms(SAFETY_GROUP.into())].contains(it));
        features.extend(CONCEPTS.map(|concept| Feature::Concept(concept.into())));
        let mut cohort = Self {
            features,
            rows: Vec::new(),
            windows: rules.risk.windows,
            readmission: selection.outcomes.is_none().then_some(selection.readmission),
            left_out: LeftOut::default(),
            dating: Dating::default(),
        };
        let charts = history.charts();
        let until = selection.until.or_else(|| last_time(&charts, selection.outcomes.is_some()));
        let first_note = charts.iter().filter_map(Chart::first_note).min();
        let mut given = selection.outcomes.as_ref().map(|outcomes| by_survivor(outcomes, history)).transpose()?;
        for (number, chart) in charts.iter().enumerate() {
            let stays = chart.stays();
            let mut discharges: Vec<Discharge> = match &mut given {
                Some(given) => chart
                    .patient_id
                    .and_then(|id| given.remove(id))
                    .into_iter()
                    .flatten()
                    .map(|(at, outcome)| (exact(at, &stays), outcome))
                    .collect(),
                None => cohort.discharges(&stays, selection.readmission),
            };
            cohort.left_out.before_notes += discharges.extract_if(.., |(at, _)| Some(*at) < first_note).count();
            cohort.add(number, chart, discharges, until);
        }
        cohort.left_out.unknown_patient = given.iter().flat_map(HashMap::values).map(BTreeMap::len).sum();
        Ok(cohort)
    }

    fn discharges(&mut self, stays: &[Stay], readmission: Readmission) -> Vec<Discharge> {
        let counts = |stay: &Stay| !stay.is_planned && (stay.is_psychiatric || readmission == Readmission::AllCause);
        let mut discharges = Vec::new();
        for (index, stay) in stays.iter().enumerate() {
            let Some(discharged) = stay.discharged else { continue };
            let mut soon =
                stays[index + 1..].iter().take_while(|next| time::days(discharged, next.admitted) <= FOLLOW_UP_DAYS);
            match stay.disposition {
                Some(Disposition::Died) => self.left_out.died += 1,
                Some(Disposition::Transfer) => self.left_out.transferred += 1,
                _ => discharges.push((discharged, Some(soon.any(counts)))),
            }
        }
        discharges
    }

    fn add(&mut self, patient: usize, chart: &Chart, discharges: Vec<Discharge>, until: Option<Time>) {
        let mut used = Vec::new();
        for (discharged, outcome) in discharges {
            // Even a known readmission is left out here, or the last month would seem to hold nothing else.
            let is_followed = until.is_some_and(|until| time::days(discharged, until) >= FOLLOW_UP_DAYS);
            match outcome.filter(|_| is_followed) {
                None => self.left_out.no_follow_up += 1,
                Some(false) if chart.death().is_some_and(|died| time::days(discharged, died) <= FOLLOW_UP_DAYS) => {
                    self.left_out.died += 1;
                }
                Some(is_readmitted) => used.push((discharged, is_readmitted)),
            }
        }
        if used.is_empty() {
            return;
        }
        let times: Vec<Time> = used.iter().map(|&(discharged, _)| discharged).collect();
        let values = chart.features_at(&times, &self.windows, |known| {
            (
                known.has_notes,
                known.value(&Feature::AdmissionsPastYear),
                self.features.iter().map(|it| known.value(it)).collect(),
            )
        });
        let row = |((discharged, is_readmitted), (has_notes, admissions, values))| Row {
            patient,
            discharged,
            is_readmitted,
            has_notes,
            admissions,
            values,
        };
        self.rows.extend(used.into_iter().zip(values).map(row));
        chart.count_versions(&mut self.dating);
    }

    /// Why there is no model, and what may help.
    pub(super) fn shortfall(&self) -> String {
        let (all, readmitted) = (self.rows.len(), self.rows.iter().filter(|row| row.is_readmitted).count());

        let hint = match self.readmission {
            Some(_) if all + self.left_out.no_follow_up + self.left_out.before_notes == 0 => {
                "The events hold no inpatient discharge: add encounters, or give --outcomes"
            }
            Some(Readmission::Psychiatric) => {
                "Only stays with `\"psychiatric\": true` count; add more history, or keep the index"
            }
            _ => "Add more history, or keep the index",
        };
        format!(
            "too few outcomes to fit a model: {readmitted} readmissions in {all} discharges, where it takes \
             {FEWEST_OUTCOMES} with one and {FEWEST_OUTCOMES} without, of as many patients. Left out: {}. {hint}",
            self.left_out
        )
    }
}

/// The encounters' own time for a given discharge, whose date alone could take in a return on the same day.
fn exact(given: Time, stays: &[Stay]) -> Time {
    stays
        .iter()
        .filter_map(|stay| stay.discharged)
        .find(|&at| (0.0..1.0).contains(&time::days(at, given)))
        .unwrap_or(given)
}

/// Readmissions are known only for as long as the feed of encounters ran.
fn last_time(charts: &[Chart], outcomes_are_given: bool) -> Option<Time> {
    let last = |chart: &Chart| {
        let (present, is_ahead) = chart.present()?;
        let of_stays = || chart.stays().iter().map(|stay| stay.discharged.unwrap_or(stay.admitted)).max();
        // A mistyped year counts only if all dates are in the future.
        Some((!is_ahead, if outcomes_are_given { present } else { of_stays()? }))
    };
    charts.iter().filter_map(last).max().map(|(_, time)| time)
}

fn by_survivor<'a>(
    outcomes: &'a Outcomes,
    history: &'a History,
) -> Result<HashMap<&'a str, BTreeMap<Time, Option<bool>>>> {
    let mut patients: HashMap<_, BTreeMap<_, _>> = HashMap::new();
    for row in &outcomes.rows {
        let known =
            patients.entry(history.survivor(&row.patient_id)).or_default().insert(row.discharged, row.is_readmitted);
        if known.is_some_and(|known| known != row.is_readmitted) {
            let cause = "an earlier row gives this discharge another outcome";
            return Err(Error::Config(format!("{}:{}: {cause}", outcomes.origin, row.line)));
        }
    }
    Ok(patients)
}
