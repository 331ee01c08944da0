//! Tells the format of a file or a record, and cuts it into parts that can be read each by itself.

pub(super) mod gzip;
mod header;
mod hl7;
mod json;
mod rows;
mod source;

use std::io::{BufRead, BufReader, Cursor, Read};
use std::sync::{Arc, LazyLock};

use encoding_rs_io::DecodeReaderBytesBuilder;
use header::Header;
use regex::bytes::Regex;
use serde::de::IgnoredAny;
use source::{LINE_ENDS, Reader, Source};

use super::{Options, Reason, Rejection, avro, body, byte_pattern};

/// How much is looked at to tell the format of what does not show it in its first line.
const HEAD: u64 = 1 << 20;

static JSON_ARRAY: LazyLock<Regex> = LazyLock::new(|| byte_pattern(r"\A\s*\[\s*(\{|\z)"));
static JSON_OBJECT: LazyLock<Regex> = LazyLock::new(|| byte_pattern(r#"\A\s*\{\s*(["}]|\z)"#));
static JSON_LINE: LazyLock<Regex> = LazyLock::new(|| byte_pattern(r#"(?m)^[ \t]*\{[ \t]*["']"#));
static MARKUP: LazyLock<Regex> = LazyLock::new(|| byte_pattern(r"\A\s*(\{\\rtf|<[!?A-Za-z])"));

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
    if value.len() > limit || JSON_OBJECT.is_match(value) && serde_json::from_slice::<IgnoredAny>(value).is_ok() {
        return Box::new(std::iter::once(Part::bounded(
            None,
            value[..value.len().min(limit + 1)].to_vec(),
            limit,
            Content::Json,
        )));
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
    if gzip::is_gzip(reader.fill_buf()?) {
        reader = Box::new(BufReader::new(gzip::Expander::new(reader, limit, expansion)));
    }
    let start = reader.fill_buf()?;
    if avro::is_container(start) {
        return Ok(Box::new(avro::records(reader)?));
    } else if avro::is_framed(start) {
        return whole(reader, limit, Content::Framed);
    }
    body::refuse_unreadable(start, "")?;
    let mut reader = BufReader::new(DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(reader));

    let mut head = Vec::new();
    let format = format(&mut reader, &mut head, extension, options)?;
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

enum Format {
    JsonLines,
    JsonDocument,
    Hl7,
    /// With where the rows start.
    Table(Header, usize),
    Document,
}

/// Reads no more into `head` than it needs, since a pipe may deliver one line and then be silent.
fn format(
    reader: &mut impl BufRead,
    head: &mut Vec<u8>,
    extension: &str,
    options: &Options,
) -> Result<Format, Rejection> {
    let Some(first) = read_filled_line(reader, head, options)? else {
        return Err(Rejection::new(Reason::Empty, "it is empty"));
    };
    if JSON_ARRAY.is_match(head) {
        return Ok(Format::JsonDocument);
    } else if JSON_OBJECT.is_match(head) {
        // An object that its first line leaves open is spread over lines, unless the next line starts another.
        let is_open = serde_json::from_slice::<IgnoredAny>(head).is_err_and(|error| error.is_eof());
        let next = if is_open { read_filled_line(reader, head, options)? } else { None };
        let is_spread =
            next.is_some_and(|next| !head[next..].starts_with(b"{") || head[first..next].trim_ascii() == b"{");
        return Ok(if is_spread { Format::JsonDocument } else { Format::JsonLines });
    }
    let is_markup = MARKUP.is_match(head);
    for has_read_on in [false, true] {
        if has_read_on {
            reader.take(HEAD).read_to_end(head)?;
        }
        if let Some((header, start)) = Header::find(head, options).filter(|_| !is_markup) {
            return Ok(Format::Table(header, start));
        } else if hl7::has_header(head) && !is_markup {
            return Ok(Format::Hl7);
        }
    }
    match extension {
        // A title or a broken first line does not turn many patients' notes into one text.
        _ if JSON_LINE.is_match(head) && !is_markup => Ok(Format::JsonLines),
        "json" | "jsonl" | "ndjson" => Ok(Format::JsonLines),
        "csv" | "tsv" => Err(Rejection::new(
            Reason::MissingField,
            "no header names `text` and `note_id` or `patient_id`; `intake.fields` can give your columns' names",
        )),
        "hl7" => Ok(Format::Hl7),
        "avro" | "doc" | "docx" | "pdf" | "xls" | "xlsx" | "zip" if !is_markup => {
            Err(Rejection::new(Reason::UnsupportedFormat, "it is in none of the formats that are read"))
        }
        _ => Ok(Format::Document),
    }
}

/// Reads up to the end of the next line that holds something, and says where that starts.
fn read_filled_line(
    reader: &mut impl BufRead,
    head: &mut Vec<u8>,
    options: &Options,
) -> Result<Option<usize>, Rejection> {
    let mut start = head.len();
    loop {
        let more = reader.fill_buf()?;
        let end = more.iter().position(|byte| LINE_ENDS.contains(byte));
        let length = end.map_or(more.len(), |end| end + 1);
        head.extend_from_slice(&more[..length]);
        reader.consume(length);
        if end.is_some() || length == 0 || head.len() > options.largest_record {
            if !head[start..].trim_ascii().is_empty() {
                return Ok(Some(start));
            } else if length == 0 {
                return Ok(None);
            } else if head.len() > options.largest_record {
                return Err(Rejection::too_large("the empty space at its start", options.largest_record));
            }
            start = head.len();
        }
    }
}
