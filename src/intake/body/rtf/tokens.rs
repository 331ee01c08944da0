//! The tokens of RTF.

pub(super) enum Token<'a> {
    Open,
    Close,
    /// A control word and its number.
    Word(&'a [u8], Option<i32>),
    /// A backslash and a sign.
    Symbol(u8),
    /// `\'e9`.
    Byte(u8),
    Text(&'a [u8]),
}

/// What is left to read.
pub(super) struct Tokens<'a>(pub &'a [u8]);

impl<'a> Tokens<'a> {
    fn take(&mut self, count: usize) -> &'a [u8] {
        let (taken, rest) = self.0.split_at(count.min(self.0.len()));
        self.0 = rest;
        taken
    }

    fn take_while(&mut self, is_wanted: impl Fn(&u8) -> bool) -> &'a [u8] {
        self.take(self.0.iter().take_while(|byte| is_wanted(byte)).count())
    }

    fn word(&mut self) -> Token<'a> {
        let name = self.take_while(u8::is_ascii_alphabetic);
        let sign = usize::from(matches!(self.0, [b'-', b'0'..=b'9', ..]));
        let digits = self.0[sign..].iter().take_while(|byte| byte.is_ascii_digit()).count();
        let number = str::from_utf8(self.take(sign + digits)).ok().and_then(|number| number.parse().ok());
        self.0 = self.0.strip_prefix(b" ").unwrap_or(self.0);
        if name == b"bin" {
            self.take(number.unwrap_or(0).max(0) as usize);
        }
        Token::Word(name, number)
    }
}

impl<'a> Iterator for Tokens<'a> {
    type Item = Token<'a>;

    fn next(&mut self) -> Option<Token<'a>> {
        self.take_while(|byte| b"\r\n\0".contains(byte));
        let (length, token) = match *self.0 {
            [] => return None,
            [b'{', ..] => (1, Token::Open),
            [b'}', ..] => (1, Token::Close),
            [b'\\', letter, ..] if letter.is_ascii_alphabetic() => {
                self.take(1);
                (0, self.word())
            }
            [b'\\', b'\'', high, low, ..] if let Ok(byte) = hex::decode([high, low]) => (4, Token::Byte(byte[0])),
            [b'\\', sign, ..] => (2, Token::Symbol(sign)),
            [b'\\'] => (1, Token::Symbol(b'\\')),
            _ => (0, Token::Text(self.take_while(|byte| !b"\\{}\r\n\0".contains(byte)))),
        };
        self.take(length);
        Some(token)
    }
}
