//! Events sorted by patient, with only what stands after all amendments, merges and erasures.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::{Gatherer, NoteEvents};
use crate::event::{Alert, AlertKind, AlertState, Event, Evidence, Risk, Summary, Withdrawal};
use crate::intake::Rejection;
use crate::risk::stays::Stay;
use crate::risk::{Chart, History};

/// The patients of a file of events, in order of id.
pub struct Ward {
    pub(super) patients: Vec<WardPatient>,
    /// The number of notes that have symptom or sentiment events but no summary, and so are left out.
    pub incomplete: usize,
}

#[derive(Default)]
pub(super) struct WardPatient {
    /// `None` for a note that names no patient.
    pub id: Option<String>,
    /// In the order of time.
    pub notes: Vec<NoteEvents>,
    pub stays: Vec<Stay>,
    /// The last is the current one.
    pub risks: Vec<Risk>,
    /// Those that rested on words which no note has any more.
    pub void_risks: Vec<Risk>,
    /// As they were raised, each with the reason for its withdrawal.
    pub alerts: Vec<(Alert, Option<Withdrawal>)>,
}

/// Takes events in any order, and each only once.
pub struct WardBuilder {
    history: History,
    seen: HashSet<String>,
    /// Held back to the end, since a note's events may come after its summary.
    summaries: Vec<Summary>,
    findings: Gatherer,
    given: Vec<Event>,
    /// Used where the input has none for a patient.
    computed: Vec<Event>,
}

impl WardBuilder {
    /// A builder that follows patients with `history`.
    pub fn new(history: History) -> Self {
        let (seen, findings) = Default::default();
        Self { history, seen, summaries: Vec::new(), findings, given: Vec::new(), computed: Vec::new() }
    }

    /// Takes an event.
    pub fn add(&mut self, event: Event) -> Result<(), Rejection> {
        self.computed.extend(self.history.push(&event)?);
        if !self.seen.insert(event.id().to_owned()) {
            return Ok(());
        }
        match event {
            Event::Summary(summary) => self.summaries.push(summary),
            Event::Risk(_) | Event::Alert(_) => self.given.push(event),
            _ => drop(self.findings.add(event)),
        }
        Ok(())
    }

    /// Sorts out what has been taken.
    pub fn finish(self) -> Ward {
        let Self { history, summaries, mut findings, given, computed, .. } = self;
        let mut versions = HashMap::new();
        for summary in summaries {
            let mut note = findings.complete(summary);
            note.symptoms.sort_by_key(|symptom| symptom.quote.start);
            note.sentiments.sort_by_key(|sentiment| (sentiment.quote.start, sentiment.domain));
            versions.insert(Chart::version_of(&note.summary), note);
        }
        let mut patients: BTreeMap<Identity, WardPatient> = BTreeMap::new();
        for chart in history.charts() {
            let notes: Vec<_> = chart.standing_notes().filter_map(|version| versions.remove(&version)).collect();
            let identity = identity(&history, chart.patient_id, notes.first().map(|note| &note.summary.header.note_id));
            patients.insert(identity, WardPatient { notes, stays: chart.stays(), ..WardPatient::default() });
        }
        // What is left was replaced, retracted or erased.
        let mut gone: HashMap<Identity, HashSet<String>> = HashMap::new();
        for header in versions.into_values().map(|note| note.summary.header) {
            let identity = identity(&history, header.patient_id.as_deref(), Some(&header.note_id));
            gone.entry(identity).or_default().insert(header.note_id);
        }
        add_outcomes(&mut patients, &history, completed(given, computed, &history));
        let finish = |(identity, mut patient): (Identity, WardPatient)| {
            patient.drop_outdated_quotes(&gone.remove(&identity).unwrap_or_default());
            WardPatient { id: identity.ok(), ..patient }
        };
        Ward { patients: patients.into_iter().map(finish).collect(), incomplete: findings.incomplete() }
    }
}

/// The id that survives all merges, or else that of the note which names no patient.
type Identity = Result<String, String>;

fn identity(history: &History, patient_id: Option<&str>, note_id: Option<&String>) -> Identity {
    patient_id.map(|id| history.survivor(id).to_owned()).ok_or_else(|| note_id.cloned().unwrap_or_default())
}

/// An input that lacks a topic must not show a patient as free of alerts.
fn completed(mut given: Vec<Event>, mut computed: Vec<Event>, history: &History) -> Vec<Event> {
    let patient = |event: &Event| event.patient_id().map(|id| history.survivor(id).to_owned());
    let known: HashSet<_> = given.iter().map(|event| (event.kind(), patient(event))).collect();
    computed.retain(|event| {
        let lacks = |kind| !known.contains(&(kind, patient(event)));
        // An alert on the score belongs to the model that gave the score.
        let is_on_score = matches!(event, Event::Alert(alert) if alert.kind == AlertKind::ReadmissionRisk);
        lacks(event.kind()) && (!is_on_score || lacks("risk"))
    });
    given.extend(computed);
    given
}

fn add_outcomes(patients: &mut BTreeMap<Identity, WardPatient>, history: &History, events: Vec<Event>) {
    let withdrawal = |event: &Event| match event {
        Event::Alert(alert) => Some((alert.alert_id.clone(), alert.reason?)),
        _ => None,
    };
    let withdrawals: HashMap<String, Withdrawal> = events.iter().filter_map(withdrawal).collect();
    for event in events {
        let (header, note_id) = match &event {
            Event::Risk(Risk { header, note_id, .. }) | Event::Alert(Alert { header, note_id, .. }) => {
                (header, note_id)
            }
            _ => continue,
        };
        let identity = identity(history, header.patient_id.as_deref(), note_id.as_ref());
        if [header.patient_id.as_ref(), identity.as_ref().ok()]
            .into_iter()
            .flatten()
            .any(|id| history.is_erased(id, header.time))
        {
            continue;
        }
        // The score of an id that was merged away is of half a chart.
        let is_survivors = identity.as_ref().ok() == header.patient_id.as_ref();
        let patient = patients.entry(identity).or_default();
        match event {
            Event::Risk(risk) if is_survivors => patient.risks.push(risk),
            Event::Alert(alert) if alert.state == AlertState::Raised => {
                let reason = withdrawals.get(&alert.alert_id).copied();
                patient.alerts.push((alert, reason));
            }
            _ => {}
        }
    }
}

impl WardPatient {
    /// Words may have been taken out of a note because they were another patient's, so no earlier event may quote them.
    fn drop_outdated_quotes(&mut self, changed_notes: &HashSet<String>) {
        let mut standing: HashMap<&String, Vec<&str>> = changed_notes.iter().map(|id| (id, Vec::new())).collect();
        for Summary { header, text, active_symptoms, possible_symptoms, domains, .. } in
            self.notes.iter().map(|it| &it.summary)
        {
            let findings = active_symptoms.iter().chain(possible_symptoms).map(|finding| &finding.evidence);
            let quotes = findings.chain(domains.values().filter_map(|domain| domain.evidence.as_ref()));
            let words = quotes.map(|quote| quote.text.as_str()).chain(text.as_deref());
            standing.entry(&header.note_id).and_modify(|known| known.extend(words));
        }
        let stands = |Evidence { note_id, quote, .. }: &Evidence| {
            standing.get(note_id).is_none_or(|texts| texts.iter().any(|text| text.contains(&quote.text)))
        };
        let is_void = |risk: &mut Risk| !risk.assessment.factors.iter().flat_map(|factor| &factor.evidence).all(stands);
        self.void_risks = self.risks.extract_if(.., is_void).collect();
        for (alert, reason) in &mut self.alerts {
            alert.evidence.retain(|evidence| *reason != Some(Withdrawal::Retracted) && stands(evidence));
        }
    }
}
