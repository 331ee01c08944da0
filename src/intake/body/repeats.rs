//! Records often hold a note twice, in two forms, or beside a line that only points at it.

use std::collections::HashSet;
use std::sync::LazyLock;

use regex::Regex;

use crate::intake::pattern;

const LONGEST_POINTER: usize = 200;

static POINTER: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)\b(see|refer to|attach\w*|enclosed|pdf|scan\w*|image\w*|link\w*|cover)\b"));

/// Whether a text may be no more than "See attached".
pub(in crate::intake) fn is_pointer(text: &str) -> bool {
    text.len() <= LONGEST_POINTER && POINTER.is_match(text)
}

/// The texts as paragraphs, without those that only repeat what is before them.
pub(in crate::intake) fn joined(texts: impl IntoIterator<Item = String>) -> String {
    let mut texts: Vec<String> = texts.into_iter().filter(|text| !text.trim().is_empty()).collect();
    if texts.len() > 1 {
        let mut said = HashSet::new();
        texts.retain(|text| {
            let before = said.len();
            said.extend(pairs(text));
            before == 0 || said.len() > before
        });
    }
    texts.join("\n\n")
}

/// Each word with the one after it, or the only word.
fn pairs(text: &str) -> Vec<String> {
    let words: Vec<&str> = text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
    words.windows(words.len().clamp(1, 2)).map(|pair| pair.join(" ")).collect()
}
