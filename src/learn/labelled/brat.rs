//! brat's standoff format: `name.ann` beside `name.txt`.

use std::collections::BTreeMap;
use std::path::Path;

use super::regions::{Region, Regions};
use super::{Draft, invalid};
use crate::event::Span;
use crate::intake::{Reason, Rejection, files};

pub(super) fn read(path: &Path) -> Result<Draft, Rejection> {
    let read = |extension| {
        let about = |Rejection { reason, detail }| Rejection::new(reason, format!("its `.{extension}` file: {detail}"));
        files::text(&path.with_extension(extension)).map_err(about)
    };
    let (standoff, text) = (read("ann")?, read("txt")?);
    let lines = || standoff.lines().map(str::trim).zip(1..).filter(|(line, _)| !line.is_empty());
    if lines().next().is_none() {
        let detail = "it is empty, as for a note that nobody has labelled; if the note has no mentions, add a line `#`";
        return Err(Rejection::new(Reason::Empty, detail));
    }
    let malformed = |number| invalid(format!("line {number} is not in brat's standoff format"));
    let mut regions = BTreeMap::new();
    for (line, number) in lines().filter(|(line, _)| line.starts_with('T')) {
        let (id, region) = entity(line).ok_or_else(|| malformed(number))?;
        if regions.insert(id, region).is_some() {
            return Err(invalid(format!("line {number} repeats an earlier id")));
        }
    }
    for (line, number) in lines() {
        match line.split_whitespace().collect::<Vec<_>>()[..] {
            // A flag is named after its value: "A1 absent T1" says as much as "A1 status T1 absent".
            [id, value, target] | [id, _, target, value] if id.starts_with(['A', 'M']) => {
                regions.get_mut(target).ok_or_else(|| malformed(number))?.values.push(value.to_owned());
            }
            // Relations, events, normalizations and comments say nothing that is scored.
            _ if line.starts_with(['T', 'R', 'E', 'N', '#', '*']) => {}
            _ => return Err(malformed(number)),
        }
    }
    let note_id = path.with_extension("txt").display().to_string();
    let mut note = Regions {
        project: path.with_file_name(""),
        note_id,
        task: None,
        text,
        regions: regions.into_values().collect(),
    };
    // A checkout on Windows lengthens the line ends after the offsets were taken.
    if note.misplaced().is_some() {
        note.text = note.text.replace("\r\n", "\n");
    }
    Ok(Draft::Marked(note))
}

/// `T1<tab>label start end<tab>words`. A mention in fragments runs from the first to the last.
fn entity(line: &str) -> Option<(&str, Region)> {
    let [id, place, words] = line.splitn(3, '\t').collect::<Vec<_>>()[..] else { return None };
    let (label, offsets) = place.split_once(' ')?;
    let offsets: Vec<usize> = offsets.split([' ', ';']).map(|offset| offset.parse().ok()).collect::<Option<_>>()?;
    let span = Span { start: *offsets.iter().min()?, end: *offsets.iter().max()? };
    let words = (offsets.len() == 2).then(|| words.to_owned());
    Some((id, Region { span, words, label: label.to_owned(), values: Vec::new() }))
}
