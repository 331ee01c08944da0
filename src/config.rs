//! The configuration: one TOML file, with environment variables over it. See `docs/configuration.md`.

use std::collections::BTreeMap;
use std::net::{Ipv4Addr, SocketAddr};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use toml::{Table, Value};

use crate::{Error, Result, extract, intake, strict_toml};

const VARIABLE_PREFIX: &str = "NOTEPULSE_";
const PASS_THROUGH: &str = "librdkafka";

/// All settings. It has no `Debug`, because `librdkafka` may hold passwords.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Config {
    /// The brokers and the delivery guarantee.
    pub kafka: Kafka,
    /// The names of the topics, and how missing ones are created.
    pub topics: Topics,
    /// How notes are read, and which are left out.
    pub intake: intake::Options,
    /// The model, the rules and the device.
    pub extract: extract::Options,
    /// The fitted model, and what it is fitted to.
    pub risk: Risk,
    /// Metrics and probes.
    pub http: Http,
    /// Settings that are handed to every Kafka client as they are.
    pub librdkafka: BTreeMap<String, String>,
}

/// The `[kafka]` table.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Kafka {
    /// `HOST:PORT`, several with commas.
    pub brokers: String,
    /// The stages that `run` starts.
    pub stages: Stages,
    /// The consumer group of `extract` is this and `.extract`.
    pub group: String,
    /// A name that this replica keeps across restarts and shares with no other.
    pub instance: Option<String>,
    /// The guarantee.
    pub delivery: Delivery,
    /// Under a backlog, the time between commits.
    pub commit_interval_ms: u64,
    /// The input that is held before partitions are paused.
    pub buffer_bytes: usize,
    /// How long notes in progress may take after SIGTERM.
    pub drain_seconds: u64,
}

impl Default for Kafka {
    fn default() -> Self {
        Self {
            brokers: String::new(),
            stages: Stages::All,
            group: "notepulse".into(),
            instance: None,
            delivery: Delivery::ExactlyOnce,
            commit_interval_ms: 100,
            buffer_bytes: 16_000_000,
            drain_seconds: 20,
        }
    }
}

/// The stages of a replica.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "snake_case")]
pub enum Stages {
    /// Both.
    All,
    /// From notes to summaries.
    Extract,
    /// From summaries to risks and alerts.
    Risk,
}

/// How often a note's events appear.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Delivery {
    /// Once, for readers with `isolation.level=read_committed`.
    ExactlyOnce,
    /// Once, or again after a failure. For brokers without transactions.
    AtLeastOnce,
}

/// The `[topics]` table.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Topics {
    /// The input.
    pub notes: String,
    /// For `symptom` events.
    pub symptoms: String,
    /// For `sentiment` events.
    pub sentiments: String,
    /// For `summary` events, and the updates that travel with them.
    pub summaries: String,
    /// For `risk` events.
    pub risks: String,
    /// For `alert` events.
    pub alerts: String,
    /// For patient state. It also names the consumer group of `risk`.
    pub state: String,
    /// For records that can't be read.
    pub dead_letters: String,
    /// The partitions of a topic that has to be created.
    pub partitions: i32,
    /// Its replication factor; -1 leaves that to the broker.
    pub replication: i32,
}

impl Default for Topics {
    fn default() -> Self {
        Self {
            notes: "notepulse.notes".into(),
            symptoms: "notepulse.symptoms".into(),
            sentiments: "notepulse.sentiments".into(),
            summaries: "notepulse.summaries".into(),
            risks: "notepulse.risks".into(),
            alerts: "notepulse.alerts".into(),
            state: "notepulse.state".into(),
            dead_letters: "notepulse.dead-letters".into(),
            partitions: 12,
            replication: -1,
        }
    }
}

/// The `[risk]` table.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Risk {
    /// A file from `notepulse fit risk`, to use instead of the index.
    pub model: Option<PathBuf>,
    /// What `notepulse fit risk` counts as a readmission.
    pub readmission: Readmission,
}

/// Which unplanned inpatient stays count as readmissions.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "snake_case")]
#[value(rename_all = "snake_case")]
pub enum Readmission {
    /// All of them.
    #[default]
    AllCause,
    /// Those that are marked `psychiatric`.
    Psychiatric,
}

/// The `[http]` table.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Http {
    /// The address of `/metrics`, `/healthz` and `/readyz`.
    pub listen: SocketAddr,
    /// `/healthz` fails when the loop has made no progress for this long.
    pub stall_seconds: u64,
}

impl Default for Http {
    fn default() -> Self {
        Self { listen: (Ipv4Addr::LOCALHOST, 9464).into(), stall_seconds: 60 }
    }
}

impl Config {
    /// Reads `file`, and over it those `variables` that are named `NOTEPULSE_<TABLE>__<KEY>`.
    pub fn load(file: Option<&Path>, variables: impl IntoIterator<Item = (String, String)>) -> Result<Self> {
        let mut table = file.map(read_file).transpose()?.unwrap_or_default();
        for (name, value) in variables {
            // Kubernetes sets variables such as NOTEPULSE_PORT, which have no double underscore.
            if let Some((section, key)) = name.strip_prefix(VARIABLE_PREFIX).and_then(|rest| rest.split_once("__")) {
                set(&mut table, &section.to_lowercase(), &key.to_lowercase(), value);
                strict_toml::convert::<Self>(&name, table.clone())?;
            }
        }
        strict_toml::convert("the configuration", table)
    }
}

fn read_file(file: &Path) -> Result<Table> {
    let origin = file.display().to_string();
    let text =
        std::fs::read_to_string(file).map_err(|error| Error::Config(format!("cannot read {origin}: {error}")))?;
    let mut table = strict_toml::parse(&origin, &text)?;
    if let Some(Value::Table(settings)) = table.get_mut(PASS_THROUGH) {
        *settings = flattened("", std::mem::take(settings));
    }
    // A path in the file means the same wherever the service is started.
    for (section, key) in [("extract", "model"), ("extract", "heads"), ("extract", "rules"), ("risk", "model")] {
        if let Some(Value::String(path)) = table.get_mut(section).and_then(|section| section.get_mut(key)) {
            *path = file.with_file_name("").join(&*path).display().to_string();
        }
    }
    strict_toml::convert::<Config>(&origin, table.clone())?;
    Ok(table)
}

/// librdkafka wants dotted names and strings, where TOML reads `linger.ms = 5` as a table with a number.
fn flattened(prefix: &str, table: Table) -> Table {
    let entries = table.into_iter().flat_map(|(key, value)| match value {
        Value::Table(inner) => flattened(&format!("{prefix}{key}."), inner),
        Value::String(_) | Value::Array(_) => Table::from_iter([(format!("{prefix}{key}"), value)]),
        other => Table::from_iter([(format!("{prefix}{key}"), Value::String(other.to_string()))]),
    });
    entries.collect()
}

fn set(table: &mut Table, section: &str, key: &str, text: String) {
    let defaults = Table::try_from(Config::default()).unwrap_or_default();
    // Numbers, switches and lists are written as in the file.
    let default = defaults.get(section).and_then(|section| section.get(key)).filter(|default| !default.is_str());
    let value = default.and_then(|_| text.trim().parse().ok()).unwrap_or(Value::String(text));
    let key = if section == PASS_THROUGH { key.replace('_', ".") } else { key.to_owned() };
    if let Value::Table(entries) = table.entry(section).or_insert_with(|| Table::new().into()) {
        entries.insert(key, value);
    }
}
