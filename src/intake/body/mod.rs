//! The text of a note's body, whatever carried it: plain text, RTF, HTML or C-CDA.

pub(super) mod html;
pub(super) mod lines;
mod repeats;
mod rtf;
mod symbols;
mod table;

use std::io::Read;
use std::sync::LazyLock;

use base64::Engine;
use base64::engine::general_purpose::{GeneralPurpose, PAD_INDIFFERENT};
use encoding_rs::Encoding;
use flate2::read::MultiGzDecoder;
use regex::bytes::Regex;

pub(super) use repeats::{is_pointer, joined};

use super::split::expansion::is_gzip;
use super::{Reading, Reason, Rejection, byte_pattern, cda, encoding};

const BASE64: GeneralPurpose =
    GeneralPurpose::new(&base64::alphabet::STANDARD, PAD_INDIFFERENT.with_decode_allow_trailing_bits(true));

/// What is never read: its name, its first bytes, and words of its media type.
const UNREADABLE: [(&str, &str, &[&str]); 5] = [
    ("a PDF", r"\s*%PDF-|JVBERi0", &["pdf"]),
    (
        "an image or a scan",
        r"\xff\xd8\xff|\x89PNG|GIF8[79]a|II\*\x00|MM\x00\*|(?s:.{128})DICM",
        &["image", "jpeg", "jpg", "png", "tif", "gif", "bmp", "dicom", "pict", "fax"],
    ),
    (
        "a Word, Excel or ZIP file",
        r"\xd0\xcf\x11\xe0|PK\x03\x04",
        &["msword", "officedocument", "opendocument", "docx"],
    ),
    ("a recording", r"RIFF(?s:....)(WAVE|AVI)|OggS\x00|ID3[\x02-\x04]", &["audio", "video"]),
    ("a Parquet file", r"PAR1\x15", &[]),
];

static SIGNATURES: LazyLock<[Regex; UNREADABLE.len()]> =
    LazyLock::new(|| UNREADABLE.map(|(_, start, _)| byte_pattern(&format!(r"\A(?:{start})"))));
static CHARSET: LazyLock<Regex> =
    LazyLock::new(|| byte_pattern(r#"(?i)(?:charset|<\?xml[^>]*encoding)\s*=\s*["']?([\w-]+)"#));

/// The text of a field that holds a body.
pub(super) fn of_text(text: &str, reading: &mut Reading) -> Result<String, Rejection> {
    of_bytes(text.as_bytes(), "", reading)
}

/// The text of a body. Its first bytes count for more than its `media_type`, which is often wrong or empty.
pub(super) fn of_bytes(bytes: &[u8], media_type: &str, reading: &mut Reading) -> Result<String, Rejection> {
    reading.unwrapping(bytes.len(), |reading| {
        let media_type = media_type.to_lowercase();
        if is_gzip(bytes) {
            return of_packed(MultiGzDecoder::new(bytes), &media_type, reading);
        }
        if rtf::is_rtf(bytes) {
            return rtf::text(bytes, reading);
        }
        refuse_unreadable(bytes, &media_type)?;
        let text = decode(bytes, &media_type);
        // Fixed-size columns pad with zeros.
        let text = text.trim_end_matches('\0');
        if text.matches('\0').count() * 50 > text.len() {
            let cause = "it is binary, or UTF-16 without a byte order mark; save or send it as UTF-8";
            return Err(Rejection::new(Reason::InvalidEncoding, cause));
        }
        if cda::is_xml(text.as_bytes()) {
            cda::text(text, reading)
        } else if let Some((before, rtf)) = text.find(r"{\rtf1").map(|start| text.split_at(start)) {
            Ok(joined([of_text(before, reading)?, rtf::text(rtf.as_bytes(), reading)?]))
        } else if media_type.contains("html") || html::is_html(text) {
            html::text(text, reading.options)
        } else {
            Ok(text.to_owned())
        }
    })
}

/// The text of a compressed body.
pub(super) fn of_packed(packed: impl Read, media_type: &str, reading: &mut Reading) -> Result<String, Rejection> {
    let (mut bytes, limit) = (Vec::new(), reading.options.largest_record);
    reading.spend(1)?;
    let rejection = match packed.take(limit as u64 + 1).read_to_end(&mut bytes) {
        Ok(length) if length <= limit => return of_bytes(&bytes, media_type, reading),
        Ok(_) => Rejection::too_large("the decompressed body", limit),
        Err(_) => Rejection::damaged("the compressed body is damaged or cut off"),
    };
    reading.spend(bytes.len()).and(Err(rejection))
}

pub(super) fn refuse_unreadable(bytes: &[u8], media_type: &str) -> Result<(), Rejection> {
    let media_type = media_type.split(';').next().unwrap_or_default().to_lowercase();
    let by_start = SIGNATURES.iter().position(|signature| signature.is_match(bytes));
    let by_type = || UNREADABLE.iter().position(|(.., words)| words.iter().any(|word| media_type.contains(word)));
    by_start.or_else(by_type).map_or(Ok(()), |index| Err(unreadable(UNREADABLE[index].0)))
}

fn unreadable(what: &str) -> Rejection {
    Rejection::new(Reason::UnsupportedFormat, format!("it holds {what}, whose text can't be read"))
}

/// Decodes by the charset that the media type or the markup names.
pub(super) fn decode<'a>(bytes: &'a [u8], media_type: &str) -> std::borrow::Cow<'a, str> {
    let charset = |source: &[u8]| Encoding::for_label_no_replacement(&CHARSET.captures(source)?[1]);
    // Markup whose own label can be read is not in UTF-16 any more.
    let in_markup = || charset(&bytes[..bytes.len().min(1024)]).map(Encoding::output_encoding);
    encoding::decode(bytes, charset(media_type.as_bytes()).or_else(in_markup))
}

/// Decodes base64, also if it is wrapped, URL-safe, or several padded pieces in a row.
pub(super) fn base64(text: &str, place: &str) -> Result<Vec<u8>, Rejection> {
    let letters = text.bytes().filter(|byte| !byte.is_ascii_whitespace()).map(|byte| match byte {
        b'-' => b'+',
        b'_' => b'/',
        other => other,
    });
    let (letters, mut bytes) = (letters.collect::<Vec<u8>>(), Vec::new());
    for piece in letters.split(|&byte| byte == b'=') {
        BASE64.decode_vec(piece, &mut bytes).map_err(|_| Rejection::damaged(format!("{place} is not base64")))?;
    }
    Ok(bytes)
}
