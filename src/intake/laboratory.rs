//! Tells a laboratory's reports from notes, by HL7's table of diagnostic services, which FHIR uses too.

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

pub(super) fn is_laboratory(service: &str) -> bool {
    SERVICES.iter().any(|code| code.eq_ignore_ascii_case(service))
}
