//! Keeps a suicide or violence warning from being lost to a close call.
//!
//! A warning is a safety concept that is current, the patient's, and present or possible. Each of those is
//! decided apart, and an oblique remark spreads its weight over many words, so the likeliest reading can miss
//! one. The model therefore also judges the sentence as a whole, against a threshold chosen for recall.

use std::ops::Range;

use super::concepts::Concept;
use super::findings::{Mention, Reading, rounded};
use super::spans;
use crate::labels::{Attributes, Experiencer, SAFETY_GROUP, Status, Temporality};
use crate::model::{Head, likeliest};

/// A neighbouring word joins a warning if it has this share of the best word's score.
const NEIGHBOUR_SHARE: f32 = 0.3;

pub(super) fn is_warning(mention: &Mention, concepts: &[Concept]) -> bool {
    mention.attributes.may_be_active() && concepts[mention.concept].group == SAFETY_GROUP
}

/// Gives a warning to a sentence that seems to hold one, though none of its `mentions` is. In doubt it is `possible`.
pub(super) fn rescue(reading: &Reading, mentions: &mut Vec<Mention>, concepts: &[Concept]) {
    // The threshold is for the geometric mean of the sentence's probability and its best word's.
    let least_product = reading.decoding.least_warning.powi(2);
    if reading.scores.warning < least_product || mentions.iter().any(|m| is_warning(m, concepts)) {
        return;
    }
    let tags = reading.tags();
    let sureness = |words: &Range<usize>| spans::confidence(&tags[words.clone()]);
    let score = |word: Range<usize>| sureness(&word) * chance_of_warning(reading, &word, concepts);
    let scores: Vec<f32> = (0..tags.len()).map(|word| score(word..word + 1)).collect();
    let best = likeliest(&scores);
    let Some(top) = scores.get(best).filter(|&top| top * reading.scores.warning >= least_product) else { return };
    let least = top * NEIGHBOUR_SHARE;

    let owner = |word: usize| mentions.iter().position(|m| m.range.contains(&reading.bytes(&(word..word + 1)).start));
    let joins = |&word: &usize| owner(word) == owner(best) && (owner(best).is_some() || scores[word] >= least);
    let words = best - (0..best).rev().take_while(joins).count()..best + (best..scores.len()).take_while(joins).count();

    let safety = of_safety(reading.probabilities(Head::Concept, &words), concepts);
    let concept = likeliest(&safety);
    let is_affirmed = reading.mention(words.clone(), 1.0).attributes.status == Status::Present;
    let status = if is_affirmed && reading.scores.warning > 0.5 { Status::Present } else { Status::Possible };
    let warning = Mention {
        range: reading.bytes(&words),
        concept,
        attributes: Attributes { status, ..Attributes::default() },
        confidence: rounded(reading.decoding.symptom_calibration.apply(sureness(&words) * safety[concept])),
        cue: None,
    };
    put(warning, mentions);
}

/// Adds a warning to `mentions`, in place of those that it overlaps.
pub(super) fn put(warning: Mention, mentions: &mut Vec<Mention>) {
    mentions.retain(|mention| mention.range.end <= warning.range.start || mention.range.start >= warning.range.end);
    mentions.insert(mentions.partition_point(|mention| mention.range.start < warning.range.start), warning);
}

fn of_safety(mut probabilities: Vec<f32>, concepts: &[Concept]) -> Vec<f32> {
    let others = probabilities.iter_mut().zip(concepts).filter(|(_, concept)| concept.group != SAFETY_GROUP);
    others.for_each(|(probability, _)| *probability = 0.0);
    probabilities
}

/// The probability that a mention of these words would be a warning.
fn chance_of_warning(reading: &Reading, words: &Range<usize>, concepts: &[Concept]) -> f32 {
    fn share<T: PartialEq>(probabilities: Vec<f32>, classes: &[T], wanted: &[T]) -> f32 {
        probabilities.into_iter().zip(classes).filter(|(_, class)| wanted.contains(class)).map(|(p, _)| p).sum()
    }
    let (labels, of) = (reading.labels, |head| reading.probabilities(head, words));
    of_safety(of(Head::Concept), concepts).iter().sum::<f32>()
        * share(of(Head::Status), &labels.status, &[Status::Present, Status::Possible])
        * share(of(Head::Temporality), &labels.temporality, &[Temporality::Current])
        * share(of(Head::Experiencer), &labels.experiencer, &[Experiencer::Patient])
}
