//! `notepulse schema`: the JSON Schema of the events, from their Rust types.

use std::io::{self, Write};

use schemars::generate::SchemaSettings;

pub fn execute() -> anyhow::Result<()> {
    let generator = SchemaSettings::draft2020_12().for_serialize().into_generator();
    let schema = serde_json::to_string_pretty(&generator.into_root_schema_for::<notepulse::Event>())?;
    Ok(writeln!(io::stdout(), "{schema}")?)
}
