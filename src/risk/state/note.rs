//! What is kept of one note.

use serde::{Deserialize, Serialize};

use super::excerpts::{Excerpts, Wish};
use super::{Digest, Name, PatientKey, Slot, Version};
use crate::event::{Evidence, Finding, NoteState, Summary};
use crate::intake::{Reason, Rejection};
use crate::labels::{Domain, SAFETY_GROUP};
use crate::risk::time::Time;

/// How many of a note's earlier versions are recognized when they come again.
const MOST_SUPERSEDED: usize = 64;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct NoteRecord {
    pub slot: Slot,
    pub note_id: Box<str>,
    pub encounter_id: Option<Box<str>>,
    /// Of the `summary_id`.
    pub summary: Digest,
    pub time: Option<Time>,
    pub version: Version,
    pub superseded: Box<[Digest]>,
    /// The latest `updated` of any version, which the one that stands may lack.
    latest_update: Option<Time>,
    /// False for a retraction that has found no note to take out.
    pub had_text: bool,
    /// In the order of `Domain::ALL`.
    pub domains: [Option<Tone>; 7],
    /// The first mention of each concept, a present one before a possible one.
    pub mentions: Box<[Mention]>,
    pub denied: Box<[Name]>,
    /// Every safety finding.
    pub warnings: Box<[Warning]>,
    excerpts: Excerpts,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) struct Tone {
    pub score: f32,
    pub excerpt: Option<u16>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "(Name, Name, bool, u16)", into = "(Name, Name, bool, u16)")]
pub(crate) struct Mention {
    pub concept: Name,
    pub group: Name,
    /// Else it is only possible.
    pub is_present: bool,
    pub excerpt: u16,
}

impl From<(Name, Name, bool, u16)> for Mention {
    fn from((concept, group, is_present, excerpt): (Name, Name, bool, u16)) -> Self {
        Self { concept, group, is_present, excerpt }
    }
}

impl From<Mention> for (Name, Name, bool, u16) {
    fn from(mention: Mention) -> Self {
        (mention.concept, mention.group, mention.is_present, mention.excerpt)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Warning {
    pub mention: Mention,
    /// Of the concept and the sentence's words, by which a copy is known.
    pub wording: Digest,
}

impl NoteRecord {
    pub fn new(summary: &Summary, received: Time) -> Result<Self, Rejection> {
        let (header, (slot, digest)) = (&summary.header, Self::identity(summary));
        let mut record = Self {
            slot,
            note_id: header.note_id.as_str().into(),
            encounter_id: header.encounter_id.as_deref().map(Box::from),
            summary: digest,
            time: header.time,
            version: Version { updated: summary.updated, received, retracted: summary.state == NoteState::Retracted },
            superseded: Box::default(),
            latest_update: summary.updated,
            had_text: summary.state == NoteState::Active,
            domains: [None; 7],
            mentions: Box::default(),
            denied: Box::default(),
            warnings: Box::default(),
            excerpts: Excerpts::default(),
        };
        if record.had_text {
            let too_many =
                || Rejection::new(Reason::InvalidField, "the names of its concepts are too long or too many");
            record.read_findings(summary).ok_or_else(too_many)?;
        }
        Ok(record)
    }

    /// The note that a summary is of, and its version.
    pub fn identity(Summary { header, .. }: &Summary) -> (Slot, Digest) {
        let patient = PatientKey::of_note(header.patient_id.as_deref(), &header.note_id);
        (Slot::new(patient, &header.note_id), Digest::of([&header.summary_id]))
    }

    fn read_findings(&mut self, summary: &Summary) -> Option<()> {
        let present = summary.active_symptoms.iter().map(|finding| (finding, true));
        let mut findings: Vec<(&Finding, bool)> = Vec::new();
        for (finding, is_present) in present.chain(summary.possible_symptoms.iter().map(|finding| (finding, false))) {
            if finding.group == SAFETY_GROUP || findings.iter().all(|(kept, _)| kept.concept != finding.concept) {
                findings.push((finding, is_present));
            }
        }
        findings.sort_by_key(|(finding, _)| finding.group != SAFETY_GROUP);
        let tones = Domain::ALL.map(|domain| summary.domains.get(&domain));
        let of_findings = findings.iter().map(|(finding, _)| Wish {
            sentence: &finding.evidence,
            mention: Some(finding.span),
            is_safety: finding.group == SAFETY_GROUP,
        });
        let sentences = tones.iter().filter_map(|tone| (*tone)?.evidence.as_ref());
        let of_tones = sentences.map(|sentence| Wish { sentence, mention: None, is_safety: false });
        let (excerpts, numbers) = Excerpts::choose(&of_findings.chain(of_tones).collect::<Vec<_>>());

        let (mut numbers, mut mentions, mut warnings) =
            (numbers.into_iter(), Vec::<Mention>::new(), Vec::<Warning>::new());
        for (finding, is_present) in findings {
            let (concept, group) = (Name::new(&finding.concept)?, Name::new(&finding.group)?);
            let mention = Mention { concept, group, is_present, excerpt: numbers.next()? };
            if mentions.iter().all(|kept| kept.concept != concept) {
                mentions.push(mention);
            }
            let wording = (finding.group == SAFETY_GROUP).then(|| wording(finding));
            let is_new = |wording: &Digest| warnings.iter().all(|kept| kept.wording != *wording);
            warnings.extend(wording.filter(is_new).map(|wording| Warning { mention, wording }));
        }
        self.domains = tones.map(|tone| {
            let excerpt = tone?.evidence.as_ref().and_then(|_| numbers.next());
            Some(Tone { score: tone?.score?.clamp(-1.0, 1.0), excerpt })
        });
        self.denied = summary.denied_concepts.iter().map(|concept| Name::new(concept)).collect::<Option<_>>()?;
        (self.mentions, self.warnings, self.excerpts) = (mentions.into(), warnings.into(), excerpts);
        Some(())
    }

    /// The version that stands once `self` has arrived after `known`. One that was seen before changes nothing.
    pub fn joined(&self, known: &Self) -> Self {
        let is_repeat = self.summary == known.summary || known.superseded.contains(&self.summary);
        let is_outdated = self.version.updated.is_some() && self.latest_update < known.latest_update;
        let wins = !is_repeat
            && !is_outdated
            && (self.superseded.contains(&known.summary) || self.version.supersedes(known.version));
        let mut joined = if wins { self.clone() } else { known.clone() };
        if self.summary == known.summary && self.version.received < known.version.received {
            (joined.version, joined.time) = (self.version, self.time);
        }
        let mut seen = [&*self.superseded, &known.superseded, &[self.summary, known.summary]].concat();
        seen.retain(|&summary| summary != joined.summary);
        seen.sort_unstable();
        seen.dedup();
        seen.truncate(MOST_SUPERSEDED);
        let latest_update = self.latest_update.max(known.latest_update);
        Self { superseded: seen.into(), latest_update, had_text: self.had_text || known.had_text, ..joined }
    }

    /// Whether this is a later version of a note that was filed under another id of the patient.
    /// Two charts can also use one id for different notes, and then both must stay.
    pub fn continues(&self, other: &Self) -> bool {
        let is_amendment = self.version.updated.is_some() && self.time == other.time;
        self.slot.id == other.slot.id
            && self.slot != other.slot
            && !other.version.retracted
            && (is_amendment && !self.version.retracted || !self.had_text)
            && self.version.supersedes(other.version)
    }

    /// The record without what the note said.
    pub fn emptied(&self) -> Self {
        Self {
            version: Version { retracted: true, ..self.version },
            domains: [None; 7],
            mentions: Box::default(),
            denied: Box::default(),
            warnings: Box::default(),
            excerpts: Excerpts::default(),
            ..self.clone()
        }
    }

    /// Its place in the chart. A note with no time is taken for one of the present.
    pub fn at(&self) -> Time {
        self.time.unwrap_or(self.version.received)
    }

    /// The later of the care and the writing.
    pub fn written(&self) -> Time {
        self.time.max(self.version.updated).unwrap_or(self.version.received)
    }

    pub fn says(&self, wording: Digest) -> bool {
        self.warnings.iter().any(|warning| warning.wording == wording)
    }

    pub fn evidence(&self, excerpt: u16, concept: Option<Name>) -> Option<Evidence> {
        let concept = concept.map(|concept| concept.as_str().to_owned());
        Some(Evidence {
            note_id: self.note_id.to_string(),
            time: self.time,
            concept,
            quote: self.excerpts.get(excerpt)?,
        })
    }
}

/// Copying changes the heading, the case, spacing and punctuation, but no word.
fn wording(finding: &Finding) -> Digest {
    let heading = finding.after_heading.map_or(0, |start| start.saturating_sub(finding.evidence.start));
    let text = finding.evidence.text.chars().skip(heading).collect::<String>().to_lowercase();
    let words = text.split(|character: char| !character.is_alphanumeric()).filter(|word| !word.is_empty());
    Digest::of([finding.concept.as_str()].into_iter().chain(words))
}
