//! A patient's score, stays, alerts and seven domains over time, as SVG.

use std::collections::BTreeMap;

use chrono::{DateTime, TimeDelta, Utc};
use maud::{Markup, html};

use super::patient::Anchors;
use crate::event::Assessment;
use crate::export::ward::WardPatient;
use crate::labels::{Domain, in_words, name};
use crate::page::{day, minute};

type Time = DateTime<Utc>;

const WIDTH: f64 = 1040.0;
const LEFT: f64 = 128.0;
const RIGHT: f64 = WIDTH - 36.0;
const ALERTS_Y: f64 = 12.0;
const SCORE_TOP: f64 = 32.0;
const SCORE_BOTTOM: f64 = 132.0;
const ROW: f64 = 19.0;
const BOTTOM: f64 = SCORE_BOTTOM + 8.0 * ROW;
const MOST_TICKS: i64 = 8;

/// Maps the time from the first to the last note onto a stretch of the page.
#[derive(Clone, Copy)]
struct Axis {
    first: Time,
    last: Time,
    left: f64,
    right: f64,
}

impl Axis {
    fn new(patient: &WardPatient, left: f64, right: f64) -> Option<Self> {
        let last = patient.current()?.as_of?;
        let of_notes = patient.notes.iter().filter_map(|note| note.summary.header.time).min();
        let first = of_notes.or_else(|| patient.risks.iter().filter_map(|risk| risk.assessment.as_of).min());
        Some(Self { first: first?.min(last), last, left, right })
    }

    fn x(self, time: Time) -> f64 {
        let span = (self.last - self.first).as_seconds_f64();
        let share = if span > 0.0 { ((time - self.first).as_seconds_f64() / span).clamp(0.0, 1.0) } else { 0.5 };
        (self.left + share * (self.right - self.left)).round()
    }

    fn holds(self, time: Time) -> bool {
        (self.first..=self.last).contains(&time)
    }

    /// Midnights, evenly spaced.
    fn ticks(self) -> Vec<Time> {
        let step = TimeDelta::days((self.last - self.first).num_days() / MOST_TICKS + 1);
        let midnight = self.first.date_naive().succ_opt().map(|date| date.and_time(Default::default()).and_utc());
        let ticks = std::iter::successors(midnight, |tick| tick.checked_add_signed(step));
        let ticks: Vec<Time> = ticks.take_while(|&tick| tick <= self.last).collect();
        if ticks.is_empty() { vec![self.first] } else { ticks }
    }
}

/// The last score at each time.
fn scores(patient: &WardPatient, axis: Axis) -> BTreeMap<Time, &Assessment> {
    let dated = patient.risks.iter().filter_map(|risk| Some((risk.assessment.as_of?, &risk.assessment)));
    dated.filter(|&(time, _)| axis.holds(time)).collect()
}

fn line(scores: &BTreeMap<Time, &Assessment>, axis: Axis, y: impl Fn(f64) -> f64) -> Markup {
    let points: Vec<String> = scores.iter().map(|(&time, it)| format!("{},{:.1}", axis.x(time), y(it.score))).collect();
    html! { polyline.score points=(points.join(" ")) {} }
}

/// The top of the scale: the next multiple of 20, so that a course is not pressed flat.
fn ceiling(scores: &BTreeMap<Time, &Assessment>) -> f64 {
    (scores.values().map(|it| it.score).fold(60.0, f64::max) / 20.0).ceil() * 20.0
}

pub(super) fn sparkline(patient: &WardPatient) -> Markup {
    let (Some(axis), Some(current)) = (Axis::new(patient, 4.0, 126.0), patient.current()) else { return html! {} };
    let scores = scores(patient, axis);
    let top = ceiling(&scores);
    let y = |score: f64| 40.0 - 36.0 * score / top;
    html! { svg width="132" height="44" role="img" aria-label="The score over time" {
        line.grid x1="4" x2="126" y1="40" y2="40" {}
        (line(&scores, axis, y))
        circle class={ "point " (name(current.tier)) }
            cx=(axis.x(axis.last)) cy=(format!("{:.1}", y(current.score))) r="3.5" {}
    } }
}

pub(super) fn chart(patient: &WardPatient, anchors: &Anchors) -> Markup {
    let Some(axis) = Axis::new(patient, LEFT, RIGHT) else { return html! {} };
    let scores = scores(patient, axis);
    let top = ceiling(&scores);
    let y = |score: f64| (SCORE_BOTTOM - (SCORE_BOTTOM - SCORE_TOP) * score / top).round();
    let row = |domain: Domain| SCORE_BOTTOM + ROW * (f64::from(domain as u8) + 1.2);
    let tones = tones(patient, anchors).into_iter().filter(|&(time, ..)| axis.holds(time));
    let stays = patient.stays.iter().map(|stay| (stay.admitted, stay.discharged.unwrap_or(axis.last)));
    html! {
        h3 { "Course" }
        .scrolls { svg.timeline viewBox={ "0 0 " (WIDTH) " " (BOTTOM + 20.0) }
            role="img" aria-label="The score and the seven domains over time" {
            @for (from, to) in stays.filter(|&(_, to)| to >= axis.first) {
                rect.stay x=(axis.x(from) - 6.0) y=(SCORE_TOP - 8.0)
                    width=(axis.x(to) - axis.x(from) + 12.0) height=(BOTTOM - SCORE_TOP + 8.0) {
                    title { "In hospital from " (day(from)) }
                }
            }
            @for tick in axis.ticks() { text x=(axis.x(tick)) y=(BOTTOM + 15.0) text-anchor="middle" { (day(tick)) } }
            @for score in [0.0, top / 2.0, top] {
                line.grid x1=(LEFT) x2=(RIGHT) y1=(y(score)) y2=(y(score)) {}
                text x=(LEFT - 12.0) y=(y(score) + 4.0) text-anchor="end" { (score) }
            }
            text x="0" y=(ALERTS_Y + 4.0) { "alerts" }
            text x="0" y=(y(top / 2.0) + 4.0) { "score" }
            @for domain in Domain::ALL {
                line.grid x1=(LEFT) x2=(RIGHT) y1=(row(domain)) y2=(row(domain)) {}
                text x="0" y=(row(domain) + 4.0) { (in_words(domain)) }
            }
            (line(&scores, axis, y))
            @for (&time, it) in &scores {
                circle class={ "point " (name(it.tier)) } cx=(axis.x(time)) cy=(y(it.score)) r="4" {
                    title { (minute(Some(time))) ": " (it.score) ", " (name(it.tier)) }
                }
            }
            (alerts(patient, axis))
            @for (time, domain, score, link) in tones {
                @let title = format!("{}: {} {score:+.1}", minute(Some(time)), in_words(domain));
                a href=[link] { (tone(axis.x(time), row(domain), score, &title)) }
            }
        } }
        p.soft.key {
            span.down { "▼" } " negative, " span.up { "▲" } " positive and ○ neutral or mixed notes; "
            span.down { "◆" } " an alert. Stays in hospital are shaded."
        }
    }
}

fn alerts(patient: &WardPatient, axis: Axis) -> Markup {
    let mut dated: Vec<_> =
        patient.alerts.iter().filter_map(|(alert, ended)| Some((alert.header.time?, alert, ended))).collect();
    // What is drawn last lies on top.
    dated.sort_by_key(|(_, alert, ended)| (ended.is_none(), alert.priority));
    html! { @for (time, alert, ended) in dated {
        path.flag.(name(alert.priority)).withdrawn[ended.is_some()]
            d={ "M" (axis.x(time)) " " (ALERTS_Y - 7.0) "l7 7-7 7-7-7z" } {
            title { (minute(Some(time))) ": " (in_words(alert.kind)) @if ended.is_some() { ", withdrawn" } }
        }
    } }
}

/// Each note's score in each domain, or the recent sentiment of the risk events where the notes are not given.
fn tones(patient: &WardPatient, anchors: &Anchors) -> Vec<(Time, Domain, f64, Option<String>)> {
    let mut tones = Vec::new();
    for (number, summary) in patient.notes.iter().map(|note| &note.summary).enumerate() {
        let link = format!("#{}", anchors.of_number(number));
        let scored = summary.domains.iter().filter_map(|(domain, it)| Some((summary.header.time?, *domain, it.score?)));
        tones.extend(scored.map(|(time, domain, score)| (time, domain, score.into(), Some(link.clone()))));
    }
    for it in patient.risks.iter().map(|risk| &risk.assessment).filter(|_| patient.notes.is_empty()) {
        tones.extend(it.domains.iter().filter_map(|(domain, course)| Some((it.as_of?, *domain, course.recent, None))));
    }
    tones
}

/// The shape says as much as the colour.
fn tone(x: f64, y: f64, score: f64, title: &str) -> Markup {
    html! {
        @if score.abs() < 0.25 {
            circle.neutral cx=(x) cy=(y) r="3.5" { title { (title) } }
        } @else {
            @let tip = -6.0 * score.signum();
            path.down[score < 0.0].up[score > 0.0] opacity=(format!("{:.2}", 0.4 + 0.6 * score.abs()))
                d=(format!("M{x} {:.0}l6 {rise}h-12z", y + tip, rise = -1.8 * tip)) { title { (title) } }
        }
    }
}
