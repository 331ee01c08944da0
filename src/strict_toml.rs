//! TOML with errors that name the key but never quote the file, whose lines may hold passwords.

use serde::de::DeserializeOwned;

use crate::{Error, Result};

/// Parses the text of a file; `origin` names the file in errors.
pub(crate) fn parse(origin: &str, text: &str) -> Result<toml::Table> {
    text.parse().map_err(|error: toml::de::Error| {
        let before = &text.as_bytes()[..error.span().map_or(0, |span| span.start)];
        let line = before.iter().filter(|&&byte| byte == b'\n').count() + 1;
        Error::Config(format!("{origin}:{line}: {}", error.message()))
    })
}

/// Turns a parsed table into its type.
pub(crate) fn convert<T: DeserializeOwned>(origin: &str, table: toml::Table) -> Result<T> {
    serde_path_to_error::deserialize(table)
        .map_err(|error| Error::Config(format!("{origin}: `{}`: {}", error.path(), error.inner().message())))
}
