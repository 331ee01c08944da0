//! The text of HTML. It is read token by token, so no depth of elements can slow it.

mod brackets;

use std::sync::LazyLock;

use html5gum::{StartTag, State, Token, Tokenizer};
use regex::Regex;

use super::lines::{Gap, Lines};
use super::symbols::Font;
use crate::intake::{Options, Rejection, pattern};

static MARKUP: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"(?i)\A\s*<(!doctype\s+html|html|body|p|div)[\s>]|<br\s*/?>|",
        r"</(p|div|span|font|[biu]|strong|em|li|[oud]l|d[dt]|t[dr]|table|h[1-6]|pre|body|html)>"
    ))
});
static LAYOUT: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i)<(br|p|div|li|tr|h[1-6]|pre)[\s/>]"));

pub(super) fn is_html(text: &str) -> bool {
    MARKUP.is_match(text)
}

pub(in crate::intake) fn text(html: &str, options: &Options) -> Result<String, Rejection> {
    // Typed text with a few tags in it has line breaks of its own.
    let is_typed = !html.trim_start().starts_with('<') || !LAYOUT.is_match(html);
    let mut page = Page { is_typed, closes_s: html.contains("</s>"), ..Page::default() };
    let html = brackets::escape_bare(html);
    let mut tokens = Tokenizer::new(&*html);
    while let Some(Ok(token)) = tokens.next() {
        match token {
            Token::StartTag(tag) => {
                page.start(&tag);
                if page.lines.open_tables() > options.deepest_nesting {
                    return Err(Rejection::too_deep("an HTML table", options.deepest_nesting));
                }
                if !tag.self_closing && matches!(&**tag.name, b"script" | b"style" | b"title") {
                    tokens.set_state(State::RawText);
                }
            }
            Token::EndTag(tag) => page.end(&tag.name),
            Token::String(text) if !page.hidden.is_open() => page.text(&String::from_utf8_lossy(&text)),
            _ => {}
        }
    }
    if page.hidden.is_open() {
        return Err(Rejection::damaged("an HTML element whose content is left out, such as <style>, is never closed"));
    }
    match page.lines.finish() {
        text if text.is_empty() && page.has_image => Err(super::unreadable("only an image or a scan")),
        text => Ok(text),
    }
}

/// The stretch of one element, through any others of its name that it holds.
#[derive(Default)]
struct Stretch {
    name: Vec<u8>,
    open: usize,
}

impl Stretch {
    fn is_open(&self) -> bool {
        self.open > 0
    }

    fn start(&mut self, tag: &StartTag<()>, begins_here: bool) {
        let name = &**tag.name;
        // These end where the next of their kind begins.
        if self.name == name && matches!(name, b"option" | b"p" | b"li") {
            self.open = 0;
        }
        let is_void =
            tag.self_closing || matches!(name, b"br" | b"hr" | b"img" | b"input" | b"meta" | b"link" | b"col");
        if !is_void && (self.is_open() && self.name == name || !self.is_open() && begins_here) {
            (self.name, self.open) = (name.to_vec(), self.open + 1);
        }
    }

    fn end(&mut self, name: &[u8]) {
        match (&*self.name, name) {
            (b"option", b"select") | (b"li", b"ul" | b"ol") | (b"p", b"div" | b"td" | b"body") => self.open = 0,
            (own, _) => self.open = self.open.saturating_sub(usize::from(own == name)),
        }
    }
}

#[derive(Default)]
struct Page {
    lines: Lines,
    is_typed: bool,
    hidden: Stretch,
    preformatted: Stretch,
    /// The font of the text that comes next, if it is one of symbols.
    font: Option<Font>,
    /// An inline element that is styled as a block.
    block: Stretch,
    /// Whether a line has just been ended by a tag, so that a line break in the source means the same one.
    is_after_break: bool,
    has_image: bool,
    /// Otherwise "<S>" opens a SOAP note, and strikes nothing out.
    closes_s: bool,
}

impl Page {
    fn start(&mut self, tag: &StartTag<()>) {
        let attribute = |name: &str| tag.attributes.get(name.as_bytes()).map(|value| String::from_utf8_lossy(value));
        let lowered = |name| attribute(name).unwrap_or_default().to_lowercase().replace(' ', "");
        let (name, style) = (&**tag.name, lowered("style"));
        let is_left_out = match name {
            b"script" | b"style" | b"title" | b"template" | b"xml" | b"del" | b"strike" => true,
            b"s" => self.closes_s,
            b"option" => attribute("selected").is_none(),
            _ => style.contains("line-through") || style.contains("display:none") || attribute("hidden").is_some(),
        };
        self.hidden.start(tag, is_left_out);
        if self.hidden.is_open() || is_left_out {
            return;
        }
        self.preformatted.start(tag, matches!(name, b"pre" | b"textarea") || style.contains("white-space:pre"));
        self.block.start(tag, style.contains("display:block"));
        self.font = Font::named(&style).or(Font::named(&lowered("face"))).or(self.font);
        self.is_after_break = name == b"br" || gap(name) >= Gap::Line;
        self.lines.gap(if style.contains("display:block") { gap(name).max(Gap::Line) } else { gap(name) });
        match name {
            b"br" => self.lines.line_break(),
            b"ul" | b"ol" => self.lines.start_list(name == b"ol"),
            b"li" => self.lines.start_item(),
            b"table" if !tag.self_closing => self.lines.start_table(),
            b"tr" => self.lines.end_row(),
            b"td" | b"th" => self.lines.start_cell(name == b"th"),
            b"img" | b"embed" | b"object" => self.has_image = true,
            b"input" => match &*lowered("type") {
                "checkbox" | "radio" => self.lines.checkbox(attribute("checked").is_some()),
                "text" | "" => self.lines.words(&attribute("value").unwrap_or_default()),
                _ => {}
            },
            _ => {}
        }
    }

    fn end(&mut self, name: &[u8]) {
        if self.hidden.is_open() {
            return self.hidden.end(name);
        }
        let was_in_block = self.block.is_open();
        self.preformatted.end(name);
        self.block.end(name);
        (self.font, self.is_after_break) = (None, gap(name) >= Gap::Line);
        match name {
            b"br" => self.lines.line_break(),
            b"ul" | b"ol" => self.lines.end_list(),
            b"table" => self.lines.end_table(),
            b"tr" => self.lines.end_row(),
            [b'h', b'1'..=b'6'] => return self.lines.end_heading(),
            _ if was_in_block && !self.block.is_open() => self.lines.gap(Gap::Line),
            _ => {}
        }
        self.lines.gap(gap(name));
    }

    fn text(&mut self, text: &str) {
        let is_after_break = std::mem::take(&mut self.is_after_break);
        let text = self.font.take().and_then(|font| font.of_text(text)).unwrap_or(text);
        if self.is_typed || self.preformatted.is_open() {
            self.lines.preformatted(text.strip_prefix('\n').filter(|_| is_after_break).unwrap_or(text));
        } else {
            self.lines.words(text);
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
