//! A patient's stays in hospital, from encounters.

use chrono::TimeDelta;

use super::state::{Known, Patient};
use super::time::{self, DAYS_IN_YEAR, Time};
use crate::event::{Disposition, EncounterClass};

/// An admission this soon after a discharge is a move between wards.
const MOVE: TimeDelta = TimeDelta::hours(6);
/// After a discharge that is marked as a transfer, it may take this long.
const TRANSFER: TimeDelta = TimeDelta::hours(24);

/// Inpatient encounters, with transfers joined.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Stay {
    pub admitted: Time,
    pub discharged: Option<Time>,
    pub disposition: Option<Disposition>,
    pub is_planned: bool,
    pub is_psychiatric: bool,
}

impl Stay {
    /// The stays that had begun by `until`, in order, as they stood then.
    pub fn all(patient: &Patient, until: Time) -> Vec<Self> {
        let inpatient = patient.encounters().filter(|known| known.class() == EncounterClass::Inpatient);
        let mut parts: Vec<Self> = inpatient.filter_map(|known| Self::new(&known, until)).collect();
        parts.sort_by_key(|part| (part.admitted, part.discharged));
        parts.dedup_by(|next, stay| stay.take_in(*next));
        parts
    }

    fn new(known: &Known, until: Time) -> Option<Self> {
        let admitted = known.began().filter(|&admitted| admitted <= until)?;
        let discharged = known.discharged.filter(|&discharged| discharged <= until).map(|at| at.max(admitted));
        Some(Self {
            admitted,
            discharged,
            disposition: known.disposition,
            is_planned: known.planned == Some(true),
            is_psychiatric: known.psychiatric == Some(true),
        })
    }

    /// Joins the next encounter if it goes on from this stay.
    fn take_in(&mut self, next: Self) -> bool {
        let goes_on = match (self.discharged, self.disposition) {
            (Some(discharged), Some(Disposition::Transfer)) => next.admitted - discharged <= TRANSFER,
            (Some(discharged), _) => next.admitted - discharged <= MOVE,
            // A discharge that was never reported must not swallow all later admissions.
            (None, _) => next.admitted - self.admitted <= TRANSFER,
        };
        if goes_on {
            self.is_psychiatric |= next.is_psychiatric;
            // An encounter that began well within a stay and was never closed does not undo its discharge.
            let is_still_open =
                next.discharged.is_none() && self.discharged.is_none_or(|at| at - next.admitted <= TRANSFER);
            if is_still_open || next.discharged.is_some() && next.discharged >= self.discharged {
                (self.discharged, self.disposition) = (next.discharged, next.disposition);
            }
        }
        goes_on
    }
}

/// What a patient's encounters say at one time.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Utilization<'a> {
    pub admissions_past_year: u32,
    pub emergency_visits_past_year: u32,
    pub days_since_discharge: Option<f64>,
    pub days_between_stays: Option<f64>,
    pub length_of_stay_days: f64,
    pub is_inpatient: bool,
    /// The stay or emergency visit in progress.
    pub current: Option<Known<'a>>,
}

impl<'a> Utilization<'a> {
    /// `None` without a feed of encounters, which is not the same as no admissions.
    pub fn new(patient: &'a Patient, as_of: Option<Time>) -> Option<Self> {
        if !patient.has_encounter_feed() {
            return None;
        }
        let Some(as_of) = as_of else { return Some(Self::default()) };
        let is_recent = |at: Time| (0.0..=DAYS_IN_YEAR).contains(&time::days(at, as_of));
        let stays = Stay::all(patient, as_of);
        let (latest, earlier) = stays.split_last().unzip();
        let recent = latest.filter(|stay| stay.discharged.is_none_or(is_recent));
        let previous_discharge = earlier.and_then(|stays| stays.last()?.discharged);
        let visits = patient.encounters().filter(|known| known.class() == EncounterClass::Emergency);
        Some(Self {
            admissions_past_year: stays.iter().filter(|stay| is_recent(stay.admitted)).count() as u32,
            emergency_visits_past_year: visits.filter(|known| known.began().is_some_and(is_recent)).count() as u32,
            days_since_discharge: stays.iter().filter_map(|stay| stay.discharged).max().map(|at| time::days(at, as_of)),
            days_between_stays: recent.zip(previous_discharge).map(|(stay, at)| time::days(at, stay.admitted)),
            length_of_stay_days: recent.map_or(0.0, |stay| time::days(stay.admitted, stay.discharged.unwrap_or(as_of))),
            is_inpatient: latest.is_some_and(|stay| stay.discharged.is_none()),
            current: in_progress(patient, as_of),
        })
    }
}

/// Only the latest can be in progress, whatever discharges went unreported.
pub(super) fn in_progress(patient: &Patient, as_of: Time) -> Option<Known<'_>> {
    let begun = patient.encounters().filter(|known| known.began().is_some_and(|began| began <= as_of));
    let latest = begun.filter(|known| known.class() != EncounterClass::Outpatient).max_by_key(Known::began);
    latest.filter(|known| known.discharged.is_none_or(|discharged| discharged > as_of))
}
