//! Reads mentions and domain sentiments from the model's scores for one sentence.

use std::ops::Range;

use super::spans::{self, likeliest};
use crate::event::ByPolarity;
use crate::labels::{Domain, Experiencer, Polarity, Status, Temporality};
use crate::model::{Head, Labels, Scores};

/// The model is too sure that a sentence lies outside a domain. At this probability it finds about as many
/// domains as there are.
const DOMAIN_THRESHOLD: f32 = 0.3;

/// A mention, in bytes of the note.
pub(super) struct Mention {
    pub range: Range<usize>,
    /// An index into the bundle's concepts.
    pub concept: usize,
    pub status: Status,
    pub temporality: Temporality,
    pub experiencer: Experiencer,
    pub confidence: f32,
    /// The rule and the words behind the attributes.
    pub cue: Option<(String, Range<usize>)>,
}

pub(super) struct Tone {
    pub domain: Domain,
    pub polarity: Polarity,
    pub confidence: f32,
    pub scores: ByPolarity<f32>,
}

/// What was found in one sentence.
#[derive(Default)]
pub(super) struct Findings {
    pub mentions: Vec<Mention>,
    pub tones: Vec<Tone>,
}

impl Findings {
    /// Reads the scores of a sentence that starts at byte `start` of its note.
    pub fn read(scores: &Scores, labels: &Labels, start: usize) -> Self {
        let domains = labels.domain.iter().zip(&scores.domains);
        Self {
            mentions: mentions(scores, labels, start),
            tones: domains.filter_map(|(&domain, probabilities)| tone(domain, probabilities, labels)).collect(),
        }
    }
}

fn mentions(scores: &Scores, labels: &Labels, start: usize) -> Vec<Mention> {
    // A word's first token speaks for it, so that no mention starts or ends inside a word.
    let first_tokens = scores.words.iter().map(|word| word.tokens.start..word.tokens.start + 1);
    let tags: Vec<_> = first_tokens.map(|token| scores.probabilities(Head::Tags, token)).collect();
    let mention = |words: Range<usize>| {
        let (first, last) = (&scores.words[words.start], &scores.words[words.end - 1]);
        let probabilities = |head| scores.probabilities(head, first.tokens.start..last.tokens.end);
        let concepts = probabilities(Head::Concept);
        let concept = likeliest(&concepts);
        Mention {
            range: start + first.bytes.start..start + last.bytes.end,
            concept,
            status: labels.status[likeliest(&probabilities(Head::Status))],
            temporality: labels.temporality[likeliest(&probabilities(Head::Temporality))],
            experiencer: labels.experiencer[likeliest(&probabilities(Head::Experiencer))],
            confidence: rounded(spans::confidence(&tags[words]) * concepts[concept]),
            cue: None,
        }
    };
    spans::decode(&tags).into_iter().map(mention).collect()
}

fn tone(domain: Domain, probabilities: &[f32], labels: &Labels) -> Option<Tone> {
    let (&elsewhere, polarities) = probabilities.split_first()?;
    if 1.0 - elsewhere < DOMAIN_THRESHOLD {
        return None;
    }
    let mut scores = ByPolarity::default();
    for (&polarity, probability) in labels.polarity.iter().zip(polarities) {
        *scores.of(polarity) = rounded(probability / (1.0 - elsewhere));
    }
    let best = likeliest(polarities);
    Some(Tone { domain, polarity: labels.polarity[best], confidence: rounded(polarities[best]), scores })
}

pub(super) fn rounded(value: f32) -> f32 {
    (value * 1e4).round() / 1e4
}
