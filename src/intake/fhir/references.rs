//! Finds what a reference points at, within the record, and names it the same however it was written.

use std::collections::HashMap;

use percent_encoding::percent_decode_str;
use serde_json::Value;

use super::{list, text};
use crate::intake::identity::{self, Identifier, MOST_IDENTIFIERS};
use crate::intake::{Options, Rejection};

/// Each reference to an entry parses its URL again.
const LONGEST_URL: usize = 2048;

/// A resource, and its address in its Bundle.
#[derive(Clone, Copy)]
pub(super) struct Entry<'a> {
    pub resource: &'a Value,
    pub url: &'a str,
    /// Whether its `id` means nothing outside the record, and may be "1" in every one.
    pub is_local: bool,
}

impl<'a> Entry<'a> {
    pub fn new(entry: &'a Value, bundle_type: &str) -> Self {
        let (resource, url) =
            (&entry["resource"], entry["fullUrl"].as_str().filter(|url| url.len() <= LONGEST_URL).unwrap_or_default());
        let has_other_id = url.strip_prefix("urn:uuid:").is_some_and(|uuid| resource["id"] != uuid);
        Self { resource, url, is_local: has_other_id && matches!(bundle_type, "document" | "message") }
    }

    fn address(&self) -> Option<Address<'a>> {
        Address::parse(self.url).filter(|address| address.kind == self.kind())
    }

    pub fn kind(&self) -> &'a str {
        text(&self.resource["resourceType"])
    }

    /// Its id on its server; else its first identifier; else the UUID that the Bundle gave it.
    pub fn name(&self, options: &Options) -> Option<Identifier> {
        let (own, has_identifier) = (self.address(), self.identifiers().next().is_some());
        // Without an identifier, a local id is all that two records can have in common.
        let counts = !self.is_local || self.kind() != "Composition" && !has_identifier && !self.url.is_empty();
        let id =
            Some(text(&self.resource["id"])).filter(|id| !id.is_empty() && counts).or(own.map(|address| address.id));
        let logical =
            |id| Address { base: own.map_or("", |address| address.base), kind: self.kind(), id }.name(options);
        id.map(logical).or_else(|| self.by_identifiers()).or_else(|| self.url.strip_prefix("urn:uuid:").map(logical))
    }

    /// Of a document's several identifiers, the first may be one that it shares, such as its account's.
    fn by_identifiers(&self) -> Option<Identifier> {
        let mut all: Vec<Identifier> = self.identifiers().collect();
        if all.len() < 2
            || matches!(self.kind(), "Patient" | "Encounter")
            || !self.resource["masterIdentifier"].is_null()
        {
            return all.into_iter().next();
        }
        all.sort_by(|one, other| one.value.cmp(&other.value));
        let parts: Vec<&str> = all.iter().flat_map(|id| [&*id.authority[0], &id.value]).collect();
        Some(Identifier::new("", &identity::derived(self.kind(), &parts)))
    }

    pub fn identifiers(&self) -> impl Iterator<Item = Identifier> + use<'a> {
        let all = list(&self.resource["masterIdentifier"]).iter().chain(list(&self.resource["identifier"]));
        all.take(MOST_IDENTIFIERS).filter_map(identifier)
    }
}

pub(super) fn identifier(value: &Value) -> Option<Identifier> {
    let mut identifier = Identifier::new(text(&value["system"]), text(&value["value"]));
    identifier.kind = text(&value["type"]["coding"][0]["code"]).chars().take(20).collect();
    Some(identifier).filter(|identifier| !identifier.value.is_empty())
}

/// `base/Kind/id`, perhaps with a version behind it.
#[derive(Clone, Copy)]
struct Address<'a> {
    base: &'a str,
    kind: &'a str,
    id: &'a str,
}

impl<'a> Address<'a> {
    fn parse(url: &'a str) -> Option<Self> {
        let mut parts = url.split("/_history/").next()?.trim_end_matches('/').rsplitn(3, '/');
        let (id, kind) = (parts.next()?, parts.next()?);
        Some(Self { base: parts.next().unwrap_or_default(), kind, id }).filter(|_| !id.is_empty() && !url.contains('?'))
    }

    /// `Kind/id`, unless the site has named the kind, or a patient's server, as an authority.
    fn name(self, options: &Options) -> Identifier {
        let server = if self.kind == "Patient" { self.base } else { "" };
        let mut named = [server, self.kind].into_iter().map(|authority| Identifier::new(authority, self.id));
        let plain = || Identifier::new("", &format!("{}/{}", self.kind, Identifier::new("", self.id).value));
        named.find(|name| name.renamed(options).is_some()).unwrap_or_else(plain)
    }
}

/// The resources that a reference can point at.
#[derive(Default)]
pub(super) struct Scope<'a> {
    by_url: HashMap<&'a str, Entry<'a>>,
    by_id: HashMap<(&'a str, &'a str), Entry<'a>>,
}

impl<'a> Scope<'a> {
    pub fn new(entries: &[Entry<'a>]) -> Self {
        let id = |entry: &Entry<'a>| (entry.kind(), text(&entry.resource["id"]));
        Self {
            by_url: entries.iter().filter(|entry| !entry.url.is_empty()).map(|entry| (entry.url, *entry)).collect(),
            by_id: entries.iter().map(|entry| (id(entry), *entry)).collect(),
        }
    }

    /// What `url` points at, in the Bundle or contained in `owner`.
    pub fn find(&self, url: &str, owner: Entry<'a>) -> Option<Entry<'a>> {
        if let Some(id) = url.strip_prefix('#') {
            let mut contained = list(&owner.resource["contained"]).iter().take(MOST_IDENTIFIERS);
            return contained.find(|resource| resource["id"] == id).map(|resource| Entry {
                resource,
                url: "",
                is_local: true,
            });
        }
        let by_id = || {
            let address = Address::parse(url)?;
            let is_on_its_server = |own: Address| address.base.is_empty() || own.base == address.base;
            self.by_id
                .get(&(address.kind, address.id))
                .copied()
                .filter(|entry| entry.address().is_none_or(is_on_its_server))
        };
        self.by_url.get(url).copied().or_else(by_id)
    }

    /// The id of the resource of this `kind` that a reference in `owner` points at.
    pub fn id(
        &self,
        kind: &str,
        reference: &'a Value,
        owner: Entry<'a>,
        options: &Options,
    ) -> Result<Option<String>, Rejection> {
        let url = text(&reference["reference"]).trim();
        // A relative reference is to the server of its owner.
        let base = |address: Address<'a>| {
            owner.address().filter(|_| address.base.is_empty()).map_or(address.base, |own| own.base)
        };
        let (target, address) =
            (self.find(url, owner), Address::parse(url).map(|address| Address { base: base(address), ..address }));
        let named_kind = target.map(|target| target.kind()).or(address.map(|address| address.kind));
        if named_kind.is_some_and(|named| named != kind) {
            return Ok(None);
        }
        let by_search = url.split_once("?identifier=").map(|(_, token)| {
            let token = percent_decode_str(token.split('&').next().unwrap_or_default()).decode_utf8_lossy();
            token.split_once('|').map_or(Identifier::new("", &token), |(system, value)| Identifier::new(system, value))
        });
        let given = identifier(&reference["identifier"]).into_iter().chain(by_search);
        let identifiers = given.chain(target.into_iter().flat_map(|target| target.identifiers())).collect();
        let of_target = target.and_then(|target| target.name(options));
        let of_uuid = url.strip_prefix("urn:uuid:").map(|id| Address { base: "", kind, id });
        best_id(kind, of_target.or(address.or(of_uuid).map(|address| address.name(options))), identifiers, options)
    }
}

/// A resource goes by its name; a patient rather by an identifier from one of the site's authorities.
pub(super) fn best_id(
    kind: &str,
    name: Option<Identifier>,
    mut identifiers: Vec<Identifier>,
    options: &Options,
) -> Result<Option<String>, Rejection> {
    let is_chosen = |identifier: &Identifier| identifier.rank(options).is_some();
    let is_by_identifier = name.as_ref().is_none_or(|name| identifiers.iter().any(|other| other.is_same(name)));
    let best = if kind == "Patient" && (is_by_identifier || identifiers.iter().any(is_chosen)) {
        identity::choose(identifiers, options)?
    } else {
        name.or_else(|| identifiers.drain(..).next())
    };
    best.map(|identifier| identifier.id(options)).transpose()
}
