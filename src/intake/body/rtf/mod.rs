//! The text of RTF. The crates for it drop paragraphs, or keep pictures and font tables as text.

mod fields;
mod fonts;
mod tokens;

use fields::Field;
use fonts::Fonts;
use tokens::{Token, Tokens};

use super::lines::{Gap, Lines};
use crate::intake::{Reading, Rejection};

/// Groups that hold no text of the note, though `\*` does not mark them.
const NO_TEXT: [&str; 16] = [
    "colortbl",
    "stylesheet",
    "info",
    "pict",
    "objdata",
    "listtable",
    "listoverridetable",
    "revtbl",
    "filetbl",
    "fldinst",
    "sp",
    "shprslt",
    "xe",
    "tc",
    "annotation",
    "nonesttables",
];
/// Groups that `\*` marks, though they may hold text of the note.
const WITH_TEXT: [&str; 3] = ["shpinst", "do", "footnote"];
/// Groups whose text stands apart from that around them.
const APART: [&str; 11] = [
    "shptxt",
    "dptxbxtext",
    "footnote",
    "header",
    "headerl",
    "headerr",
    "headerf",
    "footer",
    "footerl",
    "footerr",
    "footerf",
];

pub(super) fn is_rtf(bytes: &[u8]) -> bool {
    bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes).trim_ascii_start().starts_with(br"{\rtf")
}

pub(super) fn text(rtf: &[u8], reading: &mut Reading) -> Result<String, Rejection> {
    let (mut document, mut outer) = (Document::default(), Vec::new());
    for token in Tokens(rtf.strip_prefix("\u{feff}".as_bytes()).unwrap_or(rtf)) {
        if !matches!(token, Token::Byte(_) | Token::Text(_)) {
            document.flush();
        }
        match token {
            Token::Open if outer.len() == reading.options.deepest_nesting => {
                return Err(Rejection::too_deep("the RTF", outer.len()));
            }
            Token::Open => outer.push(document.group),
            Token::Close => {
                document.close(outer.pop().unwrap_or_default());
                if outer.is_empty() {
                    document.lines.gap(Gap::Line);
                }
            }
            Token::Word(name, number) => document.word(str::from_utf8(name).unwrap_or_default(), number),
            Token::Symbol(sign) => document.symbol(sign),
            Token::Byte(byte) => document.add(&[byte]),
            Token::Text(text) => document.add(text),
        }
    }
    document.flush();
    if !outer.is_empty() {
        reading.reject(Rejection::damaged("the RTF is cut off; only the text before the cut was read"));
    }
    match document.lines.finish() {
        text if text.is_empty() && document.has_picture => Err(super::unreadable("only an image or a scan")),
        text => Ok(text),
    }
}

/// Where the text of a group goes.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Purpose {
    #[default]
    Note,
    Nothing,
    FontName,
    /// A list's bullet or number.
    Marker,
    Instruction,
    Choice,
}

/// What holds until the end of a group.
#[derive(Clone, Copy, Default)]
struct Group {
    purpose: Purpose,
    is_starred: bool,
    is_apart: bool,
    is_heading: bool,
    is_hidden: bool,
    is_struck_out: bool,
    is_deleted: bool,
    font: Option<i32>,
    /// How many characters after a `\u` repeat it for old readers.
    stand_ins: Option<usize>,
}

#[derive(Default)]
struct Document {
    lines: Lines,
    group: Group,
    fonts: Fonts,
    field: Field,
    /// Text that is not yet decoded, since a character can take several bytes.
    bytes: Vec<u8>,
    stand_ins_left: usize,
    high_surrogate: Option<u16>,
    has_picture: bool,
}

impl Document {
    fn word(&mut self, name: &str, number: Option<i32>) {
        let (outer, group, is_on) = (self.group.purpose, &mut self.group, number != Some(0));
        if std::mem::take(&mut group.is_starred) && !WITH_TEXT.contains(&name) || NO_TEXT.contains(&name) {
            group.purpose = Purpose::Nothing;
        }
        let is_shown = matches!(group.purpose, Purpose::Note | Purpose::Marker);
        self.stand_ins_left = 0;
        match name {
            "ansicpg" => self.fonts.set_code_page(number),
            "fonttbl" => group.purpose = Purpose::FontName,
            "f" => group.font = number,
            "fcharset" => self.fonts.set_charset(group.font, number),
            "pict" | "objdata" => self.has_picture = true,
            "listtext" | "pntext" if is_shown => group.purpose = Purpose::Marker,
            "fldinst" if outer == Purpose::Note => {
                (group.purpose, self.field) = (Purpose::Instruction, Field::default())
            }
            "ffl" => {
                group.purpose = Purpose::Choice;
                self.field.choices.push(String::new());
            }
            "fftype" => self.field.kind = number,
            "ffres" => self.field.value = number,
            "ffdefres" => self.field.default = number,
            "v" => group.is_hidden = is_on,
            "strike" | "striked" => group.is_struck_out = is_on,
            "deleted" => group.is_deleted = is_on,
            "plain" => {
                (group.is_hidden, group.is_struck_out, group.is_deleted, group.font) = (false, false, false, None)
            }
            "uc" => group.stand_ins = number.map(|count| count.max(0) as usize),
            "u" => {
                self.stand_ins_left = group.stand_ins.unwrap_or(1);
                self.unicode(number.unwrap_or(0) as u16);
            }
            // It stands in a group that is otherwise ignored.
            "nestrow" => {
                self.lines.end_row();
                self.lines.start_cell(false);
            }
            _ if !is_shown => {}
            _ if APART.contains(&name) => {
                group.is_apart = true;
                self.lines.gap(Gap::Line);
            }
            "outlinelevel" if number < Some(9) => {
                group.is_heading = true;
                self.lines.gap(Gap::Paragraph);
            }
            "pard" => group.is_heading = false,
            "par" if group.is_heading && !self.lines.is_in_row() => self.lines.end_heading(),
            other => self.layout(other),
        }
    }

    fn layout(&mut self, word: &str) {
        match word {
            "par" | "line" => {
                self.lines.line_break();
                if !self.lines.is_in_row() {
                    self.lines.end_table();
                }
            }
            "sect" | "page" | "column" => self.lines.gap(Gap::Paragraph),
            "trowd" | "intbl" if !self.lines.is_in_row() => self.lines.start_cell(false),
            "cell" | "nestcell" => self.lines.start_cell(false),
            "row" => self.lines.end_row(),
            "emspace" | "enspace" | "qmspace" => self.write(" "),
            "tab" => self.write("\t"),
            "bullet" => self.write("•"),
            "emdash" => self.write("—"),
            "endash" => self.write("–"),
            "lquote" => self.write("‘"),
            "rquote" => self.write("’"),
            "ldblquote" => self.write("“"),
            "rdblquote" => self.write("”"),
            _ => {}
        }
    }

    fn symbol(&mut self, sign: u8) {
        match sign {
            b'*' => self.group.is_starred = true,
            b'\n' | b'\r' => self.word("par", None),
            b'~' => self.add(b" "),
            b'_' => self.add(b"-"),
            b'-' | b'|' | b':' => {}
            other => self.add(&[other]),
        }
    }

    fn close(&mut self, outer: Group) {
        let inner = std::mem::replace(&mut self.group, outer);
        self.stand_ins_left = 0;
        if inner.is_apart && !outer.is_apart {
            self.lines.gap(Gap::Line);
        }
        if inner.purpose == Purpose::Instruction && outer.purpose == Purpose::Note {
            let answer = std::mem::take(&mut self.field).answer();
            self.write(&answer.unwrap_or_default());
        }
    }

    fn add(&mut self, text: &[u8]) {
        let stand_ins = self.stand_ins_left.min(text.len());
        self.stand_ins_left -= stand_ins;
        if self.group.purpose != Purpose::Nothing {
            self.bytes.extend(&text[stand_ins..]);
        }
    }

    fn flush(&mut self) {
        if !self.bytes.is_empty() {
            let text = self.fonts.decode(self.group.font, &std::mem::take(&mut self.bytes));
            self.write(&text);
        }
    }

    fn unicode(&mut self, unit: u16) {
        match (self.high_surrogate.take(), unit) {
            (_, 0xd800..=0xdbff) => self.high_surrogate = Some(unit),
            (_, 0xf020..=0xf0ff) => self.write(self.fonts.sign(self.group.font, unit as u8)),
            (Some(high), _) => self.write(&String::from_utf16_lossy(&[high, unit])),
            (None, _) => self.write(&String::from_utf16_lossy(&[unit])),
        }
    }

    fn write(&mut self, text: &str) {
        let Group { purpose, is_hidden, is_struck_out, is_deleted, font, .. } = self.group;
        match purpose {
            Purpose::FontName => self.fonts.set_name(font, text),
            Purpose::Instruction => self.field.instruction += text,
            Purpose::Choice => self.field.choices.last_mut().into_iter().for_each(|choice| *choice += text),
            _ if is_hidden || is_struck_out || is_deleted => {}
            // Word offers a box as a bullet, which denies nothing.
            Purpose::Marker if matches!(text.trim(), "☐" | "o") => self.lines.spaced("• "),
            Purpose::Note | Purpose::Marker => self.lines.spaced(text),
            Purpose::Nothing => {}
        }
    }
}
