//! Applies the assertion cues of `cues.toml` to the mentions that the model found.

use std::ops::Range;

use regex::Regex;

use super::findings::Mention;
use crate::rules::{self, Position, Rules};
use crate::text::{EMPTY_BOX, Sentence, TICKED_BOX};
use crate::{Error, Result};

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
    pub fn apply(&self, text: &str, sentence: &Sentence, mentions: &mut [Mention]) {
        if mentions.is_empty() {
            return;
        }
        let (explaining, overruling): (Vec<_>, Vec<_>) = self.rules.iter().partition(|(cue, _)| cue.explains_only);
        for (cue, pattern) in overruling.into_iter().chain(explaining) {
            let place =
                if cue.position == Position::LeadIn { sentence.lead_in.as_ref() } else { Some(&sentence.range) };
            let Some(place) = place else { continue };
            let matches = pattern.find_iter(&text[place.clone()]);
            let found: Vec<_> = matches.map(|words| place.start + words.start()..place.start + words.end()).collect();
            for mention in mentions.iter_mut() {
                let is_of_use = !cue.explains_only || mention.cue.is_none() && agrees(cue, mention);
                if is_of_use && let Some(words) = self.reaching(cue, &found, text, &sentence.range, &mention.range) {
                    mention.status = cue.status.unwrap_or(mention.status);
                    mention.temporality = cue.temporality.unwrap_or(mention.temporality);
                    mention.experiencer = cue.experiencer.unwrap_or(mention.experiencer);
                    mention.cue = Some((cue.id.clone(), words));
                }
            }
        }
    }

    /// The nearest of the places `found` for a cue, if it reaches the mention from there.
    fn reaching(
        &self,
        cue: &rules::Cue,
        found: &[Range<usize>],
        text: &str,
        sentence: &Range<usize>,
        mention: &Range<usize>,
    ) -> Option<Range<usize>> {
        let words = match cue.position {
            Position::After => found.iter().find(|words| words.start >= mention.end)?,
            _ => found.iter().rfind(|words| words.end <= mention.start)?,
        };
        let between = match cue.position {
            Position::Before => &text[words.end..mention.start],
            Position::After => &text[mention.end..words.start],
            Position::LeadIn => text[sentence.start..mention.start].trim_start_matches(|c: char| c.is_ascii_digit()),
        };
        let word_count = between.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).count();
        let beyond = &text[words.end.max(mention.end)..sentence.end];
        let reaches = cue.within.is_none_or(|most| word_count <= most)
            && !(cue.ends_sentence && beyond.contains(|c: char| !c.is_whitespace() && !".,;".contains(c)))
            && !self.terminators.is_match(between);
        reaches.then(|| words.clone())
    }
}

fn agrees(cue: &rules::Cue, mention: &Mention) -> bool {
    cue.status.is_none_or(|status| status == mention.status)
        && cue.temporality.is_none_or(|temporality| temporality == mention.temporality)
        && cue.experiencer.is_none_or(|experiencer| experiencer == mention.experiencer)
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
