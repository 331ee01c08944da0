//! Cuts HL7 v2 into its messages, without MLLP's framing and the segments of batches.

use std::collections::VecDeque;

use memchr::memmem;

use super::source::{Line, Source};
use super::{Content, Part};

/// CR, LF, and MLLP's start and end of a message.
pub(super) const LINE_ENDS: &[u8] = b"\r\n\x0b\x1c";

/// Whether a line starts a message, a batch or a file. "BHS---" does not.
fn is_header(line: &[u8]) -> bool {
    matches!(line, [b'M', b'S', b'H', signs @ ..] | [b'F' | b'B', b'H', b'S', signs @ ..] if matches!(signs, [a, b, c, d, ..]
        if [a, b, c].iter().all(|sign| sign.is_ascii_punctuation() && !b".-()".contains(sign))
            && d.is_ascii_punctuation() && a != b && b != c && a != c))
}

fn words(line: &[u8]) -> &[u8] {
    let line = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line);
    &line[line.iter().take_while(|byte| byte.is_ascii_control() || **byte == b' ').count()..]
}

pub(super) fn has_header(head: &[u8]) -> bool {
    head.split(|byte| LINE_ENDS.contains(byte)).any(|line| is_header(words(line)))
}

pub(super) struct Messages<'a> {
    source: Source<'a>,
    /// The message so far, and its first line.
    open: Option<(usize, Vec<u8>)>,
    finished: VecDeque<Part>,
}

impl<'a> Messages<'a> {
    pub fn new(source: Source<'a>) -> Self {
        Self { source, open: None, finished: VecDeque::new() }
    }

    fn close(&mut self) {
        let part = |(line, bytes)| Part::bounded(Some(line), bytes, self.source.limit, Content::Hl7);
        self.finished.extend(self.open.take().map(part));
    }

    /// Files that were joined with no line end between them have an MSH in the middle of a line.
    fn take_line(&mut self, Line { number, bytes }: Line) {
        let content = bytes.strip_suffix(b"\x1c").unwrap_or(&bytes);
        let is_glued = |&at: &usize| at > 0 && content[at..].starts_with(b"MSH|^~\\");
        let mut start = 0;
        for end in memmem::find_iter(content, b"MSH").filter(is_glued).chain([content.len()]) {
            let piece = &content[start..end];
            self.take(number, piece.strip_suffix("\u{feff}".as_bytes()).unwrap_or(piece));
            start = end;
        }
        if content.len() < bytes.len() {
            self.close();
        }
    }

    fn take(&mut self, number: usize, line: &[u8]) {
        let words = words(line);
        let delimiter = self.open.as_ref().and_then(|(_, open)| open.get(3));
        let is_trailer = matches!(words.get(..3), Some(b"BTS" | b"FTS"))
            && words.get(3).is_none_or(|next| next.is_ascii_control() || delimiter.is_none_or(|own| own == next));
        if is_header(words) || is_trailer {
            self.close();
            self.open = words.starts_with(b"MSH").then(|| (number, words.to_vec()));
            return;
        }
        match &mut self.open {
            Some((_, open)) if open.len() > self.source.limit => {}
            // A vertical tab is a line break within a text, or the start of the next frame.
            Some((_, open)) => open.extend(
                line.iter()
                    .filter(|byte| !b"\x02\x03\x1a".contains(byte))
                    .map(|&byte| if byte == 0x0b { b'\n' } else { byte }),
            ),
            None if words.is_empty() => {}
            None => self.open = Some((number, words.to_vec())),
        }
    }
}

impl Iterator for Messages<'_> {
    type Item = Part;

    fn next(&mut self) -> Option<Part> {
        while self.finished.is_empty() {
            match self.source.line() {
                Ok(Some(line)) => self.take_line(line),
                Ok(None) => {
                    self.close();
                    break;
                }
                Err(rejection) => {
                    let line = self.open.take().map_or(self.source.number(), |(line, _)| line);
                    return Some(Part { line: Some(line), content: Err(rejection) });
                }
            }
        }
        self.finished.pop_front()
    }
}
