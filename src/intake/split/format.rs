//! Tells the format of text from its start.

use std::io::{BufRead, Read};
use std::sync::LazyLock;

use regex::bytes::Regex;
use serde::de::IgnoredAny;

use super::header::Header;
use super::hl7;
use super::source::LINE_ENDS;
use crate::intake::{Options, Reason, Rejection, byte_pattern};

/// How much is looked at to tell the format of what does not show it in its first line.
const HEAD: u64 = 1 << 20;

static JSON_ARRAY: LazyLock<Regex> = LazyLock::new(|| byte_pattern(r"\A\s*\[\s*(\{|\z)"));
static JSON_OBJECT: LazyLock<Regex> = LazyLock::new(|| byte_pattern(r#"\A\s*\{\s*(["}]|\z)"#));
static JSON_LINE: LazyLock<Regex> = LazyLock::new(|| byte_pattern(r#"(?m)^[ \t]*\{[ \t]*["']"#));
static MARKUP: LazyLock<Regex> = LazyLock::new(|| byte_pattern(r"\A\s*(\{\\rtf|<[!?A-Za-z])"));

pub(super) enum Format {
    JsonLines,
    JsonDocument,
    Hl7,
    /// With where the rows start.
    Table(Header, usize),
    Document,
}

pub(super) fn is_one_object(bytes: &[u8]) -> bool {
    JSON_OBJECT.is_match(bytes) && serde_json::from_slice::<IgnoredAny>(bytes).is_ok()
}

/// Reads no more into `head` than it needs, since a pipe may deliver one line and then be silent.
pub(super) fn of(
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
