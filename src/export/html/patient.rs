//! One patient's part of the report.

use std::collections::{HashMap, HashSet};

use maud::{Markup, html};

use super::{chip, count, note, tier, timeline, whereabouts};
use crate::event::{Alert, Assessment, Evidence, Factor, Withdrawal};
use crate::export::ward::WardPatient;
use crate::page::{day, minute};

const MAIN_FACTORS: usize = 6;

/// Links within the page are numbered, so that no id becomes part of an address.
pub(super) struct Anchors<'a> {
    patient: usize,
    /// `None` where two merged charts have used one id.
    notes: HashMap<&'a str, Option<usize>>,
}

impl Anchors<'_> {
    pub fn of_number(&self, note: usize) -> String {
        format!("p{}n{note}", self.patient)
    }

    fn link(&self, note_id: &str) -> Option<String> {
        Some(format!("#{}", self.of_number((*self.notes.get(note_id)?)?)))
    }
}

pub(super) fn section(number: usize, patient: &WardPatient) -> Markup {
    let mut anchors = Anchors { patient: number, notes: HashMap::new() };
    for (index, note) in patient.notes.iter().enumerate() {
        anchors.notes.entry(&note.summary.header.note_id).and_modify(|known| *known = None).or_insert(Some(index));
    }
    let (mut open, ended): (Vec<_>, Vec<_>) = patient.alerts.iter().rev().partition(|(_, reason)| reason.is_none());
    open.sort_by_key(|(alert, _)| patient.rank(alert));
    let alerted: HashSet<&String> = open.iter().filter_map(|(alert, _)| alert.note_id.as_ref()).collect();
    html! { section.patient id={ "p" (number) } {
        a.back.soft href="#top" { "Ward list" }
        h2 {
            (patient.name()) " " @if let Some(current) = patient.current() { (tier(current)) }
            " " span.soft { (whereabouts(patient.current())) }
        }
        @for (raised, _) in &open { (alert(raised, None, patient, &anchors)) }
        @if !ended.is_empty() {
            details {
                summary.soft { (count(ended.len(), "withdrawn alert")) }
                @for (raised, reason) in &ended { (alert(raised, *reason, patient, &anchors)) }
            }
        }
        (timeline::chart(patient, &anchors))
        @if let Some(current) = patient.current() { (factors(current, &anchors)) }
        h3 { (count(patient.notes.len(), "note")) @if patient.notes.len() > 1 { ", newest first" } }
        @if patient.notes.iter().any(|note| note.summary.text.is_some()) { (note::legend()) }
        @for (index, events) in patient.notes.iter().enumerate().rev() {
            @let is_open = index + 1 == patient.notes.len() || alerted.contains(&events.summary.header.note_id);
            (note::details(events, &anchors.of_number(index), is_open))
        }
    } }
}

fn alert(alert: &Alert, reason: Option<Withdrawal>, patient: &WardPatient, anchors: &Anchors) -> Markup {
    let ending = reason.map(|reason| match reason {
        Withdrawal::Retracted => "a note was retracted",
        Withdrawal::Amended => "a note was amended",
        Withdrawal::ScoreFell => "the score fell",
        Withdrawal::Superseded => "superseded",
        Withdrawal::Death => "the patient has died",
    });
    html! { .alert.withdrawn[ending.is_some()] {
        div {
            (chip(alert, patient.is_past(alert)))
            .soft {
                (minute(alert.header.time)) br; "rule " (alert.rule)
                @if let Some(score) = alert.score { ", at " (score.floor()) }
                @if alert.backfill { ", backfill" }
                @if patient.is_past(alert) { br; "Not active now" }
                @if let Some(ending) = ending { br; "Withdrawn: " (ending) }
            }
        }
        div { (quotes(&alert.evidence, anchors)) }
    } }
}

fn factors(assessment: &Assessment, anchors: &Anchors) -> Markup {
    let mut by_size: Vec<&Factor> = assessment.factors.iter().collect();
    by_size.sort_by(|a, b| b.contribution.abs().total_cmp(&a.contribution.abs()));
    let (main, minor) = by_size.split_at(by_size.len().min(MAIN_FACTORS));
    let table = |factors: &[&Factor]| {
        html! { table.factors { tbody { @for factor in factors { tr {
            td.number { (format!("{:+.1}", factor.contribution)) }
            td { (factor.label) @if factor.evidence.is_empty() { ": " (format!("{:.0}", factor.value)) } }
            td { (quotes(&factor.evidence, anchors)) }
        } } } } }
    };
    html! {
        h3 { "Why the score is " (assessment.score) }
        @if assessment.probability.is_some() {
            p.soft { "The average patient at discharge has " (assessment.baseline) "." }
        }
        @if assessment.admissions_past_year.is_none() {
            p.soft { "No encounter is known, so prior admissions are unknown and left out." }
        }
        (table(main))
        @if !minor.is_empty() { details { summary.soft { (count(minor.len(), "smaller factor")) } (table(minor)) } }
    }
}

fn quotes(evidence: &[Evidence], anchors: &Anchors) -> Markup {
    // One sentence can hold two findings.
    let different = evidence.chunk_by(|a, b| (&a.note_id, &a.quote) == (&b.note_id, &b.quote)).map(|same| &same[0]);
    html! { @for Evidence { note_id, time, quote, .. } in different {
        div {
            q { bdi { (quote.text) } } " "
            a.soft.source href=[anchors.link(note_id)] title=(note_id) {
                (time.map_or(note_id.clone(), day))
            }
        }
    } }
}
