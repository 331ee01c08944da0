//! Sections and sentences of clinical text.
//!
//! Splitting takes linear time. Sentences are exact slices, in order, and every character that is not
//! white space lies in exactly one of them. A run-in heading belongs to the sentence that it opens.

mod layout;
mod lines;
mod sections;
mod sentences;
mod vocabulary;

use std::ops::Range;

pub(crate) use layout::{EMPTY_BOX, TICKED_BOX};
pub use sentences::LONGEST_SENTENCE;

use crate::rules::Rules;

/// A sentence of a note. Its ranges are in bytes.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Sentence<'a> {
    /// Where the sentence lies in the note.
    pub range: Range<usize>,
    /// The id of its section in `sections.toml`; `other` under an unlisted heading.
    pub section: Option<&'a str>,
    /// For an item of a list, the line that introduces the list: "Denies:".
    pub lead_in: Option<Range<usize>>,
}

impl Sentence<'_> {
    /// The bytes of the note's `text` that the model reads. A bullet is left out, since "-SI" is a denial
    /// and the model can't tell it from "- SI"; so is a sentence without letters, such as a ruled line.
    pub fn body(&self, text: &str) -> Range<usize> {
        let words = &text[self.range.clone()];
        let body = if words.contains(char::is_alphabetic) { layout::without_bullet(words) } else { "" };
        self.range.end - body.len()..self.range.end
    }

    /// The words for the section, which the model reads along with the sentence.
    pub fn context(&self) -> String {
        // An item repeats its heading in its own text, and the model needs only the section around it.
        self.section.and_then(|id| id.split('.').next()).unwrap_or_default().replace('_', " ")
    }
}

/// Splits notes into sentences and finds their sections.
#[derive(Debug)]
pub struct Splitter {
    vocabulary: vocabulary::Vocabulary,
    headings: sections::Headings,
}

impl Splitter {
    /// A splitter that follows `rules`.
    pub fn new(rules: &Rules) -> Self {
        Self { vocabulary: vocabulary::Vocabulary::new(rules), headings: sections::Headings::new(rules) }
    }

    /// The bytes that a list marker and a listed run-in heading take at the start of a sentence.
    pub(crate) fn heading_length(&self, sentence: &str) -> usize {
        let after_heading = layout::prompt(sentence).filter(|(label, _)| self.headings.is_heading(label));
        let words = layout::undecorated(after_heading.map_or(sentence, |(_, rest)| rest));
        words.as_ptr().addr() - sentence.as_ptr().addr()
    }

    /// The sentences of `text`.
    pub fn split(&self, text: &str) -> Vec<Sentence<'_>> {
        let mut tracker = sections::Tracker::new(&self.headings);
        let mut found = Vec::new();
        let mut lead_in = None;
        for line in lines::unwrap(text, &self.vocabulary, &self.headings) {
            let line_text = &text[line.range.clone()];
            if line.starts_paragraph || !layout::is_list_item(line_text) {
                lead_in = None;
            }
            tracker.start_line(line.starts_paragraph);
            for piece in sentences::split(line_text, &self.vocabulary, &self.headings) {
                let (opens_line, closes_line) = (piece.start == 0, piece.end == line_text.len());
                let range = line.range.start + piece.start..line.range.start + piece.end;
                let sentence = &line_text[piece];
                let opens_paragraph = opens_line && line.starts_paragraph;
                let section = tracker.advance(sentence, sections::Place { opens_paragraph, opens_line, closes_line });
                found.push(Sentence { range: range.clone(), section, lead_in: lead_in.clone().filter(|_| opens_line) });
                if closes_line && sentence.ends_with(':') {
                    lead_in = Some(range);
                }
            }
        }
        found
    }
}

/// `range` without the white space at its ends.
fn trimmed(text: &str, range: Range<usize>) -> Range<usize> {
    let start = range.end - text[range.clone()].trim_start().len();
    start..start + text[start..range.end].trim_end().len()
}

/// Turns byte offsets into offsets in code points, in time linear in the distance between calls.
#[derive(Debug)]
pub struct CodePoints<'a> {
    text: &'a str,
    byte: usize,
    count: usize,
}

impl<'a> CodePoints<'a> {
    /// Starts at the beginning of `text`.
    pub fn new(text: &'a str) -> Self {
        Self { text, byte: 0, count: 0 }
    }

    /// The same stretch of text as `bytes`.
    pub fn span(&mut self, bytes: &Range<usize>) -> crate::event::Span {
        crate::event::Span { start: self.offset(bytes.start), end: self.offset(bytes.end) }
    }

    fn offset(&mut self, byte: usize) -> usize {
        if byte >= self.byte {
            self.count += self.text[self.byte..byte].chars().count();
        } else {
            self.count -= self.text[byte..self.byte].chars().count();
        }
        self.byte = byte;
        self.count
    }
}
