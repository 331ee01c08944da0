//! A site's own classifiers, which take the place of the bundle's heads. See `docs/training.md`.

mod classifier;
mod entities;

use std::collections::BTreeMap;
use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::session::Backend;
use super::{Labels, likeliest};
use crate::labels::{Domain, name};
use crate::{Error, Result, digest, strict_toml};
use classifier::{Classifier, Export};
use entities::Tag;

/// In a label map: no mention, or not in this domain.
const NONE: &str = "none";
/// In a label map: a mention whose concept the bundle chooses.
const ANY: &str = "any";

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Manifest {
    symptoms: Option<Entry>,
    #[serde(default)]
    domains: BTreeMap<Domain, Entry>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Entry {
    folder: PathBuf,
    labels: BTreeMap<String, String>,
}

/// A mention whose place does not come from the bundle.
#[derive(Debug, Clone)]
pub(crate) struct GivenSpan {
    /// Its bytes in the sentence.
    pub bytes: Range<usize>,
    /// An index into the bundle's concepts, or `None` to let the bundle choose.
    pub concept: Option<usize>,
    pub confidence: f32,
}

/// The exports that a manifest names, with their labels resolved. Workers share it.
#[derive(Default)]
pub(super) struct Plan {
    /// With the tag of each output, and the concept of each kind of entity.
    symptoms: Option<(Export, Vec<Tag<Option<usize>>>)>,
    /// The domain's index, the export, and for each of its outputs the index among the domain's classes.
    domains: Vec<(usize, Export, Vec<usize>)>,
    /// A hash of the manifest and the exports.
    pub version: Option<String>,
}

impl Plan {
    pub fn read(path: Option<&Path>, labels: &Labels) -> Result<Self> {
        let Some(path) = path else { return Ok(Self::default()) };
        let origin = path.display().to_string();
        let wrong = |problem: String| Error::Config(format!("{origin}: {problem}"));
        let table = strict_toml::parse(&origin, &fs::read_to_string(path).map_err(|error| wrong(error.to_string()))?)?;
        let mut hashed = vec![table.to_string()];
        let manifest: Manifest = strict_toml::convert(&origin, table)?;
        let mut export = |entry: &Entry| {
            let export = Export::read(&path.with_file_name("").join(&entry.folder)).map_err(wrong)?;
            hashed.push(export.fingerprint.clone());
            Ok::<_, Error>(export)
        };
        let mut plan = Self::default();
        if let Some(entry) = &manifest.symptoms {
            let export = export(entry)?;
            let tags = export.labels.iter().map(|label| entry.tag(label, labels)).collect::<Result<_, _>>();
            plan.symptoms = Some((export, tags.map_err(wrong)?));
        }
        for (domain, entry) in &manifest.domains {
            let export = export(entry)?;
            let classes = export.labels.iter().map(|label| entry.class(label, labels)).collect::<Result<_, _>>();
            let index = labels.domain.iter().position(|known| known == domain);
            let index = index.ok_or_else(|| wrong(format!("the model has no domain `{}`", name(domain))))?;
            plan.domains.push((index, export, classes.map_err(wrong)?));
        }
        if plan.symptoms.is_none() && plan.domains.is_empty() {
            return Err(wrong("it has no [symptoms] or [domains.NAME] table".into()));
        }
        Ok(Self { version: Some(digest::fingerprint(8, hashed)), ..plan })
    }
}

impl Entry {
    /// Every label must be mapped, so that a misspelt one drops no findings.
    fn mapped(&self, label: &str) -> Result<&str, String> {
        let missing =
            || format!("`labels` of {} lacks `{label}`; map it to \"{NONE}\" to ignore it", self.folder.display());
        self.labels.get(label).map(String::as_str).ok_or_else(missing)
    }

    fn tag(&self, label: &str, labels: &Labels) -> Result<Tag<Option<usize>>, String> {
        let Some((kind, edges)) = entities::parse(label) else { return Ok(Tag::Outside) };
        let concept = match self.mapped(kind)? {
            NONE => return Ok(Tag::Outside),
            ANY => None,
            id => Some(labels.concept.iter().position(|known| known == id).ok_or(format!("`{id}` is no concept"))?),
        };
        Ok(Tag::Entity { kind: kind.to_owned(), edges, meaning: concept })
    }

    fn class(&self, label: &str, labels: &Labels) -> Result<usize, String> {
        let wanted = self.mapped(label)?;
        let mut classes = [NONE.to_owned()].into_iter().chain(labels.polarity.iter().map(name));
        classes
            .position(|class| class == wanted)
            .ok_or(format!("`{wanted}` is not positive, neutral, negative or {NONE}"))
    }
}

/// One worker's sessions for a plan.
pub(super) struct Heads {
    symptoms: Option<Classifier>,
    domains: Vec<Classifier>,
}

impl Heads {
    pub fn open(plan: &Plan, backend: Backend) -> Result<Self> {
        let symptoms = plan.symptoms.as_ref().map(|(export, _)| Classifier::open(export, backend, true)).transpose()?;
        let domains = plan.domains.iter().map(|(_, export, _)| Classifier::open(export, backend, false));
        Ok(Self { symptoms, domains: domains.collect::<Result<_>>()? })
    }

    /// The mentions in a sentence, if there is a token classifier.
    pub fn mentions(&mut self, plan: &Plan, text: &str) -> Result<Option<Vec<GivenSpan>>> {
        let Some((classifier, (export, tags))) = self.symptoms.as_mut().zip(plan.symptoms.as_ref()) else {
            return Ok(None);
        };
        let words = classifier.words(export, text)?.into_iter().map(|(bytes, probabilities)| {
            let best = likeliest(&probabilities);
            (bytes, &tags[best], probabilities[best])
        });
        let found = entities::group(words).into_iter();
        Ok(Some(found.map(|(bytes, &concept, confidence)| GivenSpan { bytes, concept, confidence }).collect()))
    }

    /// Replaces the bundle's probabilities for a sentence in each domain that has a classifier.
    pub fn judge_domains(&mut self, plan: &Plan, text: &str, scores: &mut super::Scores, least: f32) -> Result<()> {
        for (classifier, (domain, export, classes)) in self.domains.iter_mut().zip(&plan.domains) {
            let stored = &mut scores.domains[*domain];
            // A classifier with no label for "not in this domain" leaves that question to the bundle.
            let inside = if classes.contains(&0) { 1.0 } else { 1.0 - stored.probabilities[0] };
            if inside < least || text.is_empty() {
                continue;
            }
            stored.is_the_bundles = false;
            stored.probabilities.fill(0.0);
            stored.probabilities[0] = 1.0 - inside;
            for (&class, probability) in classes.iter().zip(classifier.sentence(export, text)?) {
                stored.probabilities[class] += inside * probability;
            }
        }
        Ok(())
    }
}
