//! The marks of layout: list markers, checkboxes and the label of a "Prompt: answer" line.

use std::sync::LazyLock;

use regex::Regex;

/// The pattern of an empty box, typed or drawn.
pub(crate) const EMPTY_BOX: &str = r"\[[ _]{0,3}\]|\( \)|[☐□]";
/// The pattern of a ticked box.
pub(crate) const TICKED_BOX: &str = r"\[ ?[xX✓✔] ?\]|\([xX]\)|[☑☒■]";

const LONGEST_LABEL: usize = 60;
const MOST_LABEL_WORDS: usize = 6;

static BOX: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(&format!("^(?:{EMPTY_BOX}|{TICKED_BOX})")).expect("a valid pattern"));
static BULLET: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"^(?:[-–—*•·●○▪◦>#✓✔]+|\(?[a-zA-Z]\)\s)").expect("a valid pattern"));
static NUMBER: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"^[(#]?([0-9]{1,2})[.)](?:[^0-9]|$)").expect("a valid pattern"));

/// What follows the checkbox that `text` starts with, if it does.
pub(super) fn after_checkbox(text: &str) -> Option<&str> {
    BOX.find(text).map(|found| text[found.end()..].trim_start())
}

pub(super) fn starts_with_bullet(text: &str) -> bool {
    BULLET.is_match(text)
}

/// `text` without a bullet that a space sets off.
pub(super) fn without_bullet(text: &str) -> &str {
    let rest = text.trim_start_matches(|c| "-–—*•·●○▪◦".contains(c));
    if rest.starts_with(char::is_whitespace) { rest.trim_start() } else { text }
}

/// The number of the list item that `text` starts with, as in "2." or "(2)".
pub(super) fn item_number(text: &str) -> Option<u8> {
    NUMBER.captures(text)?[1].parse().ok()
}

/// Whether `text` starts with a bullet or an item number.
pub(super) fn is_list_item(text: &str) -> bool {
    starts_with_bullet(text) || item_number(text).is_some()
}

/// `text` without the markers and emphasis that can stand around a heading.
pub(super) fn undecorated(text: &str) -> &str {
    let is_mark = |c: char| c.is_whitespace() || "#*_=-–—•[]<>\u{feff}".contains(c);
    let text = text.trim_start_matches(is_mark);
    let unnumbered = match text.bytes().take(5).position(|byte| matches!(byte, b'.' | b')')) {
        Some(at) if at > 0 && text[..at].bytes().all(|byte| byte.is_ascii_digit() || b"IVX".contains(&byte)) => {
            &text[at + 1..]
        }
        _ => text,
    };
    unnumbered.trim_matches(is_mark)
}

/// Splits "Label: rest" in two, if `text` starts with a few words and a colon.
pub(super) fn prompt(text: &str) -> Option<(&str, &str)> {
    let colon = text.bytes().take(LONGEST_LABEL).position(|byte| byte == b':')?;
    let (label, rest) = (undecorated(&text[..colon]), &text[colon + 1..]);
    let is_time_or_address = text[..colon].ends_with(|c: char| c.is_ascii_digit())
        && rest.starts_with(|c: char| c.is_ascii_digit())
        || rest.starts_with("//");
    let is_label = label.starts_with(char::is_alphabetic)
        && label.chars().all(|c| c.is_alphanumeric() || c.is_whitespace() || "/&-'’(),".contains(c))
        && label.split_whitespace().count() <= MOST_LABEL_WORDS;
    (is_label && !is_time_or_address).then_some((label, rest))
}

pub(super) fn is_all_capitals(text: &str) -> bool {
    text.contains(char::is_uppercase) && !text.contains(char::is_lowercase)
}

/// Whether `word` is written like "Mood", rather than "mood" or "MOOD".
pub(super) fn is_capitalized(word: &str) -> bool {
    word.starts_with(char::is_uppercase) && word.contains(char::is_lowercase)
}
