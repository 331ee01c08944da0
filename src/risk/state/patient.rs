//! The records of one patient, in memory.

use std::sync::Arc;

use super::{
    Alias, Cutoff, Digest, EncounterRecord, Known, Ledger, Links, NameSet, NoteRecord, Place, Record, Slot, Standing,
};
use crate::event::Disposition;
use crate::risk::time::{self, Time};

/// A note, with enough beside it that a scan of thousands opens only those that matter.
#[derive(Debug, Clone)]
pub(crate) struct Entry {
    pub at: Time,
    pub slot: Slot,
    /// The concepts that it affirms, suspects or denies.
    pub concepts: NameSet,
    /// A bit for each domain that it speaks of.
    pub domains: u8,
    /// Whether it has a safety finding, and if so whether one is present.
    pub warning: Option<bool>,
    /// Whether it has a time, and if so whether that is ahead of its arrival.
    pub is_ahead: Option<bool>,
    pub note: Arc<NoteRecord>,
}

impl Entry {
    fn new(note: Arc<NoteRecord>) -> Self {
        let stands = !note.version.retracted;
        Self {
            at: if stands { note.at() } else { Time::MIN_UTC },
            slot: note.slot,
            concepts: note.mentions.iter().map(|mention| mention.concept).chain(note.denied.iter().copied()).collect(),
            domains: note.domains.iter().rev().fold(0, |bits, tone| bits << 1 | u8::from(tone.is_some())),
            warning: note.warnings.iter().map(|warning| warning.mention.is_present).max(),
            is_ahead: note.time.filter(|_| stands).map(|at| time::is_ahead(at, note.version.received)),
            note,
        }
    }
}

/// Sorted vectors, since most patients have a handful of records and a tree's first node would outweigh them.
#[derive(Debug, Clone, Default)]
pub(crate) struct Patient {
    /// By time and slot; retractions come first.
    notes: Vec<Entry>,
    /// By place.
    others: Vec<(Place, Record)>,
}

impl Patient {
    /// Puts a record in its place, or empties the place. Returns what was there.
    pub fn set(&mut self, place: Place, record: Option<Record>) -> Option<Record> {
        if let Place::Note(slot) = place {
            let before = self.position(slot).map(|index| Record::Note(self.notes.remove(index).note));
            if let Some(Record::Note(note)) = record {
                let entry = Entry::new(note);
                let index = self.notes.partition_point(|other| (other.at, other.slot) < (entry.at, entry.slot));
                self.notes.insert(index, entry);
            }
            return before;
        }
        match (self.others.binary_search_by_key(&place, |(place, _)| *place), record) {
            (Ok(index), Some(record)) => Some(std::mem::replace(&mut self.others[index].1, record)),
            (Ok(index), None) => Some(self.others.remove(index).1),
            (Err(index), record) => {
                self.others.splice(index..index, record.map(|record| (place, record)));
                None
            }
        }
    }

    pub fn get(&self, place: Place) -> Option<Record> {
        match place {
            Place::Note(slot) => self.note(slot).cloned().map(Record::Note),
            _ => self.other(place).cloned(),
        }
    }

    /// Everything: alerts before their notes, and notes in the order of time.
    pub fn records(&self) -> impl Iterator<Item = Record> {
        let notes = self.notes.iter().map(|entry| Record::Note(entry.note.clone()));
        self.others.iter().map(|(_, record)| record.clone()).chain(notes)
    }

    pub fn is_empty(&self) -> bool {
        self.notes.is_empty() && self.others.is_empty()
    }

    /// Whether it holds anything that came from the hospital.
    pub fn has_chart(&self) -> bool {
        !self.notes.is_empty() || self.others.iter().any(|(_, record)| record.dates().is_some())
    }

    pub fn notes(&self) -> &[Entry] {
        &self.notes
    }

    /// The notes that stand, from the first whose time is `not_before` on.
    pub fn notes_from(&self, not_before: impl Fn(Time) -> bool) -> &[Entry] {
        &self.notes[self.notes.partition_point(|entry| entry.at == Time::MIN_UTC || !not_before(entry.at))..]
    }

    pub fn notes_between(&self, not_before: impl Fn(Time) -> bool, not_after: impl Fn(Time) -> bool) -> &[Entry] {
        let from = self.notes_from(not_before);
        &from[..from.partition_point(|entry| not_after(entry.at))]
    }

    pub fn note(&self, slot: Slot) -> Option<&Arc<NoteRecord>> {
        self.position(slot).map(|index| &self.notes[index].note)
    }

    pub fn encounter(&self, id: Digest) -> Option<&EncounterRecord> {
        if let Some(Record::Encounter(encounter)) = self.other(Place::Encounter(id)) { Some(encounter) } else { None }
    }

    /// The encounters that stand.
    pub fn encounters(&self) -> impl Iterator<Item = Known<'_>> {
        let first = self.others.partition_point(|(place, _)| *place < Place::Encounter(Digest::default()));
        let records = self.others[first..].iter();
        records
            .map_while(|(_, record)| if let Record::Encounter(it) = record { Some(it.known()) } else { None })
            .flatten()
    }

    /// Whether a feed of encounters has spoken of the patient, if only to take one back.
    pub fn has_encounter_feed(&self) -> bool {
        self.others.iter().rev().any(|(place, _)| matches!(place, Place::Encounter(_)))
    }

    pub fn ledger(&self, slot: Slot) -> Option<&Ledger> {
        if let Some(Record::Alerts(ledger)) = self.other(Place::Alerts(slot)) { Some(ledger) } else { None }
    }

    pub fn ledgers(&self) -> impl Iterator<Item = &Ledger> {
        let first = self.others.iter().take_while(|(place, _)| *place < Place::Horizon);
        first.filter_map(|(_, record)| if let Record::Alerts(ledger) = record { Some(&**ledger) } else { None })
    }

    pub fn standing(&self) -> Option<&Standing> {
        if let Some(Record::Standing(standing)) = self.other(Place::Standing) { Some(standing) } else { None }
    }

    pub fn horizon(&self) -> Option<Time> {
        if let Some(Record::Horizon(day)) = self.other(Place::Horizon) { Some(*day) } else { None }
    }

    pub fn links(&self) -> Option<&Links> {
        if let Some(Record::Links(links)) = self.other(Place::Links) { Some(links) } else { None }
    }

    pub fn cutoff(&self) -> Option<Cutoff> {
        if let Some(Record::Erasure(cutoff)) = self.other(Place::Erasure) { Some(**cutoff) } else { None }
    }

    pub fn alias(&self) -> Option<&Alias> {
        self.links()?.alias.as_ref().filter(|alias| !alias.is_reversed)
    }

    /// When the patient died, by a report of death or by a discharge.
    pub fn death(&self) -> Option<Time> {
        let reported = if let Some(Record::Death(death)) = self.other(Place::Death) { Some(death) } else { None };
        if let Some(death) = reported.filter(|death| !death.version.retracted) {
            return Some(death.time.unwrap_or(death.version.received));
        }
        let fatal = self.encounters().filter(|known| known.disposition == Some(Disposition::Died));
        let standing = fatal.filter_map(|known| Some((known, known.disposition_version?)));
        let mut unchallenged =
            standing.filter(|(_, version)| reported.is_none_or(|it| !it.version.supersedes(*version)));
        unchallenged.next().map(|(known, version)| known.discharged.unwrap_or(version.received))
    }

    /// The time of the latest note, admission or discharge that is not in the far future.
    pub fn present(&self) -> Option<Time> {
        let of_encounters: Vec<(Time, bool)> = self
            .encounters()
            .flat_map(|known| [known.admitted, known.discharged].map(|at| at.zip(known.version)))
            .filter_map(|dated| dated.map(|(at, version)| (at, time::is_ahead(at, version.received))))
            .collect();
        // Earlier notes can't matter once one is believed.
        let from = self.notes.iter().rposition(|entry| entry.is_ahead == Some(false)).unwrap_or(0);
        let of_notes = self.notes[from..].iter().filter_map(|entry| Some((entry.at, entry.is_ahead?)));
        time::present(of_notes.chain(of_encounters.iter().copied()))
    }

    fn position(&self, slot: Slot) -> Option<usize> {
        self.notes.iter().rposition(|entry| entry.slot.id == slot.id && entry.slot.origin == slot.origin)
    }

    fn other(&self, place: Place) -> Option<&Record> {
        let index = self.others.binary_search_by_key(&place, |(place, _)| *place).ok()?;
        Some(&self.others[index].1)
    }
}
