//! Headings, and the section that each sentence lies in.

use std::collections::{HashMap, HashSet};

use super::layout;
use crate::rules::{Lasts, Rules};

/// The section under a heading that no rule lists.
const OTHER: &str = "other";
const LONGEST_HEADING: usize = 80;

#[derive(Debug)]
struct Section {
    id: String,
    lasts: Lasts,
    items: HashSet<String>,
}

#[derive(Debug, Default)]
pub(super) struct Headings {
    sections: Vec<Section>,
    by_heading: HashMap<String, usize>,
}

impl Headings {
    pub fn new(rules: &Rules) -> Self {
        let mut headings = Self::default();
        for rule in rules.sections.iter().flat_map(|file| &file.section) {
            let index = headings.sections.iter().position(|section| section.id == rule.id).unwrap_or_else(|| {
                headings.sections.push(Section { id: rule.id.clone(), lasts: Lasts::Section, items: HashSet::new() });
                headings.sections.len() - 1
            });
            let section = &mut headings.sections[index];
            section.lasts = rule.lasts.unwrap_or(section.lasts);
            section.items.extend(rule.items.iter().map(|item| fold(item)));
            headings.by_heading.extend(rule.headings.iter().map(|heading| (fold(heading), index)));
        }
        headings
    }

    fn find(&self, label: &str) -> Option<&Section> {
        if label.len() > LONGEST_HEADING {
            return None;
        }
        // "Family history (per mother)" is still that section.
        let label = label.split_once('(').filter(|_| label.ends_with(')')).map_or(label, |(name, _)| name);
        self.by_heading.get(&fold(label)).map(|&index| &self.sections[index])
    }

    /// Whether `text`, markers apart, is a listed heading and nothing more.
    pub fn is_heading(&self, text: &str) -> bool {
        text.len() <= LONGEST_HEADING && self.find(layout::undecorated(text)).is_some()
    }
}

fn fold(heading: &str) -> String {
    heading.trim_end_matches(':').split_whitespace().collect::<Vec<_>>().join(" ").to_lowercase()
}

/// Follows the headings through one note.
pub(super) struct Tracker<'a> {
    headings: &'a Headings,
    open: Option<Open<'a>>,
    /// An item such as "Mood:", which holds for its line only.
    item: Option<&'a Section>,
}

struct Open<'a> {
    /// `None` under a heading that no rule lists.
    section: Option<&'a Section>,
    run_in: bool,
    in_capitals: bool,
}

impl Open<'_> {
    fn is_brief(&self) -> bool {
        self.run_in && self.section.is_some_and(|section| section.lasts == Lasts::Paragraph)
    }

    /// Whether `label` is one of the section's items, or holds one as "Maternal aunt" does.
    fn has_item(&self, label: &str) -> bool {
        let label = fold(label);
        self.section.is_some_and(|section| label.split(' ').chain([&*label]).any(|part| section.items.contains(part)))
    }
}

/// Where a sentence stands in its note.
#[derive(Clone, Copy)]
pub(super) struct Place {
    pub opens_paragraph: bool,
    pub opens_line: bool,
    pub closes_line: bool,
}

impl<'a> Tracker<'a> {
    pub fn new(headings: &'a Headings) -> Self {
        Self { headings, open: None, item: None }
    }

    pub fn start_line(&mut self, starts_paragraph: bool) {
        self.item = None;
        if starts_paragraph && self.open.as_ref().is_some_and(Open::is_brief) {
            self.open = None;
        }
    }

    /// Takes the next sentence and returns the id of its section.
    pub fn advance(&mut self, sentence: &str, place: Place) -> Option<&'a str> {
        if let Some((label, rest)) = layout::prompt(sentence) {
            self.read_label(label, rest.contains(char::is_alphanumeric), place);
        } else if place.opens_line && place.closes_line && self.headings.is_heading(sentence) {
            // "- medications" in a plan is an item of the list.
            if !sentence.starts_with("- ") {
                self.read_label(layout::undecorated(sentence), false, place);
            }
        } else if let Some(label) = self.label_before_dash(sentence) {
            self.read_label(label, true, place);
        }
        match (self.item, &self.open) {
            (Some(section), _) | (None, &Some(Open { section: Some(section), .. })) => Some(&section.id),
            (None, open) => open.as_ref().map(|_| OTHER),
        }
    }

    /// The heading in "Family history - none".
    fn label_before_dash<'t>(&self, sentence: &'t str) -> Option<&'t str> {
        let start = &sentence[..sentence.floor_char_boundary(LONGEST_HEADING)];
        let (label, _) = start.split_once(" - ").or_else(|| start.split_once(['–', '—']))?;
        self.headings.is_heading(label).then(|| layout::undecorated(label))
    }

    fn read_label(&mut self, label: &str, run_in: bool, place: Place) {
        let (listed, open) = (self.headings.find(label), self.open.as_ref());
        // "Plan: overdose" inside a risk assessment is a prompt, but after an empty line it is the treatment plan.
        let could_be_item = listed.is_none() || run_in && !place.opens_paragraph && !label.contains(' ');
        if could_be_item && open.is_some_and(|open| open.has_item(label)) {
            return;
        }
        if place.opens_line && open.is_some_and(Open::is_brief) {
            self.open = None;
        }
        // An unlisted label is a heading only if it is set off like one; "SI: denied" is a prompt.
        let in_capitals = layout::is_all_capitals(label);
        let stands_out = in_capitals && label.len() > 4;
        let like_the_last = stands_out && self.open.as_ref().is_some_and(|open| open.in_capitals);
        match listed {
            Some(section) if section.lasts == Lasts::Line => self.item = Some(section),
            None if !(like_the_last || place.opens_paragraph && (stands_out || !run_in)) => {}
            section => (self.open, self.item) = (Some(Open { section, run_in, in_capitals }), None),
        }
    }
}
