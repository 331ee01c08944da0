//! Files, folders and standard input, as the parts that they hold.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use encoding_rs_io::DecodeReaderBytesBuilder;
use walkdir::WalkDir;

use super::split::{self, Part};
use super::{Content, Intake, Item, Options, Outcome, Reason, Rejection, encoding};
use crate::{Event, digest};

/// The path that stands for standard input.
pub const STANDARD_INPUT: &str = "-";

const STDIN_NAME: &str = "stdin";

/// One part of a file, not yet parsed.
pub struct Input {
    /// The file and, if it has several parts, the line: `notes.jsonl:12`.
    pub origin: String,
    /// What is there, or why it could not be read.
    pub content: Result<Content, Rejection>,
}

impl Input {
    /// Reads its notes and updates.
    pub fn read(&self, intake: &Intake) -> Outcome<Item> {
        match &self.content {
            // A text is named after its path. From standard input it is named after its content, or each
            // such note would count as a new version of the one before.
            Ok(document @ Content::Document(bytes)) if self.origin == STDIN_NAME => {
                intake.read(document, &format!("{STDIN_NAME}-{}", digest::fingerprint(12, [bytes])))
            }
            Ok(content) => intake.read(content, &self.origin),
            Err(rejection) => rejection.clone().into(),
        }
    }

    /// Parses an event of one of these `kinds`, and passes over any other.
    pub fn event(&self, kinds: &[&str]) -> Result<Option<Event>, Rejection> {
        match self.content.as_ref().map_err(Rejection::clone)? {
            Content::Json(json) => Event::parse(json, kinds),
            _ => Err(Rejection::new(Reason::InvalidJson, "it holds text, not the events of `annotate`")),
        }
    }

    /// The length of the content in bytes.
    pub fn size(&self) -> usize {
        self.content.as_ref().map_or(0, |content| content.bytes().len())
    }
}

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

/// The parts of one file, read as they are needed.
pub fn read(path: &Path, options: &Options) -> impl Iterator<Item = Input> + Send + use<> {
    let (name, parts) = if path == Path::new(STANDARD_INPUT) {
        (STDIN_NAME.to_owned(), split::file(io::stdin(), "", options))
    } else {
        let name = path.display().to_string();
        let unpacked = PathBuf::from(name.to_lowercase().trim_end_matches(".gz"));
        let extension = unpacked.extension().unwrap_or_default().to_string_lossy();
        let open = |file| split::file(file, &extension, options);
        (name, File::open(path).map_or_else(|error| split::failed(error.into()), open))
    };
    parts.map(move |Part { line, content }| Input {
        origin: line.map_or_else(|| name.clone(), |line| format!("{name}:{line}")),
        content,
    })
}

/// The whole text of a file.
pub(crate) fn text(path: &Path) -> Result<String, Rejection> {
    text_up_to(path, Options::default().longest_text)
}

/// The whole text of a file of at most `limit` bytes.
pub(crate) fn text_up_to(path: &Path, limit: usize) -> Result<String, Rejection> {
    let mut bytes = Vec::new();
    let source = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(File::open(path)?);
    if source.take(limit as u64 + 1).read_to_end(&mut bytes)? > limit {
        return Err(Rejection::too_large("the text", limit));
    }
    Ok(encoding::decode(&bytes, None).into_owned())
}
