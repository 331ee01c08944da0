//! C-CDA: a document's header, or a section by itself.

mod narrative;

use std::collections::HashSet;
use std::sync::LazyLock;

use roxmltree::{Document, Node, ParsingOptions};

use super::identity::{self, Identifier};
use super::time::Clock;
use super::{Options, Reading, Reason, Rejection, body, byte_pattern, pattern};
use crate::Note;

/// The parser compares each attribute of an element with all its others.
const MOST_ATTRIBUTES: u32 = 200;

/// It does the same with namespaces, for each element that declares one.
const MOST_PREFIXES: usize = 50;

static PREFIX: LazyLock<regex::Regex> = LazyLock::new(|| pattern(r"xmlns:[^\s=]+"));
/// The first element, behind any declaration, comment or DOCTYPE.
static ROOT: LazyLock<regex::bytes::Regex> = LazyLock::new(|| {
    byte_pattern(
        r"(?s)\A(?:\xef\xbb\xbf)?\s*(?:(?:<\?.*?\?>|<!--.*?-->|<!DOCTYPE[^>\[]*(?:\[.*?\]\s*)?>)\s*)*<(?:\w+:)?(\w+)([^>]*)",
    )
});

/// Whether this is XML other than HTML.
pub(super) fn is_xml(bytes: &[u8]) -> bool {
    let Some(root) = ROOT.captures(bytes) else { return false };
    let has = |source: &[u8], word: &[u8]| memchr::memmem::find(source, word).is_some();
    match &root[1].to_ascii_lowercase()[..] {
        b"clinicaldocument" => true,
        b"html" | b"body" | b"div" | b"p" => false,
        b"section" | b"component" => has(bytes, b"</text>") || has(&root[2], b"hl7-org"),
        _ => has(&root[0], b"<?xml") || has(&root[2], b"hl7"),
    }
}

/// Reads a file or a record. `name` is the id of a section, which has no header.
pub(super) fn read(bytes: &[u8], name: &str, reading: &mut Reading) -> Result<(), Rejection> {
    let xml = with_prefixes(&body::decode(bytes, ""));
    let (document, options) = (parse(&xml, reading.options)?, reading.options);
    let root = document.root_element();
    if root.tag_name().name() != "ClinicalDocument" {
        let text = narrative::text(root, reading)?;
        return reading.note_with_body(|_| Ok(Note { note_id: name.to_owned(), text, ..Note::default() })).map(drop);
    }
    let title = at(root, "title").and_then(|title| title.text()).unwrap_or_default().trim();
    let (code, written) = (attribute(root, "code", "code"), attribute(root, "effectiveTime", "value"));
    let types = [attribute(root, "code", "displayName"), code, title];
    if reading.leaves_out(&types, &[attribute(root, "confidentialityCode", "code")]) {
        return Ok(());
    }
    let clock = Clock::new(options, [written]);
    let updated = clock.read("effectiveTime", written)?;
    let encounter = "componentOf/encompassingEncounter";
    let ended = attribute(root, &format!("{encounter}/effectiveTime/high"), "value");
    // A date alone would put a note of the last day back to its midnight.
    let ended = clock.read("encompassingEncounter/effectiveTime", ended)?.filter(|_| ended.len() > "YYYYMMDD".len());
    let role = at(root, "recordTarget/patientRole");
    let mut patient_ids: Vec<_> =
        role.into_iter().flat_map(|role| children(role, "id")).filter_map(identifier).collect();
    // A root by itself may be only the sender's.
    patient_ids.sort_by_key(|id| id.authority[0].is_empty());
    let patient = identity::choose(patient_ids, options)?;
    let note = Note {
        patient_id: patient.map(|patient| patient.id(options)).transpose()?,
        encounter_id: id(root, &format!("{encounter}/id"), options)?,
        note_type: types.iter().find(|name| !name.is_empty()).map(|name| name.to_string()),
        time: updated.into_iter().chain(ended).min(),
        updated,
        ..Note::default()
    };
    // Senders reuse ids. A replacement shares this much with its parent, and so can still name it.
    let (set, visit) = (id(root, "setId", options)?, note.encounter_id.clone().unwrap_or_default());
    let began = attribute(root, "documentationOf/serviceEvent/effectiveTime/low", "value");
    let versioned_id =
        |id: &str, code: &str| set.as_ref().map(|set| identity::derived(id, &[set, code, &visit, began]));
    let relation = |kind| children(root, "relatedDocument").find(|related| related.attribute("typeCode") == Some(kind));
    let own_id = id(root, "id", options)?;
    let parent_id = |related| id(related, "parentDocument/id", options);
    let is_under_its_parent = relation("APND").map(parent_id).transpose()?.is_some_and(|parent| parent == own_id);
    let replaces = relation("RPLC").map(|related| {
        let parent_code = Some(attribute(related, "parentDocument/code", "code")).filter(|code| !code.is_empty());
        Ok::<_, Rejection>(parent_id(related)?.and_then(|id| versioned_id(&id, parent_code.unwrap_or(code))))
    });
    let replaces = replaces.transpose()?.flatten();
    reading.note_with_body(|reading| {
        let text = narrative::text(root, reading)?;
        let versioned = own_id.as_ref().filter(|_| !is_under_its_parent).and_then(|id| versioned_id(id, code));
        let note_id =
            versioned.unwrap_or_else(|| identity::by_content(own_id.as_deref().unwrap_or(code), updated, &text));
        Ok(Note { note_id, text, replaces, ..note })
    })?;
    Ok(())
}

/// The text of a document that is another message's body.
pub(super) fn text(xml: &str, reading: &mut Reading) -> Result<String, Rejection> {
    narrative::text(parse(&with_prefixes(xml), reading.options)?.root_element(), reading)
}

/// A section that was cut from its document uses prefixes that only the document had declared.
fn with_prefixes(xml: &str) -> String {
    let name_end = ROOT.captures(xml.as_bytes()).and_then(|root| root.get(1)).map_or(0, |name| name.end());
    let missing = ["xmlns:xsi", "xmlns:sdtc"].into_iter().filter(|prefix| name_end > 0 && !xml.contains(prefix));
    let declarations: String = missing.map(|prefix| format!(" {prefix}='{prefix}'")).collect();
    [&xml[..name_end], &declarations, &xml[name_end..]].concat()
}

fn parse<'a>(xml: &'a str, options: &Options) -> Result<Document<'a>, Rejection> {
    let mut prefixes = HashSet::new();
    if PREFIX.find_iter(xml).any(|prefix| prefixes.insert(prefix.as_str()) && prefixes.len() > MOST_PREFIXES) {
        return Err(Rejection::new(Reason::TooLarge, format!("the XML has more than {MOST_PREFIXES} namespaces")));
    }
    let settings = ParsingOptions { attributes_limit: MOST_ATTRIBUTES, ..Default::default() };
    let xml = xml.trim_start_matches('\u{feff}').trim_start();
    let document = Document::parse_with_options(xml, settings).map_err(|error| refusal(&error, options))?;
    let is_too_deep = |node: Node| node.ancestors().nth(options.deepest_nesting + 1).is_some();
    if document.descendants().any(|node| node.is_element() && is_too_deep(node)) {
        return Err(Rejection::too_deep("the XML", options.deepest_nesting));
    }
    if !matches!(document.root_element().tag_name().name(), "ClinicalDocument" | "section" | "component") {
        let cause = "it is XML, but not C-CDA; FHIR is read only as JSON, and HL7 v2 only with its delimiters";
        return Err(Rejection::new(Reason::UnsupportedFormat, cause));
    }
    Ok(document)
}

/// The library's own messages quote the document.
fn refusal(error: &roxmltree::Error, options: &Options) -> Rejection {
    use roxmltree::Error::{
        AttributesLimitReached, DtdDetected, NodesLimitReached, UnclosedRootNode, UnexpectedEndOfStream,
    };
    match error {
        DtdDetected => Rejection::damaged("the XML has a DOCTYPE, whose entities are never read"),
        NodesLimitReached => Rejection::too_deep("the XML", options.deepest_nesting),
        AttributesLimitReached => {
            Rejection::new(Reason::TooLarge, format!("an XML element has more than {MOST_ATTRIBUTES} attributes"))
        }
        UnexpectedEndOfStream | UnclosedRootNode => Rejection::damaged("the XML is cut off"),
        other => Rejection::damaged(format!("the XML is not well-formed in line {}", other.pos().row)),
    }
}

fn children<'a, 'x>(node: Node<'a, 'x>, name: &str) -> impl Iterator<Item = Node<'a, 'x>> {
    node.children().filter(move |child| child.tag_name().name() == name)
}

fn at<'a, 'x>(node: Node<'a, 'x>, path: &str) -> Option<Node<'a, 'x>> {
    path.split('/').try_fold(node, |node, name| children(node, name).next())
}

fn attribute<'a>(node: Node<'a, '_>, path: &str, name: &str) -> &'a str {
    at(node, path).and_then(|node| node.attribute(name)).unwrap_or_default().trim()
}

fn identifier(node: Node) -> Option<Identifier> {
    let [root, extension] = ["root", "extension"].map(|name| node.attribute(name).unwrap_or_default().trim());
    let identifier = if extension.is_empty() { Identifier::new("", root) } else { Identifier::new(root, extension) };
    // With a null flavor, the root is only the authority whose id is unknown.
    Some(identifier).filter(|identifier| !identifier.value.is_empty() && !node.has_attribute("nullFlavor"))
}

fn id(node: Node, path: &str, options: &Options) -> Result<Option<String>, Rejection> {
    at(node, path).and_then(identifier).map(|identifier| identifier.id(options)).transpose()
}
