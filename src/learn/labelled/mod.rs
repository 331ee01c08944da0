//! Labelled notes, from JSON Lines, corpus markup, brat files and Label Studio's export.

mod brat;
mod label_studio;
mod markup;
mod regions;

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::event::Span;
use crate::intake::{self, Content, Reason, Rejection, files};
use crate::labels::{Domain, Experiencer, Polarity, Status, Temporality};
use crate::rules::Rules;
use crate::text::Splitter;
use regions::Regions;

/// A note with the right answers. Offsets are in code points.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
pub struct LabelledNote {
    /// The note's name.
    pub note_id: String,
    /// The note's text.
    pub text: String,
    /// All its sentences, or none if it has no domain labels.
    pub sentences: Vec<LabelledSentence>,
    /// All its mentions.
    pub symptoms: Vec<LabelledMention>,
}

/// A sentence and the polarity of each of its domains.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct LabelledSentence {
    /// The first code point.
    pub start: usize,
    /// The code point after the last.
    pub end: usize,
    /// Empty if the sentence is in no domain.
    #[serde(default)]
    pub domains: BTreeMap<Domain, Polarity>,
}

/// A mention and its attributes.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct LabelledMention {
    /// The first code point.
    pub start: usize,
    /// The code point after the last.
    pub end: usize,
    /// An id from `concepts.toml`, or `None` where only the span and its attributes are labelled.
    pub concept: Option<String>,
    /// Whether the symptom is said to be there.
    #[serde(default)]
    pub status: Status,
    /// When it was there.
    #[serde(default)]
    pub temporality: Temporality,
    /// Who has it.
    #[serde(default)]
    pub experiencer: Experiencer,
}

impl LabelledSentence {
    /// Where the sentence lies.
    pub fn span(&self) -> Span {
        Span { start: self.start, end: self.end }
    }
}

impl LabelledMention {
    /// Where the mention lies.
    pub fn span(&self) -> Span {
        Span { start: self.start, end: self.end }
    }
}

/// What a set of files holds.
#[derive(Debug, Default)]
pub struct LabelledSet {
    /// The notes that could be read.
    pub notes: Vec<LabelledNote>,
    /// The file and line of each note that could not, with the cause.
    pub rejected: Vec<(String, Rejection)>,
}

/// A note as its format gives it: annotation tools mark regions and know no sentences.
enum Draft {
    Whole(LabelledNote),
    Marked(Regions),
}

type Drafts = Vec<(String, Result<Draft, Rejection>)>;

/// Reads the files at or under `paths`.
pub fn read(paths: &[PathBuf], rules: &Rules) -> LabelledSet {
    let files = files::list(paths);
    let listed: HashSet<&PathBuf> = files.iter().collect();
    let drafts: Drafts = files.iter().flat_map(|path| read_file(path, &listed)).collect();
    // In a project that labels domains at all, a note without any is in none.
    let with_domains = drafts.iter().filter_map(|(_, draft)| match draft {
        Ok(Draft::Marked(note)) if note.has_domains() => Some(note.project.clone()),
        _ => None,
    });
    let (with_domains, splitter): (HashSet<_>, _) = (with_domains.collect(), Splitter::new(rules));
    let (mut set, mut ids) = (LabelledSet::default(), HashSet::new());
    for (origin, draft) in drafts {
        let note = draft.and_then(|draft| match draft {
            Draft::Whole(note) => Ok(note),
            Draft::Marked(mut note) => {
                if let Some(task) = note.task.as_ref().filter(|_| ids.contains(&note.note_id)) {
                    note.note_id = format!("{}#{task}", note.note_id);
                }
                let splitter = with_domains.contains(&note.project).then_some(&splitter);
                note.into_note(splitter)
            }
        });
        match note.and_then(|note| checked(note, rules)) {
            Ok(note) if ids.insert(note.note_id.clone()) => set.notes.push(note),
            Ok(_) => set.rejected.push((origin, invalid("an earlier note has the same id"))),
            Err(rejection) => set.rejected.push((origin, rejection)),
        }
    }
    set
}

fn read_file(path: &Path, listed: &HashSet<&PathBuf>) -> Drafts {
    let (origin, standoff) = (path.display().to_string(), path.with_extension("ann"));
    match path.extension().unwrap_or_default().to_string_lossy().to_lowercase().as_str() {
        "notes" => markup::read(path),
        // The `.ann` file brings in its text, and brat keeps its settings beside them.
        "txt" if listed.contains(&standoff) => Vec::new(),
        "conf" | "md" => Vec::new(),
        "ann" | "txt" => vec![(origin, brat::read(&standoff))],
        _ => files::read(path, &intake::Options::default())
            .map(|input| (input.origin, input.content.and_then(|it| from_json(it, path))))
            .collect(),
    }
}

fn from_json(content: Content, path: &Path) -> Result<Draft, Rejection> {
    let Content::Json(json) = content else {
        return Err(Rejection::new(Reason::UnsupportedFormat, "it is not JSON, a `.notes` file or a brat file"));
    };
    let value: Value = serde_json::from_slice(&json).map_err(|error| Rejection::invalid_json(&error))?;
    if value["data"].is_object() {
        return label_studio::read(&value, path).map(Draft::Marked);
    }
    if value.get("annotation_id").is_some() {
        return Err(invalid("this is Label Studio's JSON-MIN, which loses the attributes; export as JSON"));
    }
    #[derive(Deserialize)]
    struct Labels {
        #[serde(default)]
        sentences: Vec<LabelledSentence>,
        symptoms: Option<Vec<LabelledMention>>,
    }
    let (note_id, text) = intake::id_and_text(&value)?;
    let Labels { sentences, symptoms } = typed(&value)?;
    let symptoms =
        symptoms.ok_or_else(|| Rejection::new(Reason::MissingField, "`symptoms` is missing; give [] for none"))?;
    Ok(Draft::Whole(LabelledNote { note_id, text, sentences, symptoms }))
}

/// Names only the place of a fault, since serde's own message would quote the value.
fn typed<T: DeserializeOwned>(value: &Value) -> Result<T, Rejection> {
    serde_path_to_error::deserialize(value)
        .map_err(|error| invalid(format!("`{}` lacks a field, or has a value that is not allowed", error.path())))
}

fn checked(note: LabelledNote, rules: &Rules) -> Result<LabelledNote, Rejection> {
    let length = note.text.chars().count();
    let mut spans = note.symptoms.iter().map(LabelledMention::span).chain(note.sentences.iter().map(|s| s.span()));
    if let Some(Span { start, end }) = spans.find(|span| span.start >= span.end || span.end > length) {
        return Err(invalid(format!("{start}..{end} is empty or lies outside the text's {length} code points")));
    }
    let is_unknown = |mention: &&LabelledMention| mention.concept.as_ref().is_some_and(|id| rules.group(id).is_none());
    match note.symptoms.iter().find(is_unknown) {
        Some(mention) => {
            Err(invalid(format!("the mention at {} has a concept that concepts.toml lacks", mention.start)))
        }
        None => Ok(note),
    }
}

fn invalid(detail: impl Into<String>) -> Rejection {
    Rejection::new(Reason::InvalidField, detail)
}
