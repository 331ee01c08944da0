//! The syntax of an HL7 v2 message. The crates for it drop the text after a bare backslash.

use std::borrow::Cow;

use encoding_rs::Encoding;

use super::escapes;
use crate::intake::Rejection;

/// Segments that some systems send without a field. Any other such line is text that was broken across lines.
const OFTEN_BARE: [&str; 6] = ["EVN", "PD1", "PV1", "PV2", "ORC", "OBR"];

/// The segments that can follow an OBX in the messages that are read.
const BELOW_OBX: &str = "OBX NTE PRT ADD DSC OBR ORC TQ1 SPM SAC TCD SID FT1 CTI CTD TXA CON MSH EVN PID PD1 NK1 PV1 PV2 \
    MRG AL1 IAM DG1 DRG PR1 ROL GT1 IN1 IN2 IN3 ACC UB1 UB2 PDA";

/// The signs that a message has chosen, and its character set.
#[derive(Clone, Copy)]
pub(super) struct Syntax {
    pub field: char,
    pub component: char,
    pub repetition: char,
    pub escape: char,
    pub subcomponent: char,
    pub charset: Option<&'static Encoding>,
}

impl Syntax {
    pub fn of(message: &[u8]) -> Result<Self, Rejection> {
        let header = message.split(|byte| b"\r\n".contains(byte)).next().unwrap_or_default();
        let no_header = || Rejection::damaged("it does not start with an MSH segment that gives the delimiters");
        let [b'M', b'S', b'H', field, rest @ ..] = header else { return Err(no_header()) };
        let mut fields = rest.split(|byte| byte == field);
        let mut signs = fields.next().unwrap_or_default().to_vec();
        // A backslash that some program on the way has escaped.
        signs.dedup();
        if signs.len() < 2 || !signs.iter().chain([field]).all(u8::is_ascii_punctuation) {
            return Err(no_header());
        }
        let sign = |index: usize| signs.get(index).map_or('\0', |&sign| char::from(sign));
        let charset = fields.nth(15).and_then(|names| names.split(|&byte| byte == signs[1]).next()).and_then(charset);
        let (component, repetition, escape, subcomponent) = (sign(0), sign(1), sign(2), sign(3));
        Ok(Self { field: char::from(*field), component, repetition, escape, subcomponent, charset })
    }
}

/// The encoding that MSH-18 names. ASCII and Unicode need no name, and are claimed whether true or not.
fn charset(name: &[u8]) -> Option<&'static Encoding> {
    let name = str::from_utf8(name).ok()?.trim().to_lowercase();
    let label = match name.as_str() {
        "ascii" => return None,
        "gb 18030-2000" => "gb18030".into(),
        "ks x 1001" => "euc-kr".into(),
        "big-5" => "big5".into(),
        other => other.replace("8859/", "iso-8859-"),
    };
    Encoding::for_label_no_replacement(label.as_bytes()).map(Encoding::output_encoding)
}

/// The segments of a message, each with the lines and ADD segments that continue it.
pub(super) fn segments<'a>(message: &'a str, syntax: &'a Syntax) -> Vec<Segment<'a>> {
    let (mut segments, mut delimiters) = (Vec::<Segment>::new(), 0);
    for line in message.split_inclusive(['\r', '\n']) {
        let words = line.trim_start();
        // "PHQ|22" is a line of the text while the OBX still lacks its status.
        let is_in_text = segments.last().is_some_and(|last| last.name() == "OBX") && delimiters < 11;
        let name = words.get(..3).filter(|name| {
            let is_name = name.starts_with(|c: char| c.is_ascii_uppercase())
                && name.chars().all(|c| c.is_ascii_uppercase() || c.is_ascii_digit())
                && (!is_in_text || name.starts_with('Z') || BELOW_OBX.contains(name));
            is_name && words[3..].starts_with(syntax.field) || OFTEN_BARE.contains(&words.trim_end())
        });
        delimiters = line.matches(syntax.field).count() + if name.is_some() { 0 } else { delimiters };
        match (name, segments.last_mut()) {
            (Some("ADD"), Some(last)) => {
                let text = last.text.to_mut();
                text.truncate(text.trim_end_matches(['\r', '\n']).len());
                *text += &words[4..];
            }
            (None, Some(last)) => *last.text.to_mut() += line,
            _ => segments.push(Segment { text: words.into(), syntax }),
        }
    }
    segments
}

pub(super) struct Segment<'a> {
    text: Cow<'a, str>,
    syntax: &'a Syntax,
}

impl Segment<'_> {
    pub fn name(&self) -> &str {
        self.text.get(..3).unwrap_or_default()
    }

    /// The field with this number in the standard.
    pub fn field(&self, number: usize) -> Value<'_> {
        self.fields(number, 1)
    }

    /// All from this field on.
    fn rest(&self, first: usize) -> &str {
        // MSH-1 is the delimiter itself.
        let skipped = first - usize::from(self.name() == "MSH");
        let text = self.text.trim_end_matches(['\r', '\n']);
        text.splitn(skipped + 1, self.syntax.field).nth(skipped).unwrap_or_default()
    }

    pub fn fields_from(&self, first: usize) -> impl Iterator<Item = Value<'_>> {
        Value { raw: self.rest(first), syntax: self.syntax }.parts(self.syntax.field)
    }

    /// Several fields in a row as one, with the delimiters between them.
    pub fn fields(&self, first: usize, count: usize) -> Value<'_> {
        let rest = self.rest(first);
        let end = rest.match_indices(self.syntax.field).nth(count - 1).map_or(rest.len(), |(at, _)| at);
        Value { raw: &rest[..end], syntax: self.syntax }
    }
}

/// A field, or a part of one.
#[derive(Clone, Copy)]
pub(super) struct Value<'a> {
    pub raw: &'a str,
    syntax: &'a Syntax,
}

impl<'a> Value<'a> {
    fn parts(self, delimiter: char) -> impl Iterator<Item = Self> {
        self.raw.split(delimiter).map(move |raw| Self { raw, ..self })
    }

    fn part(self, delimiter: char, number: usize) -> Self {
        self.parts(delimiter).nth(number - 1).unwrap_or(Self { raw: "", ..self })
    }

    pub fn repetitions(self) -> impl Iterator<Item = Self> {
        self.parts(self.syntax.repetition)
    }

    pub fn components(self) -> impl Iterator<Item = Self> {
        self.parts(self.syntax.component)
    }

    /// A component of the first repetition.
    pub fn component(self, number: usize) -> Self {
        self.part(self.syntax.repetition, 1).part(self.syntax.component, number)
    }

    /// All from this component on.
    pub fn components_from(self, number: usize) -> Self {
        Self { raw: self.raw.splitn(number, self.syntax.component).nth(number - 1).unwrap_or_default(), ..self }
    }

    pub fn subcomponent(self, number: usize) -> Self {
        self.part(self.syntax.subcomponent, number)
    }

    /// Whether nothing is given. `""` is HL7's null.
    pub fn is_empty(self) -> bool {
        let is_filler = |c: char| c.is_whitespace() || c == self.syntax.component || c == self.syntax.repetition;
        matches!(self.raw.trim_matches(is_filler), "" | "\"\"")
    }

    /// All of it as text, in which delimiters are ordinary signs.
    pub fn text(self) -> String {
        if self.raw == "\"\"" { String::new() } else { escapes::unescape(self.raw, self.syntax) }
    }

    /// The first component, without the space around it.
    pub fn code(self) -> String {
        self.component(1).text().trim().to_owned()
    }

    /// The code and the name of a coded value, and those in its other coding system.
    pub fn codes(self) -> [String; 4] {
        [1, 2, 4, 5].map(|number| self.component(number).code())
    }
}
