//! Sums up a note's events within a fixed size, safety evidence first.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use serde::Serialize;

use super::findings::rounded;
use crate::Note;
use crate::event::{Counts, DomainSummary, Finding, Header, NoteState, Quote, Sentiment, Span, Summary, Symptom};
use crate::labels::{Domain, Experiencer, Polarity, SAFETY_GROUP, Status, Temporality};
use crate::text::Splitter;

/// The most bytes of a summary as JSON.
pub const LARGEST_SUMMARY: usize = 64_000;
/// Room for the timestamps, so that a summary is cut at the same place from Kafka and from a file.
const TIMESTAMP_ROOM: usize = 100;
const LONGEST_EVIDENCE: usize = 500;

/// `symptoms` come with the text of their sentences.
pub(super) fn summarize(
    header: Header,
    note: &Note,
    sentences: usize,
    symptoms: &[(Symptom, &str)],
    sentiments: &[Sentiment],
    splitter: &Splitter,
) -> Summary {
    let own = || {
        symptoms.iter().filter(|(s, _)| s.temporality == Temporality::Current && s.experiencer == Experiencer::Patient)
    };
    let with_status = |status| own().map(|(symptom, _)| symptom).filter(move |symptom| symptom.status == status);
    let denied: BTreeSet<&String> = with_status(Status::Absent).map(|symptom| &symptom.concept).collect();
    let mut summary = Summary {
        header: Header { time: None, ..header.clone() },
        state: if note.retracted { NoteState::Retracted } else { NoteState::Active },
        note_type: note.note_type.clone(),
        updated: note.updated,
        received: None,
        counts: Counts {
            words: note.standing_text().split_whitespace().count(),
            sentences,
            symptoms: symptoms.len(),
            active_symptoms: with_status(Status::Present).count(),
            sentiments: sentiments.len(),
        },
        domains: Domain::ALL.into_iter().map(|domain| (domain, tally(domain, sentiments))).collect(),
        active_symptoms: Vec::new(),
        possible_symptoms: Vec::new(),
        denied_concepts: denied.into_iter().cloned().collect(),
        measures: BTreeMap::new(),
        truncated: false,
        text: None,
        sentences: None,
    };
    let mut room =
        Room { left: (LARGEST_SUMMARY - TIMESTAMP_ROOM).saturating_sub(json_size(&summary)), ran_out: false };

    let ranked = by_importance(own().filter(|(s, _)| matches!(s.status, Status::Present | Status::Possible)));
    let (safety, others) = ranked.split_at(ranked.partition_point(|(symptom, _)| symptom.group == SAFETY_GROUP));
    add_findings(&mut summary, safety, splitter, &mut room);
    for (&domain, entry) in &mut summary.domains {
        let candidates = sentiments.iter().filter(|sentiment| sentiment.domain == domain);
        let surest = candidates.max_by_key(|s| (s.polarity == Polarity::Negative, s.confidence.to_bits()));
        entry.evidence = surest.and_then(|s| room.admit(excerpt(&s.quote.text, s.quote.start, s.quote.start)));
    }
    add_findings(&mut summary, others, splitter, &mut room);
    Summary { header, received: note.received, truncated: room.ran_out, ..summary }
}

fn tally(domain: Domain, sentiments: &[Sentiment]) -> DomainSummary {
    let mut summary = DomainSummary::default();
    for sentiment in sentiments.iter().filter(|sentiment| sentiment.domain == domain) {
        *summary.tally.of(sentiment.polarity) += 1;
    }
    let [positive, neutral, negative] =
        [summary.tally.positive, summary.tally.neutral, summary.tally.negative].map(|count| count as f32);
    let all = positive + neutral + negative;
    DomainSummary { score: (all > 0.0).then(|| rounded((positive - negative) / all)), ..summary }
}

/// Safety before the rest, and within each the first mention of every concept before any repeat.
fn by_importance<'a>(symptoms: impl Iterator<Item = &'a (Symptom, &'a str)>) -> Vec<&'a (Symptom, &'a str)> {
    let mut seen = HashSet::new();
    let mut ranked: Vec<_> = symptoms
        .map(|entry @ (symptom, _)| {
            ((symptom.group != SAFETY_GROUP, !seen.insert((&symptom.concept, symptom.status))), entry)
        })
        .collect();
    ranked.sort_by_key(|&(rank, _)| rank);
    ranked.into_iter().map(|(_, entry)| entry).collect()
}

fn add_findings(summary: &mut Summary, symptoms: &[&(Symptom, &str)], splitter: &Splitter, room: &mut Room) {
    for (symptom, sentence) in symptoms {
        let heading =
            (symptom.group == SAFETY_GROUP).then(|| sentence[..splitter.heading_length(sentence)].chars().count());
        let after_heading = heading.filter(|&length| length > 0).map(|length| symptom.sentence.start + length);
        let finding = Finding {
            event_id: symptom.header.event_id.clone(),
            concept: symptom.concept.clone(),
            group: symptom.group.clone(),
            confidence: symptom.confidence,
            span: Span { start: symptom.quote.start, end: symptom.quote.end },
            evidence: excerpt(sentence, symptom.sentence.start, symptom.quote.start.midpoint(symptom.quote.end)),
            after_heading: after_heading.filter(|&start| start <= symptom.quote.start),
        };
        let list = if symptom.status == Status::Present {
            &mut summary.active_symptoms
        } else {
            &mut summary.possible_symptoms
        };
        list.extend(room.admit(finding));
    }
}

/// The part around code point `centre` of a sentence that starts at code point `start`.
fn excerpt(sentence: &str, start: usize, centre: usize) -> Quote {
    let length = sentence.chars().count();
    let kept = length.min(LONGEST_EVIDENCE);
    let skipped = (centre - start).saturating_sub(kept / 2).min(length - kept);
    Quote {
        start: start + skipped,
        end: start + skipped + kept,
        text: sentence.chars().skip(skipped).take(kept).collect(),
    }
}

struct Room {
    left: usize,
    ran_out: bool,
}

impl Room {
    /// `item`, if it fits and so did everything more important.
    fn admit<T: Serialize>(&mut self, item: T) -> Option<T> {
        let left = if self.ran_out { None } else { self.left.checked_sub(json_size(&item) + ",".len()) };
        (self.left, self.ran_out) = (left.unwrap_or(0), left.is_none());
        left.map(|_| item)
    }
}

fn json_size(value: &impl Serialize) -> usize {
    serde_json::to_vec(value).map_or(usize::MAX / 2, |json| json.len())
}
