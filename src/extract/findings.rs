//! Reads mentions and domain sentiments from the model's scores for one sentence.

use std::ops::Range;

use super::spans;
use crate::event::ByPolarity;
use crate::labels::{Attributes, Domain, Polarity};
use crate::model::{Decoding, DomainScores, GivenSpan, Head, Labels, Scores, likeliest};

/// A mention, in bytes of the note.
pub(super) struct Mention {
    pub range: Range<usize>,
    /// An index into the bundle's concepts.
    pub concept: usize,
    pub attributes: Attributes,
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

/// The scores of one sentence, with what it takes to read them.
pub(super) struct Reading<'a> {
    pub scores: &'a Scores,
    pub labels: &'a Labels,
    pub decoding: &'a Decoding,
    /// The byte of the note at which the scored text starts.
    pub start: usize,
}

impl Reading<'_> {
    /// For each word, the probabilities of its tags. Its first token speaks for it, so that no mention starts
    /// or ends inside a word.
    pub fn tags(&self) -> Vec<Vec<f32>> {
        let first_tokens = self.scores.words.iter().map(|word| word.tokens.start..word.tokens.start + 1);
        first_tokens.map(|token| self.scores.probabilities(Head::Tags, token)).collect()
    }

    pub fn mentions(&self) -> Vec<Mention> {
        let tags = self.tags();
        spans::decode(&tags)
            .into_iter()
            .map(|words| self.mention(words.clone(), spans::confidence(&tags[words])))
            .collect()
    }

    /// Judges the concept and the attributes of words that someone else has found.
    pub fn given(&self, span: &GivenSpan) -> Option<Mention> {
        let words = &self.scores.words;
        let first = words.partition_point(|word| word.bytes.end <= span.bytes.start);
        let words = first..words.partition_point(|word| word.bytes.start < span.bytes.end);
        let judged = (!words.is_empty()).then(|| self.mention(words, 1.0))?;
        Some(Mention {
            range: self.start + span.bytes.start..self.start + span.bytes.end,
            concept: span.concept.unwrap_or(judged.concept),
            confidence: rounded(span.confidence),
            ..judged
        })
    }

    /// `sureness` is the probability that these words are a mention at all.
    pub fn mention(&self, words: Range<usize>, sureness: f32) -> Mention {
        let best = |head| likeliest(&self.probabilities(head, &words));
        let concepts = self.probabilities(Head::Concept, &words);
        let concept = likeliest(&concepts);
        Mention {
            range: self.bytes(&words),
            concept,
            attributes: Attributes {
                status: self.labels.status[best(Head::Status)],
                temporality: self.labels.temporality[best(Head::Temporality)],
                experiencer: self.labels.experiencer[best(Head::Experiencer)],
            },
            confidence: rounded(self.decoding.symptom_calibration.apply(sureness * concepts[concept])),
            cue: None,
        }
    }

    pub fn probabilities(&self, head: Head, words: &Range<usize>) -> Vec<f32> {
        let all = &self.scores.words;
        self.scores.probabilities(head, all[words.start].tokens.start..all[words.end - 1].tokens.end)
    }

    /// Where these words lie in the note.
    pub fn bytes(&self, words: &Range<usize>) -> Range<usize> {
        let all = &self.scores.words;
        self.start + all[words.start].bytes.start..self.start + all[words.end - 1].bytes.end
    }

    pub fn tones(&self) -> Vec<Tone> {
        let domains = self.labels.domain.iter().zip(&self.scores.domains);
        domains.filter_map(|(&domain, scores)| self.tone(domain, scores)).collect()
    }

    fn tone(&self, domain: Domain, scored: &DomainScores) -> Option<Tone> {
        let (&elsewhere, polarities) = scored.probabilities.split_first()?;
        if 1.0 - elsewhere < self.decoding.least_domain {
            return None;
        }
        let mut scores = ByPolarity::default();
        for (&polarity, probability) in self.labels.polarity.iter().zip(polarities) {
            *scores.of(polarity) = rounded(probability / (1.0 - elsewhere));
        }
        let best = likeliest(polarities);
        let calibrated = self.decoding.sentiment_calibration.apply(polarities[best]);
        let confidence = rounded(if scored.is_the_bundles { calibrated } else { polarities[best] });
        Some(Tone { domain, polarity: self.labels.polarity[best], confidence, scores })
    }
}

pub(super) fn rounded(value: f32) -> f32 {
    (value * 1e4).round() / 1e4
}
