//! Holds the events of one note against its labels.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use serde::Serialize;

use super::labelled::{LabelledMention, LabelledNote, LabelledSentence};
use super::matching::{SpanIndex, overlap, pairs};
use super::scores::{Counts, Tally};
use crate::event::{Event, Sentiment, Span, Symptom};
use crate::labels::{Attributes, Domain, Experiencer, Polarity, SAFETY_GROUP, Status, Temporality, name};
use crate::rules::Rules;

/// One difference between labels and events. It quotes the note, so it is patient data.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Mistake {
    /// The note.
    pub note_id: String,
    /// `missed_warning`, `false_warning`, `missed`, `spurious`, `span`, `concept`, `attributes`,
    /// `missed_domain`, `spurious_domain` or `polarity`.
    pub kind: &'static str,
    /// The labelled words, or else those of the event.
    #[serde(flatten)]
    pub span: Span,
    /// The words at that place.
    pub text: String,
    /// The label, in words.
    pub expected: Option<String>,
    /// The event, in words.
    pub found: Option<String>,
    /// The text around the place.
    pub context: String,
}

/// How many characters on each side a mistake shows.
const CONTEXT: usize = 80;

/// The agreement on one note.
#[derive(Debug, Default)]
pub struct Comparison {
    pub(super) tally: Tally,
    pub(super) concepts: BTreeMap<String, Counts>,
    /// For each domain, its counts without and with the polarity.
    pub(super) domains: BTreeMap<Domain, [Counts; 2]>,
    /// Every difference, in the order of the text.
    pub mistakes: Vec<Mistake>,
}

impl Comparison {
    /// Compares the `events` of a note with its labels.
    pub fn new(note: &LabelledNote, events: &[Event], rules: &Rules) -> Self {
        let (mut symptoms, mut sentiments) = (Vec::new(), Vec::new());
        for event in events {
            match event {
                Event::Symptom(symptom) => symptoms.push(symptom),
                Event::Sentiment(sentiment) => sentiments.push(sentiment),
                _ => {}
            }
        }
        let mut judge = Judge { note, text: note.text.chars().collect(), rules, result: Self::default() };
        judge.mentions(&symptoms);
        if !note.sentences.is_empty() {
            judge.domains(sentiments);
        }
        judge.result.mistakes.sort_by_key(|mistake| mistake.span.start);
        judge.result
    }
}

struct Judge<'a> {
    note: &'a LabelledNote,
    text: Vec<char>,
    rules: &'a Rules,
    result: Comparison,
}

/// A mention, whether labelled or found.
#[derive(Clone, Copy)]
struct Mention<'a> {
    span: Span,
    concept: Option<&'a str>,
    attributes: Attributes,
}

impl<'a> From<&'a LabelledMention> for Mention<'a> {
    fn from(label: &'a LabelledMention) -> Self {
        let &LabelledMention { status, temporality, experiencer, .. } = label;
        let attributes = Attributes { status, temporality, experiencer };
        Self { span: label.span(), concept: label.concept.as_deref(), attributes }
    }
}

impl<'a> From<&'a Symptom> for Mention<'a> {
    fn from(event: &'a Symptom) -> Self {
        Self { span: event.quote.span(), concept: Some(&event.concept), attributes: event.attributes() }
    }
}

impl Judge<'_> {
    fn mentions(&mut self, events: &[&Symptom]) {
        let gold: Vec<Mention> = self.note.symptoms.iter().map(Mention::from).collect();
        let found: Vec<Mention> = events.iter().map(|&event| Mention::from(event)).collect();
        let (mut expects_warning, mut warns) = (false, false);
        let spans = |mentions: &[Mention]| mentions.iter().map(|mention| mention.span).collect();
        for (label, event) in pairs(spans(&gold), spans(&found)) {
            let (expected, got) = (label.map(|index| gold[index]), event.map(|index| found[index]));
            let is_right = self.count_mention(expected, got);
            if let Some(event) = event {
                self.result.tally.symptom_confidence.add(events[event].confidence, is_right);
            }
            expects_warning |= self.is_warning(expected);
            warns |= self.is_warning(got);
            self.list_mention(expected, got);
        }
        self.result.tally.notes += 1;
        // A mention without a concept may be a warning or not.
        if expects_warning || !gold.iter().any(|label| label.concept.is_none() && label.attributes.may_be_active()) {
            self.result.tally.judged_for_warnings += 1;
            self.result.tally.warned_notes.add(expects_warning, warns, true);
        }
    }

    /// Returns whether a mention was found with the right concept.
    fn count_mention(&mut self, expected: Option<Mention>, got: Option<Mention>) -> bool {
        let Comparison { tally, concepts, .. } = &mut self.result;
        let both = expected.zip(got);
        let is_right = both.is_some_and(|(label, event)| label.concept.is_none() || label.concept == event.concept);
        let is_active = |mention: Option<Mention>| mention.is_some_and(|mention| mention.attributes.is_active());
        tally.partial.add(expected.is_some(), got.is_some(), true);
        tally.exact.add(expected.is_some(), got.is_some(), both.is_some_and(|(a, b)| a.span == b.span));
        tally.active.add(is_active(expected), is_active(got), is_right);
        let [expected_concept, got_concept] = [expected, got].map(|mention| mention.and_then(|m| m.concept));
        if let Some(concept) = expected_concept {
            concepts.entry(concept.to_owned()).or_default().add(true, is_right, true);
        }
        if let Some(concept) = got_concept.filter(|_| !is_right) {
            concepts.entry(concept.to_owned()).or_default().add(false, true, true);
        }
        if let Some((label, event)) = both {
            let (a, b) = (label.attributes, event.attributes);
            tally.concept.add(label.concept.is_some(), label.concept.is_some(), is_right);
            tally.absent.add(a.status == Status::Absent, b.status == Status::Absent, true);
            tally.past.add(a.temporality == Temporality::Past, b.temporality == Temporality::Past, true);
            tally.other.add(a.experiencer == Experiencer::Other, b.experiencer == Experiencer::Other, true);
        }
        is_right
    }

    fn is_warning(&self, mention: Option<Mention>) -> bool {
        let is_safety = |concept| self.rules.group(concept) == Some(SAFETY_GROUP);
        mention.is_some_and(|mention| mention.attributes.may_be_active() && mention.concept.is_some_and(is_safety))
    }

    fn list_mention(&mut self, expected: Option<Mention>, got: Option<Mention>) {
        let has_concept = expected.is_none_or(|label| label.concept.is_some());
        let kind = match (expected, got) {
            _ if self.is_warning(expected) && !self.is_warning(got) => "missed_warning",
            _ if self.is_warning(got) && !self.is_warning(expected) && has_concept => "false_warning",
            (_, None) => "missed",
            (None, _) => "spurious",
            (Some(a), Some(b)) if a.concept.is_some() && a.concept != b.concept => "concept",
            (Some(a), Some(b)) if a.attributes != b.attributes => "attributes",
            (Some(a), Some(b)) if a.span != b.span => "span",
            _ => return,
        };
        let describe = |Mention { span, concept, attributes }: Mention| {
            format!("{} ({attributes}): {}", concept.unwrap_or("symptom"), self.words(span))
        };
        let span = expected.or(got).expect("one of a pair is there").span;
        self.list(kind, span, expected.map(describe), got.map(describe));
    }

    fn domains(&mut self, mut events: Vec<&Sentiment>) {
        // An event counts for the labelled sentence that it overlaps most, and the surest one of a domain stands.
        events.sort_by(|a, b| a.confidence.total_cmp(&b.confidence));
        let sentences = &self.note.sentences;
        let mut said = vec![BTreeMap::new(); sentences.len()];
        let index = SpanIndex::new(sentences.iter().map(LabelledSentence::span).collect());
        for event in events {
            let span = event.quote.span();
            let rank = |&at: &usize| (overlap(sentences[at].span(), span), Reverse(at));
            let nearest = index.overlapping(span).max_by_key(rank).or_else(|| (0..sentences.len()).max_by_key(rank));
            said[nearest.expect("there are sentences")].insert(event.domain, event);
        }
        for (sentence, said) in sentences.iter().zip(said) {
            for domain in Domain::ALL {
                self.domain(
                    sentence.span(),
                    domain,
                    sentence.domains.get(&domain).copied(),
                    said.get(&domain).copied(),
                );
            }
        }
    }

    fn domain(&mut self, span: Span, domain: Domain, expected: Option<Polarity>, event: Option<&Sentiment>) {
        let Comparison { tally, domains, .. } = &mut self.result;
        let got = event.map(|event| event.polarity);
        let [own_domain, own_polarity] = domains.entry(domain).or_default();
        for counts in [&mut tally.domain, own_domain] {
            counts.add(expected.is_some(), got.is_some(), true);
        }
        for counts in [&mut tally.domain_and_polarity, own_polarity] {
            counts.add(expected.is_some(), got.is_some(), expected == got);
        }
        if let Some(event) = event {
            tally.sentiment_confidence.add(event.confidence, expected == got);
        }
        if let Some(expected) = expected {
            // The protocol of Holderness et al.: the domain is given, and no answer means neutral.
            for polarity in Polarity::ALL {
                let guess = got.unwrap_or(Polarity::Neutral);
                tally.polarities[polarity as usize].add(expected == polarity, guess == polarity, true);
            }
        }
        let kind = match (expected, got) {
            _ if expected == got => return,
            (_, None) => "missed_domain",
            (None, _) => "spurious_domain",
            _ => "polarity",
        };
        let describe = |polarity: Polarity| format!("{} {}", name(domain), name(polarity));
        self.list(kind, span, expected.map(describe), got.map(describe));
    }

    fn list(&mut self, kind: &'static str, span: Span, expected: Option<String>, found: Option<String>) {
        let context = self.words(Span { start: span.start.saturating_sub(CONTEXT), end: span.end + CONTEXT });
        let (note_id, text) = (self.note.note_id.clone(), self.words(span));
        self.result.mistakes.push(Mistake { note_id, kind, span, text, expected, found, context });
    }

    fn words(&self, span: Span) -> String {
        self.text.get(span.start..span.end.min(self.text.len())).unwrap_or_default().iter().collect()
    }
}
