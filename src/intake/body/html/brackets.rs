//! Keeps a bare "<" as text. A browser would take "<usual, wants to die" for a tag, and show none of it.

use std::borrow::Cow;
use std::collections::HashSet;
use std::sync::LazyLock;

use regex::{Captures, Regex};

use crate::intake::pattern;

/// Elements that need no end tag, or that editors leave open.
const OFTEN_OPEN: &str = "br hr img input meta link col base wbr area embed source param p li dt dd tr td th thead tbody \
    tfoot colgroup caption option html head body div span font b i u a ul ol table pre center style script title";

static END_TAG: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i-u)</([a-z][a-z0-9:-]*)\s*>"));
static CDATA: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?s)<!\[CDATA\[(.*?)\]\]>"));
/// A "<", and the start of a comment, of a declaration or of a tag.
static BRACKET: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"(?i)<(?:(?<comment>!--)|(?<declaration>!doctype|!\[if|!\[endif|\?xml)|/?(?<name>[a-z][a-z0-9:-]*)",
        r"(?:\s*/?>|\s+(?:[a-z]+\s+){0,2}[\w:-]+\s*=|",
        r"\s+(?:nowrap|checked|selected|disabled|hidden|noshade|compact|border|open|async|defer|scoped)\b))?"
    ))
});

pub(super) fn escape_bare(html: &str) -> String {
    let html = CDATA.replace_all(html, |data: &Captures| data[1].replace('&', "&amp;").replace('<', "&lt;"));
    let mut elements: HashSet<String> = END_TAG.captures_iter(&html).map(|tag| tag[1].to_lowercase()).collect();
    elements.extend(OFTEN_OPEN.split(' ').map(str::to_owned));
    let (last_end, last_comment_end) = (html.rfind('>'), html.rfind("-->"));
    let escaped = BRACKET.replace_all(&html, |found: &Captures| {
        let start = Some(found.get_match().start());
        let is_element =
            |name: &str| name.contains(':') || found[0].ends_with("/>") || elements.contains(&name.to_lowercase());
        let is_markup = found.name("comment").is_some() && start < last_comment_end
            || (found.name("declaration").is_some()
                || found.name("name").is_some_and(|name| is_element(name.as_str())))
                && start < last_end;
        if is_markup { found[0].to_owned() } else { format!("&lt;{}", &found[0][1..]) }
    });
    Cow::into_owned(escaped)
}
