//! Applies the assertion cues of `cues.toml` to the mentions that the model found.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::concepts::Concept;
use super::findings::Mention;
use super::warnings::is_warning;
use crate::labels::{SAFETY_GROUP, Temporality};
use crate::rules::{self, Position, Rules};
use crate::text::{EMPTY_BOX, Sentence, TICKED_BOX};
use crate::{Error, Result};

/// How many of a cue's places, from the mention outward, are tried.
const MOST_TRIES: usize = 3;
/// The model sees at least about this many bytes before a mention.
const WITHIN_SIGHT: usize = 150;

pub(super) struct Cues {
    rules: Vec<(rules::Cue, Regex)>,
    terminators: Regex,
}

impl Cues {
    pub fn new(rules: &Rules) -> Result<Self> {
        let mut cues: Vec<&rules::Cue> = Vec::new();
        for file in &rules.cues {
            cues.retain(|earlier| file.cue.iter().all(|cue| cue.id != earlier.id));
            cues.extend(&file.cue);
        }
        // A cue can explain a decision only once it is final.
        cues.sort_by_key(|cue| cue.explains_only);
        // A site switches a built-in cue off by giving its id no phrases.
        let compiled = cues.into_iter().filter(|cue| !cue.phrases.is_empty()).map(|cue| {
            if cue.status.is_none() && cue.temporality.is_none() && cue.experiencer.is_none() {
                return Err(Error::Config(format!(
                    "cues.toml: `{}` sets no status, temporality or experiencer",
                    cue.id
                )));
            }
            Ok((cue.clone(), any_of(&cue.id, &cue.phrases)?))
        });
        let terminators = any_of("terminators", rules.cues.iter().flat_map(|file| &file.terminators))?;
        Ok(Self { rules: compiled.collect::<Result<_>>()?, terminators })
    }

    /// Lets cues overrule or explain the attributes of the `mentions` of one sentence of `text`.
    pub fn apply(&self, text: &str, sentence: &Sentence, mentions: &mut [Mention], concepts: &[Concept]) {
        if mentions.is_empty() {
            return;
        }
        for (cue, pattern) in &self.rules {
            let place =
                if cue.position == Position::LeadIn { sentence.lead_in.as_ref() } else { Some(&sentence.range) };
            let Some(place) = place else { continue };
            let found = overlapping_matches(pattern, text, place);
            let is_nowhere =
                cue.position == Position::Nowhere && found.is_empty() && !pattern.is_match(&sentence.context());
            let opens_list = |words: &Range<usize>| is_closed_list(text, words.end..sentence.range.end, mentions);
            let found = match cue.position {
                Position::List => found.last().filter(|words| opens_list(words)).cloned().into_iter().collect(),
                _ => found,
            };
            for mention in mentions.iter_mut().filter(|mention| concerns(cue, mention, concepts)) {
                if is_nowhere {
                    set_attributes(cue, mention);
                } else if let Some(words) = self.nearest(cue, &found, text, &sentence.range, &mention.range)
                    && !(cue.position == Position::List && is_seen_warning(mention, &words, concepts))
                {
                    set_attributes(cue, mention);
                    mention.cue = Some((cue.id.clone(), words));
                }
            }
        }
    }

    /// The nearest of the places `found` for a cue from which it reaches the mention.
    fn nearest(
        &self,
        cue: &rules::Cue,
        found: &[Range<usize>],
        text: &str,
        sentence: &Range<usize>,
        mention: &Range<usize>,
    ) -> Option<Range<usize>> {
        let reaches = |words: &&Range<usize>| self.reaches(cue, words, text, sentence, mention);
        let nearest = match cue.position {
            Position::Into => found.iter().find(|words| words.start < mention.start && mention.start < words.end),
            Position::After => found.iter().filter(|words| words.start >= mention.end).take(MOST_TRIES).find(reaches),
            _ => found.iter().rev().filter(|words| words.end <= mention.start).take(MOST_TRIES).find(reaches),
        };
        nearest.cloned()
    }

    fn reaches(
        &self,
        cue: &rules::Cue,
        words: &Range<usize>,
        text: &str,
        sentence: &Range<usize>,
        mention: &Range<usize>,
    ) -> bool {
        let between = match cue.position {
            Position::Before => &text[words.end..mention.start],
            Position::After => &text[mention.end..words.start],
            Position::List | Position::Into => return true,
            Position::Nowhere => return false,
            Position::LeadIn => text[sentence.start..mention.start].trim_start_matches(|c: char| c.is_ascii_digit()),
        };
        let word_count = between.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).count();
        let beyond = &text[words.end.max(mention.end)..sentence.end];
        cue.within.is_none_or(|most| word_count <= most)
            && !(cue.ends_sentence && beyond.contains(|c: char| !c.is_whitespace() && !".,;".contains(c)))
            && !self.terminators.is_match(between)
    }
}

/// A warning that the model gave although it could see the cue, as in "denies voices, wants to die or run away".
fn is_seen_warning(mention: &Mention, cue: &Range<usize>, concepts: &[Concept]) -> bool {
    is_warning(mention, concepts) && mention.range.start - cue.end < WITHIN_SIGHT
}

/// Whether `place` holds one mention, or several of which the last follows "or", and no other words.
/// After "and" or a comma a new claim may start, as in "denies pain and wants to die".
fn is_closed_list(text: &str, place: Range<usize>, mentions: &[Mention]) -> bool {
    static GAP: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?i)^[\s,:/]*((?:and/)?n?or\s+)?(?:any\s+)?$").expect("a valid pattern"));
    // In "voices denied, cannot sleep" the cue belongs to the words before it.
    if text[place.clone()].trim_start().starts_with([',', '/']) {
        return false;
    }
    let (mut end, mut is_closed) = (place.start, false);
    for item in mentions.iter().filter(|mention| mention.range.start >= place.start) {
        let Some(gap) = text.get(end..item.range.start).and_then(|gap| GAP.captures(gap)) else { return false };
        (end, is_closed) = (item.range.end, end == place.start || gap.get(1).is_some());
    }
    is_closed && text[end..place.end].trim_matches(['.', ' ']).is_empty()
}

/// Where `pattern` matches within `place`. Phrases may overlap, but one that lies within another is left out.
fn overlapping_matches(pattern: &Regex, text: &str, place: &Range<usize>) -> Vec<Range<usize>> {
    let (part, mut from) = (&text[place.clone()], 0);
    let mut found: Vec<Range<usize>> = Vec::new();
    while let Some(words) = pattern.find_at(part, from) {
        if found.last().is_none_or(|last| last.end < place.start + words.end()) {
            found.push(place.start + words.start()..place.start + words.end());
        }
        from = part.ceil_char_boundary(words.start() + 1);
    }
    found
}

fn concerns(cue: &rules::Cue, mention: &Mention, concepts: &[Concept]) -> bool {
    let is_current_safety =
        concepts[mention.concept].group == SAFETY_GROUP && mention.attributes.temporality == Temporality::Current;
    match (cue.explains_only, cue.only_warnings) {
        (_, true) if !is_current_safety => false,
        (true, _) => mention.cue.is_none() && agrees(cue, mention),
        // Such a cue is a safety net, and would hide the cue behind a decision that needs none.
        (false, true) => !agrees(cue, mention),
        (false, false) => cue.position != Position::List || !agrees(cue, mention),
    }
}

fn set_attributes(cue: &rules::Cue, mention: &mut Mention) {
    mention.attributes.status = cue.status.unwrap_or(mention.attributes.status);
    mention.attributes.temporality = cue.temporality.unwrap_or(mention.attributes.temporality);
    mention.attributes.experiencer = cue.experiencer.unwrap_or(mention.attributes.experiencer);
}

fn agrees(cue: &rules::Cue, mention: &Mention) -> bool {
    cue.status.is_none_or(|status| status == mention.attributes.status)
        && cue.temporality.is_none_or(|temporality| temporality == mention.attributes.temporality)
        && cue.experiencer.is_none_or(|experiencer| experiencer == mention.attributes.experiencer)
}

/// A pattern for these phrases as whole words, in any case and with any spacing, the longest first.
fn any_of<'a>(name: &str, phrases: impl IntoIterator<Item = &'a String>) -> Result<Regex> {
    let mut phrases: Vec<&str> = phrases.into_iter().map(|phrase| phrase.trim()).collect();
    if phrases.contains(&"") {
        return Err(Error::Config(format!("cues.toml: `{name}` has an empty phrase")));
    }
    phrases.sort_by_key(|phrase| std::cmp::Reverse(phrase.len()));
    let patterns: Vec<String> = phrases.into_iter().map(pattern).collect();
    Regex::new(&format!("(?i){}", patterns.join("|")))
        .map_err(|_| Error::Config(format!("cues.toml: `{name}` has too many phrases; divide it")))
}

fn pattern(phrase: &str) -> String {
    let is_word = |c: char| c.is_ascii_alphanumeric();
    let phrase = phrase.replace("[ ]", "[]");
    let parts = phrase.split_whitespace().map(|part| match part {
        "[]" => format!("(?:{EMPTY_BOX})"),
        "[x]" => format!("(?:{TICKED_BOX})"),
        _ => {
            let boundary = |is_needed| if is_needed { r"(?-u:\b)" } else { "" };
            let literal = regex::escape(part).replace(['\'', '’'], "['’]?");
            format!("{}{literal}{}", boundary(part.starts_with(is_word)), boundary(part.ends_with(is_word)))
        }
    });
    parts.collect::<Vec<_>>().join(r"\s*")
}
