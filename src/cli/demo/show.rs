//! Prints the ward's records, scores and alerts for people.

use std::collections::HashMap;
use std::io::{self, Write};

use chrono::{DateTime, Utc};
use console::{Style, style, truncate_str};
use notepulse::event::{Alert, Priority, Risk, Symptom, Tier};
use notepulse::intake::Item;
use notepulse::labels::{in_words, name};
use notepulse::{Event, News};

pub const OPENING: &str = "\
Three weeks on a fictional ward, streamed through both stages on an in-process broker.
Each line is a note or an encounter, with the patient's readmission index (0 to 100) and what the note affirms.
";

pub const CLOSING: &str = "\
Your own notes:  notepulse annotate FILE | notepulse risk
Your own Kafka:  notepulse run --brokers HOST:PORT
The model learned from fictional, model-labelled notes, and the index is uncalibrated. Validate both on your
own data before anyone relies on them. No alert does not mean no risk.";

/// Remembers each patient's last score, to show which way it has moved.
#[derive(Default)]
pub struct Screen {
    scores: HashMap<String, f64>,
}

impl Screen {
    /// Shows a record and its events, and says whether an alert is among them.
    pub fn show(&mut self, item: &Item, events: &[Event]) -> io::Result<bool> {
        let (time, what) = describe(item);
        let patient = item.patient_id().unwrap_or_default();
        let (mut score, mut symptoms, mut alerts) = (String::new(), Vec::new(), Vec::new());
        for event in events {
            match event {
                Event::Risk(risk) => score = self.score(patient, risk),
                Event::Symptom(symptom) => symptoms.extend(affirmed(symptom).filter(|it| !symptoms.contains(it))),
                Event::Alert(raised) => alerts.push(alert(raised)),
                _ => {}
            }
        }
        let day = time.map(|time| time.format("%d %b").to_string()).unwrap_or_default();
        let symptoms = symptoms.join(", ");
        let symptoms = style(truncate_str(&symptoms, 42, "…")).dim();
        writeln!(io::stdout(), "{day}  {patient:<16} {what:<19} {score:<13} {symptoms}")?;
        alerts.iter().try_for_each(|lines| writeln!(io::stdout(), "{lines}"))?;
        Ok(!alerts.is_empty())
    }

    fn score(&mut self, patient: &str, Risk { assessment, .. }: &Risk) -> String {
        let before = self.scores.insert(patient.to_owned(), assessment.score).unwrap_or(assessment.score);
        let arrow = match assessment.score - before {
            3.0.. => '↑',
            ..=-3.0 => '↓',
            _ => ' ',
        };
        let colour = match assessment.tier {
            Tier::High => Style::new().red(),
            Tier::Moderate => Style::new().yellow(),
            Tier::Low => Style::new(),
        };
        colour.apply_to(format!("{arrow}{:>3} {:<8}", assessment.score.floor(), name(assessment.tier))).to_string()
    }
}

fn describe(item: &Item) -> (Option<DateTime<Utc>>, &str) {
    match item {
        Item::Note(note) if note.retracted => (note.updated, "note retracted"),
        Item::Note(note) => (note.time, note.note_type.as_deref().unwrap_or("note")),
        Item::Update(update) => match &update.news {
            News::Encounter(_, visit) if visit.discharged.is_none() => (visit.admitted, "admitted"),
            News::Encounter(_, visit) if visit.admitted.is_some() => (visit.discharged, "an earlier stay"),
            News::Encounter(_, visit) => (visit.discharged, "discharged"),
            _ => (update.time, "update"),
        },
    }
}

fn affirmed(symptom: &Symptom) -> Option<String> {
    symptom.attributes().is_active().then(|| symptom.concept.clone())
}

fn alert(alert: &Alert) -> String {
    let kind = in_words(alert.kind);
    if let Some(reason) = alert.reason {
        return format!("        {}", style(format!("○ {kind} alert withdrawn: {}", in_words(reason))).green());
    }
    let colour =
        if alert.priority == Priority::Urgent { Style::new().red().bold() } else { Style::new().yellow().bold() };
    let title = format!("● ALERT {kind}, {} ({})", name(alert.priority), alert.rule);
    let sentence = alert.evidence.first().map_or("", |evidence| &evidence.quote.text);
    format!("        {}\n          \"{}\"", colour.apply_to(title), truncate_str(sentence, 88, "…"))
}
