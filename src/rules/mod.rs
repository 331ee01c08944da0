//! The rule files: the built-in ones, with a site's own laid over them. See `docs/rules.md`.

mod files;
mod risk_files;

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use serde::de::DeserializeOwned;
use toml::{Table, Value};

pub(crate) use files::*;
pub(crate) use risk_files::*;

use crate::{Error, Result, digest, strict_toml};

const BUILT_IN: [(&str, &str); 7] = [
    ("abbreviations.toml", include_str!("../../rules/abbreviations.toml")),
    ("sentences.toml", include_str!("../../rules/sentences.toml")),
    ("sections.toml", include_str!("../../rules/sections.toml")),
    ("cues.toml", include_str!("../../rules/cues.toml")),
    ("concepts.toml", include_str!("../../rules/concepts.toml")),
    ("risk.toml", include_str!("../../rules/risk.toml")),
    ("alerts.toml", include_str!("../../rules/alerts.toml")),
];
/// These have a version of their own, since the ids of a note's events must not change with them.
const OF_RISK: [&str; 2] = ["risk.toml", "alerts.toml"];

/// All rule files. Each list holds the built-in file and then the site's, if there is one.
#[derive(Debug)]
pub struct Rules {
    pub(crate) abbreviations: Vec<Abbreviations>,
    pub(crate) sentence_words: Vec<SentenceWords>,
    pub(crate) sections: Vec<Sections>,
    pub(crate) cues: Vec<Cues>,
    pub(crate) concepts: Vec<Concepts>,
    pub(crate) risk: RiskRules,
    pub(crate) alerts: AlertRules,
    pub(crate) risk_version: String,
    version: String,
}

impl Rules {
    /// Loads the built-in rules and, over them, the files in `site_folder`.
    pub fn load(site_folder: Option<&Path>) -> Result<Self> {
        let mut sources = Vec::new();
        for (name, text) in BUILT_IN {
            sources.push(Source::new(name, name.to_owned(), text)?);
        }
        if let Some(folder) = site_folder {
            sources.extend(read_folder(folder)?);
        }
        // Hashing the parsed tables keeps comments and line endings out of the version.
        let version = |of_risk: bool| {
            let files = sources.iter().filter(|source| OF_RISK.contains(&source.name) == of_risk);
            digest::fingerprint(8, files.map(|source| source.table.to_string()))
        };
        Ok(Self {
            abbreviations: layers(&sources, "abbreviations.toml")?,
            sentence_words: layers(&sources, "sentences.toml")?,
            sections: layers(&sources, "sections.toml")?,
            cues: layers(&sources, "cues.toml")?,
            concepts: layers(&sources, "concepts.toml")?,
            risk: merged(&sources, "risk.toml")?,
            alerts: merged(&sources, "alerts.toml")?,
            risk_version: version(true),
            version: version(false),
        })
    }

    /// The group of a concept, or `None` if there is no such concept.
    pub fn group(&self, concept: &str) -> Option<&str> {
        let entries = self.concepts.iter().flat_map(|file| &file.concept).filter(|entry| entry.id == concept);
        entries.filter_map(|entry| entry.group.as_deref()).next_back()
    }

    /// The groups of all concepts, in order of name.
    pub(crate) fn groups(&self) -> BTreeSet<&str> {
        self.concepts.iter().flat_map(|file| &file.concept).filter_map(|entry| self.group(&entry.id)).collect()
    }

    /// A hash of what the rules for reading notes say.
    pub fn version(&self) -> &str {
        &self.version
    }
}

struct Source {
    name: &'static str,
    origin: String,
    table: Table,
}

impl Source {
    fn new(name: &'static str, origin: String, text: &str) -> Result<Self> {
        Ok(Self { name, table: strict_toml::parse(&origin, text)?, origin })
    }
}

fn layers<T: DeserializeOwned>(sources: &[Source], name: &str) -> Result<Vec<T>> {
    let files = sources.iter().filter(|source| source.name == name);
    files.map(|source| strict_toml::convert(&source.origin, source.table.clone())).collect()
}

/// The built-in file with the site's values in place of its own.
fn merged<T: DeserializeOwned>(sources: &[Source], name: &str) -> Result<T> {
    let (mut table, mut origin) = (Table::new(), name);
    for source in sources.iter().filter(|source| source.name == name) {
        lay_over(&mut table, source.table.clone());
        origin = &source.origin;
    }
    strict_toml::convert(origin, table)
}

fn lay_over(below: &mut Table, above: Table) {
    for (key, value) in above {
        match (below.get_mut(&key), value) {
            (Some(Value::Table(below)), Value::Table(above)) => lay_over(below, above),
            (Some(Value::Array(entries)), Value::Array(above)) if entries.iter().any(Value::is_table) => {
                for entry in above {
                    match (entries.iter_mut().find(|known| known.get("id") == entry.get("id")), entry) {
                        (Some(Value::Table(known)), Value::Table(entry)) => lay_over(known, entry),
                        (_, entry) => entries.push(entry),
                    }
                }
            }
            (_, value) => drop(below.insert(key, value)),
        }
    }
}

fn read_folder(folder: &Path) -> Result<Vec<Source>> {
    let known = BUILT_IN.map(|(name, _)| name).join(", ");
    let unreadable = |path: &Path, error| Error::Config(format!("cannot read rules from {}: {error}", path.display()));
    let mut sources = Vec::new();
    for entry in fs::read_dir(folder).map_err(|error| unreadable(folder, error))? {
        let path = entry.map_err(|error| unreadable(folder, error))?.path();
        let file_name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        if let Some((name, _)) = BUILT_IN.iter().find(|(name, _)| *name == file_name) {
            let text = fs::read_to_string(&path).map_err(|error| unreadable(&path, error))?;
            sources.push(Source::new(name, path.display().to_string(), &text)?);
        } else if !file_name.starts_with('.') && (file_name.ends_with(".toml") || file_name.ends_with(".toml.txt")) {
            return Err(Error::Config(format!("{} is not a rule file; they are named {known}", path.display())));
        }
    }
    if sources.is_empty() {
        return Err(Error::Config(format!("{} holds no rule file; they are named {known}", folder.display())));
    }
    sources.sort_by_key(|source| source.name);
    Ok(sources)
}
