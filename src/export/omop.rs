//! Symptom mentions as rows of NOTE_NLP in OMOP CDM 5.4. See `docs/export.md`.

use std::collections::HashMap;
use std::io::{self, Write};

use chrono::{DateTime, Utc};

use super::{NoteEvents, Ward};
use crate::event::Symptom;
use crate::labels::{Experiencer, Status, name};

const COLUMNS: [&str; 14] = [
    "note_nlp_id",
    "note_id",
    "section_concept_id",
    "snippet",
    "offset",
    "lexical_variant",
    "note_nlp_concept_id",
    "note_nlp_source_concept_id",
    "nlp_system",
    "nlp_date",
    "nlp_datetime",
    "term_exists",
    "term_temporal",
    "term_modifiers",
];
/// One character short of the columns' limits, for the mark that keeps a cell text.
const LONGEST_TEXT: usize = 249;
const LONGEST_MODIFIERS: usize = 1999;

/// Writes CSV with a header. Rows are numbered from `first_id`, and dated `now`.
pub fn write(ward: &Ward, first_id: i32, now: DateTime<Utc>, out: impl Write) -> io::Result<()> {
    let notes = || ward.patients.iter().flat_map(|patient| &patient.notes);
    let mut uses: HashMap<&str, usize> = HashMap::new();
    notes().for_each(|note| *uses.entry(&note.summary.header.note_id).or_default() += 1);
    let mut table = csv::Writer::from_writer(out);
    table.write_record(COLUMNS).map_err(into_io)?;
    let (mut ids, date, datetime) =
        (first_id..=i32::MAX, now.format("%F").to_string(), now.format("%F %T").to_string());
    for note in notes() {
        let source_id = &note.summary.header.note_id;
        let omop_id = source_id
            .parse()
            .ok()
            .filter(|id: &i32| *id >= 0 && id.to_string() == *source_id && uses[&**source_id] == 1);
        let (mut note_id, characters) =
            (omop_id, note.summary.text.iter().flat_map(|text| text.chars()).collect::<Vec<_>>());
        for symptom in &note.symptoms {
            let id =
                ids.next().ok_or_else(|| io::Error::other("`note_nlp_id` has run past the range of an integer"))?;
            // An invented positive id would join to some other patient's note.
            let note_id = *note_id.get_or_insert(-id);

            let concept_id = symptom.codes.iter().find(|code| code.system.eq_ignore_ascii_case("OMOP"));
            let exists = symptom.status == Status::Present && symptom.experiencer == Experiencer::Patient;
            let row = [
                id.to_string(),
                note_id.to_string(),
                "0".into(),
                cell(&snippet(note, &characters, symptom), LONGEST_TEXT),
                symptom.quote.start.to_string(),
                cell(&symptom.quote.text, LONGEST_TEXT),
                concept_id.and_then(|code| code.code.parse().ok()).unwrap_or(0i32).to_string(),
                "0".into(),
                cell(&format!("notepulse {}", symptom.header.model), LONGEST_TEXT),
                date.clone(),
                datetime.clone(),
                if exists { "Y" } else { "N" }.into(),
                name(symptom.temporality),
                cell(&modifiers(symptom), LONGEST_MODIFIERS),
            ];
            table.write_record(row).map_err(into_io)?;
        }
    }
    table.flush()
}

/// Keeps the kind of a failed write, by which a closed pipe is known.
fn into_io(error: csv::Error) -> io::Error {
    match error.into_kind() {
        csv::ErrorKind::Io(error) => error,
        _ => io::Error::other("cannot write a row"),
    }
}

/// The sentence around a mention: from the note's text, else from an event that quotes it.
fn snippet(note: &NoteEvents, characters: &[char], symptom: &Symptom) -> String {
    let around = |sentence: &[char], start: usize| {
        let centre = symptom.quote.start.midpoint(symptom.quote.end).saturating_sub(start);
        let skipped = centre.saturating_sub(LONGEST_TEXT / 2).min(sentence.len().saturating_sub(LONGEST_TEXT));
        sentence[skipped..].iter().collect::<String>()
    };
    if let Some(sentence) = characters.get(symptom.sentence.start..symptom.sentence.end) {
        return around(sentence, symptom.sentence.start);
    }
    let first = note.sentiments.partition_point(|sentiment| sentiment.quote.start < symptom.sentence.start);
    let of_sentiment = note.sentiments.get(first).map(|it| &it.quote).filter(|quote| quote.span() == symptom.sentence);
    let mut findings = note.summary.active_symptoms.iter().chain(&note.summary.possible_symptoms);
    let quote =
        of_sentiment.or_else(|| findings.find(|it| it.event_id == symptom.header.event_id).map(|it| &it.evidence));
    quote.map(|quote| around(&quote.text.chars().collect::<Vec<_>>(), quote.start)).unwrap_or_default()
}

fn modifiers(symptom: &Symptom) -> String {
    let mut pairs = vec![
        ("concept", symptom.concept.clone()),
        ("status", name(symptom.status)),
        ("experiencer", name(symptom.experiencer)),
        ("confidence", symptom.confidence.to_string()),
    ];
    pairs.extend(symptom.section.clone().map(|section| ("section", section)));
    pairs.extend(symptom.header.patient_id.clone().map(|id| ("source_patient_id", id)));
    pairs.push(("source_note_id", symptom.header.note_id.clone()));
    pairs.extend(symptom.codes.iter().map(|code| (code.system.as_str(), code.code.clone())));
    let escaped = |value: &str| value.replace('%', "%25").replace(';', "%3B").replace('=', "%3D");
    pairs.iter().map(|(key, value)| format!("{}={}", escaped(key), escaped(value))).collect::<Vec<_>>().join(";")
}

/// Text on one line, which a database takes and a spreadsheet does not run as a formula.
fn cell(text: &str, most: usize) -> String {
    let line: String = text.chars().take(most).map(|it| if it.is_control() { ' ' } else { it }).collect();
    if line.trim_start().starts_with(['=', '+', '-', '@']) { format!("'{line}") } else { line }
}
