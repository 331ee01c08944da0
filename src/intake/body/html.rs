//! The text of HTML. It is read token by token, so no depth of elements can slow it.

use std::borrow::Cow;
use std::sync::LazyLock;

use html5gum::{StartTag, State, Token, Tokenizer};
use regex::{Captures, Regex};

use super::lines::{Gap, Lines};
use crate::intake::{Options, Rejection, pattern};

static MARKUP: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"(?i)\A\s*<(!doctype\s+html|html|body|p|div)[\s>]|<br\s*/?>|",
        r"</(p|div|span|font|[biu]|strong|em|li|[ou]l|t[dr]|table|h[1-6]|pre|body|html)>"
    ))
});
static LAYOUT: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i)<(br|p|div|li|tr|h[1-6]|pre)[\s/>]"));
/// A "<", and what makes it the start of a tag.
static BRACKET: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"(?i)<([!?]|/?[a-z][a-z0-9:-]*(?:\s*/?>|\s+(?:[a-z]+\s+){0,2}[\w:-]+\s*=|",
        r"\s+(?:nowrap|checked|selected|disabled|hidden|noshade|compact|border|open|async|defer|scoped)\b))?"
    ))
});

pub(super) fn is_html(text: &str) -> bool {
    MARKUP.is_match(text)
}

pub(in crate::intake) fn text(html: &str, options: &Options) -> Result<String, Rejection> {
    // Typed text with a few tags in it has line breaks of its own.
    let is_typed = !html.trim_start().starts_with('<') || !LAYOUT.is_match(html);
    let mut page = Page { preformatted: usize::from(is_typed), closes_s: html.contains("</s>"), ..Page::default() };
    let html = escape_bare_brackets(html);
    let mut tokens = Tokenizer::new(&*html);
    while let Some(Ok(token)) = tokens.next() {
        match token {
            Token::StartTag(tag) => {
                if page.start(&tag) > options.deepest_nesting {
                    return Err(Rejection::too_deep("an HTML table", options.deepest_nesting));
                }
                if !tag.self_closing && matches!(&**tag.name, b"script" | b"style" | b"title") {
                    tokens.set_state(State::RawText);
                }
            }
            Token::EndTag(tag) => page.end(&tag.name),
            Token::String(text) => page.text(&String::from_utf8_lossy(&text)),
            _ => {}
        }
    }
    if page.hidden.is_some() {
        return Err(Rejection::damaged("an HTML element whose content is left out, such as <style>, is never closed"));
    }
    match page.lines.finish() {
        text if text.is_empty() && page.has_image => Err(super::unreadable("only an image or a scan")),
        text => Ok(text),
    }
}

/// A browser would take all of "<5 hours" for text, but "<usual, wants to die" for a tag.
fn escape_bare_brackets(html: &str) -> Cow<'_, str> {
    BRACKET
        .replace_all(html, |found: &Captures| if found.get(1).is_some() { found[0].to_owned() } else { "&lt;".into() })
}

#[derive(Default)]
struct Page {
    lines: Lines,
    /// The open element whose content is left out, and how many of that name are open.
    hidden: Option<(Vec<u8>, usize)>,
    preformatted: usize,
    /// Whether a line has just been ended by a tag, so that a line break in the source means the same one.
    is_after_break: bool,
    has_image: bool,
    /// Otherwise "<S>" opens a SOAP note, and strikes nothing out.
    closes_s: bool,
}

impl Page {
    /// Returns how many tables are open, if this opens one.
    fn start(&mut self, tag: &StartTag<()>) -> usize {
        let attribute = |name: &str| tag.attributes.get(name.as_bytes()).map(|value| value.to_ascii_lowercase());
        let style = String::from_utf8_lossy(&attribute("style").unwrap_or_default()).replace(' ', "");
        let name = &**tag.name;
        self.hidden.take_if(|(hidden, _)| hidden == b"option" && name == b"option");
        if let Some((hidden, open)) = &mut self.hidden {
            *open += usize::from(hidden == name && !tag.self_closing);
            return 0;
        }
        let is_struck_out = name == b"span" && style.contains("line-through");
        let is_unselected = name == b"option" && attribute("selected").is_none();
        let is_left_out = matches!(name, b"script" | b"style" | b"title" | b"template" | b"xml" | b"del" | b"strike")
            || name == b"s" && self.closes_s;
        if (is_left_out || is_struck_out || is_unselected) && !tag.self_closing {
            self.hidden = Some((name.to_vec(), 1));
        }
        self.preformatted += usize::from(matches!(name, b"pre" | b"textarea"));
        self.is_after_break = name == b"br" || gap(name) >= Gap::Line;
        self.lines.gap(gap(name));
        match name {
            b"br" => self.lines.line_break(),
            b"ul" | b"ol" => self.lines.start_list(name == b"ol"),
            b"li" => self.lines.start_item(),
            b"table" if !tag.self_closing => return self.lines.start_table(),
            b"tr" => self.lines.end_row(),
            b"td" | b"th" => self.lines.start_cell(name == b"th"),
            b"img" | b"embed" | b"object" => self.has_image = true,
            b"input" => match (attribute("type").as_deref(), tag.attributes.get(&b"value"[..])) {
                (Some(b"checkbox" | b"radio"), _) if attribute("checked").is_some() => self.lines.spaced(" [x] "),
                (Some(b"checkbox" | b"radio"), _) => self.lines.spaced(" [ ] "),
                (Some(b"text") | None, Some(value)) => self.lines.words(&String::from_utf8_lossy(value)),
                _ => {}
            },
            _ => {}
        }
        0
    }

    fn end(&mut self, name: &[u8]) {
        if let Some((hidden, open)) = &mut self.hidden {
            *open -= usize::from(hidden == name);
            // An option needs no end tag.
            self.hidden.take_if(|(hidden, open)| *open == 0 || hidden == b"option" && name == b"select");
            return;
        }
        self.is_after_break = gap(name) >= Gap::Line;
        match name {
            b"pre" | b"textarea" => self.preformatted = self.preformatted.saturating_sub(1),
            b"br" => self.lines.line_break(),
            b"ul" | b"ol" => self.lines.end_list(),
            b"table" => self.lines.end_table(),
            b"tr" => self.lines.end_row(),
            [b'h', b'1'..=b'6'] => return self.lines.end_heading(),
            _ => {}
        }
        self.lines.gap(gap(name));
    }

    fn text(&mut self, text: &str) {
        let is_after_break = std::mem::take(&mut self.is_after_break);
        match (&self.hidden, self.preformatted) {
            (Some(_), _) => {}
            (None, 0) => self.lines.words(text),
            (None, _) => self.lines.preformatted(text.strip_prefix('\n').filter(|_| is_after_break).unwrap_or(text)),
        }
    }
}

fn gap(element: &[u8]) -> Gap {
    match element {
        b"p" | b"hr" | b"section" | b"article" | b"blockquote" | [b'h', b'1'..=b'6'] => Gap::Paragraph,
        b"div" | b"pre" | b"ul" | b"ol" | b"li" | b"dl" | b"dt" | b"dd" | b"table" | b"caption" | b"tr" | b"td"
        | b"th" | b"header" | b"footer" | b"main" | b"aside" | b"nav" | b"address" | b"center" | b"form"
        | b"fieldset" | b"legend" | b"details" | b"summary" | b"figure" | b"figcaption" | b"body" => Gap::Line,
        b"label" | b"select" | b"option" | b"textarea" | b"input" | b"button" | b"img" => Gap::Space,
        _ => Gap::None,
    }
}
