//! Reads files, folders and standard input as JSON notes or plain text.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Cursor, Read};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use encoding_rs_io::DecodeReaderBytesBuilder;
use regex::bytes::Regex;
use serde_json::value::RawValue;
use walkdir::WalkDir;

use super::{Item, LARGEST_RECORD, LONGEST_TEXT, Reason, Rejection, native};
use crate::{Event, Note, digest};

/// The path that stands for standard input.
pub const STANDARD_INPUT: &str = "-";

const STDIN_NAME: &str = "stdin";

const JSON_EXTENSIONS: [&str; 3] = ["json", "jsonl", "ndjson"];
/// Read as plain text, these would give events that look right but belong to no one note.
const OTHER_EXTENSIONS: [&str; 14] =
    ["avro", "csv", "doc", "docx", "gz", "hl7", "htm", "html", "pdf", "rtf", "tsv", "xlsx", "xml", "zip"];

fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("a valid pattern")
}
static OTHER_FORMAT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?i-u)\A\s*(\{\\rtf|%PDF|<\?xml|<!doctype|<html|<ClinicalDocument|[MFB][SH][HS]\|)|\x00")
});
static JSON_DOCUMENT: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?-u)\A\s*(\{\s*\z|\[\s*(\{|\z))"));
static JSON_LINE: LazyLock<Regex> = LazyLock::new(|| pattern(r#"(?m-u)^[ \t]*\{[ \t]*["']"#));

/// One note's worth of a file, not yet parsed.
pub struct Input {
    /// The file and, for JSON, the line: `notes.jsonl:12`.
    pub origin: String,
    /// What is there, or why it could not be read.
    pub content: Result<Content, Rejection>,
}

/// The bytes of one note.
pub enum Content {
    /// A native note.
    Json(Vec<u8>),
    /// A whole file of plain text. It has no patient.
    Text(String),
}

impl Input {
    /// Parses the note or the update.
    pub fn item(&self) -> Result<Item, Rejection> {
        match self.content.as_ref().map_err(Rejection::clone)? {
            Content::Json(json) => native::parse_item(json),
            Content::Text(text) => {
                Ok(Item::Note(Note { note_id: self.text_id(), text: text.clone(), ..Note::default() }))
            }
        }
    }

    /// Parses an event of one of these `kinds`, and passes over any other.
    pub fn event(&self, kinds: &[&str]) -> Result<Option<Event>, Rejection> {
        match self.content.as_ref().map_err(Rejection::clone)? {
            Content::Json(json) => Event::parse(json, kinds),
            Content::Text(_) => Err(Rejection::new(Reason::InvalidJson, "it holds text, not the events of `annotate`")),
        }
    }

    /// The id of a plain text note: its path. From standard input it is named after its content, or each
    /// such note would count as a new version of the one before.
    pub fn text_id(&self) -> String {
        match &self.content {
            Ok(Content::Text(text)) if self.origin == STDIN_NAME => {
                format!("{STDIN_NAME}-{}", digest::fingerprint(12, [text]))
            }
            _ => self.origin.clone(),
        }
    }

    /// The length of the content in bytes.
    pub fn size(&self) -> usize {
        match &self.content {
            Ok(Content::Json(json)) => json.len(),
            Ok(Content::Text(text)) => text.len(),
            Err(_) => 0,
        }
    }
}

type Inputs = Box<dyn Iterator<Item = Input> + Send>;

/// The files at or under `paths`, in order of name, without the hidden ones that a folder holds.
pub fn list(paths: &[PathBuf]) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for path in paths {
        if !path.is_dir() || path == Path::new(STANDARD_INPUT) {
            files.push(path.clone());
            continue;
        }
        let walk = WalkDir::new(path).follow_links(true).sort_by_file_name().into_iter();
        for entry in
            walk.filter_entry(|entry| entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b"."))
        {
            match entry {
                Ok(entry) if entry.file_type().is_dir() => {}
                Ok(entry) => files.push(entry.into_path()),
                // Reading it will fail too, and be reported like any other bad input.
                Err(error) => files.push(error.path().unwrap_or(path).to_owned()),
            }
        }
    }
    files
}

/// The notes of one file. JSON Lines are read as they are needed.
pub fn read(path: &Path) -> impl Iterator<Item = Input> + Send + use<> {
    let name = if path == Path::new(STANDARD_INPUT) { STDIN_NAME.to_owned() } else { path.display().to_string() };
    open(path, &name).unwrap_or_else(|rejection| single(&name, Err(rejection)))
}

/// The whole text of a file.
pub(crate) fn text(path: &Path) -> Result<String, Rejection> {
    text_up_to(path, LONGEST_TEXT)
}

/// The whole text of a file of at most `limit` bytes.
pub(crate) fn text_up_to(path: &Path, limit: usize) -> Result<String, Rejection> {
    let mut bytes = Vec::new();
    decoded(File::open(path)?).take(limit as u64 + 1).read_to_end(&mut bytes)?;
    plain_text(&bytes, limit)
}

fn decoded(source: impl Read) -> impl Read {
    DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(source)
}

fn open(path: &Path, name: &str) -> Result<Inputs, Rejection> {
    let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
    let unsupported = || Rejection::new(Reason::UnsupportedFormat, "it is not JSON Lines, JSON or plain text in UTF-8");
    let source: Box<dyn Read + Send> =
        if path == Path::new(STANDARD_INPUT) { Box::new(io::stdin()) } else { Box::new(File::open(path)?) };
    if OTHER_EXTENSIONS.contains(&extension.as_str()) {
        return Err(unsupported());
    }
    let mut reader = BufReader::new(decoded(source));

    // Up to the first line that holds something, which is all that a pipe of JSON Lines has to deliver.
    let mut head = Vec::new();
    let mut limited = reader.by_ref().take(LONGEST_TEXT as u64);
    loop {
        let start = head.len();
        if limited.read_until(b'\n', &mut head)? == 0 {
            return Err(Rejection::new(Reason::Empty, "it is empty"));
        }
        if !head[start..].trim_ascii().is_empty() {
            break;
        }
    }
    if JSON_DOCUMENT.is_match(&head) {
        reader.read_to_end(&mut head)?;
        return Ok(Box::new(document(name, super::utf8(&head)?).into_iter()));
    }
    if !JSON_EXTENSIONS.contains(&extension.as_str()) && !JSON_LINE.is_match(&head) {
        reader.by_ref().take(LONGEST_TEXT as u64 + 1).read_to_end(&mut head)?;
        if OTHER_FORMAT.is_match(&head) {
            return Err(unsupported());
        }
        // A title or a broken first line does not turn many patients' notes into one text.
        if !JSON_LINE.is_match(&head) {
            return Ok(single(name, plain_text(&head, LONGEST_TEXT).map(Content::Text)));
        }
    }
    Ok(Box::new(Lines { name: name.to_owned(), reader: Some(Cursor::new(head).chain(reader)), number: 0 }))
}

fn single(name: &str, content: Result<Content, Rejection>) -> Inputs {
    Box::new(std::iter::once(Input { origin: name.to_owned(), content }))
}

fn plain_text(bytes: &[u8], limit: usize) -> Result<String, Rejection> {
    if bytes.len() > limit {
        return Err(Rejection::too_large("the text", limit));
    }
    Ok(super::utf8(bytes)?.to_owned())
}

/// The notes of an array, or of objects that are spread over several lines.
fn document(name: &str, json: &str) -> Vec<Input> {
    let mut inputs = Vec::new();
    let (mut line, mut counted) = (1, 0);
    for value in serde_json::Deserializer::from_str(json).into_iter::<&RawValue>() {
        let notes = match value {
            Ok(value) => serde_json::from_str::<Vec<&RawValue>>(value.get()).unwrap_or_else(|_| vec![value]),
            Err(error) => {
                let Rejection { reason, detail } = native::invalid_json(&error);
                let rejection = Rejection::new(reason, format!("{detail}; no note from line {line} on was read"));
                inputs.push(Input { origin: name.to_owned(), content: Err(rejection) });
                break;
            }
        };
        for note in notes.into_iter().map(RawValue::get) {
            let start = note.as_ptr().addr() - json.as_ptr().addr();
            line += json[counted..start].matches('\n').count();
            inputs.push(Input { origin: format!("{name}:{line}"), content: Ok(Content::Json(note.into())) });
            line += note.matches('\n').count();
            counted = start + note.len();
        }
    }
    inputs
}

struct Lines<R> {
    name: String,
    /// `None` once reading has failed.
    reader: Option<R>,
    number: usize,
}

impl<R: BufRead> Iterator for Lines<R> {
    type Item = Input;

    fn next(&mut self) -> Option<Input> {
        loop {
            self.number += 1;
            let content = match read_line(self.reader.as_mut()?) {
                Ok(line) if line.is_empty() => return None,
                Ok(line) if line.trim_ascii().is_empty() => continue,
                Ok(line) => Ok(Content::Json(line.trim_ascii_end().to_vec())),
                Err(error) => {
                    self.reader = None;
                    Err(error.into())
                }
            };
            return Some(Input { origin: format!("{}:{}", self.name, self.number), content });
        }
    }
}

/// Reads a line, but keeps of a long one only enough for the parser to refuse it.
fn read_line(reader: &mut impl BufRead) -> io::Result<Vec<u8>> {
    let mut line = Vec::new();
    let most = LARGEST_RECORD + "\r\n".len();
    if reader.take(most as u64).read_until(b'\n', &mut line)? == most && !line.ends_with(b"\n") {
        reader.skip_until(b'\n')?;
    }
    Ok(line)
}

impl From<io::Error> for Rejection {
    fn from(error: io::Error) -> Self {
        Self::new(Reason::Unreadable, error.to_string())
    }
}
