//! OBX segments and their comments: what kind of value each holds, and where it ends.

use std::sync::LazyLock;

use regex::Regex;

use super::message::{Segment, Value};
use crate::intake::identity::shortened;
use crate::intake::pattern;

/// How many bare field delimiters a text may hold.
const MOST_BARE_DELIMITERS: usize = 40;
const STATUSES: [&str; 12] = ["A", "C", "D", "F", "I", "N", "O", "P", "R", "S", "W", "X"];

static ENCODED: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i)\A[^\s]{0,80}\^base64\^"));

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    /// TX or FT.
    Text,
    /// ST, which holds results as often as text.
    Short,
    /// An NTE below a text.
    Comment,
    /// ED.
    Data,
    /// RP.
    Link,
    /// A number, a code or a date.
    Measurement,
}

pub(super) struct Observation<'a> {
    pub kind: Kind,
    pub value: Value<'a>,
    /// The words of OBX-3.
    pub name: String,
    /// Whether OBX-3 has HL7's suffix for an addendum.
    pub is_addendum: bool,
    /// Whether OBX-11 says that it was deleted, or filed under the wrong patient.
    pub is_withdrawn: bool,
}

impl<'a> Observation<'a> {
    /// The OBX segments, and the NTE segments below a text; or all those as text, if `comments_are_text`.
    pub fn all(segments: &'a [Segment], comments_are_text: bool) -> Vec<Self> {
        let mut all = Vec::new();
        for group in segments.chunk_by(|_, next| matches!(next.name(), "NTE" | "PRT")) {
            let owner = Some(&group[0]).filter(|first| first.name() == "OBX").map(Self::new);
            let is_withdrawn = owner.as_ref().is_some_and(|owner| owner.is_withdrawn);
            let kind = match &owner {
                Some(owner) if owner.is_text() || owner.kind == Kind::Data => Some(Kind::Comment),
                _ => comments_are_text.then_some(Kind::Text),
            };
            all.extend(owner);
            all.extend(group.iter().filter(|segment| segment.name() == "NTE").filter_map(|nte| {
                let more = (4..4 + MOST_BARE_DELIMITERS).take_while(|&next| is_prose(nte.field(next))).count();
                let value = nte.fields(3, 1 + more);
                Some(Self { kind: kind?, value, name: String::new(), is_addendum: false, is_withdrawn })
            }));
        }
        all
    }

    fn new(obx: &'a Segment) -> Self {
        let kind = match &*obx.field(2).code().to_uppercase() {
            "TX" | "FT" | "ST" | "" if ENCODED.is_match(obx.field(5).raw) => Kind::Data,
            "TX" | "FT" | "CF" | "TEXT" | "RTF" | "HTML" => Kind::Text,
            "ST" => Kind::Short,
            "" if obx.field(5).raw.contains(char::is_alphabetic) => Kind::Short,
            "ED" => Kind::Data,
            "RP" => Kind::Link,
            _ => Kind::Measurement,
        };
        let more = if matches!(kind, Kind::Text | Kind::Short) { bare_delimiters(obx, kind) } else { 0 };
        Self {
            kind,
            value: obx.fields(5, 1 + more),
            name: shortened(obx.field(3).component(2).code()),
            is_addendum: obx.field(3).component(1).subcomponent(2).code() == "ADT",
            is_withdrawn: matches!(&*obx.field(11 + more).code(), "D" | "W"),
        }
    }

    pub fn is_text(&self) -> bool {
        matches!(self.kind, Kind::Text | Kind::Short | Kind::Comment)
    }

    pub fn is_body(&self) -> bool {
        (self.is_text() || self.kind == Kind::Data) && !self.value.is_empty()
    }

    pub fn has_words(&self, fewest: usize) -> bool {
        let mut words = self.value.raw.split(|c: char| !c.is_alphabetic()).filter(|word| word.len() > 1);
        words.nth(fewest - 1).is_some()
    }
}

/// How many field delimiters the text holds unescaped. They push the status, OBX-11, to the right.
fn bare_delimiters(obx: &Segment, kind: Kind) -> usize {
    if STATUSES.contains(&obx.field(11).raw.trim()) {
        return 0;
    }
    let later: Vec<Value> = obx.fields_from(6).take(MOST_BARE_DELIMITERS).collect();
    let by_status =
        later.windows(5).skip(1).position(|five| five[3].is_empty() && STATUSES.contains(&five[4].raw.trim()));
    let gap = later.windows(3).position(|three| three.iter().all(|field| field.is_empty())).unwrap_or(later.len());
    let by_prose = || later[..gap].iter().rposition(|field| is_prose(*field)).map_or(0, |last| last + 1);
    // Text has no units, but a result in ST may.
    let by_filled = later.iter().take_while(|field| !field.is_empty()).count();
    by_status.unwrap_or_else(|| if kind == Kind::Text { by_prose().max(by_filled) } else { 0 })
}

fn is_prose(field: Value) -> bool {
    field.raw.contains(' ') && field.raw.contains(char::is_alphabetic) && field.components().count() == 1
}

/// Whether the observations had a body, and all of it is withdrawn.
pub(super) fn are_withdrawn(observations: &[Observation]) -> bool {
    let parts = || observations.iter().filter(|part| part.is_text() || part.kind == Kind::Data);
    parts().any(|part| part.is_withdrawn) && parts().all(|part| part.is_withdrawn || part.value.is_empty())
}
