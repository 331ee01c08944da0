//! The text of a DocumentReference, a DiagnosticReport, a Composition or a Binary.

use serde_json::Value;

use super::{Resource, codes, list, text};
use crate::intake::body::lines::{Gap, Lines};
use crate::intake::body::{self, html};
use crate::intake::{Reading, Rejection};

/// A result with fewer words is a value.
const FEWEST_WORDS: usize = 3;

pub(super) fn text_of(resource: &Resource, is_note: bool, reading: &mut Reading) -> Result<String, Rejection> {
    match resource.entry.kind() {
        "DocumentReference" => Ok(attachments(
            list(resource.get("content")).iter().map(|content| &content["attachment"]),
            resource,
            reading,
        )),
        "DiagnosticReport" => report(resource, is_note, reading),
        "Composition" => composition(resource, reading),
        _ => attachment(resource.entry.resource, resource, reading),
    }
}

fn narrative(owner: &Value, reading: &Reading) -> Result<String, Rejection> {
    let div = Some(text(&owner["text"]["div"])).filter(|_| owner["text"]["status"] != "empty");
    html::text(div.unwrap_or_default(), reading.options)
}

/// The resources of this kind that the references point at within the record.
fn targets<'a>(references: &'a Value, kind: &str, resource: &Resource<'a, '_>) -> Vec<&'a Value> {
    let found = list(references).iter().filter_map(|it| resource.scope.find(text(&it["reference"]), resource.entry));
    found.filter(|entry| entry.kind() == kind).map(|entry| entry.resource).collect()
}

fn composition(resource: &Resource, reading: &mut Reading) -> Result<String, Rejection> {
    let (mut lines, own) = (Lines::default(), narrative(resource.entry.resource, reading)?);
    if !sections(resource.get("section"), &mut lines, resource, reading)? {
        return Ok(own);
    }
    // A generated narrative repeats the header.
    let own = if resource.get("text.status") == "additional" { own } else { String::new() };
    Ok(body::joined([lines.finish(), own]))
}

/// Writes the sections, and says whether any has more than its title.
fn sections<'a>(
    given: &'a Value,
    lines: &mut Lines,
    resource: &Resource<'a, '_>,
    reading: &mut Reading,
) -> Result<bool, Rejection> {
    let mut has_text = false;
    for section in list(given) {
        let mut texts = vec![narrative(section, reading)?];
        for binary in targets(&section["entry"], "Binary", resource) {
            texts.extend(reading.attempt(None, |reading| attachment(binary, resource, reading)));
        }
        let links = list(&section["entry"]).iter().map(|entry| text(&entry["reference"]));
        if links.into_iter().any(|url| url.contains("Binary/") && resource.scope.find(url, resource.entry).is_none()) {
            reading.reject(Rejection::elsewhere("a section's `entry`"));
        }
        let (text, name) = (body::joined(texts), codes(&section["code"]).first().copied().unwrap_or_default());
        lines.heading(section["title"].as_str().unwrap_or(name));
        lines.gap(Gap::Line);
        lines.preformatted(&text);
        has_text |= sections(&section["section"], lines, resource, reading)? || !text.is_empty();
    }
    Ok(has_text)
}

/// The form, the narrative, the results in words and the conclusion, each if it adds something.
fn report(resource: &Resource, is_note: bool, reading: &mut Reading) -> Result<String, Rejection> {
    let mut texts = vec![attachments(list(resource.get("presentedForm")), resource, reading)];
    let conclusion = body::of_text(text(resource.get("conclusion")), reading)?;
    let is_all_there_is =
        conclusion.is_empty() && ["result", "presentedForm"].iter().all(|name| resource.get(name).is_null());
    if texts[0].is_empty() {
        if resource.get("text.status") == "additional" || is_all_there_is || is_note {
            texts.push(narrative(resource.entry.resource, reading)?);
        }
        for result in targets(resource.get("result"), "Observation", resource) {
            let words = text(&result["valueString"]);
            reading.spend(words.len())?;
            if words.split_whitespace().nth(FEWEST_WORDS - 1).is_some() {
                texts.push(body::of_text(words, reading)?);
            }
        }
    }
    Ok(body::joined(texts.into_iter().chain([conclusion])))
}

/// Attachments of different types are forms of one document, and those of one type are its parts.
/// The plainest form is taken, unless another says much more.
fn attachments<'a>(all: impl IntoIterator<Item = &'a Value>, resource: &Resource, reading: &mut Reading) -> String {
    let rank = |attachment: &&Value| {
        let media_type = text(&attachment["contentType"]).to_lowercase();
        ["plain", "html", "rtf", "xml", "pdf", ""].iter().position(|word| media_type.contains(word))
    };
    let mut all: Vec<_> = all.into_iter().collect();
    all.sort_by_cached_key(rank);
    all.dedup();
    let (mut best, mut best_words, mut own_fault, mut any_fault) = (String::new(), 0, None, None);
    for parts in all.chunk_by(|one, other| rank(one) == rank(other)) {
        let read: Vec<_> = parts.iter().map(|part| attachment(part, resource, reading)).collect();
        let fault = read.iter().find_map(|part| part.as_ref().err()).cloned();
        let text = read.into_iter().flatten().filter(|text| !text.trim().is_empty()).collect::<Vec<_>>().join("\n\n");
        let words = text.split_whitespace().count();
        if words * 4 > best_words * 5 || body::is_pointer(&best) && words > 0 {
            (best, best_words, own_fault) = (text, words, fault.clone());
        }
        any_fault = any_fault.or(fault);
    }
    let fault = if best.is_empty() || body::is_pointer(&best) { any_fault } else { own_fault };
    fault.into_iter().for_each(|rejection| reading.reject(rejection));
    best
}

fn attachment(attachment: &Value, resource: &Resource, reading: &mut Reading) -> Result<String, Rejection> {
    let (url, declared) = (text(&attachment["url"]), text(&attachment["contentType"]));
    let binary = resource.scope.find(url, resource.entry).filter(|entry| entry.kind() == "Binary");
    let inline = url.strip_prefix("data:").and_then(|inline| inline.split_once(";base64,"));
    let (media_type, data) = match (text(&attachment["data"]), binary, inline) {
        ("", Some(binary), _) => (text(&binary.resource["contentType"]), text(&binary.resource["data"])),
        ("", None, Some(inline)) => inline,
        ("", None, None) if !url.is_empty() => return Err(Rejection::elsewhere("the attachment's `url`")),
        (data, ..) => (declared, data),
    };
    // Data that turns out not to be base64 has taken time too.
    reading.spend(data.len() / 4 + media_type.len())?;
    let bytes = body::base64(data, "the attachment's `data`")?;
    body::of_bytes(&bytes, if media_type.is_empty() { declared } else { media_type }, reading)
}
