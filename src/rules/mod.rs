//! The rule files: the built-in ones, with a site's own laid over them. See `docs/rules.md`.

mod files;

use std::fs;
use std::path::Path;

use serde::de::DeserializeOwned;

pub(crate) use files::*;

use crate::{Error, Result, digest, strict_toml};

const BUILT_IN: [(&str, &str); 5] = [
    ("abbreviations.toml", include_str!("../../rules/abbreviations.toml")),
    ("sentences.toml", include_str!("../../rules/sentences.toml")),
    ("sections.toml", include_str!("../../rules/sections.toml")),
    ("cues.toml", include_str!("../../rules/cues.toml")),
    ("concepts.toml", include_str!("../../rules/concepts.toml")),
];

/// All rule files. Each field holds the built-in file and then the site's, if there is one.
#[derive(Debug)]
pub struct Rules {
    pub(crate) abbreviations: Vec<Abbreviations>,
    pub(crate) sentence_words: Vec<SentenceWords>,
    pub(crate) sections: Vec<Sections>,
    pub(crate) cues: Vec<Cues>,
    pub(crate) concepts: Vec<Concepts>,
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
        Ok(Self {
            abbreviations: layers(&sources, "abbreviations.toml")?,
            sentence_words: layers(&sources, "sentences.toml")?,
            sections: layers(&sources, "sections.toml")?,
            cues: layers(&sources, "cues.toml")?,
            concepts: layers(&sources, "concepts.toml")?,
            // Hashing the parsed tables keeps comments and line endings out of the version.
            version: digest::fingerprint(8, sources.iter().map(|source| source.table.to_string())),
        })
    }

    /// The group of a concept, or `None` if there is no such concept.
    pub fn group(&self, concept: &str) -> Option<&str> {
        let entries = self.concepts.iter().flat_map(|file| &file.concept).filter(|entry| entry.id == concept);
        entries.filter_map(|entry| entry.group.as_deref()).next_back()
    }

    /// A hash of what the rules say.
    pub fn version(&self) -> &str {
        &self.version
    }
}

struct Source {
    name: &'static str,
    origin: String,
    table: toml::Table,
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
