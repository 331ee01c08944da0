//! Ids with the authority that gave them out, so that equal numbers from two authorities stay apart.

use chrono::{DateTime, Utc};

use super::{Options, Reason, Rejection};
use crate::digest;

/// The most bytes in an id, which every event of the note repeats.
pub(super) const LONGEST_ID: usize = 256;
/// Nobody has more, and each note of a Bundle looks through those of its patient.
pub(super) const MOST_IDENTIFIERS: usize = 100;

const SOCIAL_SECURITY: [&str; 4] = ["SS", "SSN", "2.16.840.1.113883.4.1", "http://hl7.org/fhir/sid/us-ssn"];

#[derive(Clone, Default)]
pub(super) struct Identifier {
    pub value: String,
    /// The name of its authority, and that authority's other name. Either may be empty.
    pub authority: [String; 2],
    /// Such as MR.
    pub kind: String,
}

impl Identifier {
    pub fn new(authority: &str, value: &str) -> Self {
        // One byte more than an id may have is enough to refuse it.
        let bounded = |text: &str| text[..text.ceil_char_boundary(LONGEST_ID + 1)].to_owned();
        let authority = authority.trim().trim_start_matches("urn:oid:");
        Self { value: bounded(value.trim()), authority: [bounded(authority), String::new()], kind: String::new() }
    }

    fn names(&self) -> impl DoubleEndedIterator<Item = &str> {
        self.authority.iter().map(String::as_str).filter(|name| !name.is_empty())
    }

    pub fn is_same(&self, other: &Self) -> bool {
        (&self.value, &self.authority) == (&other.value, &other.authority)
    }

    /// The site's name for its authority, if the site has given one.
    pub fn renamed<'a>(&self, options: &'a Options) -> Option<&'a str> {
        let find =
            |name: &str| options.authorities.get(name).or_else(|| options.authorities.get(&format!("urn:oid:{name}")));
        self.names().rev().find_map(find).map(String::as_str)
    }

    pub fn authority<'a>(&'a self, options: &'a Options) -> &'a str {
        self.renamed(options).or_else(|| self.names().next()).unwrap_or_default()
    }

    /// `AUTHORITY|value`, or the value alone if it has no authority.
    pub fn id(&self, options: &Options) -> Result<String, Rejection> {
        match self.authority(options) {
            "" => checked(self.value.clone()),
            authority => checked(format!("{authority}|{}", self.value)),
        }
    }

    /// Its place among the authorities that the site takes patient ids from.
    pub fn rank(&self, options: &Options) -> Option<usize> {
        let is_ours = |name: &str| self.names().chain(self.renamed(options)).any(|own| own == name);
        options.patient_authorities.iter().position(|name| is_ours(name.trim_start_matches("urn:oid:")))
    }
}

/// The one of a patient's identifiers that events go by.
pub(super) fn choose(
    identifiers: impl IntoIterator<Item = Identifier>,
    options: &Options,
) -> Result<Option<Identifier>, Rejection> {
    let preference = |identifier: &Identifier| {
        let kind = options.patient_id_types.iter().position(|kind| kind.eq_ignore_ascii_case(&identifier.kind));
        let is_social_security =
            identifier.names().chain([&*identifier.kind]).any(|name| SOCIAL_SECURITY.contains(&name));
        (identifier.rank(options).unwrap_or(usize::MAX), kind.unwrap_or(usize::MAX), is_social_security)
    };
    let given = identifiers.into_iter().take(MOST_IDENTIFIERS).filter(|identifier| !identifier.value.is_empty());
    match given.min_by_key(preference) {
        Some(best) if !options.patient_authorities.is_empty() && best.rank(options).is_none() => Err(Rejection::new(
            Reason::MissingPatient,
            "no id of the patient is from an authority in `intake.patient_authorities`",
        )),
        best => Ok(best),
    }
}

pub(super) fn checked(id: String) -> Result<String, Rejection> {
    if id.len() > LONGEST_ID {
        return Err(Rejection::new(Reason::InvalidField, format!("an id is longer than {LONGEST_ID} bytes")));
    }
    Ok(id)
}

/// The id of a document that lacks one of its own: the same if it is sent again, and no other document's.
pub(super) fn by_content(stem: &str, time: Option<DateTime<Utc>>, text: &str) -> String {
    derived(stem, &[&time.map(|time| time.to_rfc3339()).unwrap_or_default(), text])
}

/// `stem#hash`.
pub(super) fn derived(stem: &str, parts: &[&str]) -> String {
    let hash = digest::fingerprint(16, [stem].iter().chain(parts));
    format!("{}#{hash}", &stem[..stem.floor_char_boundary(LONGEST_ID - hash.len() - 1)])
}

/// A name that many notes or lines repeat, cut to the length of an id.
pub(super) fn shortened(name: impl AsRef<str>) -> String {
    let name = name.as_ref();
    name[..name.floor_char_boundary(LONGEST_ID)].to_owned()
}
