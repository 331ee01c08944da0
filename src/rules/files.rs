//! The shape of each file in `rules/`.

use serde::Deserialize;

use crate::event::Code;
use crate::labels::{Experiencer, Status, Temporality};

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Abbreviations {
    pub never_end: Vec<String>,
    pub before_name: Vec<String>,
    pub may_end: Vec<String>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct SentenceWords {
    pub starters: Vec<String>,
    pub joiners: Vec<String>,
    pub answers: Vec<String>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Sections {
    pub section: Vec<Section>,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Section {
    pub id: String,
    pub headings: Vec<String>,
    #[serde(default)]
    pub items: Vec<String>,
    pub lasts: Option<Lasts>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Lasts {
    Line,
    Paragraph,
    Section,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Cues {
    pub terminators: Vec<String>,
    pub cue: Vec<Cue>,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Cue {
    pub id: String,
    pub phrases: Vec<String>,
    pub position: Position,
    /// The most words between cue and mention; without it, the cue reaches to the end of the clause.
    pub within: Option<usize>,
    /// Whether the cue counts only if no words follow it and the mention in the sentence.
    #[serde(default)]
    pub ends_sentence: bool,
    /// Whether the cue applies only to current mentions of the safety group.
    #[serde(default)]
    pub only_warnings: bool,
    pub status: Option<Status>,
    pub temporality: Option<Temporality>,
    pub experiencer: Option<Experiencer>,
    #[serde(default)]
    pub explains_only: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Position {
    Before,
    After,
    /// In the line that introduces the list of which the mention is an item.
    LeadIn,
    /// Before a list of nothing but mentions, which ends in "or" and with the sentence.
    List,
    /// Starting before the mention and ending within it.
    Into,
    /// Neither in the sentence nor in the id of its section.
    Nowhere,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Concepts {
    pub concept: Vec<Concept>,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Concept {
    pub id: String,
    pub group: Option<String>,
    /// For people, and for the trainer.
    #[serde(rename = "covers")]
    pub _covers: Option<String>,
    #[serde(default)]
    pub codes: Vec<Code>,
}
