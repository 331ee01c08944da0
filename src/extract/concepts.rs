//! Gives each of the model's concepts its group and codes from `concepts.toml`.

use crate::event::Code;
use crate::rules::Rules;
use crate::{Error, Result};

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
        let group =
            rules.group(id).ok_or_else(|| Error::Config(format!("concepts.toml: the model's `{id}` has no group")))?;
        let codes = entries().filter(|entry| entry.id == *id).flat_map(|entry| entry.codes.clone()).collect();
        Ok(Concept { id: id.clone(), group: group.to_owned(), codes })
    };
    ids.iter().map(concept).collect()
}
