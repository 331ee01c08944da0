//! Patient state, scores and alerts, from notes that the shipped model has read.

mod alerts;
mod command;
mod encounters;
mod identity;
mod order;
mod scores;
mod stored;

use std::collections::{BTreeMap, HashMap, VecDeque};
use std::sync::{Arc, LazyLock, Mutex};

use chrono::{DateTime, TimeDelta, Utc};
use notepulse::Event;
use notepulse::event::{Alert, Assessment, Factor};
use notepulse::intake::Item;
use notepulse::labels::name;
use notepulse::risk::{Policy, Tracker};
use notepulse::rules::Rules;
use serde_json::{Value, json};

use crate::support::events_of;

pub const SUICIDAL: &str = "Endorses suicidal ideation.";
pub const DENIAL: &str = "Denies suicidal ideation.";
pub const CALM: &str = "Mood is good. Her sister is very supportive.";
pub const CRISIS: &str = "Endorses suicidal ideation. Hopeless and depressed. Hears voices and is paranoid. \
    Drinks heavily and uses cocaine daily. Refuses her medication. Disheveled. Estranged from her family.";

pub static POLICY: LazyLock<Arc<Policy>> =
    LazyLock::new(|| Policy::new(&Rules::load(None).unwrap(), None).unwrap().into());

pub fn day(number: f64) -> DateTime<Utc> {
    "2020-03-01T00:00:00Z".parse::<DateTime<Utc>>().unwrap() + TimeDelta::minutes((number * 1440.0).round() as i64)
}

/// A note of patient `p`.
pub fn note(id: &str, on: f64, text: &str) -> Value {
    json!({"note_id": id, "patient_id": "p", "time": day(on), "text": text})
}

pub fn retraction(id: &str) -> Value {
    json!({"note_id": id, "patient_id": "p", "retracted": true})
}

pub fn update(kind: &str, fields: Value) -> Value {
    with(json!({"type": kind, "patient_id": "p"}), fields)
}

pub fn stay(id: &str, admitted: f64, discharged: Option<f64>) -> Value {
    update("encounter", json!({"encounter_id": id, "admitted": day(admitted), "discharged": discharged.map(day)}))
}

pub fn with(mut record: Value, fields: Value) -> Value {
    record.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    record
}

/// What `extract` hands to `risk` for a record.
pub fn extracted(record: &Value, received: DateTime<Utc>) -> Vec<Event> {
    static SUMMARIES: LazyLock<Mutex<HashMap<String, Vec<Event>>>> = LazyLock::new(Mutex::default);
    let json = record.to_string();
    match crate::support::read_json(&json).unwrap().received_at(Some(received)) {
        Item::Update(update) => vec![update.into_event("test")],
        Item::Note(mut note) => {
            note.received = None;
            let mut events = SUMMARIES.lock().unwrap().entry(json).or_insert_with(|| events_of(&note)).clone();
            events.retain_mut(|event| {
                let Event::Summary(summary) = event else { return false };
                (summary.received, summary.header.time) = (Some(received), summary.header.time.or(Some(received)));
                true
            });
            events
        }
    }
}

/// A tracker, with what it would have written to the topics.
pub struct Hospital {
    pub tracker: Tracker,
    pub state: BTreeMap<String, Value>,
    pub risks: BTreeMap<String, Assessment>,
    pub alerts: Vec<Alert>,
    clock: DateTime<Utc>,
}

impl Hospital {
    pub fn new() -> Self {
        Self::with_policy(POLICY.clone())
    }

    pub fn with_policy(policy: Arc<Policy>) -> Self {
        let (state, risks) = Default::default();
        Self { tracker: Tracker::new(policy), state, risks, alerts: Vec::new(), clock: day(0.0) }
    }

    /// Takes a record that arrives at its own time, or else right after the last. Describes what it brings about.
    pub fn take(&mut self, record: Value) -> Vec<String> {
        let times = ["time", "updated", "admitted", "discharged"].map(|field| record[field].as_str()?.parse().ok());
        let own: Option<DateTime<Utc>> = times.into_iter().max().flatten();
        self.take_at(record, own.unwrap_or(self.clock).max(self.clock) + TimeDelta::seconds(1))
    }

    pub fn take_at(&mut self, record: Value, received: DateTime<Utc>) -> Vec<String> {
        self.clock = received;
        extracted(&record, received).into_iter().flat_map(|event| self.apply(event)).collect()
    }

    /// The safety alerts among what a record brings about.
    pub fn safety(&mut self, record: Value) -> Vec<String> {
        self.take(record).into_iter().filter(|it| it.contains("suicide_") || it.contains("violence_")).collect()
    }

    pub fn apply(&mut self, event: Event) -> Vec<String> {
        let (mut queue, mut outcomes) = (VecDeque::from([event]), Vec::new());
        while let Some(event) = queue.pop_front() {
            let effects = self.tracker.apply(&event, self.clock).unwrap();
            // Through JSON, as on the topic.
            queue.extend(
                effects.forwards.iter().map(|it| Event::parse(&it.to_json(), &Tracker::READS).unwrap().unwrap()),
            );
            for change in effects.changes {
                let key = String::from_utf8(change.key()).unwrap();
                match change.value() {
                    Some(value) => self.state.insert(key, serde_json::from_slice(&value).unwrap()),
                    None => self.state.remove(&key),
                };
            }
            for event in effects.events {
                let patient = event.patient_id().unwrap().to_owned();
                match event {
                    Event::Risk(risk) => {
                        outcomes.push("risk".to_owned());
                        self.risks.insert(patient, risk.assessment);
                    }
                    Event::Alert(alert) => {
                        let verdict = alert.reason.map_or("raised".into(), name);
                        outcomes.push(format!("{} {} {verdict}", alert.rule, alert.note_id.as_deref().unwrap_or("-")));
                        self.alerts.push(alert);
                    }
                    _ => unreachable!(),
                }
            }
        }
        outcomes
    }

    pub fn risk(&self) -> &Assessment {
        &self.risks["p"]
    }

    pub fn factor(&self, id: &str) -> Option<&Factor> {
        self.risk().factors.iter().find(|factor| factor.id == id)
    }

    /// The state without what was said of it, and without what it remembers of notes from `dropped_before`.
    pub fn charts(&self, dropped_before: DateTime<Utc>) -> BTreeMap<&String, &Value> {
        let is_old_retraction = |version: &Value| {
            version["retracted"] == true && version["updated"].as_str() < Some(&dropped_before.to_rfc3339())
        };
        let charts = self.state.iter().filter(|(key, _)| !key.contains("/standing") && !key.contains("/alerts/"));
        charts.filter(|(_, value)| !is_old_retraction(&value["record"]["note"]["version"])).collect()
    }
}

pub const NOTHING: [&str; 0] = [];
