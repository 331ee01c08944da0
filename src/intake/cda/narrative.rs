//! The text of a C-CDA: what a reader is shown, with its section titles, and the notes that it embeds.

use std::io::Read;

use roxmltree::Node;

use super::{at, attribute, children};
use crate::intake::body::html;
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
    let mut shown = Lines::default();
    match at(node, "text") {
        Some(narrative) if narrative.children().any(|child| child.is_element()) => write(narrative, &mut shown),
        narrative => shown.preformatted(narrative.map(all_text).unwrap_or_default().trim()),
    }
    // The narrative usually repeats an embedded note, but may only point at it.
    let notes = children(node, "entry").flat_map(|entry| entry.descendants()).filter(is_embedded_note);
    let notes = notes.filter_map(|content| reading.attempt(None, |reading| embedded(content, reading)));
    lines.preformatted(&body::joined([shown.finish()].into_iter().chain(notes)));
}

/// The text of an act that names its own format, or a document among the media. A photograph is no note.
fn is_embedded_note(node: &Node) -> bool {
    let media_type = node.attribute("mediaType");
    let is_in_narrative = attribute(*node, "reference", "value").starts_with('#') && all_text(*node).trim().is_empty();
    match (node.parent().map_or("", |parent| parent.tag_name().name()), node.tag_name().name()) {
        ("act", "text") => {
            (media_type.is_some() || node.attribute("representation") == Some("B64")) && !is_in_narrative
        }
        ("observationMedia", "value") => {
            media_type.is_some_and(|kind| kind.starts_with("text/") || kind.contains("pdf"))
        }
        _ => false,
    }
}

fn all_text(node: Node) -> String {
    node.descendants().filter(Node::is_text).filter_map(|node| node.text()).collect::<Vec<_>>().join(" ")
}

/// A line break is the author's if the next line is not indented.
fn write_text(text: &str, lines: &mut Lines) {
    let start = text.len() - text.trim_start().len();
    let is_own = |&at: &usize| at > start && text[at + 1..].starts_with(|c: char| !c.is_whitespace());
    let mut written = 0;
    for at in text.match_indices('\n').map(|(at, _)| at).filter(is_own) {
        lines.words(&text[written..at]);
        lines.gap(Gap::Line);
        written = at;
    }
    lines.words(&text[written..]);
}

fn write(node: Node, lines: &mut Lines) {
    let name = node.tag_name().name();
    if node.is_text() {
        return write_text(node.text().unwrap_or_default(), lines);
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
        "table" => lines.start_table(),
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
    if content
        .children()
        .any(|child| child.is_element() && !matches!(child.tag_name().name(), "reference" | "thumbnail"))
    {
        return html::text(&content.document().input_text()[content.range()], reading.options);
    }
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
