//! The corpus markup that `docs/labels.md` describes.

use std::path::Path;
use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::{Draft, Drafts, LabelledMention, LabelledNote, LabelledSentence, invalid};
use crate::intake::{Reason, Rejection, files};
use crate::labels::{Domain, Experiencer, Polarity, Status, Temporality};

/// In the order of `Domain::ALL`.
const DOMAIN_CODES: [&str; 7] = ["AP", "MO", "IP", "SU", "OC", "TC", "TP"];

static MENTION: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\{([^{}|]+)\|([^{}|]+)(?:\|([^{}|]*))?\}").expect("a valid pattern"));

pub(super) fn read(path: &Path) -> Drafts {
    let markup = match files::text(path) {
        Ok(markup) => markup.replace("\r\n", "\n").replace('\r', "\n"),
        Err(rejection) => return vec![(path.display().to_string(), Err(rejection))],
    };
    let mut notes: Vec<(usize, Result<Writer, Rejection>)> = Vec::new();
    for (line, number) in markup.lines().map(str::trim).zip(1..) {
        if let Some(id) = line.strip_prefix("=== ") {
            let note = LabelledNote { note_id: id.trim().to_owned(), ..LabelledNote::default() };
            notes.push((number, Ok(Writer { note, length: 0, gap: "" })));
        } else if let Some(last) = notes.last_mut() {
            if let Ok(Err(rejection)) = last.1.as_mut().map(|writer| writer.add(line)) {
                *last = (number, Err(rejection));
            }
        } else if !line.is_empty() {
            notes.push((number, Err(invalid("there is text before the first `=== id` line"))));
        }
    }
    if notes.is_empty() {
        notes.push((1, Err(Rejection::new(Reason::Empty, "it is empty"))));
    }
    let draft = |writer: Writer| Draft::Whole(writer.note);
    notes.into_iter().map(|(line, writer)| (format!("{}:{line}", path.display()), writer.map(draft))).collect()
}

struct Writer {
    note: LabelledNote,
    /// Of the text so far, in code points.
    length: usize,
    /// What parts the next sentence from the last.
    gap: &'static str,
}

impl Writer {
    fn add(&mut self, line: &str) -> Result<(), Rejection> {
        if line.is_empty() {
            self.gap = if self.length == 0 { "" } else { "\n\n" };
            return Ok(());
        }
        let (body, codes) = line.split_once(" ##").unwrap_or((line, ""));
        self.write(self.gap)?;
        let (start, mut done) = (self.length, 0);
        for found in MENTION.captures_iter(body) {
            self.write(&body[done..found.get_match().start()])?;
            let start = self.length;
            self.write(&found[1])?;
            self.note.symptoms.push(LabelledMention { start, end: self.length, ..mention(&found)? });
            done = found.get_match().end();
        }
        self.write(body[done..].trim_end())?;
        let domains = codes.split_whitespace().map(domain).collect::<Option<_>>();
        let domains = domains.ok_or_else(|| invalid("a domain code is not one such as MO-, IP0 or TC+"))?;
        self.note.sentences.push(LabelledSentence { start, end: self.length, domains });
        self.gap = if self.note.text.ends_with(['.', '?', '!', '"']) { " " } else { "\n" };
        Ok(())
    }

    fn write(&mut self, words: &str) -> Result<(), Rejection> {
        if words.contains(['{', '}']) || words.contains("##") {
            return Err(invalid("a brace or `##` belongs to no `{words|concept|flags}` or ` ## codes`"));
        }
        self.note.text.push_str(words);
        self.length += words.chars().count();
        Ok(())
    }
}

fn mention(found: &Captures) -> Result<LabelledMention, Rejection> {
    let mut mention = LabelledMention { concept: Some(found[2].trim().to_owned()), ..LabelledMention::default() };
    for flag in found.get(3).map_or("", |flags| flags.as_str().trim()).chars() {
        match (flag, mention.status) {
            ('n', Status::Present) => mention.status = Status::Absent,
            ('u', Status::Present) => mention.status = Status::Possible,
            ('c', Status::Present) => mention.status = Status::Hypothetical,
            ('h', _) => mention.temporality = Temporality::Past,
            ('o', _) => mention.experiencer = Experiencer::Other,
            _ => return Err(invalid("a mention's flags are h, o, and at most one of n, u and c")),
        }
    }
    Ok(mention)
}

fn domain(code: &str) -> Option<(Domain, Polarity)> {
    let (name, sign) = code.split_at_checked(2)?;
    let polarity = match sign {
        "+" => Polarity::Positive,
        "0" => Polarity::Neutral,
        "-" => Polarity::Negative,
        _ => return None,
    };
    Some((Domain::ALL[DOMAIN_CODES.iter().position(|known| *known == name)?], polarity))
}
