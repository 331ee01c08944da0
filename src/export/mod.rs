//! Events in the forms that other tools read.

pub mod fhir;
pub mod html;
pub mod label_studio;
pub mod omop;
mod ward;

use std::collections::HashMap;

pub use ward::{Ward, WardBuilder};

use crate::event::{Event, Sentiment, Summary, Symptom};

/// The events of one version of a note.
#[derive(Debug)]
pub struct NoteEvents {
    /// Its summary.
    pub summary: Summary,
    /// Its mentions.
    pub symptoms: Vec<Symptom>,
    /// Its sentiments.
    pub sentiments: Vec<Sentiment>,
}

/// Gathers the events of each note until its summary, which `annotate` writes last.
#[derive(Debug, Default)]
pub struct Gatherer {
    waiting: HashMap<String, (Vec<Symptom>, Vec<Sentiment>)>,
}

impl Gatherer {
    /// Takes an event, and gives the note that it completes.
    pub fn add(&mut self, event: Event) -> Option<NoteEvents> {
        let id = event.note_header()?.summary_id.clone();
        match event {
            Event::Symptom(symptom) => self.waiting.entry(id).or_default().0.push(symptom),
            Event::Sentiment(sentiment) => self.waiting.entry(id).or_default().1.push(sentiment),
            Event::Summary(summary) => return Some(self.complete(summary)),
            _ => {}
        }
        None
    }

    fn complete(&mut self, summary: Summary) -> NoteEvents {
        let (symptoms, sentiments) = self.waiting.remove(&summary.header.summary_id).unwrap_or_default();
        NoteEvents { summary, symptoms, sentiments }
    }

    /// The number of notes that have events but no summary yet.
    pub fn incomplete(&self) -> usize {
        self.waiting.len()
    }
}
