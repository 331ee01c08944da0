//! What the model says of one sentence.

use std::ops::Range;

use super::Word;
use super::bundle::Labels;
use super::session::{Logits, TOKEN_HEADS};
use super::tokens::Window;
use crate::{Error, Result};

/// The heads that score each token, in the order of `TOKEN_HEADS`.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Head {
    /// Outside a mention, at its beginning, or inside it.
    Tags,
    Concept,
    Status,
    Temporality,
    Experiencer,
}

pub(crate) struct Scores {
    pub words: Vec<Word>,
    /// For each head, the number of classes and a row of logits for each token.
    by_token: [(usize, Vec<f32>); TOKEN_HEADS.len()],
    pub domains: Vec<DomainScores>,
    /// The probability of a safety concept that is current, the patient's, and present or possible.
    pub warning: f32,
}

#[derive(Clone)]
pub(crate) struct DomainScores {
    /// Of "not in this domain", and of each polarity.
    pub probabilities: Vec<f32>,
    /// False if they come from a site's own classifier, to which the bundle's calibration does not apply.
    pub is_the_bundles: bool,
}

impl Scores {
    pub(super) fn new(words: Vec<Word>, labels: &Labels) -> Self {
        let tokens = words.last().map_or(0, |word| word.tokens.end);
        let classes =
            [3, labels.concept.len(), labels.status.len(), labels.temporality.len(), labels.experiencer.len()];
        let mut no_domain = vec![0.0; 1 + labels.polarity.len()];
        no_domain[0] = 1.0;
        let mut by_token = classes.map(|classes| (classes, vec![0.0; classes * tokens]));
        // The tokens of a window that is skipped stay outside all mentions.
        by_token[Head::Tags as usize].1.iter_mut().step_by(3).for_each(|outside| *outside = 30.0);
        let domains = vec![DomainScores { probabilities: no_domain, is_the_bundles: true }; labels.domain.len()];
        Self { words, by_token, domains, warning: 0.0 }
    }

    /// Takes in the results for one window, which is row number `row` of `rows`, if it is relevant enough.
    pub(super) fn add(
        &mut self,
        window: &Window,
        logits: &Logits,
        row: usize,
        rows: usize,
        least_relevance: f32,
    ) -> Result<()> {
        if finite(row_of(&logits.relevance, row, rows, 1)?)?[0] < least_relevance {
            return Ok(());
        }
        self.warning = self.warning.max(finite(row_of(&logits.warning, row, rows, 1)?)?[0]);
        for ((classes, stored), output) in self.by_token.iter_mut().zip(&logits.by_token) {
            let values = &row_of(output, row, rows, logits.width * *classes)?;
            let kept = finite(&values[window.kept.start * *classes..window.kept.end * *classes])?;
            stored[window.first_token * *classes..][..kept.len()].copy_from_slice(kept);
        }
        let classes = self.domains.first().map_or(1, |domain| domain.probabilities.len());
        let values = finite(row_of(&logits.domains, row, rows, self.domains.len() * classes)?)?;
        for (stored, logits) in self.domains.iter_mut().zip(values.chunks_exact(classes)) {
            // The window that is surest of a domain speaks for the sentence.
            let probabilities = softmax(logits.to_vec());
            if probabilities[0] <= stored.probabilities[0] {
                stored.probabilities = probabilities;
            }
        }
        Ok(())
    }

    /// The probability of each class of `head`, from the mean of the logits of `tokens`.
    pub fn probabilities(&self, head: Head, tokens: Range<usize>) -> Vec<f32> {
        let (classes, logits) = &self.by_token[head as usize];
        let mut mean = vec![0.0; *classes];
        for row in logits[tokens.start * classes..tokens.end * classes].chunks_exact(*classes) {
            mean.iter_mut().zip(row).for_each(|(mean, logit)| *mean += logit / tokens.len() as f32);
        }
        softmax(mean)
    }
}

fn row_of(output: &ort::value::DynValue, row: usize, rows: usize, length: usize) -> Result<&[f32]> {
    match output.try_extract_tensor::<f32>() {
        Ok((_, values)) if values.len() == rows * length => Ok(&values[row * length..][..length]),
        _ => Err(Error::Inference("the graph's outputs do not fit the labels in its manifest".into())),
    }
}

/// An overflow on a GPU must not pass for "nothing found".
pub(super) fn finite(values: &[f32]) -> Result<&[f32]> {
    let is_finite = values.iter().all(|value| value.is_finite());
    is_finite.then_some(values).ok_or_else(|| Error::Inference("the model gave a score that is no number".into()))
}

pub(super) fn softmax(mut logits: Vec<f32>) -> Vec<f32> {
    let top = logits.iter().copied().fold(f32::MIN, f32::max);
    logits.iter_mut().for_each(|logit| *logit = (*logit - top).exp());
    let total: f32 = logits.iter().sum();
    logits.iter_mut().for_each(|value| *value /= total);
    logits
}

/// The index of the largest value, the first on a tie.
pub(crate) fn likeliest(values: &[f32]) -> usize {
    (0..values.len()).fold(0, |best, index| if values[index] > values[best] { index } else { best })
}
