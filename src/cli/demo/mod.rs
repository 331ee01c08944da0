//! `notepulse demo`: some weeks of a fictional ward through the real service, on an in-process broker.

mod show;
mod topics;

use std::fs;
use std::io::{self, IsTerminal, Write};
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, ensure};
use chrono::{DateTime, Utc};
use clap::Args;
use notepulse::Event;
use notepulse::config::Config;
use notepulse::export::{WardBuilder, html};
use notepulse::intake::Intake;
use notepulse::kafka::{Control, Sender};
use notepulse::risk::History;
use serde_json::Value;

use super::flags::{self, ExtractFlags};
use super::service::Service;
use super::setup;
use topics::Watcher;

const WARD: &str = include_str!("ward.jsonl");
const READING_TIME: Duration = Duration::from_millis(450);

#[derive(Args)]
pub struct Demo {
    /// Where the report goes
    #[arg(long, value_name = "FILE", default_value = "notepulse-demo.html")]
    report: PathBuf,
    #[command(flatten)]
    extract: ExtractFlags,
}

impl Demo {
    pub fn execute(self) -> anyhow::Result<()> {
        let mut config = Config::default();
        self.extract.apply(&mut config);
        config.extract.with_text = true;
        // That broker answers a fetch only when this time is up.
        config.librdkafka.insert("fetch.wait.max.ms".into(), "5".into());
        let service = Service::new(&config, || setup::extractor(&config.extract))?;
        writeln!(io::stdout(), "{}", show::OPENING)?;

        let broker = topics::broker(&config.topics)?;
        config.kafka.brokers = broker.bootstrap_servers();
        let (metrics, controls, now) = (service.metrics.clone(), service.controls.clone(), Utc::now());
        let events = std::thread::scope(|scope| {
            let stages = scope.spawn(|| service.run(&config));
            let events = Watcher::new(&config, &metrics, &controls).and_then(|watcher| stream(&config, watcher, now));
            controls.iter().for_each(Control::stop);
            stages.join().ok().context("the service panicked")??;
            events
        })?;

        let mut ward = WardBuilder::new(History::new(flags::policy(&config)?, now));
        events.into_iter().try_for_each(|event| ward.add(event))?;
        let path = std::path::absolute(&self.report)?;
        fs::write(&path, html::report(&ward.finish())).with_context(|| format!("cannot write {}", path.display()))?;
        Ok(writeln!(io::stdout(), "\n{}\n\nOpen the ward's report in a browser: {}", show::CLOSING, path.display())?)
    }
}

/// Sends the ward's records one by one, shows what comes of each, and returns all of it.
fn stream(config: &Config, mut watcher: Watcher, now: DateTime<Utc>) -> anyhow::Result<Vec<Event>> {
    let (sender, intake) = (Sender::connect(config)?, Intake::new(&config.intake)?);
    let (mut screen, mut all) = (show::Screen::default(), Vec::new());
    for line in starting_today(now)? {
        let item = intake
            .read_record(None, Some(line.as_bytes()))
            .into_result()?
            .pop()
            .context("the ward has an empty line")?;
        let refusals = sender.send([(item.patient_id().unwrap_or_default().to_owned(), line.into_bytes())]);
        ensure!(refusals.is_empty(), "the in-process broker refused a note");
        let events = watcher.events_of_one_record()?;
        let has_alert = screen.show(&item, &events)?;
        all.extend(events);
        if io::stdout().is_terminal() {
            std::thread::sleep(READING_TIME * if has_alert { 3 } else { 1 });
        }
    }
    Ok(all)
}

/// The ward's records, moved by whole days so that the first note is of today. Older ones would alert as a backfill.
fn starting_today(now: DateTime<Utc>) -> anyhow::Result<Vec<String>> {
    let mut records: Vec<Value> = WARD.lines().map(serde_json::from_str).collect::<Result<_, _>>()?;
    let time = |field: &Value| field.as_str()?.parse::<DateTime<Utc>>().ok();
    let first = records.iter().find_map(|record| time(&record["time"])).unwrap_or(now);
    let shift = now.date_naive() - first.date_naive();
    for field in records.iter_mut().filter_map(Value::as_object_mut).flat_map(|record| record.values_mut()) {
        if let Some(time) = time(field) {
            *field = (time + shift).to_rfc3339().into();
        }
    }
    Ok(records.iter().map(Value::to_string).collect())
}
