//! Tells a laboratory's reports from notes, by HL7's table of diagnostic services, which FHIR uses too.

use std::sync::LazyLock;

use regex::Regex;

use super::pattern;

const SERVICES: [&str; 18] = [
    "LAB",
    "LABORATORY",
    "BG",
    "BLB",
    "CG",
    "CH",
    "CP",
    "GE",
    "HM",
    "IMM",
    "MB",
    "MCB",
    "MYC",
    "OSL",
    "SR",
    "TX",
    "URN",
    "VR",
];

static NAMES_A_NOTE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)\b(notes?\b|consult|psych|suicid|mental|behavio|depress|phq|ssrs|discharge summ)"));

/// Whether the name of a report speaks of a note or of mental health, so that it is read wherever it comes from.
pub(super) fn names_a_note(name: &str) -> bool {
    NAMES_A_NOTE.is_match(name)
}

pub(super) fn is_laboratory(service: &str) -> bool {
    SERVICES.iter().any(|code| code.eq_ignore_ascii_case(service))
}
