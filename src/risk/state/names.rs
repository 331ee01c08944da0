//! The names of concepts and groups as small numbers, since a million notes repeat the same hundred.

use std::collections::HashMap;
use std::fmt;
use std::sync::{LazyLock, PoisonError, RwLock};

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

const LONGEST_NAME: usize = 256;

#[derive(Default)]
struct Table {
    numbers: HashMap<&'static str, Name>,
    names: Vec<&'static str>,
}

static TABLE: LazyLock<RwLock<Table>> = LazyLock::new(RwLock::default);

/// Its number depends on what the process has seen, so it has no order and is stored as text.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Name(u16);

impl Name {
    /// `None` past the limits, which keep the table from growing with bad input.
    pub fn new(text: &str) -> Option<Self> {
        if let Some(&name) = TABLE.read().unwrap_or_else(PoisonError::into_inner).numbers.get(text) {
            return Some(name);
        }
        let Table { numbers, names } = &mut *TABLE.write().unwrap_or_else(PoisonError::into_inner);
        if !numbers.contains_key(text) && text.len() <= LONGEST_NAME {
            let name = Self(names.len().try_into().ok()?);
            names.push(text.to_owned().leak());
            numbers.insert(names[usize::from(name.0)], name);
        }
        numbers.get(text).copied()
    }

    pub fn as_str(self) -> &'static str {
        TABLE.read().unwrap_or_else(PoisonError::into_inner).names[usize::from(self.0)]
    }
}

impl Serialize for Name {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.as_str())
    }
}

impl<'de> Deserialize<'de> for Name {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Visitor;
        impl de::Visitor<'_> for Visitor {
            type Value = Name;

            fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
                out.write_str("a name")
            }

            fn visit_str<E: de::Error>(self, text: &str) -> Result<Name, E> {
                Name::new(text).ok_or_else(|| E::custom("too many names"))
            }
        }
        deserializer.deserialize_str(Visitor)
    }
}

/// Lets a scan pass over a note without opening it. All names past the first 127 share one bit.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct NameSet(u128);

impl NameSet {
    const SHARED: u16 = 127;

    pub fn insert(&mut self, name: Name) {
        self.0 |= 1 << name.0.min(Self::SHARED);
    }

    pub fn may_hold(self, name: Name) -> bool {
        self.0 & (1 << name.0.min(Self::SHARED)) != 0
    }

    pub fn is_surely_within(self, other: Self) -> bool {
        self.0 & !(other.0 & !(1 << Self::SHARED)) == 0
    }
}

impl FromIterator<Name> for NameSet {
    fn from_iter<I: IntoIterator<Item = Name>>(names: I) -> Self {
        let mut set = Self::default();
        names.into_iter().for_each(|name| set.insert(name));
        set
    }
}
