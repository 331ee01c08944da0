//! Counts that add up over notes, and the scores that follow from them.

use std::ops::AddAssign;

const BINS: usize = 10;

/// How often something was labelled, found, and both.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Counts {
    pub labelled: usize,
    pub found: usize,
    pub right: usize,
}

impl Counts {
    pub fn add(&mut self, is_labelled: bool, is_found: bool, agrees: bool) {
        self.labelled += usize::from(is_labelled);
        self.found += usize::from(is_found);
        self.right += usize::from(is_labelled && is_found && agrees);
    }

    pub fn f1(self) -> Option<f64> {
        share(2 * self.right, self.labelled + self.found)
    }
}

impl AddAssign for Counts {
    fn add_assign(&mut self, other: Self) {
        self.labelled += other.labelled;
        self.found += other.found;
        self.right += other.right;
    }
}

/// For each tenth of the range of confidence: the events, how many were right, and the sum of their confidences.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Reliability(pub [(usize, usize, f64); BINS]);

impl Reliability {
    pub fn add(&mut self, confidence: f32, is_right: bool) {
        let bin = &mut self.0[((confidence * BINS as f32) as usize).min(BINS - 1)];
        *bin = (bin.0 + 1, bin.1 + usize::from(is_right), bin.2 + f64::from(confidence));
    }

    /// The expected calibration error.
    fn error(&self) -> Option<f64> {
        let events: usize = self.0.iter().map(|bin| bin.0).sum();
        let gaps: f64 = self.0.iter().map(|&(_, right, confidence)| (right as f64 - confidence).abs()).sum();
        (events > 0).then(|| gaps / events as f64)
    }
}

impl AddAssign for Reliability {
    fn add_assign(&mut self, other: Self) {
        for (bin, other) in self.0.iter_mut().zip(other.0) {
            *bin = (bin.0 + other.0, bin.1 + other.1, bin.2 + other.2);
        }
    }
}

#[derive(Debug, Clone, Default)]
pub(super) struct Tally {
    pub notes: usize,
    pub exact: Counts,
    pub partial: Counts,
    pub concept: Counts,
    pub absent: Counts,
    pub past: Counts,
    pub other: Counts,
    pub active: Counts,
    pub domain: Counts,
    pub domain_and_polarity: Counts,
    /// In the order of `Polarity::ALL`.
    pub polarities: [Counts; 3],
    /// Notes with a safety mention that is current, the patient's, and present or possible.
    pub warned_notes: Counts,
    pub judged_for_warnings: usize,
    pub symptom_confidence: Reliability,
    pub sentiment_confidence: Reliability,
}

impl Tally {
    pub fn sum<'a>(tallies: impl IntoIterator<Item = &'a Self>) -> Self {
        let mut total = Self::default();
        for tally in tallies {
            total.notes += tally.notes;
            total.judged_for_warnings += tally.judged_for_warnings;
            total.exact += tally.exact;
            total.partial += tally.partial;
            total.concept += tally.concept;
            total.absent += tally.absent;
            total.past += tally.past;
            total.other += tally.other;
            total.active += tally.active;
            total.domain += tally.domain;
            total.domain_and_polarity += tally.domain_and_polarity;
            total.polarities.iter_mut().zip(tally.polarities).for_each(|(total, own)| *total += own);
            total.warned_notes += tally.warned_notes;
            total.symptom_confidence += tally.symptom_confidence;
            total.sentiment_confidence += tally.sentiment_confidence;
        }
        total
    }

    /// Each score by name; `None` where there is nothing to score.
    pub fn scores(&self) -> Vec<(&'static str, Option<f64>)> {
        let [positive, neutral, negative] = self.polarities.map(Counts::f1);
        // The mean of the figures as they are printed, so that a reader can check it.
        let polarity_sum = [positive, neutral, negative].into_iter().flatten().map(rounded).reduce(|a, b| a + b);
        let warned = self.warned_notes;
        vec![
            ("symptom_exact", self.exact.f1()),
            ("symptom_partial", self.partial.f1()),
            ("concept_accuracy", self.concept.f1()),
            ("absent", self.absent.f1()),
            ("past", self.past.f1()),
            ("other", self.other.f1()),
            ("active_symptom", self.active.f1()),
            ("domain", self.domain.f1()),
            ("positive", positive),
            ("neutral", neutral),
            ("negative", negative),
            ("polarity_macro", polarity_sum.map(|sum| sum / 3.0)),
            ("domain_and_polarity", self.domain_and_polarity.f1()),
            ("safety_caught", share(warned.right, warned.labelled)),
            ("safety_false", share(warned.found - warned.right, self.judged_for_warnings - warned.labelled)),
            ("symptom_calibration_error", self.symptom_confidence.error()),
            ("sentiment_calibration_error", self.sentiment_confidence.error()),
        ]
    }
}

pub(super) fn share(part: usize, whole: usize) -> Option<f64> {
    (whole > 0).then(|| part as f64 / whole as f64)
}

/// To three decimals, from the exact value: scaling by 1,000 first would round twice.
pub(super) fn rounded(value: f64) -> f64 {
    format!("{value:.3}").parse().expect("a number")
}
