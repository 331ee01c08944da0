//! The text of a note, from its observations.

use std::sync::LazyLock;

use regex::Regex;

use super::attachments;
use super::message::Value;
use super::observations::{Kind, Observation};
use crate::intake::{Reading, Rejection, body, pattern};

/// What a sender escapes even in RTF whose backslashes it leaves alone.
const UNESCAPED: [(&str, &str); 5] = [(r"\F\", "|"), (r"\S\", "^"), (r"\T\", "&"), (r"\R\", "~"), (r"\.br\", "\n")];

static LINE_END: LazyLock<Regex> = LazyLock::new(|| pattern(r"\\(par|line|tab|cell|row)\z"));
static WORD_END: LazyLock<Regex> = LazyLock::new(|| pattern(r"\\[a-z]+\z"));
static ADDENDUM: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i)\A\W*addendum\b"));

/// A part that can't be read is rejected, and the others are kept.
pub(super) fn of(observations: &[Observation], reading: &mut Reading) -> String {
    let standing = observations.iter().filter(|part| !part.is_withdrawn);
    let parts: Vec<_> = standing.filter(|part| part.is_text() || part.is_body()).collect();
    let mut names = parts.iter().filter(|part| part.is_body() && !part.name.is_empty()).map(|part| &part.name);
    let has_headings = names.next().is_some_and(|first| names.any(|name| name != first));
    let goes_on = |part: &&Observation, next: &&Observation| {
        let is_same_section = !has_headings || next.name.is_empty() || next.name == part.name;
        part.is_text() == next.is_text() && is_same_section && !is_rtf(next.value.raw)
    };
    let mut sections = Vec::new();
    for run in parts.chunk_by(goes_on) {
        let values = || run.iter().map(|part| part.value);
        let text = if run[0].is_text() {
            reading.attempt(None, |reading| body::of_text(&joined(values().collect()), reading)).unwrap_or_default()
        } else {
            attachments::texts(values(), reading).join("\n")
        };
        if !text.trim().is_empty() {
            let name = run[0].name.trim_end_matches(':');
            sections.push(match (has_headings && !name.is_empty(), text.contains('\n')) {
                (false, _) => text,
                (true, false) => format!("{name}: {text}"),
                (true, true) => format!("{name}:\n{text}"),
            });
        }
    }
    let text = sections.join("\n\n");
    // Beside a report, a link is to its images.
    if (text.is_empty() || body::is_pointer(&text)) && observations.iter().any(|part| part.kind == Kind::Link) {
        reading.reject(Rejection::elsewhere("OBX-5"));
    }
    text
}

/// Whether the text is an addendum by itself, whatever event brought it.
pub(super) fn is_addendum(observations: &[Observation], text: &str) -> bool {
    let first = observations.iter().find(|part| part.is_body());
    first.is_some_and(|first| first.is_addendum || ADDENDUM.is_match(&first.name)) || ADDENDUM.is_match(text)
}

fn is_rtf(text: &str) -> bool {
    text.trim_start().starts_with(r"{\rtf")
}

/// Each repetition and each segment is a line.
fn joined(values: Vec<Value>) -> String {
    if is_rtf(values[0].raw) {
        // It was not escaped, so its backslashes are its own.
        return joined_rtf(
            values
                .iter()
                .map(|value| UNESCAPED.iter().fold(value.raw.to_owned(), |rtf, (code, sign)| rtf.replace(code, sign))),
        );
    }
    let mut lines: Vec<String> = values.into_iter().flat_map(Value::repetitions).map(Value::text).collect();
    // A line that ends in a line break of its own has no empty one below it.
    let last = lines.len().saturating_sub(1);
    lines[..last]
        .iter_mut()
        .filter(|line| line.ends_with('\n') && !line.trim().is_empty())
        .for_each(|line| line.truncate(line.len() - 1));
    let (plain, rtf) = lines.split_at(lines.iter().position(|line| is_rtf(line)).unwrap_or(lines.len()));
    let rtf = Some(joined_rtf(rtf.iter().cloned())).filter(|rtf| !rtf.is_empty());
    plain.iter().chain(&rtf).map(String::as_str).collect::<Vec<_>>().join("\n")
}

/// RTF is cut at its own line ends, which may end a control word, or at a fixed width, which may fall inside one.
fn joined_rtf(pieces: impl Iterator<Item = String>) -> String {
    pieces.fold(String::new(), |rtf, next| {
        let end = &rtf[rtf.floor_char_boundary(rtf.len().saturating_sub(40))..];
        let is_line = LINE_END.is_match(end) && !next.starts_with("d\\") && !next.starts_with("d ");
        let ends_word =
            (is_line || WORD_END.is_match(end) && next.starts_with(char::is_uppercase)) && !next.starts_with(' ');
        rtf + if ends_word { "\n" } else { "" } + &next
    })
}
