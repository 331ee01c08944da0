//! Turns the findings of a note into its events.

use std::ops::Range;

use super::concepts::Concept;
use super::findings::Findings;
use super::summary;
use crate::event::{Cue, Event, Header, ID_DIGITS, Quote, SCHEMA, SentenceSpan, Sentiment, Span, Symptom};
use crate::text::{CodePoints, Sentence, Splitter};
use crate::{Note, digest};

/// What all notes share.
pub(super) struct EventWriter {
    pub model: String,
    pub concepts: Vec<Concept>,
    pub with_text: bool,
    pub splitter: Splitter,
}

impl EventWriter {
    /// The retraction of a note that this one replaces, then symptoms, sentiments and last the summary.
    pub fn events(&self, note: &Note, sentences: &[Sentence], findings: Vec<Findings>) -> Vec<Event> {
        let header = self.header(note);
        let mut offsets = CodePoints::new(&note.text);
        let mut quote = |bytes: &Range<usize>| {
            let Span { start, end } = offsets.span(bytes);
            Quote { start, end, text: note.text[bytes.clone()].to_owned() }
        };
        let (mut symptoms, mut sentiments, mut spans) = (Vec::new(), Vec::new(), Vec::new());
        for (sentence, found) in sentences.iter().zip(findings) {
            let whole = quote(&sentence.range);
            let (span, section) = (Span { start: whole.start, end: whole.end }, sentence.section.map(str::to_owned));
            for mention in found.mentions {
                let concept = &self.concepts[mention.concept];
                let words = quote(&mention.range);
                let symptom = Symptom {
                    // Ids follow places, not positions in the list, so that one finding more changes no other id.
                    header: derived(&header, &format!("symptom {} {}", words.start, words.end)),
                    quote: words,
                    concept: concept.id.clone(),
                    group: concept.group.clone(),
                    status: mention.attributes.status,
                    temporality: mention.attributes.temporality,
                    experiencer: mention.attributes.experiencer,
                    confidence: mention.confidence,
                    section: section.clone(),
                    sentence: span,
                    cue: mention.cue.map(|(rule, bytes)| Cue { rule, quote: quote(&bytes) }),
                    codes: concept.codes.clone(),
                };
                symptoms.push((symptom, &note.text[sentence.range.clone()]));
            }
            sentiments.extend(found.tones.into_iter().map(|tone| Sentiment {
                header: derived(&header, &format!("sentiment {} {}", span.start, tone.domain as u8)),
                quote: whole.clone(),
                domain: tone.domain,
                polarity: tone.polarity,
                confidence: tone.confidence,
                scores: tone.scores,
                section: section.clone(),
            }));
            spans.push(SentenceSpan { span, section });
        }
        let mut summary =
            summary::summarize(derived(&header, "summary"), note, spans.len(), &symptoms, &sentiments, &self.splitter);
        if self.with_text {
            (summary.text, summary.sentences) = (Some(note.standing_text().to_owned()), Some(spans));
        }
        let mut events = self.retraction(note);
        events.extend(symptoms.into_iter().map(|(symptom, _)| Event::Symptom(symptom)));
        events.extend(sentiments.into_iter().map(Event::Sentiment));
        events.push(Event::Summary(summary));
        events
    }

    /// The summary that withdraws the note which `note` replaces, if there is one.
    fn retraction(&self, note: &Note) -> Vec<Event> {
        let Some(replaced) = note.replaces.clone().filter(|replaced| *replaced != note.note_id) else {
            return Vec::new();
        };
        let retracted =
            Note { note_id: replaced, text: String::new(), replaces: None, retracted: true, ..note.clone() };
        self.events(&retracted, &[], Vec::new())
    }

    fn header(&self, note: &Note) -> Header {
        // `received` stays out, so that a note sent twice has the same ids.
        let identity = (&note.patient_id, &note.note_id, note.updated, &self.model);
        let content = (note.time, &note.encounter_id, &note.note_type, &note.replaces, note.retracted);
        let fields = serde_json::json!([identity, content]).to_string();
        Header {
            schema: SCHEMA,
            event_id: String::new(),
            patient_id: note.patient_id.clone(),
            time: note.time.or(note.updated).or(note.received),
            model: self.model.clone(),
            note_id: note.note_id.clone(),
            encounter_id: note.encounter_id.clone(),
            summary_id: digest::fingerprint(ID_DIGITS, [&fields, note.standing_text()]),
        }
    }
}

fn derived(header: &Header, place: &str) -> Header {
    Header { event_id: digest::fingerprint(ID_DIGITS, [&header.summary_id, place]), ..header.clone() }
}
