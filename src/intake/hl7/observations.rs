//! The body of a note, from its OBX segments.

use std::sync::LazyLock;

use regex::Regex;

use super::message::{Segment, Value};
use crate::intake::{Reading, Rejection, body, pattern};

/// How many bare field delimiters a text may hold.
const MOST_BARE_DELIMITERS: usize = 40;

static LINE_END: LazyLock<Regex> = LazyLock::new(|| pattern(r"\\(par|line|tab|cell|row)\z"));
static WORD_END: LazyLock<Regex> = LazyLock::new(|| pattern(r"\\[a-z]+\z"));

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    /// TX or FT.
    Text,
    /// ST, which holds results as often as text.
    Short,
    /// ED.
    Data,
    /// RP.
    Link,
    /// A number, a code or a date.
    Measurement,
}

pub(super) struct Observation<'a> {
    pub kind: Kind,
    pub value: Value<'a>,
    /// The words of OBX-3.
    pub name: String,
    /// Whether OBX-11 says that it was deleted, or filed under the wrong patient.
    pub is_withdrawn: bool,
    /// The NTE segments that follow it.
    comments: Vec<Value<'a>>,
}

impl<'a> Observation<'a> {
    pub fn all(segments: &'a [Segment]) -> Vec<Self> {
        let with_comments = segments.chunk_by(|_, next| matches!(next.name(), "NTE" | "PRT"));
        with_comments.filter(|group| group[0].name() == "OBX").map(Self::new).collect()
    }

    fn new(group: &'a [Segment]) -> Self {
        let obx = &group[0];
        let kind = match &*obx.field(2).code().to_uppercase() {
            "TX" | "FT" => Kind::Text,
            "ST" => Kind::Short,
            "" if obx.field(5).raw.contains(char::is_alphabetic) => Kind::Short,
            "ED" => Kind::Data,
            "RP" => Kind::Link,
            _ => Kind::Measurement,
        };
        // Text has no units, so with no status where it belongs, what follows is text after a bare delimiter.
        let is_shifted = kind == Kind::Text && obx.field(11).code().len() != 1;
        let more = (6..6 + MOST_BARE_DELIMITERS).take_while(|&next| is_shifted && !obx.field(next).is_empty()).count();
        Self {
            kind,
            value: obx.fields(5, 1 + more),
            name: obx.field(3).component(2).code(),
            is_withdrawn: matches!(&*obx.field(11 + more).code(), "D" | "W"),
            comments: comments(group),
        }
    }

    /// The NTE segments of an order, as if they were a text.
    pub fn of_comments(segments: &'a [Segment]) -> Vec<Self> {
        let as_text =
            |value| Self { kind: Kind::Text, value, name: String::new(), is_withdrawn: false, comments: Vec::new() };
        comments(segments).into_iter().map(as_text).collect()
    }

    pub fn is_text(&self) -> bool {
        matches!(self.kind, Kind::Text | Kind::Short)
    }

    pub fn is_body(&self) -> bool {
        (self.is_text() || self.kind == Kind::Data) && !self.value.is_empty()
    }

    fn lines(&self) -> impl Iterator<Item = String> {
        [&self.value].into_iter().chain(&self.comments).flat_map(|value| value.repetitions()).map(Value::text)
    }
}

fn comments<'a>(segments: &'a [Segment]) -> Vec<Value<'a>> {
    segments.iter().filter(|segment| segment.name() == "NTE").map(|nte| nte.field(3)).collect()
}

/// Whether the observations had a body, and all of it is withdrawn.
pub(super) fn are_withdrawn(observations: &[Observation]) -> bool {
    let parts = || observations.iter().filter(|part| part.is_text() || part.kind == Kind::Data);
    parts().any(|part| part.is_withdrawn) && parts().all(|part| part.is_withdrawn || part.value.is_empty())
}

/// The text of all the observations. A part that can't be read is rejected, and the others are kept.
pub(super) fn text(observations: &[Observation], reading: &mut Reading) -> String {
    let standing = observations.iter().filter(|part| !part.is_withdrawn);
    let parts: Vec<_> = standing.filter(|part| part.is_text() || part.is_body()).collect();
    let mut names = parts.iter().filter(|part| part.is_body() && !part.name.is_empty()).map(|part| &part.name);
    let has_headings = names.next().is_some_and(|first| names.any(|name| name != first));
    let goes_on = |part: &&Observation, next: &&Observation| {
        part.is_text() == next.is_text() && (!has_headings || next.name.is_empty() || next.name == part.name)
    };
    let mut sections = Vec::new();
    for run in parts.chunk_by(goes_on) {
        let texts = if run[0].is_text() {
            reading.attempt(None, |reading| body::of_text(&joined(run), reading)).into_iter().collect()
        } else {
            attachments(run, reading)
        };
        for text in texts.into_iter().filter(|text| !text.trim().is_empty()) {
            let name = run[0].name.trim_end_matches(':');
            sections.push(match (has_headings && !name.is_empty(), text.contains('\n')) {
                (false, _) => text,
                (true, false) => format!("{name}: {text}"),
                (true, true) => format!("{name}:\n{text}"),
            });
        }
    }
    if parts.iter().all(|part| !part.is_body()) && observations.iter().any(|part| part.kind == Kind::Link) {
        reading.reject(Rejection::elsewhere("OBX-5"));
    }
    sections.join("\n\n")
}

/// Each repetition and each segment is a line.
fn joined(run: &[&Observation]) -> String {
    let start = run.iter().map(|part| part.value).find(|value| !value.is_empty());
    if start.is_some_and(|start| start.raw.trim_start().starts_with(r"{\rtf")) {
        // It was not escaped, so its backslashes are its own.
        return joined_rtf(run.iter().map(|part| part.value.raw.to_owned()));
    }
    let lines: Vec<String> = run.iter().flat_map(|part| part.lines()).collect();
    match lines.iter().find(|line| !line.trim().is_empty()) {
        Some(start) if start.trim_start().starts_with(r"{\rtf") => joined_rtf(lines.into_iter()),
        _ => lines.join("\n"),
    }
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

/// A document in ED can be cut into repetitions and segments, which repeat its type or leave it out.
fn attachments(run: &[&Observation], reading: &mut Reading) -> Vec<String> {
    let mut documents: Vec<([String; 2], Vec<String>)> = Vec::new();
    for piece in run.iter().flat_map(|part| part.value.repetitions()).filter(|piece| !piece.is_empty()) {
        let [kind, subtype, encoding] = [2, 3, 4].map(|number| piece.component(number).code().to_lowercase());
        let kind = if kind == "im" { "image" } else { &kind };
        let is_bare = piece.components().count() == 1;
        // Some senders leave out a component in front of the data.
        let data = if is_bare { piece } else { piece.components_from(piece.components().count().min(5)) }.text();
        let is_base64 = piece.components().take(4).any(|part| part.raw.eq_ignore_ascii_case("base64"));
        let form = [format!("{kind}/{subtype}"), if is_base64 { "base64".into() } else { encoding }];
        match documents.last_mut() {
            Some((last, pieces)) if is_bare || *last == form || form[0] == "/" => pieces.push(data),
            _ => documents.push((form, vec![data])),
        }
    }
    let read = |([media_type, encoding], pieces): ([String; 2], Vec<String>)| {
        reading.attempt(None, |reading| {
            let bytes = match encoding.as_str() {
                "base64" => body::base64(&pieces.concat(), "OBX-5")
                    .map_err(|damaged| body::refuse_unreadable(&[], &media_type).err().unwrap_or(damaged))?,
                "hex" => hex::decode(pieces.concat().replace(char::is_whitespace, ""))
                    .map_err(|_| Rejection::damaged("OBX-5 is not hexadecimal"))?,
                "a" => pieces.join("\n").into_bytes(),
                _ => {
                    body::refuse_unreadable(pieces[0].as_bytes(), &media_type)?;
                    return Err(Rejection::invalid("OBX-5.4", "Base64, Hex or A"));
                }
            };
            body::of_bytes(&bytes, &media_type, reading)
        })
    };
    documents.into_iter().filter_map(read).collect()
}
