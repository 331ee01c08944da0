//! What the splitter knows about words: abbreviations, sentence starters, joiners and form answers.

use std::collections::{HashMap, HashSet};

use crate::rules::Rules;

/// Longer tokens are never looked up, which keeps splitting linear in a text without spaces.
const LONGEST_WORD: usize = 40;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Abbreviation {
    NeverEnds,
    BeforeName,
    MayEnd,
}

#[derive(Debug, Default)]
pub(super) struct Vocabulary {
    abbreviations: HashMap<String, Abbreviation>,
    starters: HashSet<String>,
    joiners: HashSet<String>,
    answers: Vec<String>,
}

impl Vocabulary {
    pub fn new(rules: &Rules) -> Self {
        let fold = |word: &String| word.trim().trim_end_matches('.').to_lowercase();
        let mut vocabulary = Self::default();
        for file in &rules.abbreviations {
            for (words, kind) in [
                (&file.never_end, Abbreviation::NeverEnds),
                (&file.before_name, Abbreviation::BeforeName),
                (&file.may_end, Abbreviation::MayEnd),
            ] {
                vocabulary.abbreviations.extend(words.iter().map(|word| (fold(word), kind)));
            }
        }
        for file in &rules.sentence_words {
            vocabulary.starters.extend(file.starters.iter().map(fold));
            vocabulary.joiners.extend(file.joiners.iter().map(fold));
            vocabulary.answers.extend(file.answers.iter().map(fold).filter(|answer| !answer.is_empty()));
        }
        vocabulary.answers.sort_by_key(|answer| std::cmp::Reverse(answer.len()));
        vocabulary
    }

    /// The kind of abbreviation that ends `text`, which is given without the final stop.
    pub fn abbreviation_ending(&self, text: &str) -> Option<Abbreviation> {
        let token = last_token(text, |c| c.is_alphanumeric() || matches!(c, '.' | '/' | '\'' | '’'));
        // The dose in "5mg" and "q.4h" says nothing about the unit.
        let word = token.trim_start_matches(|c: char| !c.is_alphabetic()).to_lowercase();
        if let Some(&kind) = self.abbreviations.get(&word) {
            return Some(kind);
        }
        let short = |part: &str| (1..=2).contains(&part.len());
        if word.contains('.') && word.split('.').all(short) && word.ends_with(char::is_alphabetic) {
            return Some(Abbreviation::MayEnd);
        }
        (token.len() == 1 && word.len() == 1).then_some(Abbreviation::BeforeName)
    }

    pub fn is_starter(&self, word: &str) -> bool {
        self.starters.contains(&word.to_lowercase())
    }

    /// Whether `text` stops at a word that no sentence ends in.
    pub fn ends_in_joiner(&self, text: &str) -> bool {
        let word = last_token(text, |c| !c.is_whitespace());
        let before = text[..text.len() - word.len()].trim_end();
        // "SI: denies" is a whole form line, and "pod A" ends in a name.
        let is_answer = before.ends_with([':', '-', '?', '=']) || word == "A";
        !is_answer && self.joiners.contains(&word.to_lowercase())
    }

    /// What follows the form answer that `text` starts with, if it does.
    pub fn after_answer<'a>(&self, text: &'a str) -> Option<&'a str> {
        self.answers.iter().find_map(|answer| {
            let (start, rest) = text.split_at_checked(answer.len())?;
            let whole_word = !rest.starts_with(|c: char| c.is_alphanumeric() || c == '/');
            (start.eq_ignore_ascii_case(answer) && whole_word).then_some(rest)
        })
    }
}

/// The run of `allowed` characters that `text` ends with.
pub(super) fn last_token(text: &str, allowed: impl Fn(char) -> bool) -> &str {
    let run = text.char_indices().rev().take(LONGEST_WORD).take_while(|&(_, c)| allowed(c));
    &text[run.last().map_or(text.len(), |(at, _)| at)..]
}

/// The run of `allowed` characters that `text` starts with.
pub(super) fn first_token(text: &str, allowed: impl Fn(char) -> bool) -> &str {
    let run = text.char_indices().take(LONGEST_WORD).take_while(|&(_, c)| allowed(c));
    &text[..run.last().map_or(0, |(at, c)| at + c.len_utf8())]
}
