//! ORU: a note for each order that holds one, rather than results.

use std::collections::HashMap;
use std::sync::LazyLock;

use regex::Regex;

use super::message::Segment;
use super::observations::{self, Kind, Observation};
use super::{Message, blank_note, entity_id, find, text};
use crate::Note;
use crate::intake::laboratory::{is_laboratory, names_a_note};
use crate::intake::{Reading, Rejection, identity, pattern};

/// Beside measurements, fewer words are a value such as "Room air". "Wants to die" has three.
const FEWEST_WORDS: usize = 3;
/// The values of vital signs run longer: "Nasal cannula with humidified oxygen".
const FEWEST_WORDS_IN_VITALS: usize = 6;

static NAMES_A_COMMENT: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i)\b(comment|narrative|remark)"));
static NAMES_A_PANEL: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i)\bpanel\b"));
static RESULT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?i)\A\s*(no[nt]?[ -]?)?(negative|positive|detected|reactive|normal|growth|pending)\.?\s*\z")
});
static NAMES_VITALS: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i)\bvital|\A(8716-3|85353-1)\z"));

pub(super) fn read(message: &Message, reading: &mut Reading) -> Result<(), Rejection> {
    let has_specimen = find(message.segments, "SPM").is_some();
    let mut number = 0;
    for segments in message.patients() {
        let (mut blank, mut orders, mut places) = (None, Vec::<Order>::new(), HashMap::new());
        for segments in segments.chunk_by(|_, next| !matches!(next.name(), "OBR" | "ORC")) {
            let obr = Some(&segments[0]).filter(|first| first.name() == "OBR");
            number += usize::from(obr.is_some());
            let order = Order::new(obr, segments, number);
            // An order that comes twice in a message is one note, or its second part would overwrite the first.
            let key = obr.map(|obr| [2, 3, 4].map(|field| obr.field(field).raw)).filter(|key| key[..2] != ["", ""]);
            match key.map(|key| *places.entry(key).or_insert(orders.len())) {
                Some(place) if place < orders.len() => orders[place].observations.extend(order.observations),
                _ => orders.push(order),
            }
        }
        for order in orders.iter().filter(|order| order.holds_note(has_specimen)) {
            let options = reading.options;
            let blank = blank.get_or_insert_with(|| blank_note(segments, options));
            let place = Some(("OBR", order.number)).filter(|_| order.number > 1);
            reading.attempt(place, |reading| order.read(message, blank.clone(), reading));
        }
    }
    Ok(())
}

struct Order<'a> {
    obr: Option<&'a Segment<'a>>,
    number: usize,
    /// OBR-4.
    types: [String; 4],
    is_named_as_note: bool,
    has_specimen: bool,
    observations: Vec<Observation<'a>>,
}

impl<'a> Order<'a> {
    fn new(obr: Option<&'a Segment<'a>>, segments: &'a [Segment], number: usize) -> Self {
        let types = obr.map(|obr| obr.field(4).codes()).unwrap_or_default();
        let is_named_as_note = types.iter().any(|name| names_a_note(name));
        let comments_are_text = obr.is_some() && (is_named_as_note || find(segments, "OBX").is_none());
        let (observations, has_specimen) =
            (Observation::all(segments, comments_are_text), find(segments, "SPM").is_some());
        Self { obr, number, types, is_named_as_note, has_specimen, observations }
    }

    fn code(&self, field: usize) -> String {
        self.obr.map(|obr| obr.field(field).code().to_uppercase()).unwrap_or_default()
    }

    fn is_cancelled(&self) -> bool {
        self.code(25) == "X" || observations::are_withdrawn(&self.observations)
    }

    fn holds_note(&self, message_has_specimen: bool) -> bool {
        let given = || self.observations.iter().filter(|part| !part.value.is_empty());
        let is_named = |names: &Regex| self.types.iter().any(|name| names.is_match(name));
        let (is_measured, is_vitals) = (given().any(|part| part.kind == Kind::Measurement), is_named(&NAMES_VITALS));
        if self.is_named_as_note && !is_measured {
            return true;
        }
        let has_specimen = self.has_specimen || message_has_specimen && (is_measured || self.obr.is_none());
        let is_of_laboratory = has_specimen || is_laboratory(&self.code(24)) || is_named(&NAMES_A_PANEL) && !is_vitals;
        if is_of_laboratory && !self.is_named_as_note && !given().any(|part| names_a_note(&part.name)) {
            return false;
        }
        if self.is_cancelled() && !is_measured {
            return true;
        }
        let fewest_words = |part: &Observation| match part.kind {
            _ if self.is_named_as_note || names_a_note(&part.name) => 1,
            _ if is_vitals && !NAMES_A_COMMENT.is_match(&part.name) => FEWEST_WORDS_IN_VITALS,
            Kind::Text if !is_measured && !is_vitals && !RESULT.is_match(part.value.raw) => 1,
            _ => FEWEST_WORDS,
        };
        given().any(|part| match part.kind {
            Kind::Text | Kind::Short => part.has_words(fewest_words(part)),
            Kind::Comment => self.is_named_as_note,
            Kind::Data => true,
            Kind::Link => !is_measured || self.is_named_as_note,
            Kind::Measurement => false,
        })
    }

    fn read(&self, message: &Message, blank: Result<Note, Rejection>, reading: &mut Reading) -> Result<(), Rejection> {
        let is_cancelled = self.is_cancelled();
        if !is_cancelled && reading.leaves_out(&self.types, &[""]) {
            return Ok(());
        }
        let [code, name, other_code, other_name] = &self.types;
        let first_given = |names: [&String; 4]| names.into_iter().find(|name| !name.is_empty()).cloned();
        let service = first_given([code, other_code, name, other_name]).unwrap_or_default();
        let note = Note {
            note_type: first_given([name, other_name, code, other_code]),
            time: message.first_time(&[(self.obr, 7), (self.obr, 6)])?,
            updated: message.first_time(&[(self.obr, 22), (message.segments.first(), 7)])?,
            ..blank?
        };
        let number = |field| self.obr.map_or(Ok(None), |obr| entity_id(obr.field(field), reading.options));
        let id = match (number(3)?, number(2)?) {
            (Some(filler), _) => Some(identity::checked(format!("{filler}/{service}"))?),
            // One order that was placed can be filled every day.
            (None, placer) => placer.map(|placer| identity::by_content(&format!("{placer}/{service}"), note.time, "")),
        };
        if is_cancelled {
            let note_id = id.ok_or_else(|| Rejection::missing("OBR-3"))?;
            return reading.note(message.retraction(Note { note_id, ..note })?);
        }
        reading.note_with_body(|reading| {
            let text = text::of(&self.observations, reading);
            let note_id = match id {
                Some(id) if !text::is_addendum(&self.observations, &text) => message.of_this_fragment(id),
                id => identity::by_content(&id.unwrap_or(service), note.time.or(note.updated), &text),
            };
            Ok(Note { note_id, text, ..note })
        })?;
        Ok(())
    }
}
