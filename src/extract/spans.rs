//! Finds the most probable mentions in a sentence from the tags of its words.

use std::ops::Range;

use crate::model::likeliest;

const OUTSIDE: usize = 0;
const BEGIN: usize = 1;
const INSIDE: usize = 2;
/// The log odds against one mention starting right where another ends. Mostly a mark or "and" parts them.
const ADJACENT: f32 = -3.0;

/// Viterbi decoding over each word's probabilities of (outside, begin, inside), where a mention must begin
/// before it goes on. Returns ranges of words.
pub(super) fn decode(words: &[Vec<f32>]) -> Vec<Range<usize>> {
    let mut best = [0.0, f32::NEG_INFINITY, f32::NEG_INFINITY];
    let mut came_from = Vec::with_capacity(words.len());
    for probabilities in words {
        let before_begin = [best[OUTSIDE], best[BEGIN] + ADJACENT, best[INSIDE] + ADJACENT];
        let previous = [likeliest(&best), likeliest(&before_begin), BEGIN + likeliest(&best[BEGIN..])];
        let before = [best, before_begin, best];
        best = [OUTSIDE, BEGIN, INSIDE]
            .map(|tag| before[tag][previous[tag]] + probabilities[tag].max(f32::MIN_POSITIVE).ln());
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

#[cfg(test)]
mod tests {
    use super::decode;

    #[test]
    fn adjacent_mentions_stay_apart() {
        let (outside, begin, inside) = (vec![0.8, 0.1, 0.1], vec![0.01, 0.98, 0.01], vec![0.01, 0.01, 0.98]);
        assert_eq!(decode(&[begin.clone(), inside, begin.clone(), outside, begin]), [0..2, 2..3, 4..5]);
    }

    #[test]
    fn a_word_that_is_surely_inside_gets_a_beginning() {
        let words = [vec![0.9, 0.05, 0.05], vec![0.55, 0.4, 0.05], vec![0.01, 0.01, 0.98], vec![0.9, 0.05, 0.05]];
        assert_eq!(decode(&words), vec![1..3]);
    }
}
