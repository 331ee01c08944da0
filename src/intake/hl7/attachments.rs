//! ED values. A document can be cut into repetitions and segments, which repeat its type or leave it out.

use super::message::Value;
use crate::intake::{Reading, Rejection, body};

/// A sender that cuts a document before it encodes the pieces makes them longer than this.
const LONGEST_WHOLE_PIECE: usize = 1000;

struct Document {
    media_type: String,
    encoding: String,
    pieces: Vec<String>,
}

impl Document {
    fn of_piece(piece: Value) -> Self {
        let [kind, subtype, encoding] = [2, 3, 4].map(|number| piece.component(number).code().to_lowercase());
        let is_base64 = piece.components().take(4).any(|part| part.raw.eq_ignore_ascii_case("base64"));
        // Some senders leave out components in front of the data.
        let count = piece.components().count().min(5);
        Self {
            media_type: if count > 1 {
                format!("{}/{subtype}", if kind == "im" { "image" } else { &kind })
            } else {
                "/".into()
            },
            encoding: if is_base64 { "base64".into() } else { encoding },
            pieces: vec![piece.components_from(count).text()],
        }
    }

    fn goes_on_in(&self, next: &Self) -> bool {
        let is_same_form =
            next.media_type == "/" || (&self.media_type, &self.encoding) == (&next.media_type, &next.encoding);
        if !is_same_form || self.encoding != "base64" {
            return is_same_form;
        }
        let start = |piece: &str| body::base64(&piece[..piece.floor_char_boundary(16)], "").unwrap_or_default();
        let last = &self.pieces[self.pieces.len() - 1];
        let (own_start, next_start) = (start(&self.pieces[0]), start(&next.pieces[0]));
        let is_readable = |start: &[u8]| body::refuse_unreadable(start, "").is_ok();
        if !is_readable(&next_start)
            || next_start.starts_with(br"{\rtf")
            || last.ends_with('=') && !is_readable(&own_start)
        {
            return false;
        }
        // Glued to "Denies pain", a second text would be denied too.
        let is_plain = is_readable(&own_start) && !own_start.starts_with(b"{") && !own_start.starts_with(b"<");
        let Some(Ok(whole)) = (is_plain && last.len() <= LONGEST_WHOLE_PIECE).then(|| body::base64(last, "")) else {
            return true;
        };
        let is_cut_evenly = last.len()
            == self.pieces.len().checked_sub(2).map_or(&next.pieces[0], |at| &self.pieces[at]).len()
            && last.len() > 40;
        let starts_a_line = matches!(
            (whole.last(), &next_start[..]),
            (Some(b'a'..=b'z' | b'.' | b':'), [b'A'..=b'Z', ..] | [b'-', b' ', ..])
        );
        is_cut_evenly || !starts_a_line || !last.len().is_multiple_of(4)
    }

    fn bytes(&self) -> Result<Vec<u8>, Rejection> {
        let bytes = match self.encoding.as_str() {
            "base64" => body::base64(&self.pieces.concat(), "OBX-5"),
            "hex" => hex::decode(self.pieces.concat().replace(char::is_whitespace, ""))
                .map_err(|_| Rejection::damaged("OBX-5 is not hexadecimal")),
            "a" => Ok(self.pieces.join("\n").into_bytes()),
            _ => Err(Rejection::invalid("OBX-5.4", "Base64, Hex or A")),
        };
        bytes.map_err(|damage| {
            body::refuse_unreadable(self.pieces[0].as_bytes(), &self.media_type).err().unwrap_or(damage)
        })
    }
}

/// The texts of the documents that can be read. The others are rejected.
pub(super) fn texts<'a>(values: impl Iterator<Item = Value<'a>>, reading: &mut Reading) -> Vec<String> {
    let mut documents: Vec<Document> = Vec::new();
    for next in values.flat_map(Value::repetitions).filter(|piece| !piece.is_empty()).map(Document::of_piece) {
        match documents.last_mut() {
            Some(last) if last.goes_on_in(&next) => last.pieces.extend(next.pieces),
            _ => documents.push(next),
        }
    }
    let read = |document: Document| {
        reading.attempt(None, |reading| body::of_bytes(&document.bytes()?, &document.media_type, reading))
    };
    documents.into_iter().filter_map(read).collect()
}
