//! Cuts a file or a record into parts that can be read each by itself.

pub(super) mod expansion;
mod format;
mod header;
mod hl7;
mod json;
mod rows;
mod source;

use std::io::{BufRead, BufReader, Cursor, Read};
use std::sync::Arc;

use encoding_rs_io::DecodeReaderBytesBuilder;
use expansion::{Bound, Gunzip, is_gzip};
use format::Format;
use header::Header;
use source::{LINE_ENDS, Reader, Source};

use super::{Options, Rejection, avro, body};

/// The bytes of one part, not yet parsed.
pub enum Content {
    /// A JSON object.
    Json(Vec<u8>),
    /// Avro or JSON in Confluent's framing.
    Framed(Vec<u8>),
    /// An HL7 v2 message.
    Hl7(Vec<u8>),
    /// A row of CSV or TSV.
    Row(Arc<Header>, Vec<u8>),
    /// A whole file: C-CDA, RTF, HTML or plain text.
    Document(Vec<u8>),
}

impl Content {
    /// Its bytes, without the header of a row.
    pub fn bytes(&self) -> &[u8] {
        let (Self::Json(bytes) | Self::Framed(bytes) | Self::Hl7(bytes) | Self::Row(_, bytes) | Self::Document(bytes)) =
            self;
        bytes
    }

    /// The value of a Kafka record that holds just this part.
    pub fn to_record(&self) -> Vec<u8> {
        match self {
            Self::Row(header, row) => header.with_row(row),
            other => other.bytes().to_vec(),
        }
    }
}

pub(super) struct Part {
    pub line: Option<usize>,
    pub content: Result<Content, Rejection>,
}

impl Part {
    fn bounded(line: Option<usize>, bytes: Vec<u8>, limit: usize, content: impl FnOnce(Vec<u8>) -> Content) -> Self {
        let too_large = || Rejection::too_large("the record", limit);
        Self { line, content: (bytes.len() <= limit).then(|| content(bytes)).ok_or_else(too_large) }
    }
}

pub(super) type Parts<'a> = Box<dyn Iterator<Item = Part> + Send + 'a>;

pub(super) fn failed<'a>(rejection: Rejection) -> Parts<'a> {
    Box::new(std::iter::once(Part { line: None, content: Err(rejection) }))
}

/// The parts of a Kafka record.
pub(super) fn record<'a>(value: &'a [u8], options: &Options) -> Parts<'a> {
    let limit = options.largest_record;
    if value.len() > limit {
        return failed(Rejection::too_large("the record", limit));
    } else if format::is_one_object(value) {
        return Box::new(std::iter::once(Part { line: None, content: Ok(Content::Json(value.to_vec())) }));
    }
    // All of a record is held at once, so it may not expand beyond the limit of one.
    parts(Box::new(value), "", 0, options).unwrap_or_else(failed)
}

/// The parts of a file, read as they are needed.
pub(super) fn file<'a>(source: impl Read + Send + 'a, extension: &str, options: &Options) -> Parts<'a> {
    parts(Box::new(BufReader::new(source)), extension, options.most_expansion, options).unwrap_or_else(failed)
}

fn parts<'a>(
    mut reader: Reader<'a>,
    extension: &str,
    expansion: u64,
    options: &Options,
) -> Result<Parts<'a>, Rejection> {
    let limit = options.largest_record;
    if is_gzip(reader.fill_buf()?) {
        reader = Box::new(BufReader::new(Gunzip::new(reader, Bound::new(limit, expansion))));
    }
    let start = reader.fill_buf()?;
    if avro::is_container(start) {
        return Ok(Box::new(avro::records(reader, Bound::new(limit, expansion))?));
    } else if avro::is_framed(start) {
        return whole(reader, limit, Content::Framed);
    }
    body::refuse_unreadable(start, "")?;
    let mut reader = BufReader::new(DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(reader));

    let mut head = Vec::new();
    let format = format::of(&mut reader, &mut head, extension, options)?;
    let (skipped, lines_above) = match format {
        Format::Table(_, start) => (start, line_count(&head[..start])),
        _ => (0, 0),
    };
    let mut head = Cursor::new(head);
    head.set_position(skipped as u64);
    let mut reader: Reader = Box::new(head.chain(reader));
    Ok(match format {
        Format::JsonLines => Box::new(json::lines(Source::new(reader, LINE_ENDS, limit))),
        Format::JsonDocument => {
            let mut bytes = Vec::new();
            reader.read_to_end(&mut bytes)?;
            Box::new(json::document(&bytes, limit).into_iter())
        }
        Format::Hl7 => Box::new(hl7::Messages::new(Source::new(reader, hl7::LINE_ENDS, limit))),
        Format::Table(header, _) => {
            Box::new(rows::Rows::new(Source::new(reader, LINE_ENDS, limit), header, lines_above, options))
        }
        Format::Document => whole(reader, limit, Content::Document)?,
    })
}

fn whole<'a>(reader: Reader, limit: usize, content: fn(Vec<u8>) -> Content) -> Result<Parts<'a>, Rejection> {
    let mut bytes = Vec::new();
    reader.take(limit as u64 + 1).read_to_end(&mut bytes)?;
    Ok(Box::new(std::iter::once(Part::bounded(None, bytes, limit, content))))
}

fn line_count(text: &[u8]) -> usize {
    let count = |end| text.iter().filter(|&&byte| byte == end).count();
    count(b'\n').max(count(b'\r'))
}
