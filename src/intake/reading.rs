//! Gathers what the readers find in one part, and holds them to the site's settings and limits.

use chrono::{DateTime, Utc};

use super::identity::{self, shortened};
use super::{Item, Options, Outcome, Rejection, Skip, body};
use crate::{News, Note, Update};

/// A body may hold another, as a FHIR attachment holds a C-CDA with RTF in it, but not without end.
const MOST_WRAPPINGS: usize = 4;

pub(super) struct Reading<'a> {
    pub options: &'a Options,
    outcome: Outcome<Item>,
    /// The bytes of bodies that may still be read. Many notes of a Bundle can point at one large body.
    room: usize,
    wrappings: usize,
}

impl<'a> Reading<'a> {
    pub fn run(options: &'a Options, read: impl FnOnce(&mut Self) -> Result<(), Rejection>) -> Outcome<Item> {
        let mut reading = Self { options, outcome: Outcome::default(), room: 2 * options.largest_record, wrappings: 0 };
        reading.attempt(None, read);
        reading.outcome
    }

    /// Reads something whose failure costs nothing else. `place` is its name and number in messages.
    pub fn attempt<T>(
        &mut self,
        place: Option<(&str, usize)>,
        read: impl FnOnce(&mut Self) -> Result<T, Rejection>,
    ) -> Option<T> {
        let earlier = self.outcome.rejections.len();
        let value = read(self).map_err(|rejection| self.reject(rejection)).ok();
        if let Some((name, number)) = place {
            for rejection in &mut self.outcome.rejections[earlier..] {
                *rejection = rejection.clone().at(Some(format_args!("{name} {number}")));
            }
        }
        value
    }

    /// Reads a message that may rightly hold nothing for us, and then counts it as skipped.
    pub fn or_no_note(&mut self, read: impl FnOnce(&mut Self) -> Result<(), Rejection>) -> Result<(), Rejection> {
        let before = self.count();
        read(self)?;
        if self.count() == before {
            self.skip(Skip::NoNote);
        }
        Ok(())
    }

    /// Reads a body of `size` bytes.
    pub fn unwrapping<T>(
        &mut self,
        size: usize,
        read: impl FnOnce(&mut Self) -> Result<T, Rejection>,
    ) -> Result<T, Rejection> {
        if self.wrappings == MOST_WRAPPINGS {
            return Err(Rejection::too_deep("a body within bodies", MOST_WRAPPINGS));
        }
        self.spend(size)?;
        self.wrappings += 1;
        let result = read(self);
        self.wrappings -= 1;
        result
    }

    pub fn spend(&mut self, size: usize) -> Result<(), Rejection> {
        let too_large = || Rejection::too_large("the sum of the record's bodies", 2 * self.options.largest_record);
        let left = self.room.checked_sub(size).ok_or_else(too_large);
        self.room = self.room.saturating_sub(size);
        left.map(drop)
    }

    pub fn reject(&mut self, rejection: Rejection) {
        self.outcome.rejections.push(rejection);
    }

    pub fn skip(&mut self, skip: Skip) {
        self.outcome.skips.push(skip);
    }

    /// Changes whenever something is taken, skipped or rejected.
    fn count(&self) -> usize {
        self.outcome.items.len() + self.outcome.skips.len() + self.outcome.rejections.len()
    }

    /// Whether the site leaves out a note of these types or classes, which is then counted as skipped.
    pub fn leaves_out(&mut self, types: &[impl AsRef<str>], confidentiality: &[impl AsRef<str>]) -> bool {
        fn any_of(unwanted: &[String], names: &[impl AsRef<str>]) -> bool {
            let names = names.iter().map(|name| name.as_ref().trim()).filter(|name| !name.is_empty());
            names.into_iter().any(|name| unwanted.iter().any(|other| other.trim().eq_ignore_ascii_case(name)))
        }
        let skip = any_of(&self.options.skip_confidentiality, confidentiality)
            .then_some(Skip::Confidentiality)
            .or(any_of(&self.options.skip_note_types, types).then_some(Skip::NoteType));
        self.outcome.skips.extend(skip);
        skip.is_some()
    }

    pub fn note(&mut self, mut note: Note) -> Result<(), Rejection> {
        if note.text.len() > self.options.longest_text {
            return Err(Rejection::too_large("the text", self.options.longest_text));
        }
        note.patient_id = note.patient_id.map(|id| self.usual_id(id));
        note.note_type = note.note_type.map(shortened);
        self.outcome.items.push(Item::Note(note));
        Ok(())
    }

    /// Takes the note that `read` gives if it has text: a message without any must not blank an earlier version.
    /// Says whether what it replaces is retracted, which is so unless its own text could not be read.
    pub fn note_with_body(
        &mut self,
        read: impl FnOnce(&mut Self) -> Result<Note, Rejection>,
    ) -> Result<bool, Rejection> {
        let before = self.count();
        let mut note = read(self)?;
        // "See attached" beside a PDF must not take the place of a version that could be read.
        let is_whole = self.count() == before || !body::is_pointer(&note.text);
        if !is_whole {
            (note.note_id, note.replaces) = (identity::by_content(&note.note_id, note.time, &note.text), None);
        }
        if !note.text.trim().is_empty() {
            return self.note(note).map(|()| is_whole);
        }
        match note.replaces.take().filter(|parent| *parent != note.note_id) {
            _ if self.count() > before => Ok(false),
            Some(parent) => self.note(Note { note_id: parent, retracted: true, ..note }).map(|()| true),
            None => {
                self.skip(Skip::NoBody);
                Ok(false)
            }
        }
    }

    pub fn update(&mut self, patient_id: String, [time, updated]: [Option<DateTime<Utc>>; 2], mut news: News) {
        let patient_id = self.usual_id(patient_id);
        match &mut news {
            News::MergeInto(into) => {
                *into = self.usual_id(std::mem::take(into));
                if *into == patient_id {
                    return self.skip(Skip::NoNote);
                }
            }
            News::Encounter(_, visit) => {
                visit.location = visit.location.take().map(shortened);
                visit.attending = visit.attending.take().map(shortened);
            }
            News::Death { .. } | News::Erasure => {}
        }
        self.outcome.items.push(Item::Update(Update { patient_id, time, updated, received: None, news }));
    }

    fn usual_id(&self, patient_id: String) -> String {
        self.options.patients.get(&patient_id).cloned().unwrap_or(patient_id)
    }
}
