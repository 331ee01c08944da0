//! The text of a C-CDA: what a reader is shown, with its section titles, and the notes that it embeds.

use std::collections::HashSet;
use std::io::Read;

use roxmltree::Node;

use super::{at, attribute, children};
use crate::intake::body::lines::{Gap, Lines};
use crate::intake::{Reading, Rejection, body};

pub(super) fn text(root: Node, reading: &mut Reading) -> Result<String, Rejection> {
    if let Some(content) = at(root, "component/nonXMLBody/text") {
        return embedded(content, reading);
    }
    let mut lines = Lines::default();
    sections(root, &mut lines, reading);
    Ok(lines.finish())
}

fn sections(node: Node, lines: &mut Lines, reading: &mut Reading) {
    if node.tag_name().name() == "section" {
        if reading.leaves_out(&[""], &[attribute(node, "confidentialityCode", "code")]) {
            return;
        }
        section(node, lines, reading);
    }
    for child in
        node.children().filter(|child| matches!(child.tag_name().name(), "component" | "structuredBody" | "section"))
    {
        sections(child, lines, reading);
    }
}

fn section(node: Node, lines: &mut Lines, reading: &mut Reading) {
    let title = at(node, "title").map(all_text).filter(|title| !title.trim().is_empty());
    lines.heading(title.as_deref().unwrap_or(attribute(node, "code", "displayName")));
    lines.gap(Gap::Line);
    let narrative = at(node, "text");
    if let Some(narrative) = narrative {
        // Text with no markup at all has only its own line breaks.
        if narrative.children().any(|child| child.is_element()) {
            write(narrative, lines);
        } else {
            lines.preformatted(all_text(narrative).trim());
        }
    }
    let entries = children(node, "entry").flat_map(|entry| entry.descendants());
    let mut shown = None;
    for content in
        entries.filter(|node| node.tag_name().name() == "text" && node.attribute("representation") == Some("B64"))
    {
        let Some(text) = reading.attempt(None, |reading| embedded(content, reading)) else { continue };
        // The narrative usually repeats an embedded note, but may only point at it.
        let shown = shown.get_or_insert_with(|| pairs(&narrative.map(all_text).unwrap_or_default()));
        if !pairs(&text).is_subset(shown) {
            lines.gap(Gap::Paragraph);
            lines.preformatted(&text);
        }
    }
}

fn all_text(node: Node) -> String {
    node.descendants().filter(Node::is_text).filter_map(|node| node.text()).collect::<Vec<_>>().join(" ")
}

/// Each word with the one after it, or the only word.
fn pairs(text: &str) -> HashSet<String> {
    let words: Vec<&str> = text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
    words.windows(words.len().clamp(1, 2)).map(|pair| pair.join(" ")).collect()
}

fn write(node: Node, lines: &mut Lines) {
    let name = node.tag_name().name();
    if node.is_text() {
        return lines.words(node.text().unwrap_or_default());
    }
    if node.attribute("revised") == Some("delete") {
        return;
    }
    let gap = match name {
        "paragraph" => Gap::Paragraph,
        "list" | "item" | "table" | "caption" => Gap::Line,
        "footnote" | "renderMultiMedia" => Gap::Space,
        _ => Gap::None,
    };
    lines.gap(gap);
    match name {
        "br" => lines.line_break(),
        "list" => lines.start_list(node.attribute("listType") == Some("ordered")),
        "item" => lines.start_item(),
        "table" => drop(lines.start_table()),
        "td" | "th" => lines
            .start_cell(name == "th" || node.ancestors().nth(2).is_some_and(|part| part.tag_name().name() == "thead")),
        _ => {}
    }
    node.children().for_each(|child| write(child, lines));
    match name {
        "list" => lines.end_list(),
        "table" => lines.end_table(),
        "tr" => lines.end_row(),
        "caption" => lines.end_heading(),
        _ => {}
    }
    lines.gap(gap);
}

fn embedded(content: Node, reading: &mut Reading) -> Result<String, Rejection> {
    let data: String = content.children().filter(Node::is_text).filter_map(|node| node.text()).collect();
    let media_type = content.attribute("mediaType").unwrap_or_default();
    if data.trim().is_empty() && at(content, "reference").is_some() {
        return Err(Rejection::elsewhere("`text/reference`"));
    }
    if content.attribute("representation") != Some("B64") {
        return body::of_bytes(data.as_bytes(), media_type, reading);
    }
    let bytes = body::base64(&data, "an embedded `text`")?;
    let packed: Box<dyn Read> = match content.attribute("compression") {
        Some("DF") => Box::new(flate2::read::DeflateDecoder::new(&*bytes)),
        Some("ZL") => Box::new(flate2::read::ZlibDecoder::new(&*bytes)),
        _ => return body::of_bytes(&bytes, media_type, reading),
    };
    body::of_packed(packed, media_type, reading)
}
