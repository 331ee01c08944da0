//! The report of a fit, for those who must decide whether to use the model.

use maud::{Markup, html};

use super::validation::{FOLDS, RESAMPLES};
use super::{Estimate, Fit, Group, Validation};
use crate::config::Readmission;
use crate::page::{day, page};

/// With fewer readmissions the figures are rough.
const AMPLE_OUTCOMES: usize = 200;
const STYLE: &str = "
.pair { display: flex; flex-wrap: wrap; gap: 10px 40px; } .pair > div { flex: 1 1 380px; }
.ideal { stroke: var(--soft); stroke-dasharray: 4 4; } .seen { fill: var(--good); stroke: var(--good); }
.tier td { font-weight: 600; white-space: nowrap; }";

pub(super) fn outcome(readmission: Option<Readmission>) -> &'static str {
    match readmission {
        Some(Readmission::AllCause) => "unplanned readmission within 30 days",
        Some(Readmission::Psychiatric) => "unplanned psychiatric readmission within 30 days",
        None => "readmission as the file of outcomes gives it",
    }
}

pub(super) fn render(fit: &Fit) -> String {
    let late = fit.by_time.as_ref().map(|late| (format!("Discharges from {} on", day(late.from)), late));
    let validations: Vec<_> = [("Other patients".to_owned(), &fit.by_patient)].into_iter().chain(late).collect();
    let body = html! {
        h1 { "A model of " (outcome(fit.readmission)) }
        .soft {
            (fit.discharges) " discharges of " (fit.patients) " patients, with " (fit.readmissions) " readmissions ("
            (percent(fit.readmissions as f64 / fit.discharges as f64)) ")."
        }
        p.caution {
            @if !fit.beats_chance() { strong { "It predicts no better than chance, so no model was written. " } }
            @if fit.by_time.as_ref().is_some_and(|late| late.auc.low <= 0.5) {
                "It is not shown to hold on later discharges. "
            }
            @if fit.by_patient.gain.is_some_and(|gain| gain.low <= 0.0) {
                "It is not shown to beat prior admissions alone. "
            }
            @if fit.readmissions < AMPLE_OUTCOMES {
                "With under " (AMPLE_OUTCOMES) " readmissions, the figures are rough. "
            }
            "These figures hold only for the data that was given. "
            "From simulated data they say nothing of clinical performance."
        }
        section {
            h2 { "Does it rank patients?" }
            .scrolls { table {
                thead { tr {
                    th { "Tested on" }
                    @for name in ["Discharges", "AUC", "Prior admissions alone", "Gain", "Brier score"] {
                        th.number { (name) }
                    }
                } }
                tbody { @for (name, it) in &validations { tr {
                    td { (name) } td.number { (it.discharges) }
                    @for figure in [Some(it.auc), it.admissions_auc, it.gain] { td.number { (estimate(figure)) } }
                    td.number { (format!("{:.3}", it.brier)) }
                } } }
            } }
            p.soft {
                "An AUC of 0.5 is chance. Intervals are 95%, from " (RESAMPLES) " resamples of patients. "
                "“Other patients” is "
                (FOLDS) "-fold validation that keeps each patient in one fold; "
                "its intervals are widened, since folds learn from each other. "
                @if fit.by_time.is_some() {
                    "Later discharges are predicted from those whose 30 days had ended before them."
                } @else {
                    "There are too few outcomes, or too few months, to test on later discharges."
                }
            }
        }
        @for (name, validation) in &validations { section {
            h2 { (name) }
            .pair {
                div { h3 { "Are its probabilities right?" } (calibration(&validation.calibration)) }
                div { h3 { "What would alerts at discharge do?" } (thresholds(validation, fit)) }
            }
        } }
        section {
            h2 { "What it rests on" }
            table {
                thead {
                    tr { th { "Feature" } th.number { "Odds ratio for one SD" } th.number { "Standard deviation" } }
                }
                tbody { @for effect in &fit.effects { tr {
                    td { (effect.label) }
                    td.number { (format!("{:.2}", (effect.coefficient * effect.deviation).exp())) }
                    td.number { (format!("{:.2}", effect.deviation)) }
                } } }
            }
            p.soft {
                "Ridge regression with a penalty of " (fit.penalty) ". "
                "Related features share their weight, and none is shown to be a cause."
            }
        }
        section {
            h2 { "The data" }
            ul {
                li { "Left out: " (fit.left_out) "." }
                li { (fit.without_notes) " discharges have no recent note, and count as free of symptoms." }
                li {
                    (fit.dating.by_time_of_care) " of " (fit.dating.versions) " versions of notes do not say "
                    "when they were "
                    "written, and count from their time of care; "
                    "any that were written after a discharge flatter the figures. "
                    (fit.dating.undated) " notes, amendments and retractions have no date at all, and are not used."
                }
                li { "Stays at other hospitals, and those before the history began, are not seen." }
                li {
                    "The model is fitted at discharge. Earlier in a stay its score is what a discharge on that day would get."
                }
            }
        }
    };
    page("Readmission model", STYLE, body)
}

fn estimate(figure: Option<Estimate>) -> Markup {
    let Some(Estimate { value, low, high }) = figure else { return html! { span.soft { "no encounters" } } };
    html! { (format!("{value:.3}")) " " span.soft { (format!("({low:.3} to {high:.3})")) } }
}

fn percent(share: f64) -> String {
    format!("{:.0}%", 100.0 * share)
}

fn calibration(groups: &[Group]) -> Markup {
    // Wilson's interval, which stays within 0 and 1.
    let interval = |group: &Group| {
        let (share, pull) = (group.observed, 1.96f64.powi(2) / group.discharges as f64);
        let reach = (pull * share * (1.0 - share) + pull * pull / 4.0).sqrt();
        [-reach, reach].map(|reach| (share + pull / 2.0 + reach) / (1.0 + pull))
    };
    let top =
        (groups.iter().map(|group| group.predicted.max(interval(group)[1])).fold(0.1, f64::max) * 5.0).ceil() / 5.0;
    let (x, y) =
        (|share: f64| (56.0 + 280.0 * share / top).round(), |share: f64| (290.0 - 280.0 * share / top).round());
    html! {
        svg.calibration width="360" height="334" role="img" aria-label="Observed against predicted readmissions" {
            @for share in (0..=4).map(|quarter| top * f64::from(quarter) / 4.0) {
                line.grid x1=(x(0.0)) x2=(x(top)) y1=(y(share)) y2=(y(share)) {}
                text x="50" y=(y(share) + 4.0) text-anchor="end" { (percent(share)) }
                text x=(x(share)) y="308" text-anchor="middle" { (percent(share)) }
            }
            text x=(x(top / 2.0)) y="328" text-anchor="middle" { "predicted, in tenths of the discharges" }
            text transform="translate(12 150) rotate(-90)" text-anchor="middle" { "readmitted" }
            line.ideal x1=(x(0.0)) y1=(y(0.0)) x2=(x(top)) y2=(y(top)) {}
            @for group in groups {
                @let [low, high] = interval(group);
                line.seen x1=(x(group.predicted)) x2=(x(group.predicted)) y1=(y(low)) y2=(y(high)) {}
                circle.seen cx=(x(group.predicted)) cy=(y(group.observed)) r="3.5" {}
            }
        }
    }
}

fn thresholds(validation: &Validation, fit: &Fit) -> Markup {
    let tiers = [(fit.model.tiers.high, " (high)"), (fit.model.tiers.moderate, " (moderate)")];
    html! { table {
        thead { tr {
            th { "From score" }
            @for name in ["Alerts per 100", "Readmissions caught", "Alerts right"] { th.number { (name) } }
        } }
        tbody { @for it in &validation.thresholds {
            @let tier = tiers.iter().find(|(score, _)| *score == it.score).map(|(_, name)| *name);
            tr.tier[tier.is_some()] {
                td { (it.score) (tier.unwrap_or_default()) }
                td.number { (format!("{:.1}", it.alerts_per_100)) }
                td.number { (percent(it.sensitivity)) }
                td.number { (it.precision.map_or("–".into(), percent)) }
            }
        } }
    } }
}
