//! Makes the clients of a stage, waiting for as long as the brokers are away.

use std::time::{Duration, Instant};

use super::Control;

use super::committer::Committer;
use super::reader::Reader;
use super::restorer::Restorer;
use super::routes::Routes;
use super::stage::Wiring;
use super::topics::Catalog;
use crate::config::Config;
use crate::{Error, Result, digest};

/// One try; short, so that a request to stop is noticed.
const PATIENCE: Duration = Duration::from_secs(1);
const REMINDER: Duration = Duration::from_secs(10);

/// The names under which a stage of this process is known to Kafka.
pub(super) struct Identity {
    group: String,
    transactional_id: String,
}

impl Identity {
    pub fn new(config: &Config, wiring: &Wiring) -> Self {
        // Two groups on one changelog would overwrite each other's state, as a backfill's group otherwise would.
        let group = format!("{}.{}", wiring.changelog.as_ref().unwrap_or(&config.kafka.group), wiring.name);
        // Replicas with one id would fence each other, so an unnamed one makes up its own.
        let random = || std::hash::BuildHasher::hash_one(&std::hash::RandomState::new(), std::process::id());
        let instance =
            config.kafka.instance.clone().unwrap_or_else(|| digest::fingerprint(16, [random().to_le_bytes()]));
        Self { transactional_id: format!("{group}.{instance}"), group }
    }
}

/// Finds or creates the stage's topics. Returns `None` if the loop is stopped first.
pub(super) fn find_routes(config: &Config, wiring: &Wiring, control: &Control) -> Result<Option<Routes>> {
    let (input, dead_letters) = (wiring.input.clone(), config.topics.dead_letters.clone());
    let mut names: Vec<&str> = wiring.outputs.iter().chain([&dead_letters]).map(String::as_str).collect();
    if names.contains(&input.as_str()) {
        return Err(Error::Config(format!("topic {input} can't be both the input and an output")));
    }
    names.push(&input);
    if let Some(changelog) = wiring.changelog.as_deref().filter(|changelog| names.contains(changelog)) {
        return Err(Error::Config(format!("topic {changelog} can't hold both state and other records")));
    }
    names.sort_unstable();
    names.dedup();

    let catalog = Catalog::new(config)?;
    let brokers = format!("the brokers at {}", config.kafka.brokers);
    if !wait_for(&brokers, control, || Ok(catalog.is_reachable(PATIENCE)))? {
        return Ok(None);
    }
    let mut topics = catalog.ensure(&names)?;
    let (changelog, partitions) = (wiring.changelog.clone(), topics[&input].partitions);
    if let Some(name) = &changelog {
        topics.insert(name.clone(), catalog.ensure_compacted(name, partitions)?);
    } else {
        topics.remove(&input);
    }
    let routes = Routes { input, dead_letters, changelog, topics };
    routes.check_partitions(partitions).map(|()| Some(routes))
}

pub(super) struct Connection {
    pub committer: Committer,
    pub reader: Reader,
    pub restorer: Option<Restorer>,
}

impl Connection {
    /// Returns `None` if the loop is stopped first.
    pub fn open(config: &Config, routes: &Routes, identity: &Identity, control: &Control) -> Result<Option<Self>> {
        if control.is_stopping() {
            return Ok(None);
        }
        let largest_batch = routes.topics.values().map(|topic| topic.room).min().unwrap_or(usize::MAX);
        let committer = Committer::new(config, &identity.transactional_id, largest_batch)?;
        // This settles an open transaction of ours, and so must come before the offsets are read.
        let coordinator =
            "the transaction coordinator (the brokers are away, or have none and need `delivery = \"at_least_once\"`)";
        if !wait_for(coordinator, control, || committer.initialize(PATIENCE))? {
            return Ok(None);
        }
        let reader = Reader::join(config, &identity.group, &routes.input)?;
        tracing::info!(group = identity.group, delivery = ?config.kafka.delivery, "reading {}", routes.input);
        let restorer =
            routes.changelog.as_ref().map(|topic| Restorer::new(config, &identity.group, topic)).transpose()?;
        Ok(Some(Self { committer, reader, restorer }))
    }
}

/// Repeats `attempt` until it succeeds; false if the loop is stopped first.
fn wait_for(what: &str, control: &Control, mut attempt: impl FnMut() -> Result<bool>) -> Result<bool> {
    let mut reminded = Instant::now();
    while !control.is_stopping() {
        // Waiting is not being stuck: a restart would not bring the broker back.
        control.note_progress();
        if attempt()? {
            return Ok(true);
        }
        if reminded.elapsed() >= REMINDER {
            tracing::warn!("still waiting for {what}");
            reminded = Instant::now();
        }
        std::thread::sleep(PATIENCE / 10);
    }
    Ok(false)
}
