//! The boxes and signs of Word's symbol fonts, which are stored as letters.

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Font {
    Wingdings,
    Wingdings2,
    Symbol,
}

impl Font {
    /// The symbol font that a font's name or a style names, if any.
    pub fn named(name: &str) -> Option<Self> {
        let name = name.to_lowercase().replace([' ', '"', '\''], "");
        if name.contains("wingdings2") {
            Some(Self::Wingdings2)
        } else if name.contains("wingdings") {
            Some(Self::Wingdings)
        } else {
            name.split([':', ';', ',']).any(|part| part == "symbol").then_some(Self::Symbol)
        }
    }

    pub fn sign(self, code: u8) -> Option<&'static str> {
        match (self, code) {
            (Self::Wingdings, b'o'..=b'r' | 0xa8) | (Self::Wingdings2, b'*' | 0xa3) => Some("☐ "),
            (Self::Wingdings, b'x' | 0xfd | 0xfe) | (Self::Wingdings2, b'Q'..=b'T') => Some("☒ "),
            (Self::Wingdings, 0xfc) | (Self::Wingdings2, b'P') => Some("✓ "),
            (Self::Wingdings, b'l' | b'n' | b'v' | 0xa7 | 0xd8) | (_, 0xb7 | 0xa8) => Some("• "),
            (Self::Symbol, 0xad) => Some("↑"),
            (Self::Symbol, 0xaf) => Some("↓"),
            (Self::Symbol, 0xae) | (Self::Wingdings, 0xe0) => Some("→"),
            (Self::Symbol, 0xa3) => Some("≤"),
            (Self::Symbol, 0xb3) => Some("≥"),
            _ => None,
        }
    }

    /// Only a lone character is taken for a sign, so that a wrong font loses no words.
    pub fn of_text(self, text: &str) -> Option<&'static str> {
        let mut characters = text.trim().chars().map(u32::from);
        let code = characters.next().filter(|code| characters.next().is_none() && matches!(code >> 8, 0 | 0xf0))?;
        self.sign(code as u8)
    }
}
