//! Cuts HL7 v2 into its messages, without MLLP's framing and the segments of batches.

use super::source::Source;
use super::{Content, Part};

/// CR, LF, and MLLP's start and end of a message.
pub(super) const LINE_ENDS: &[u8] = b"\r\n\x0b\x1c";

pub(super) struct Messages<'a> {
    source: Source<'a>,
    /// The message so far, and its first line.
    open: Option<(usize, Vec<u8>)>,
}

impl<'a> Messages<'a> {
    pub fn new(source: Source<'a>) -> Self {
        Self { source, open: None }
    }

    fn close(&mut self) -> Option<Part> {
        self.open.take().map(|(line, bytes)| Part::bounded(Some(line), bytes, self.source.limit, Content::Hl7))
    }
}

impl Iterator for Messages<'_> {
    type Item = Part;

    fn next(&mut self) -> Option<Part> {
        loop {
            let line = match self.source.line() {
                Ok(Some(line)) => line,
                Ok(None) => return self.close(),
                Err(rejection) => {
                    let line = self.open.take().map_or(self.source.number(), |(line, _)| line);
                    return Some(Part { line: Some(line), content: Err(rejection) });
                }
            };
            let is_last = line.bytes.ends_with(b"\x1c");
            let bytes = line.bytes.strip_suffix(b"\x1c").unwrap_or(&line.bytes);
            let words = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes).trim_ascii_start();
            let is_blank = words.iter().all(|byte| byte.is_ascii_whitespace() || byte.is_ascii_control());
            // Text can start with such letters too, but not with the delimiter behind them.
            let delimiter = self.open.as_ref().and_then(|(_, open)| open.get(3));
            let is_header = words.get(3..6).is_some_and(|signs| signs.iter().all(u8::is_ascii_punctuation));
            let is_segment = is_header || delimiter.is_none_or(|delimiter| words.get(3) == Some(delimiter));
            let closed = match words.get(..3) {
                Some(b"FHS" | b"BHS" | b"BTS" | b"FTS") if is_segment => self.close(),
                Some(b"MSH") if is_segment => {
                    let earlier = self.close();
                    self.open = Some((line.number, words.to_vec()));
                    earlier
                }
                _ => {
                    match &mut self.open {
                        Some((_, open)) if open.len() > self.source.limit => {}
                        // A vertical tab is a line break within a text, or the start of the next frame.
                        Some((_, open)) => {
                            open.extend(bytes.iter().map(|&byte| if byte == 0x0b { b'\n' } else { byte }))
                        }
                        None if is_blank => {}
                        None => self.open = Some((line.number, words.to_vec())),
                    }
                    None
                }
            };
            if let Some(part) = closed.or_else(|| is_last.then(|| self.close()).flatten()) {
                return Some(part);
            }
        }
    }
}
