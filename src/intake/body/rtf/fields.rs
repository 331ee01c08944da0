//! Word's fields whose answer is in their instruction rather than in their text.

use crate::intake::body::symbols::Font;

const CHECKBOX: i32 = 1;
const DROP_DOWN: i32 = 2;
/// A value that stands for the field's default.
const UNSET: i32 = 25;

#[derive(Default)]
pub(super) struct Field {
    pub instruction: String,
    pub kind: Option<i32>,
    pub value: Option<i32>,
    pub default: Option<i32>,
    pub choices: Vec<String>,
}

impl Field {
    pub fn answer(&self) -> Option<String> {
        let value = self.value.filter(|&value| value != UNSET).or(self.default).unwrap_or(0);
        match self.kind {
            Some(CHECKBOX) => Some(if value == 1 { " [x] " } else { " [ ] " }.into()),
            Some(DROP_DOWN) => self.choices.get(usize::try_from(value).ok()?).map(|choice| format!(" {choice} ")),
            _ => {
                let code = self.instruction.trim_start().strip_prefix("SYMBOL")?.split_whitespace().next()?;
                Font::named(self.instruction.split('"').nth(1)?)?.sign(code.parse().ok()?).map(str::to_owned)
            }
        }
    }
}
