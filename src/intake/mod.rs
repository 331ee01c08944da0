//! From bytes to notes and updates, in every format. See `docs/formats.md`.
//!
//! A file or a Kafka record is first cut into parts ([`Content`]): a line of JSON, an HL7 message, a row.
//! [`Intake`] reads a part, and says of all that it holds whether it is taken, skipped or rejected.

mod avro;
mod body;
mod cda;
mod encoding;
mod fhir;
pub mod files;
mod hl7;
mod identity;
mod json;
mod laboratory;
mod options;
mod outcome;
mod reading;
mod registry;
mod rejection;
mod split;
pub(crate) mod time;

pub use json::Field;
pub use options::Options;
pub use outcome::{Item, Outcome, Skip};
use reading::Reading;
use registry::Registry;
pub use rejection::{Reason, Rejection};
pub use split::Content;
pub use time::{DateOrder, Zone};

pub(crate) use json::id_and_text;

use crate::Note;

/// Reads notes and updates. Threads can share it.
pub struct Intake {
    options: Options,
    registry: Registry,
}

impl Intake {
    /// An intake with these settings. It asks the schema registry nothing until a record needs it.
    pub fn new(options: &Options) -> crate::Result<Self> {
        options.check()?;
        avro::limit_allocation(options);
        Ok(Self { options: options.clone(), registry: Registry::new(options)? })
    }

    /// Its settings.
    pub fn options(&self) -> &Options {
        &self.options
    }

    /// Reads a Kafka record, in which all must name its patient. Of several rejections it gives the first.
    pub fn read_record(&self, key: Option<&[u8]>, value: Option<&[u8]>) -> Outcome<Item> {
        let Some(value) = value else { return self.read_tombstone(key) };
        let (mut all, mut rejected) = (Outcome::default(), 0);
        for part in split::record(value, &self.options) {
            let read = part.content.map_or_else(Outcome::from, |content| self.read(&content, "note").with_patients());
            rejected += read.rejections.len();
            if let (Some(first), []) = (read.rejections.into_iter().next(), &*all.rejections) {
                let line = part.line.filter(|&line| line > 1).map(|line| format!("line {line}"));
                all.rejections.push(first.at(line));
            }
            all.items.extend(read.items);
            all.skips.extend(read.skips);
        }
        if rejected > 1 {
            all.rejections[0].detail += &format!("; {} more in this record were rejected", rejected - 1);
        }
        all
    }

    /// Reads one part. `name` is the id of a note that has none of its own, such as a text file.
    pub fn read(&self, content: &Content, name: &str) -> Outcome<Item> {
        Reading::run(&self.options, |reading| match content {
            Content::Json(bytes) => json::read(json::parse(bytes, &self.options)?, reading),
            Content::Framed(bytes) => json::read(avro::unframe(bytes, &self.registry, &self.options)?, reading),
            Content::Row(header, row) => json::read_row(header.cells(row)?, reading),
            Content::Hl7(bytes) => hl7::read(bytes, reading),
            Content::Document(bytes) => document(bytes, name, reading),
        })
    }

    fn read_tombstone(&self, key: Option<&[u8]>) -> Outcome<Item> {
        Reading::run(&self.options, |reading| {
            let key = match key.unwrap_or_default() {
                framed if avro::is_framed(framed) => Some(avro::unframe(framed, &self.registry, &self.options)?),
                other => json::parse(other, &self.options).ok(),
            };
            json::read_tombstone(key.unwrap_or_default(), reading)
        })
    }

    /// How often the schema registry could not be asked.
    pub fn registry_failures(&self) -> u64 {
        self.registry.failures()
    }

    /// Ends all waiting for the schema registry. The outcomes that follow must not be used.
    pub fn stop(&self) {
        self.registry.stop();
    }
}

/// A whole file: C-CDA, RTF, HTML or plain text.
fn document(bytes: &[u8], name: &str, reading: &mut Reading) -> Result<(), Rejection> {
    if cda::is_xml(bytes) {
        return cda::read(bytes, name, reading);
    }
    let text = body::of_bytes(bytes, "", reading)?;
    reading.note(Note { note_id: name.to_owned(), text, ..Note::default() })
}

fn pattern(source: &str) -> regex::Regex {
    regex::Regex::new(source).expect("a valid pattern")
}

fn byte_pattern(source: &str) -> regex::bytes::Regex {
    regex::bytes::RegexBuilder::new(source).unicode(false).build().expect("a valid pattern")
}
