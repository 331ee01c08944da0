//! Prints notes and events for people.

use std::io::{self, Write};

use console::{Style, style, truncate_str};
use notepulse::event::{Sentiment, Summary, Symptom};
use notepulse::labels::{Experiencer, Polarity, Status, Temporality};
use notepulse::{Event, Note};
use serde::Serialize;

pub const CLOSING: &str = "\
Your own notes:  notepulse annotate FILE
Your own Kafka:  notepulse run --brokers HOST:PORT
The model learned from fictional, model-labelled notes. Validate it on yours before anyone relies on it.";

pub fn note(note: &Note) -> io::Result<()> {
    let day = note.time.map(|time| time.date_naive().to_string());
    let title = [&note.patient_id, &note.note_type, &day].map(|part| part.as_deref().unwrap_or_default());
    writeln!(io::stdout(), "\n{}", style(title.join(" · ")).bold())?;
    let mut lines = note.text.lines().filter(|line| !line.is_empty());
    lines.try_for_each(|line| writeln!(io::stdout(), "  {}", style(format!("│ {line}")).dim()))
}

pub fn events(events: &[Event]) -> io::Result<()> {
    let (mut symptoms, mut sentiments, mut summaries) = (Vec::new(), Vec::new(), Vec::new());
    for event in events {
        match event {
            Event::Symptom(event) => symptoms.push(symptom(event)),
            Event::Sentiment(event) => sentiments.push(sentiment(event)),
            Event::Summary(event) => summaries.push(summary(event)),
            _ => {}
        }
    }
    [symptoms, sentiments, summaries].concat().iter().try_for_each(|line| writeln!(io::stdout(), "  {line}"))
}

fn symptom(event: &Symptom) -> String {
    let mut attributes = vec![name(event.status)];
    attributes.extend((event.temporality == Temporality::Past).then(|| "past".to_owned()));
    attributes.extend((event.experiencer == Experiencer::Other).then(|| "relative".to_owned()));
    let colour = match (event.status, attributes.len(), event.group.as_str()) {
        (Status::Present | Status::Possible, 1, "safety") => Style::new().red().bold(),
        (Status::Present, 1, _) => Style::new().yellow(),
        _ => Style::new(),
    };
    row("symptom", &event.concept, &attributes.join(", "), &event.quote.text, &colour)
}

fn sentiment(event: &Sentiment) -> String {
    let colour = match event.polarity {
        Polarity::Positive => Style::new().green(),
        Polarity::Neutral => Style::new(),
        Polarity::Negative => Style::new().yellow(),
    };
    row("sentiment", &name(event.domain), &name(event.polarity), &event.quote.text, &colour)
}

fn summary(event: &Summary) -> String {
    let scores =
        event.domains.iter().filter_map(|(domain, tally)| Some(format!("{} {:+.1}", name(domain), tally.score?)));
    format!(
        "{:<10} active symptoms: {}; {}",
        "summary",
        event.counts.active_symptoms,
        scores.collect::<Vec<_>>().join(", ")
    )
}

fn row(kind: &str, subject: &str, verdict: &str, words: &str, colour: &Style) -> String {
    format!(
        "{kind:<10} {} \"{}\"",
        colour.apply_to(format!("{subject:<24} {verdict:<23}")),
        truncate_str(words, 38, "…")
    )
}

/// A label as events spell it.
fn name(label: impl Serialize) -> String {
    serde_json::json!(label).as_str().unwrap_or_default().to_owned()
}
