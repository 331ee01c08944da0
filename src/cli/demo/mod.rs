//! `notepulse demo`: fictional notes through the real loop, on an in-process broker.

mod show;

use std::io::{self, IsTerminal, Write};
use std::time::{Duration, Instant};

use anyhow::{Context, bail, ensure};
use clap::Args;
use notepulse::Event;
use notepulse::config::{Config, Topics};
use notepulse::intake::native;
use notepulse::kafka::{self, Control, ExtractStage, Sender};
use rdkafka::consumer::{BaseConsumer, Consumer};
use rdkafka::mocking::MockCluster;
use rdkafka::{ClientConfig, Message, Offset, TopicPartitionList};

use super::flags::ExtractFlags;
use super::setup;

const NOTES: &str = include_str!("notes.jsonl");
const PATIENCE: Duration = Duration::from_secs(60);
const READING_TIME: Duration = Duration::from_millis(1500);

#[derive(Args)]
pub struct Demo {
    #[command(flatten)]
    extract: ExtractFlags,
}

impl Demo {
    pub fn execute(self) -> anyhow::Result<()> {
        let mut config = Config::default();
        self.extract.apply(&mut config);
        let extractor = setup::extractor(&config.extract)?;
        let device = extractor.device().device;
        writeln!(io::stdout(), "Streaming fictional notes through an in-process broker, with the model on {device}.")?;

        let broker = MockCluster::new(1)?;
        let Topics { notes, symptoms, sentiments, summaries, dead_letters, .. } = &config.topics;
        for topic in [notes, symptoms, sentiments, summaries, dead_letters] {
            broker.create_topic(topic, 1, 1)?;
        }
        config.kafka.brokers = broker.bootstrap_servers();
        let (metrics, control) = (extractor.metrics().clone(), Control::default());
        let mut stage = ExtractStage::new(extractor, &config.topics)?;
        std::thread::scope(|scope| {
            let stream = scope.spawn(|| kafka::run(&mut stage, &config, &metrics, &control));
            let shown = show_notes(&config, || stream.is_finished());
            control.stop();
            stream.join().ok().context("the loop panicked")??;
            shown
        })?;
        Ok(writeln!(io::stdout(), "\n{}", show::CLOSING)?)
    }
}

fn show_notes(config: &Config, has_stopped: impl Fn() -> bool) -> anyhow::Result<()> {
    let (sender, reader) = (Sender::connect(config)?, event_reader(config)?);
    for line in NOTES.lines() {
        let note = native::parse_with_patient(line.as_bytes())?;
        show::note(&note)?;
        let refusals = sender.send([(note.patient_id.unwrap_or_default(), line.into())]);
        ensure!(refusals.is_empty(), "the in-process broker refused a note");

        let (started, mut events) = (Instant::now(), Vec::new());
        while !is_complete(&events) {
            if has_stopped() || started.elapsed() > PATIENCE {
                bail!("no events came back");
            }
            if let Some(message) = reader.poll(Duration::from_millis(100)).transpose()? {
                events.push(serde_json::from_slice(message.payload().unwrap_or_default())?);
            }
        }
        show::events(&events)?;
        if io::stdout().is_terminal() {
            std::thread::sleep(READING_TIME);
        }
    }
    Ok(())
}

fn event_reader(config: &Config) -> anyhow::Result<BaseConsumer> {
    let mut settings = ClientConfig::new();
    settings.set("bootstrap.servers", &config.kafka.brokers).set("group.id", "demo").set("fetch.wait.max.ms", "20");
    let reader: BaseConsumer = settings.set("enable.auto.commit", "false").create()?;
    let mut partitions = TopicPartitionList::new();
    for topic in [&config.topics.symptoms, &config.topics.sentiments, &config.topics.summaries] {
        partitions.add_partition_offset(topic, 0, Offset::Beginning)?;
    }
    reader.assign(&partitions)?;
    Ok(reader)
}

/// The three topics are read in any order, but the summary says how many events there are.
fn is_complete(events: &[Event]) -> bool {
    events.iter().any(|event| {
        matches!(event, Event::Summary(summary) if events.len() > summary.counts.symptoms + summary.counts.sentiments)
    })
}
