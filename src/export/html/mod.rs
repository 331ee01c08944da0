//! The report for clinicians: one page with the ward, and each patient's course and notes.

mod note;
mod patient;
mod timeline;

use std::cmp::Reverse;

use maud::{Markup, html};

use super::Ward;
use super::ward::WardPatient;
use crate::event::{Alert, AlertKind, Assessment, Care};
use crate::labels::{in_words, name};
use crate::page::{day, minute, page};

const COLUMNS: [&str; 5] = ["Patient", "Risk", "Course", "Alerts that stand", "Main reasons"];
/// The factors that the ward list names.
const MAIN_REASONS: usize = 3;

/// The whole page.
pub fn report(ward: &Ward) -> String {
    let mut patients: Vec<&WardPatient> = ward.patients.iter().collect();
    let score =
        |patient: &WardPatient| patient.current().filter(|it| it.care != Care::Died).map_or(-1.0, |it| it.score);
    patients.sort_by(|a, b| score(b).total_cmp(&score(a)));
    let is_fitted = patients.iter().filter_map(|patient| patient.current()).any(|it| it.probability.is_some());
    let latest = patients.iter().filter_map(|patient| patient.current()?.as_of).max();
    let body = html! {
        header #top {
            h1 { "Ward report" }
            .soft { (count(patients.len(), "patient")) ", up to " (minute(latest)) ". Times are in UTC." }
            p.caution {
                "A model read these notes, and it makes mistakes: " strong { "no alert does not mean no risk. " }
                @if is_fitted {
                    "The score is the chance, in percent, of readmission within 30 days of a discharge."
                } @else {
                    "The score is an uncalibrated index from 0 to 100, not a probability."
                }
            }
        }
        section {
            h2 { "Patients by readmission risk" }
            .scrolls { table.ward {
                thead { tr { @for name in COLUMNS { th { (name) } } } }
                tbody { @for (number, patient) in patients.iter().enumerate() { (row(number, patient)) } }
            } }
        }
        @for (number, patient) in patients.iter().enumerate() { (patient::section(number, patient)) }
    };
    page("Ward report", include_str!("report.css"), body)
}

fn row(number: usize, patient: &WardPatient) -> Markup {
    let mut alerts: Vec<&Alert> =
        patient.alerts.iter().filter(|(_, ended)| ended.is_none()).map(|(it, _)| it).collect();
    alerts.sort_by_key(|alert| patient.rank(alert));
    let factors = patient.current().into_iter().flat_map(|it| &it.factors).filter(|factor| factor.contribution > 0.0);
    html! { tr {
        td { a.name href={ "#p" (number) } { (patient.name()) } .soft { (whereabouts(patient.current())) } }
        td { @if let Some(current) = patient.current() { (tier(current)) } }
        td { (timeline::sparkline(patient)) }
        td {
            @for same in alerts.chunk_by(|a, b| patient.rank(a).0 == patient.rank(b).0) {
                .line {
                    (chip(same[0], patient.is_past(same[0])))
                    span.soft {
                        " " (same[0].header.time.map(day).unwrap_or_default())
                        @if same.len() > 1 { ", and " (same.len() - 1) " earlier" }
                        @if patient.is_past(same[0]) { "; not active now" }
                    }
                }
            }
        }
        td.soft { @for factor in factors.take(MAIN_REASONS) { div {
            (factor.label)
            @if let Some(time) = factor.evidence.iter().filter_map(|it| it.time).max() { ", " (day(time)) }
        } } }
    } }
}

impl WardPatient {
    fn current(&self) -> Option<&Assessment> {
        self.risks.last().map(|risk| &risk.assessment)
    }

    /// Whether a safety alert's findings have all been denied since, or have aged out.
    fn is_past(&self, alert: &Alert) -> bool {
        let is_active =
            |concept| self.current().is_none_or(|it| it.active_symptoms.values().flatten().any(|id| id == concept));
        let concepts = || alert.evidence.iter().filter_map(|evidence| evidence.concept.as_ref());
        // A note that is dated in the future is in no score, and yet nobody has denied it.
        let is_scored = self.current().is_some_and(|it| alert.header.time <= it.as_of);
        is_scored
            && alert.kind != AlertKind::ReadmissionRisk
            && concepts().next().is_some()
            && !concepts().any(is_active)
    }

    /// The most pressing sort of alert first, and within it the newest.
    fn rank(&self, alert: &Alert) -> (impl Ord + use<>, impl Ord + use<>) {
        ((self.is_past(alert), Reverse(alert.priority), alert.kind), Reverse(alert.header.time))
    }

    fn name(&self) -> &str {
        let note_id = || self.risks.first()?.note_id.as_deref();
        self.id.as_deref().or_else(note_id).unwrap_or("Unnamed")
    }
}

fn tier(assessment: &Assessment) -> Markup {
    html! {
        @if assessment.care == Care::Died {
            span.soft { "not scored" }
        } @else {
            // Rounding up could show a threshold's number beside the tier below it.
            span class={ "tier " (name(assessment.tier)) } {
                b { (assessment.score.floor()) } " " (name(assessment.tier))
            }
        }
    }
}

fn chip(alert: &Alert, is_past: bool) -> Markup {
    html! { span.chip.(name(alert.priority)).past[is_past] { (in_words(alert.kind)) " · " (name(alert.priority)) } }
}

fn whereabouts(assessment: Option<&Assessment>) -> String {
    let Some(Assessment { care, location, attending, days_since_discharge, .. }) = assessment else {
        return String::new();
    };
    let care = match care {
        Care::Died => return "Died".into(),
        Care::Inpatient => Some("In hospital"),
        Care::Outside => days_since_discharge.map(|_| "Discharged"),
        Care::Unknown => None,
    };
    [location.as_deref().or(care), attending.as_deref()].into_iter().flatten().collect::<Vec<_>>().join(" · ")
}

fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}
