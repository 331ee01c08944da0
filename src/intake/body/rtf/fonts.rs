//! What the bytes of RTF mean in each of its fonts.

use std::collections::HashMap;

use encoding_rs::{Encoding, WINDOWS_1252};

use crate::intake::body::symbols::Font;
use crate::intake::encoding;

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

#[derive(Default)]
pub(super) struct Fonts {
    code_page: Option<&'static Encoding>,
    charsets: HashMap<Option<i32>, &'static Encoding>,
    of_symbols: HashMap<Option<i32>, Font>,
}

impl Fonts {
    pub fn set_code_page(&mut self, number: Option<i32>) {
        self.code_page = number.and_then(|page| codepage::to_encoding(page as u16));
    }

    pub fn set_charset(&mut self, font: Option<i32>, number: Option<i32>) {
        let page = CHARSETS.iter().find(|(charset, _)| Some(*charset) == number);
        self.charsets.extend(page.and_then(|(_, page)| Some((font, codepage::to_encoding(*page)?))));
    }

    pub fn set_name(&mut self, font: Option<i32>, name: &str) {
        self.of_symbols.extend(Font::named(name).map(|symbols| (font, symbols)));
    }

    pub fn decode(&self, font: Option<i32>, bytes: &[u8]) -> String {
        if let (Some(symbols), &[code]) = (self.of_symbols.get(&font), bytes.trim_ascii())
            && let Some(sign) = symbols.sign(code)
        {
            return sign.into();
        }
        let code_page = self.charsets.get(&font).copied().or(self.code_page).unwrap_or(WINDOWS_1252);
        encoding::decode(bytes, Some(code_page)).into_owned()
    }

    /// For a character of Unicode's private area, where Word puts those of symbol fonts.
    pub fn sign(&self, font: Option<i32>, code: u8) -> &'static str {
        self.of_symbols.get(&font).unwrap_or(&Font::Wingdings).sign(code).unwrap_or("•")
    }
}
