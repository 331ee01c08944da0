//! Finds the most probable mentions in a sentence from the tags of its words.

use std::ops::Range;

const OUTSIDE: usize = 0;
const BEGIN: usize = 1;
const INSIDE: usize = 2;

/// Viterbi decoding over each word's probabilities of (outside, begin, inside), where a mention must begin
/// before it goes on. Returns ranges of words.
pub(super) fn decode(words: &[Vec<f32>]) -> Vec<Range<usize>> {
    let mut best = [0.0, f32::NEG_INFINITY, f32::NEG_INFINITY];
    let mut came_from = Vec::with_capacity(words.len());
    for probabilities in words {
        let any = likeliest(&best);
        let previous = [any, any, BEGIN + likeliest(&best[BEGIN..])];
        best = [OUTSIDE, BEGIN, INSIDE].map(|tag| best[previous[tag]] + probabilities[tag].max(f32::MIN_POSITIVE).ln());
        came_from.push(previous);
    }
    let mut spans = Vec::new();
    let (mut tag, mut end) = (likeliest(&best), words.len());
    for (word, previous) in came_from.iter().enumerate().rev() {
        if tag == BEGIN {
            spans.push(word..end);
        }
        if tag != INSIDE {
            end = word;
        }
        tag = previous[tag];
    }
    spans.reverse();
    spans
}

/// The mean probability that these words are in a mention.
pub(super) fn confidence(words: &[Vec<f32>]) -> f32 {
    words.iter().map(|probabilities| 1.0 - probabilities[OUTSIDE]).sum::<f32>() / words.len() as f32
}

/// The index of the largest value, the first on a tie.
pub(super) fn likeliest(values: &[f32]) -> usize {
    (0..values.len()).fold(0, |best, index| if values[index] > values[best] { index } else { best })
}

#[cfg(test)]
mod tests {
    use super::decode;

    #[test]
    fn adjacent_mentions_stay_apart() {
        let (outside, begin, inside) = (vec![0.8, 0.1, 0.1], vec![0.1, 0.8, 0.1], vec![0.1, 0.1, 0.8]);
        assert_eq!(decode(&[begin.clone(), inside, begin.clone(), outside, begin]), [0..2, 2..3, 4..5]);
    }

    #[test]
    fn a_word_that_is_surely_inside_gets_a_beginning() {
        let words = [vec![0.9, 0.05, 0.05], vec![0.55, 0.4, 0.05], vec![0.01, 0.01, 0.98], vec![0.9, 0.05, 0.05]];
        assert_eq!(decode(&words), vec![1..3]);
    }
}
