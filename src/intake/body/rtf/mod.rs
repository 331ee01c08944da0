//! The text of RTF. The crates for it drop paragraphs, or keep pictures and font tables as text.

mod tokens;

use std::collections::HashMap;

use encoding_rs::{Encoding, WINDOWS_1252};
use tokens::{Token, Tokens};

use super::lines::{Gap, Lines};
use crate::intake::{Reading, Rejection, encoding};

/// Groups that hold no text of the note, though `\*` does not mark them.
const NO_TEXT: [&str; 15] = [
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
];
/// Groups that `\*` marks, though they may hold text of the note.
const WITH_TEXT: [&str; 3] = ["shpinst", "do", "footnote"];
/// Windows' numbers for character sets, and their code pages.
const CHARSETS: [(i32, u16); 11] = [
    (77, 10000),
    (128, 932),
    (129, 949),
    (134, 936),
    (136, 950),
    (161, 1253),
    (162, 1254),
    (177, 1255),
    (186, 1257),
    (204, 1251),
    (238, 1250),
];
const SYMBOL_CHARSET: i32 = 2;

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

/// What holds until the end of a group.
#[derive(Clone, Copy, Default)]
struct Group {
    is_ignored: bool,
    is_font_table: bool,
    is_starred: bool,
    is_form_field: bool,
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
    code_page: Option<&'static Encoding>,
    /// The character set of each font.
    fonts: HashMap<i32, i32>,
    /// Text that is not yet decoded, since a character can take several bytes.
    bytes: Vec<u8>,
    stand_ins_left: usize,
    high_surrogate: Option<u16>,
    /// The words of the open form field: its type, its value and its default.
    form_field: [Option<i32>; 3],
    has_picture: bool,
}

impl Document {
    fn word(&mut self, name: &str, number: Option<i32>) {
        let (group, is_on) = (&mut self.group, number != Some(0));
        group.is_ignored |=
            std::mem::take(&mut group.is_starred) && !WITH_TEXT.contains(&name) || NO_TEXT.contains(&name);
        self.stand_ins_left = 0;
        match name {
            "ansicpg" => self.code_page = number.and_then(|page| codepage::to_encoding(page as u16)),
            "fonttbl" => (group.is_font_table, group.is_ignored) = (true, true),
            "f" => group.font = number,
            "fcharset" if group.is_font_table => self.fonts.extend(group.font.zip(number)),
            "pict" | "objdata" => self.has_picture = true,
            "formfield" => (group.is_form_field, self.form_field) = (true, [None; 3]),
            "fftype" => self.form_field[0] = number,
            "ffres" => self.form_field[1] = number,
            "ffdefres" => self.form_field[2] = number,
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
            _ if group.is_ignored => {}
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
            "sect" | "page" => self.lines.gap(Gap::Paragraph),
            "trowd" | "intbl" if !self.lines.is_in_row() => self.lines.start_cell(false),
            "cell" => self.lines.start_cell(false),
            "row" => self.lines.end_row(),
            "nestcell" | "emspace" | "enspace" | "qmspace" => self.write(" "),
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
        if let (true, false, [Some(1), value, default]) =
            (self.group.is_form_field, outer.is_form_field, self.form_field)
        {
            // 25 stands for the default.
            let is_ticked = value.filter(|&value| value != 25).or(default) == Some(1);
            self.lines.spaced(if is_ticked { " [x] " } else { " [ ] " });
        }
        (self.group, self.stand_ins_left) = (outer, 0);
    }

    fn add(&mut self, text: &[u8]) {
        let stand_ins = self.stand_ins_left.min(text.len());
        self.stand_ins_left -= stand_ins;
        if !self.group.is_ignored {
            self.bytes.extend(&text[stand_ins..]);
        }
    }

    fn flush(&mut self) {
        if self.bytes.is_empty() {
            return;
        }
        let bytes = std::mem::take(&mut self.bytes);
        let charset = self.group.font.and_then(|font| self.fonts.get(&font).copied());
        // Only a lone sign is taken for a picture, so that a wrong font loses no words.
        if let (Some(SYMBOL_CHARSET), &[sign]) = (charset, bytes.trim_ascii()) {
            return self.write(dingbat(sign).unwrap_or(&WINDOWS_1252.decode(&bytes).0));
        }
        let of_font = CHARSETS.iter().find(|(number, _)| Some(*number) == charset);
        let code_page = of_font.and_then(|(_, page)| codepage::to_encoding(*page)).or(self.code_page);
        self.write(&encoding::decode(&bytes, code_page.or(Some(WINDOWS_1252))));
    }

    fn unicode(&mut self, unit: u16) {
        match (self.high_surrogate.take(), unit) {
            (_, 0xd800..=0xdbff) => self.high_surrogate = Some(unit),
            (_, 0xf020..=0xf0ff) => self.write(dingbat(unit as u8).unwrap_or("•")),
            (Some(high), _) => self.write(&String::from_utf16_lossy(&[high, unit])),
            (None, _) => self.write(&String::from_utf16_lossy(&[unit])),
        }
    }

    fn write(&mut self, text: &str) {
        let Group { is_ignored, is_hidden, is_struck_out, is_deleted, .. } = self.group;
        if !(is_ignored || is_hidden || is_struck_out || is_deleted) {
            self.lines.spaced(text);
        }
    }
}

/// The boxes and bullets of the fonts Wingdings and Symbol.
fn dingbat(sign: u8) -> Option<&'static str> {
    match sign {
        b'o' | b'p' | b'q' | b'r' | 0xa8 => Some("☐ "),
        b'x' | 0xfd | 0xfe => Some("☒ "),
        0xfc => Some("✓ "),
        b'l' | b'n' | b'v' | 0xa7 | 0xb7 | 0xd8 => Some("• "),
        _ => None,
    }
}
