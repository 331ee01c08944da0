//! Numbered lines of bounded length.

use std::io::{self, BufRead};

use crate::intake::Rejection;

pub(super) const LINE_ENDS: &[u8] = b"\r\n";

pub(super) type Reader<'a> = Box<dyn BufRead + Send + 'a>;

pub(super) struct Line {
    pub number: usize,
    /// With its end. Of a line over the limit, only enough to show that.
    pub bytes: Vec<u8>,
}

pub(super) struct Source<'a> {
    /// `None` once reading has failed.
    reader: Option<Reader<'a>>,
    ends: &'static [u8],
    number: usize,
    is_after_return: bool,
    pub limit: usize,
}

impl<'a> Source<'a> {
    /// A line ends at any of `ends`. CR LF comes as two, but is counted once.
    pub fn new(reader: Reader<'a>, ends: &'static [u8], limit: usize) -> Self {
        Self { reader: Some(reader), ends, number: 1, is_after_return: false, limit }
    }

    pub fn number(&self) -> usize {
        self.number
    }

    pub fn line(&mut self) -> Result<Option<Line>, Rejection> {
        let Some(mut reader) = self.reader.take() else { return Ok(None) };
        let bytes = self.read(&mut reader)?;
        let Some(&end) = bytes.last() else { return Ok(None) };
        let line = Line { number: self.number, bytes };
        self.number += usize::from(end == b'\r' || end == b'\n' && !(self.is_after_return && line.bytes.len() == 1));
        (self.reader, self.is_after_return) = (Some(reader), end == b'\r');
        Ok(Some(line))
    }

    fn read(&self, reader: &mut Reader) -> io::Result<Vec<u8>> {
        let mut line = Vec::new();
        loop {
            let buffer = reader.fill_buf()?;
            let end = match *self.ends {
                [one, other] => memchr::memchr2(one, other, buffer),
                _ => buffer.iter().position(|byte| self.ends.contains(byte)),
            };
            let length = end.map_or(buffer.len(), |end| end + 1);
            if line.len() <= self.limit + "\r\n".len() {
                line.extend_from_slice(&buffer[..length]);
            } else if let Some(end) = end {
                line.push(buffer[end]);
            }
            reader.consume(length);
            if end.is_some() || length == 0 {
                return Ok(line);
            }
        }
    }
}
