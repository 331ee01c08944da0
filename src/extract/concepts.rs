//! Gives each of the model's concepts its group and codes from `concepts.toml`.

use crate::event::Code;
use crate::rules::Rules;
use crate::{Error, Result};

/// Suicidal and homicidal thoughts and acts, and self-harm.
pub(super) const SAFETY_GROUP: &str = "safety";

pub(super) struct Concept {
    pub id: String,
    pub group: String,
    pub codes: Vec<Code>,
}

/// The concepts with these ids, in the same order.
pub(super) fn resolve(ids: &[String], rules: &Rules) -> Result<Vec<Concept>> {
    let entries = || rules.concepts.iter().flat_map(|file| &file.concept);
    let mut site_entries = rules.concepts.iter().skip(1).flat_map(|file| &file.concept);
    if let Some(unknown) = site_entries.find(|entry| !ids.contains(&entry.id)) {
        return Err(Error::Config(format!("concepts.toml: the model has no concept `{}`", unknown.id)));
    }
    let concept = |id: &String| {
        let own = || entries().filter(|entry| entry.id == *id);
        let group = own().filter_map(|entry| entry.group.clone()).next_back();
        let group = group.ok_or_else(|| Error::Config(format!("concepts.toml: the model's `{id}` has no group")))?;
        Ok(Concept { id: id.clone(), group, codes: own().flat_map(|entry| entry.codes.clone()).collect() })
    };
    ids.iter().map(concept).collect()
}
