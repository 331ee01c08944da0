//! Cuts a sentence into tokens, and the tokens into overlapping windows that the model can take.

use std::ops::Range;

use tokenizers::Tokenizer;

use super::bundle::Bundle;
use crate::{Error, Result};

/// A word or a punctuation mark.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Word {
    /// Its bytes in the sentence.
    pub bytes: Range<usize>,
    /// Its tokens among those of the sentence.
    pub tokens: Range<usize>,
}

/// One input of the model: `[CLS] part of the sentence [SEP] section`.
pub(super) struct Window {
    pub ids: Vec<i64>,
    /// The positions in `ids` whose results are used. Over all windows they cover each token once.
    pub kept: Range<usize>,
    /// The number in the sentence of the first kept token.
    pub first_token: usize,
}

pub(super) struct Encoder {
    tokenizer: Tokenizer,
    start: i64,
    separator: i64,
    window_tokens: usize,
    overlap_tokens: usize,
}

impl Encoder {
    pub fn new(bundle: &Bundle) -> Result<Self> {
        let invalid = |error: tokenizers::Error| Error::Config(format!("tokenizer.json: {error}"));
        let mut tokenizer = Tokenizer::from_bytes(&bundle.tokenizer).map_err(invalid)?;
        // A tokenizer file may ask for both, and truncation would drop the end of a sentence.
        tokenizer.with_padding(None).with_truncation(None).map_err(invalid)?;
        let (start, separator) = (bundle.manifest.start_token, bundle.manifest.separator_token);
        let (window_tokens, overlap_tokens) = (bundle.manifest.window_tokens, bundle.manifest.overlap_tokens);
        Ok(Self { tokenizer, start, separator, window_tokens, overlap_tokens })
    }

    /// The ids that follow a sentence of this section. The section's first token tells enough, and is fast.
    pub fn suffix(&self, context: &str) -> Result<Vec<i64>> {
        let section = tokenize(&self.tokenizer, context, false)?.get_ids().first().map(|&id| i64::from(id));
        Ok([self.separator].into_iter().chain(section).collect())
    }

    pub fn encode(&self, suffix: &[i64], sentence: &str) -> Result<(Vec<Word>, Vec<Window>)> {
        let encoding = tokenize(&self.tokenizer, sentence, false)?;
        let (ids, words) = (encoding.get_ids(), words(sentence, encoding.get_offsets(), encoding.get_word_ids()));
        let room = self.window_tokens - 1 - suffix.len();
        let tokens = words.last().map_or(0, |word| word.tokens.end);
        let windows = cover(tokens, room, self.overlap_tokens).into_iter().map(|(seen, kept)| {
            let sentence = ids[seen.clone()].iter().map(|&id| i64::from(id));
            let position = |token: usize| 1 + token - seen.start;
            Window {
                ids: [self.start].into_iter().chain(sentence).chain(suffix.iter().copied()).collect(),
                kept: position(kept.start)..position(kept.end),
                first_token: kept.start,
            }
        });
        Ok((words, windows.collect()))
    }
}

pub(super) fn tokenize(tokenizer: &Tokenizer, text: &str, add_special_tokens: bool) -> Result<tokenizers::Encoding> {
    // The tokenizer's own message could quote the text.
    tokenizer.encode(text, add_special_tokens).map_err(|_| Error::Inference("the tokenizer failed".into()))
}

/// Groups the tokens of `text`. Some tokenizers count the space before a word, or the mark after it, as part of it.
pub(super) fn words(text: &str, offsets: &[(usize, usize)], word_ids: &[Option<u32>]) -> Vec<Word> {
    let is_mark = |c: char| c.is_ascii_punctuation();
    let mut words: Vec<Word> = Vec::new();
    for (token, &(start, end)) in offsets.iter().enumerate() {
        let letters = text.get(start..end).unwrap_or_default().trim_start();
        let start = end - letters.len();
        let goes_on = |word: &Word| {
            let touches = word_ids[word.tokens.start] == word_ids[token];
            touches && !letters.starts_with(is_mark) && !text[word.bytes.clone()].ends_with(is_mark)
        };
        match words.last_mut() {
            _ if letters.is_empty() => {}
            // One character, such as "☒", can become several words.
            Some(word) if start < word.bytes.end || goes_on(word) => {
                (word.bytes.end, word.tokens.end) = (end.max(word.bytes.end), token + 1);
            }
            _ => words.push(Word { bytes: start..end, tokens: token..token + 1 }),
        }
    }
    words
}

/// For each window, the tokens that it sees and those that it decides.
fn cover(tokens: usize, room: usize, overlap: usize) -> Vec<(Range<usize>, Range<usize>)> {
    // Cues such as "denies" mostly come first, so a token gets more of the overlap on its left.
    let lookahead = overlap / 4;
    let mut windows = Vec::new();
    let (mut start, mut decided) = (0, 0);
    while decided < tokens {
        let end = tokens.min(start + room);
        let kept = decided..if end == tokens { end } else { end - lookahead };
        decided = kept.end;
        windows.push((start..end, kept));
        start += room - overlap;
    }
    windows
}

#[cfg(test)]
mod tests {
    use super::cover;

    #[test]
    fn windows_decide_every_token_once_and_with_context() {
        for tokens in 0..700 {
            let windows = cover(tokens, 120, 48);
            let decided: Vec<usize> = windows.iter().flat_map(|(_, kept)| kept.clone()).collect();
            assert_eq!(decided, (0..tokens).collect::<Vec<_>>());
            for (seen, kept) in windows {
                assert!(seen.len() <= 120);
                assert!(seen.start == 0 || kept.start - seen.start == 36);
                assert!(seen.end == tokens || seen.end - kept.end == 12);
            }
        }
    }
}
