//! What annotation tools have in common: stretches of text, each with a label and some attribute values.

use std::path::PathBuf;

use serde::de::value::{Error, StrDeserializer};
use serde::de::{DeserializeOwned, IntoDeserializer};

use super::{LabelledMention, LabelledNote, LabelledSentence, invalid};
use crate::event::Span;
use crate::intake::Rejection;
use crate::labels::{Domain, Polarity};
use crate::text::{CodePoints, Splitter};

/// The label of a mention whose concept is left open.
const ANY_CONCEPT: &str = "symptom";

pub(super) struct Region {
    pub span: Span,
    /// The words as the tool recorded them, which show whether its offsets fit the text.
    pub words: Option<String>,
    /// A concept or a domain.
    pub label: String,
    /// Values of status, temporality, experiencer or polarity.
    pub values: Vec<String>,
}

pub(super) struct Regions {
    /// The export or the folder that it comes from.
    pub project: PathBuf,
    pub note_id: String,
    /// The tool's own id, which tells apart two patients' notes of one id.
    pub task: Option<String>,
    pub text: String,
    pub regions: Vec<Region>,
}

impl Regions {
    pub fn has_domains(&self) -> bool {
        self.regions.iter().any(|region| named::<Domain>(&region.label).is_some())
    }

    /// The first region whose offsets do not hold its words.
    pub fn misplaced(&self) -> Option<Span> {
        let characters: Vec<char> = self.text.chars().collect();
        // Tools rewrite the line breaks of the words that they record.
        let visible = |words: &str| words.replace("\\n", "").replace(char::is_whitespace, "");
        let fits = |Region { span, words, .. }: &&Region| {
            let found = characters.get(span.start..span.end).map(String::from_iter);
            found.is_some_and(|found| words.as_ref().is_none_or(|words| visible(words) == visible(&found)))
        };
        self.regions.iter().find(|region| !fits(region)).map(|region| region.span)
    }

    /// The labelled note. With a `splitter`, each sentence takes the domains of the regions that touch it.
    pub fn into_note(self, splitter: Option<&Splitter>) -> Result<LabelledNote, Rejection> {
        if let Some(Span { start, end }) = self.misplaced() {
            return Err(invalid(format!("the labelled words are not at {start}..{end}; was the text changed since?")));
        }
        let mut offsets = CodePoints::new(&self.text);
        let found = splitter.map_or_else(Vec::new, |splitter| splitter.split(&self.text));
        let spans = found.iter().map(|sentence| offsets.span(&sentence.range));
        let mut sentences: Vec<_> =
            spans.map(|Span { start, end }| LabelledSentence { start, end, domains: [].into() }).collect();
        let characters: Vec<char> = self.text.chars().collect();
        let mut symptoms = Vec::new();
        for region in &self.regions {
            let span = trimmed(region.span, &characters);
            let Some(domain) = named::<Domain>(&region.label) else {
                symptoms.push(mention(span, region)?);
                continue;
            };
            let polarity = region.values.iter().find_map(|value| named::<Polarity>(value));
            let polarity = polarity.ok_or_else(|| invalid(format!("the domain at {} has no polarity", span.start)))?;
            let first = sentences.partition_point(|sentence| sentence.end <= span.start);
            for sentence in sentences[first..].iter_mut().take_while(|sentence| sentence.start < span.end) {
                // Good and bad in one sentence is a mixed statement.
                let earlier = sentence.domains.entry(domain).or_insert(polarity);
                *earlier = if *earlier == polarity { polarity } else { Polarity::Neutral };
            }
        }
        symptoms.sort_by_key(|mention| mention.start);
        Ok(LabelledNote { note_id: self.note_id, text: self.text, sentences, symptoms })
    }
}

/// A selection made with the mouse often takes in a space.
fn trimmed(Span { start, end }: Span, text: &[char]) -> Span {
    let start = start + text[start..end].iter().take_while(|c| c.is_whitespace()).count();
    Span { start, end: end - text[start..end].iter().rev().take_while(|c| c.is_whitespace()).count() }
}

fn mention(Span { start, end }: Span, region: &Region) -> Result<LabelledMention, Rejection> {
    let concept = Some(region.label.to_lowercase()).filter(|label| label != ANY_CONCEPT);
    let mut mention = LabelledMention { start, end, concept, ..LabelledMention::default() };
    for value in &region.values {
        match (named(value), named(value), named(value)) {
            (Some(status), ..) => mention.status = status,
            (_, Some(temporality), _) => mention.temporality = temporality,
            (.., Some(experiencer)) => mention.experiencer = experiencer,
            _ => return Err(invalid(format!("the mention at {start} has a value that docs/labels.md does not list"))),
        }
    }
    Ok(mention)
}

fn named<T: DeserializeOwned>(name: &str) -> Option<T> {
    let name = name.to_lowercase();
    let name: StrDeserializer<Error> = name.as_str().into_deserializer();
    T::deserialize(name).ok()
}
