//! HL7's escape sequences. What only looks like one, as in "3\10", stays as it is.

use std::sync::LazyLock;

use regex::Regex;

use super::message::Syntax;
use crate::intake::{encoding, pattern};

/// What may stand between two escape signs.
static SEQUENCE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"(?-u)\A(?:[FSTREPHN]|X(?:[[:xdigit:]]{2})+|[CM][[:xdigit:]]{4,6}|Z[0-9A-Z]{1,16}|",
        r"\.(?i:br|sp|fi|nf|in|ti|sk|ce) ?[+-]?[0-9]{0,3})\z"
    ))
});

pub(super) fn unescape(raw: &str, syntax: &Syntax) -> String {
    let (mut text, mut bytes, mut rest) = (String::with_capacity(raw.len()), Vec::new(), raw);
    loop {
        let (before, after) =
            rest.split_once(syntax.escape).map_or((rest, None), |(before, after)| (before, Some(after)));
        let sequence =
            after.and_then(|after| after.split_once(syntax.escape)).filter(|(code, _)| SEQUENCE.is_match(code));
        let hexadecimal = sequence.and_then(|(code, _)| hex::decode(code.strip_prefix('X')?).ok());
        // The bytes of one character may come in several sequences.
        if !bytes.is_empty() && (!before.is_empty() || hexadecimal.is_none()) {
            text += &encoding::decode(&std::mem::take(&mut bytes), syntax.charset);
        }
        text += before;
        let Some(after) = after else { return text };
        match (sequence, hexadecimal) {
            (_, Some(more)) => bytes.extend(more),
            (Some((code, _)), None) => write(&mut text, code, syntax),
            (None, None) => text.push(syntax.escape),
        }
        rest = sequence.map_or(after, |(_, rest)| rest);
    }
}

fn write(text: &mut String, code: &str, syntax: &Syntax) {
    match code {
        "F" => text.push(syntax.field),
        "S" => text.push(syntax.component),
        "T" => text.push(syntax.subcomponent),
        "R" => text.push(syntax.repetition),
        "E" => text.push(syntax.escape),
        "P" => text.push('#'),
        _ => match code.to_lowercase().get(..3) {
            Some(".br" | ".ce") => text.push('\n'),
            Some(".sp") => *text += "\n\n",
            Some(".sk") => text.push(' '),
            // Highlights, margins, changes of character set, and a site's own sequences.
            _ => {}
        },
    }
}
