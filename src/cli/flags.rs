//! The flags that several commands have. They win over the environment and the file.

use std::path::PathBuf;

use chrono::{DateTime, Utc};
use clap::Args;
use notepulse::config::Config;
use notepulse::model::Device;
use notepulse::risk::Policy;
use notepulse::rules::Rules;

#[derive(Args)]
pub struct ConfigFlag {
    /// A TOML file of settings
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
}

impl ConfigFlag {
    pub fn load(&self) -> notepulse::Result<Config> {
        let text = |os: std::ffi::OsString| os.to_string_lossy().into_owned();
        Config::load(self.config.as_deref(), std::env::vars_os().map(|(name, value)| (text(name), text(value))))
    }
}

#[derive(Args)]
pub struct ExtractFlags {
    /// Where the model runs [default: auto]
    #[arg(long)]
    device: Option<Device>,
    /// The number of workers [default: one for each core]
    #[arg(long, value_name = "N")]
    threads: Option<u16>,
    /// A model bundle to use instead of the built-in one
    #[arg(long, value_name = "DIR")]
    model: Option<PathBuf>,
    /// A manifest of your own classifiers, to use in place of the model's heads
    #[arg(long, value_name = "FILE")]
    heads: Option<PathBuf>,
    /// Rule files to lay over the built-in ones
    #[arg(long, value_name = "DIR")]
    rules: Option<PathBuf>,
    /// Reuses no results between sentences (none are reused without it either)
    #[arg(long)]
    no_cache: bool,
}

impl ExtractFlags {
    pub fn apply(self, config: &mut Config) {
        let options = &mut config.extract;
        options.device = self.device.unwrap_or(options.device);
        options.threads = self.threads.map_or(options.threads, usize::from);
        options.model = self.model.or(options.model.take());
        options.heads = self.heads.or(options.heads.take());
        options.rules = self.rules.or(options.rules.take());
    }
}

#[derive(Args)]
pub struct KafkaFlags {
    /// The Kafka brokers, several with commas
    #[arg(long, value_name = "HOST:PORT")]
    brokers: Option<String>,
    /// The notes topic [default: notepulse.notes]
    #[arg(long, value_name = "NAME")]
    topic: Option<String>,
}

impl KafkaFlags {
    pub fn apply(self, config: &mut Config) {
        if let Some(brokers) = self.brokers {
            config.kafka.brokers = brokers;
        }
        if let Some(topic) = self.topic {
            config.topics.notes = topic;
        }
    }
}

#[derive(Args)]
pub struct RiskModelFlag {
    /// A file from `fit risk`, to use instead of the index
    #[arg(long, value_name = "FILE")]
    risk_model: Option<PathBuf>,
}

impl RiskModelFlag {
    pub fn apply(self, config: &mut Config) {
        config.risk.model = self.risk_model.or(config.risk.model.take());
    }
}

/// For the commands that follow patients through files of events.
#[derive(Args)]
pub struct HistoryFlags {
    #[command(flatten)]
    config: ConfigFlag,
    /// Rule files to lay over the built-in ones
    #[arg(long, value_name = "DIR")]
    rules: Option<PathBuf>,
    /// When the events arrive that did not come through Kafka, in RFC 3339 [default: the present]
    #[arg(long, value_name = "TIME")]
    now: Option<DateTime<Utc>>,
}

impl HistoryFlags {
    pub fn load(self) -> notepulse::Result<(Config, DateTime<Utc>)> {
        let mut config = self.config.load()?;
        config.extract.rules = self.rules.or(config.extract.rules);
        Ok((config, self.now.unwrap_or_else(Utc::now)))
    }
}

#[derive(Args)]
pub struct ReplayFlags {
    #[command(flatten)]
    history: HistoryFlags,
    #[command(flatten)]
    model: RiskModelFlag,
}

impl ReplayFlags {
    pub fn config(self) -> notepulse::Result<(Config, DateTime<Utc>)> {
        let (mut config, now) = self.history.load()?;
        self.model.apply(&mut config);
        Ok((config, now))
    }
}

pub fn rules(config: &Config) -> notepulse::Result<Rules> {
    Rules::load(config.extract.rules.as_deref())
}

pub fn policy(config: &Config) -> notepulse::Result<Policy> {
    Policy::new(&rules(config)?, config.risk.model.as_deref())
}
