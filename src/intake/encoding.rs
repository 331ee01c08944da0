//! Bytes as text.

use std::borrow::Cow;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_8};

/// Interface engines convert to UTF-8 and leave the old label, so `declared` counts only for other bytes.
pub(super) fn decode<'a>(bytes: &'a [u8], declared: Option<&'static Encoding>) -> Cow<'a, str> {
    let is_utf8 = declared.is_none_or(Encoding::is_ascii_compatible) && is_mostly_utf8(bytes);
    let encoding = if is_utf8 { Some(UTF_8) } else { declared.filter(|&encoding| encoding != UTF_8) };
    encoding.unwrap_or_else(|| guess(bytes)).decode(bytes).0
}

/// A text that was cut in the middle of a character is still UTF-8.
fn is_mostly_utf8(bytes: &[u8]) -> bool {
    let balance = |chunk: std::str::Utf8Chunk| {
        chunk.valid().bytes().filter(|&byte| byte >= 0xc0).count() as isize - isize::from(!chunk.invalid().is_empty())
    };
    str::from_utf8(bytes).is_ok() || bytes.utf8_chunks().map(balance).sum::<isize>() >= 0
}

fn guess(bytes: &[u8]) -> &'static Encoding {
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(bytes, true);
    // The notes are English.
    detector.guess(Some(b"us"), Utf8Detection::Allow)
}
