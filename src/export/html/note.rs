//! A note with its mentions and its sentiment marked. Labels come from the style sheet, so the text stays as it was.

use std::ops::Range;

use maud::{Markup, html};

use crate::event::{Quote, Sentiment, Symptom};
use crate::export::NoteEvents;
use crate::labels::{Experiencer, Polarity, SAFETY_GROUP, Status, Temporality, in_words, name};
use crate::page::minute;

pub(super) fn legend() -> Markup {
    html! { p.legend.soft {
        mark.warning { "safety finding" } " " mark.present { "present" } " "
        mark.possible data-tag="possible" { "suspected" } " " mark.absent data-tag="denied" { "not there" } " "
        mark.past data-tag="past" { "earlier" } " " mark.other data-tag="other person" { "not the patient’s" } " "
        span.sentence.negative data-tag="domain −" { "negative sentence" } " "
        span.sentence.positive data-tag="domain +" { "positive sentence" }
    } }
}

pub(super) fn details(note: &NoteEvents, anchor: &str, is_open: bool) -> Markup {
    let summary = &note.summary;
    let has_warning =
        summary.active_symptoms.iter().chain(&summary.possible_symptoms).any(|it| it.group == SAFETY_GROUP);
    html! { details.note open[is_open] {
        summary {
            b { (minute(summary.header.time)) } " " (summary.note_type.as_deref().unwrap_or_default())
            " " span.soft { (summary.header.note_id) }
            @if has_warning { " " mark.warning { "safety finding" } }
        }
        // A link to something inside a closed element opens it.
        .text id=(anchor) {
            @match &summary.text {
                Some(text) => (marked(&text.chars().collect::<Vec<_>>(), note)),
                None => (findings_only(note)),
            }
        }
    } }
}

fn marked(text: &[char], note: &NoteEvents) -> Markup {
    let sentences = note.sentiments.chunk_by(|a, b| a.quote.start == b.quote.start);
    let with_mentions = |range: Range<usize>| {
        let first = note.symptoms.partition_point(|symptom| symptom.quote.start < range.start);
        let inside = note.symptoms[first..].iter().take_while(|symptom| symptom.quote.start < range.end);
        html! { @for (part, symptom) in tile(range.clone(), inside, |symptom| &symptom.quote) {
            @let words: String = text[part].iter().collect();
            @if let Some(symptom) = symptom { (mention(symptom, &words)) } @else { (words) }
        } }
    };
    html! { @for (part, tones) in tile(0..text.len(), sentences, |tones| &tones[0].quote) {
        @if let Some(tones) = tones { (sentence(tones, with_mentions(part))) } @else { (with_mentions(part)) }
    } }
}

/// Cuts `range` into the stretches of these items, and the gaps between them.
fn tile<T>(
    range: Range<usize>,
    items: impl Iterator<Item = T>,
    quote: impl Fn(&T) -> &Quote,
) -> Vec<(Range<usize>, Option<T>)> {
    let (mut parts, mut at) = (Vec::new(), range.start);
    for item in items {
        let start = quote(&item).start.clamp(at, range.end);
        let end = quote(&item).end.clamp(start, range.end);
        parts.extend([(at..start, None), (start..end, Some(item))]);
        at = end;
    }
    parts.push((at..range.end, None));
    parts.retain(|(part, _)| !part.is_empty());
    parts
}

fn findings_only(note: &NoteEvents) -> Markup {
    html! {
        .soft { "The whole text is shown for events from " code { "annotate --with-text" } "." }
        @for symptom in &note.symptoms { (mention(symptom, &symptom.quote.text)) " " }
        @for tones in note.sentiments.chunk_by(|a, b| a.quote.start == b.quote.start) {
            div { (sentence(tones, html! { (tones[0].quote.text) })) }
        }
    }
}

fn mention(symptom: &Symptom, words: &str) -> Markup {
    let status = match symptom.status {
        Status::Present => None,
        Status::Absent => Some("denied"),
        Status::Possible => Some("possible"),
        Status::Hypothetical => Some("if"),
    };
    let (is_past, is_other) = (symptom.temporality == Temporality::Past, symptom.experiencer == Experiencer::Other);
    let tags: Vec<&str> =
        status.into_iter().chain(is_past.then_some("past")).chain(is_other.then_some("other person")).collect();
    let is_warning = symptom.group == SAFETY_GROUP && symptom.attributes().may_be_active();
    html! {
        mark.(name(symptom.status)).past[is_past].other[is_other].warning[is_warning]
            data-tag=[(!tags.is_empty()).then(|| tags.join(", "))]
            title={ (in_words(&symptom.concept)) ": " (symptom.attributes()) } { (words) }
    }
}

fn sentence(tones: &[Sentiment], content: Markup) -> Markup {
    let has = |polarity| tones.iter().any(|tone| tone.polarity == polarity);
    let tags = tones.iter().map(|tone| {
        let sign = match tone.polarity {
            Polarity::Positive => '+',
            Polarity::Neutral => '○',
            Polarity::Negative => '−',
        };
        format!("{} {sign}", in_words(tone.domain))
    });
    html! {
        span.sentence.negative[has(Polarity::Negative)].positive[has(Polarity::Positive) && !has(Polarity::Negative)]
            data-tag=(tags.collect::<Vec<_>>().join(", ")) { (content) }
    }
}
