//! The service as a process, on topics of its own.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{Read, Write};
use std::net::TcpStream;
use std::process::{Child, Command};

use serde_json::Value;

use super::broker::{Broker, Stored};
use super::{eventually, notepulse, run, signal};

/// A set of topics and a consumer group, with only the `extract` stage unless a test asks for more.
pub struct Site<'a> {
    broker: &'a Broker,
    name: &'a str,
    variables: Vec<(String, String)>,
}

impl<'a> Site<'a> {
    pub fn new(broker: &'a Broker, name: &'a str) -> Self {
        let mut site = Self { broker, name, variables: Vec::new() };
        for topic in ["notes", "symptoms", "sentiments", "summaries", "risks", "alerts", "state", "dead_letters"] {
            let value = site.topic(topic);
            site = site.with(&format!("TOPICS__{}", topic.to_uppercase()), &value);
        }
        // Gauges follow the client's statistics, and a test may be over within the usual second.
        let site = site.with("LIBRDKAFKA__STATISTICS_INTERVAL_MS", "100");
        let site = site.with("KAFKA__STAGES", "extract");
        site.with("KAFKA__GROUP", name).with("TOPICS__PARTITIONS", "4").with("EXTRACT__THREADS", "2")
    }

    pub fn with(mut self, variable: &str, value: &str) -> Self {
        self.variables.push((format!("NOTEPULSE_{variable}"), value.to_owned()));
        self
    }

    pub fn topic(&self, kind: &str) -> String {
        format!("{}.{kind}", self.name)
    }

    pub fn command(&self, name: &str) -> Command {
        let mut command = notepulse(&[name, "--brokers", &self.broker.address]);
        command.envs(self.variables.clone()).env("NOTEPULSE_HTTP__LISTEN", "127.0.0.1:0");
        command
    }

    pub fn send(&self, notes: &str) {
        let sent = run(&mut self.command("send"), notes);
        assert_eq!(sent.status, 0, "{}", sent.stderr);
    }

    pub fn start(&self) -> Service {
        let log = tempfile::NamedTempFile::new().unwrap();
        let process = self.command("run").stderr(File::create(log.path()).unwrap()).spawn().unwrap();
        let mut service = Service { process, log, address: String::new() };
        let pattern = regex::Regex::new("http://(.+)/metrics").unwrap();
        service.until("its address", |service| pattern.is_match(&service.log()));
        service.address = pattern.captures(&service.log()).unwrap()[1].to_owned();
        service
    }

    pub fn committed(&self, kind: &str) -> Vec<Stored> {
        self.broker.read(&self.topic(kind), "read_committed")
    }

    pub fn await_summaries(&self, count: usize) {
        eventually("the summaries", || {
            std::thread::sleep(std::time::Duration::from_millis(300));
            self.committed("summaries").len() >= count
        });
    }

    /// Waits until `risk` has committed all summaries, and the handovers that followed from them.
    pub fn await_risk_stage(&self) {
        let (group, mut done) = (self.topic("state") + ".risk", None);
        eventually("the risk stage", || {
            std::thread::sleep(std::time::Duration::from_millis(300));
            let records = self.committed("summaries");
            let now = self.broker.has_consumed(&group, &self.topic("summaries"), &records).then_some(records.len());
            now.is_some() && std::mem::replace(&mut done, now) == now
        });
    }

    /// Checks that the topics hold each event of `annotate` once, in order and under its patient's key.
    pub fn assert_equals_annotate(&self, notes: &str) {
        let mut expected: HashMap<String, Vec<Value>> = HashMap::new();
        for event in run(&mut notepulse(&["annotate"]), notes).json() {
            expected.entry(format!("{} {}", event["type"], event["patient_id"])).or_default().push(event);
        }
        let mut found: HashMap<String, Vec<Value>> = HashMap::new();
        for (topic, kind) in [("symptoms", "symptom"), ("sentiments", "sentiment"), ("summaries", "summary")] {
            let mut latest = HashMap::new();
            for record in self.committed(topic) {
                let (mut event, (partition, offset)) = (record.json(), record.origin());
                assert_eq!(event["type"], kind);
                assert_eq!(record.key.as_deref(), event["patient_id"].as_str().map(str::as_bytes));
                assert_eq!(record.headers["notepulse.origin.topic"], self.topic("notes"));
                assert!(latest.insert((record.partition, partition), offset) <= Some(offset), "out of order");
                if let Some(received) = event.get_mut("received") {
                    assert!(received.take().is_string());
                }
                found.entry(format!("{} {}", event["type"], event["patient_id"])).or_default().push(event);
            }
        }
        assert_eq!(found.len(), expected.len());
        for (stream, events) in &expected {
            assert!(found[stream] == *events, "{stream}: {} events, expected {}", found[stream].len(), events.len());
        }
        assert!(self.committed("dead_letters").is_empty());
    }
}

pub struct Service {
    process: Child,
    log: tempfile::NamedTempFile,
    address: String,
}

impl Service {
    pub fn log(&self) -> String {
        fs::read_to_string(self.log.path()).unwrap()
    }

    pub fn get(&self, path: &str) -> (u16, String) {
        let (mut stream, mut response) = (TcpStream::connect(&self.address).unwrap(), String::new());
        write!(stream, "GET {path} HTTP/1.0\r\n\r\n").unwrap();
        stream.read_to_string(&mut response).unwrap();
        (response[9..12].parse().unwrap(), response.split_once("\r\n\r\n").unwrap().1.to_owned())
    }

    /// The sum of the series whose name and labels start with `notepulse_<start>`.
    pub fn metric(&self, start: &str) -> f64 {
        let (text, start) = (self.get("/metrics").1, format!("notepulse_{start}"));
        let series = text.lines().filter(|line| line.starts_with(&start));
        series.map(|line| line.rsplit(' ').next().unwrap().parse::<f64>().unwrap()).sum()
    }

    #[track_caller]
    pub fn until(&mut self, what: &str, mut condition: impl FnMut(&Self) -> bool) {
        eventually(what, || {
            assert!(self.process.try_wait().unwrap().is_none(), "the service stopped");
            condition(self)
        });
    }

    #[track_caller]
    pub fn until_notes(&mut self, count: usize) {
        self.until("notes", |service| service.metric("notes_total") >= count as f64);
    }

    pub fn signal(&self, name: &str) {
        signal(name, self.process.id());
    }

    pub fn terminate(&mut self) {
        self.signal("TERM");
        assert_eq!(self.exit_status(), 0);
    }

    pub fn exit_status(&mut self) -> i32 {
        eventually("the service to stop", || self.process.try_wait().unwrap().is_some());
        self.process.wait().unwrap().code().unwrap()
    }
}

/// Dropping a service is `kill -9`.
impl Drop for Service {
    fn drop(&mut self) {
        self.process.kill().unwrap();
        self.process.wait().unwrap();
        if std::thread::panicking() {
            eprintln!("{}", self.log());
        }
    }
}
