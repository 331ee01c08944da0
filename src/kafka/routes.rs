//! Where a stage's records come from and may go, and the headers that say so.

use std::collections::HashMap;

use super::stage::{Headers, Output, Record};
use super::topics::Topic;
use crate::intake::{Reason, Rejection};
use crate::{Error, Result};

const HEADER_PREFIX: &str = "notepulse.";
const WAY_OUT: &str = "Give `topics.summaries` and `topics.state` new names, and copy the old summaries over as \
    docs/kafka.md shows under \"Rebuilding the state\"";

pub(super) struct Routes {
    pub input: String,
    pub dead_letters: String,
    pub changelog: Option<String>,
    /// Those that are written to.
    pub topics: HashMap<String, Topic>,
}

impl Routes {
    pub fn is_changelog(&self, topic: &str) -> bool {
        self.changelog.as_deref() == Some(topic)
    }

    /// A key's state lies in the partition of its input, so with state the input must keep its number of partitions.
    pub fn check_partitions(&self, of_input: i32) -> Result<()> {
        match self.changelog.as_ref().map(|name| (name, self.topics[name].partitions)) {
            Some((changelog, count)) if count != of_input => Err(Error::Config(format!(
                "{} has {of_input} partitions and {changelog} has {count}, so patients would miss their state. \
                 {WAY_OUT}",
                self.input
            ))),
            _ => Ok(()),
        }
    }

    /// Whether a record of the changelog was written for this input, as it is now.
    pub fn check_restored(&self, record: &Record) -> Result<(), String> {
        let differs =
            |(name, ours): &(String, _)| record.headers.iter().any(|(other, theirs)| other == name && theirs != ours);
        if self.owner().iter().any(differs) {
            return Err(format!(
                "it was written for another topic than {}, or for another number of partitions. {WAY_OUT}",
                self.input
            ));
        }
        Ok(())
    }

    fn owner(&self) -> [(String, Option<Vec<u8>>); 2] {
        [header("origin.topic", &self.input), header("partitions", self.topics[&self.input].partitions)]
    }

    /// The outputs with their origin, if all fit: one that does not would fail every transaction that holds it.
    pub fn addressed(&self, record: &Record, mut outputs: Vec<Output>) -> Result<Vec<Output>, Rejection> {
        let origin = self.origin(record);
        for output in &mut outputs {
            if self.is_changelog(&output.topic) {
                output.partition = Some(record.partition);
                output.headers.extend(self.owner());
            } else {
                output.headers.extend_from_slice(&origin);
            }
            if self.topics.get(&output.topic).is_some_and(|topic| output.size() > topic.room) {
                let detail =
                    format!("an event of {} bytes is over `max.message.bytes` of {}", output.size(), output.topic);
                return Err(Rejection::new(Reason::OutputTooLarge, detail));
            }
        }
        Ok(outputs)
    }

    pub fn dead_letter(&self, record: &Record, rejection: &Rejection) -> Output {
        let topic = self.topics[&self.dead_letters];
        let mut ours = self.origin(record);
        ours.extend([header("reason", rejection.reason.code()), header("detail", &rejection.detail)]);
        ours.extend(record.timestamp.map(|time| header("origin.timestamp", time.timestamp_millis())));
        // A letter that was sent again and failed again carries only the latest reason.
        let theirs = record.headers.iter().filter(|(name, _)| !name.starts_with(HEADER_PREFIX));
        let mut letter = Output {
            topic: self.dead_letters.clone(),
            // Keeps the order of a partition's dead letters, which may have no key.
            partition: Some(record.partition % topic.partitions),
            key: record.key.clone(),
            value: record.value.clone(),
            headers: theirs.chain(&ours).cloned().collect(),
            event_type: None,
        };
        if letter.size() > topic.room {
            tracing::error!(
                topic = self.input,
                record.partition,
                record.offset,
                "the record is over `max.message.bytes` of {}, so its dead letter holds only its address",
                self.dead_letters
            );
            ours.push(header("omitted", letter.size()));
            letter = Output { key: None, value: Some(Vec::new()), headers: ours, ..letter };
        }
        letter
    }

    fn origin(&self, record: &Record) -> Headers {
        vec![
            header("origin.topic", &self.input),
            header("origin.partition", record.partition),
            header("origin.offset", record.offset),
        ]
    }
}

fn header(name: &str, value: impl ToString) -> (String, Option<Vec<u8>>) {
    (format!("{HEADER_PREFIX}{name}"), Some(value.to_string().into_bytes()))
}
