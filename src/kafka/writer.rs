//! A producer that can wait for the broker's answer to everything it was given.

use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use rdkafka::config::RDKafkaLogLevel;
use rdkafka::error::{KafkaError, RDKafkaErrorCode};
use rdkafka::message::{DeliveryResult, Header, OwnedHeaders};
use rdkafka::producer::{BaseRecord, Producer, ProducerContext, ThreadedProducer};
use rdkafka::{ClientConfig, ClientContext};

use super::client;
use super::stage::Output;
use crate::Result;

/// A record that the broker did not take, by the number that it was written with.
pub(super) type Refusal = (usize, KafkaError);

#[derive(Default)]
struct Answers {
    awaited: usize,
    refusals: Vec<Refusal>,
}

#[derive(Default)]
pub(super) struct Context {
    answers: Mutex<Answers>,
    all_answered: Condvar,
}

impl Context {
    fn answers(&self) -> MutexGuard<'_, Answers> {
        self.answers.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn answer(&self, number: usize, error: Option<KafkaError>) {
        let mut answers = self.answers();
        answers.refusals.extend(error.map(|error| (number, error)));
        answers.awaited -= 1;
        if answers.awaited == 0 {
            self.all_answered.notify_all();
        }
    }
}

impl ClientContext for Context {
    fn log(&self, level: RDKafkaLogLevel, facility: &str, message: &str) {
        client::log(level, facility, message);
    }

    fn error(&self, error: KafkaError, reason: &str) {
        client::log_error(&error, reason);
    }
}

impl ProducerContext for Context {
    type DeliveryOpaque = usize;

    fn delivery(&self, result: &DeliveryResult<'_>, number: usize) {
        self.answer(number, result.as_ref().err().map(|(error, _)| error.clone()));
    }
}

pub(super) struct Writer {
    /// Its thread serves the delivery reports, which an abort needs too.
    pub producer: ThreadedProducer<Context>,
}

impl Writer {
    pub fn new(settings: &ClientConfig) -> Result<Self> {
        Ok(Self { producer: settings.create_with_context(Context::default()).map_err(client::creation_error)? })
    }

    /// Queues a record, and waits while the queue is full. [`Writer::settle`] tells whether it arrived.
    pub fn write(&self, number: usize, output: &Output) {
        let mut record = BaseRecord::<[u8], [u8], usize>::with_opaque_to(&output.topic, number);
        (record.key, record.payload, record.partition) =
            (output.key.as_deref(), output.value.as_deref(), output.partition);
        let add = |headers: OwnedHeaders, (key, value): &(String, Option<Vec<u8>>)| {
            headers.insert(Header { key, value: value.as_ref() })
        };
        record.headers = Some(output.headers.iter().fold(OwnedHeaders::new(), add));
        let context = self.producer.context();
        context.answers().awaited += 1;
        while let Err((error, returned)) = self.producer.send(record) {
            if error.rdkafka_error_code() != Some(RDKafkaErrorCode::QueueFull) {
                return context.answer(number, Some(error));
            }
            record = returned;
            std::thread::sleep(Duration::from_millis(5));
        }
    }

    /// Waits until every record has arrived, been refused or timed out, and returns those that did not arrive.
    pub fn settle(&self) -> Vec<Refusal> {
        let context = self.producer.context();
        let answers = context.all_answered.wait_while(context.answers(), |answers| answers.awaited > 0);
        std::mem::take(&mut answers.unwrap_or_else(PoisonError::into_inner).refusals)
    }
}
