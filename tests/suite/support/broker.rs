//! A real Apache Kafka, from `deploy/dev-broker`.

use std::collections::HashMap;
use std::net::{TcpListener, TcpStream};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::sync::LazyLock;
use std::time::Duration;

use rdkafka::admin::{AdminClient, AdminOptions, NewPartitions, NewTopic, TopicReplication};
use rdkafka::client::DefaultClientContext;
use rdkafka::consumer::{BaseConsumer, Consumer};
use rdkafka::error::KafkaError;
use rdkafka::message::Headers;
use rdkafka::producer::{BaseRecord, FutureProducer, FutureRecord};
use rdkafka::{ClientConfig, Message, Offset, TopicPartitionList};

use super::{eventually, project, signal};

const PATIENCE: Duration = Duration::from_secs(60);

pub static BROKER: LazyLock<Broker> = LazyLock::new(Broker::start);

pub struct Broker {
    pub address: String,
    process: Child,
}

pub struct Stored {
    pub partition: i32,
    pub offset: i64,
    pub key: Option<Vec<u8>>,
    pub value: Option<Vec<u8>>,
    pub headers: HashMap<String, String>,
}

impl Stored {
    /// The partition and offset of the input that this came from.
    pub fn origin(&self) -> (i32, i64) {
        let header = |name| &self.headers[&format!("notepulse.origin.{name}")];
        (header("partition").parse().unwrap(), header("offset").parse().unwrap())
    }

    pub fn json(&self) -> serde_json::Value {
        serde_json::from_slice(self.value.as_ref().unwrap()).unwrap()
    }
}

impl Broker {
    pub fn start() -> Self {
        let listeners = [(); 2].map(|()| TcpListener::bind("127.0.0.1:0").unwrap());
        let [port, controller] = listeners.map(|listener| listener.local_addr().unwrap().port().to_string());
        // The pipe closes however the tests end, and that stops the broker.
        let script = r#"exec 3<&0; { cat <&3; kill -s TERM $$; } >/dev/null 2>&1 & exec "$0" "$1""#;
        let mut process = Command::new("bash")
            .args(["-c", script])
            .args([project("deploy/dev-broker").as_os_str(), port.as_ref()])
            .env("CONTROLLER_PORT", controller)
            .process_group(0)
            .stdin(Stdio::piped())
            .spawn()
            .unwrap();
        let address = format!("127.0.0.1:{port}");
        eventually("the broker", || {
            assert!(process.try_wait().unwrap().is_none(), "deploy/dev-broker failed; it needs Java 17 and Maven");
            TcpStream::connect(&address).is_ok()
        });
        let broker = Self { address, process };
        broker.create_topic("started", &[]);
        broker
    }

    pub fn signal(&self, name: &str) {
        signal(name, format!("-{}", self.process.id()));
    }

    pub fn client(&self) -> ClientConfig {
        let mut config = ClientConfig::new();
        config.set("bootstrap.servers", &self.address).set("message.max.bytes", "50000000");
        config
    }

    pub fn create_topic(&self, name: &str, settings: &[(&str, &str)]) {
        let admin: AdminClient<DefaultClientContext> = self.client().create().unwrap();
        let topic = NewTopic::new(name, 1, TopicReplication::Fixed(1));
        let topic = settings.iter().fold(topic, |topic, (key, value)| topic.set(key, value));
        let options = AdminOptions::new().request_timeout(Some(PATIENCE)).operation_timeout(Some(PATIENCE));
        futures_executor::block_on(admin.create_topics([&topic], &options)).unwrap().remove(0).unwrap();
    }

    pub fn add_partitions(&self, topic: &str, total: usize) {
        let admin: AdminClient<DefaultClientContext> = self.client().create().unwrap();
        let (more, options) = (NewPartitions::new(topic, total), AdminOptions::new().operation_timeout(Some(PATIENCE)));
        futures_executor::block_on(admin.create_partitions([&more], &options)).unwrap().remove(0).unwrap();
    }

    /// Whether a group has committed past these records of a topic.
    pub fn has_consumed(&self, group: &str, topic: &str, records: &[Stored]) -> bool {
        let consumer: BaseConsumer =
            self.client().set("group.id", group).set("enable.auto.commit", "false").create().unwrap();
        let last: HashMap<i32, i64> = records.iter().map(|record| (record.partition, record.offset)).collect();
        let mut partitions = TopicPartitionList::new();
        for &partition in last.keys() {
            partitions.add_partition(topic, partition);
        }
        let committed = consumer.committed_offsets(partitions, PATIENCE).unwrap();
        committed.elements().iter().all(|it| it.offset().to_raw().is_some_and(|next| next > last[&it.partition()]))
    }

    /// Writes records in order, as some other program would.
    pub fn produce<'a>(&self, records: impl IntoIterator<Item = BaseRecord<'a, [u8], [u8]>>) {
        let producer: FutureProducer = self.client().set("enable.idempotence", "true").create().unwrap();
        let send = |BaseRecord { topic, partition, payload, key, timestamp, headers, .. }| {
            producer.send_result(FutureRecord { topic, partition, payload, key, timestamp, headers }).ok().unwrap()
        };
        for delivery in records.into_iter().map(send).collect::<Vec<_>>() {
            futures_executor::block_on(delivery).unwrap().map_err(|(error, _)| error).unwrap();
        }
    }

    /// Everything that a reader with this isolation level can see now, each partition in order.
    pub fn read(&self, topic: &str, isolation: &str) -> Vec<Stored> {
        let mut config = self.client();
        config.set("group.id", "test").set("enable.auto.commit", "false").set("enable.partition.eof", "true");
        let consumer: BaseConsumer =
            config.set("isolation.level", isolation).set("fetch.wait.max.ms", "10").create().unwrap();
        let count = consumer.fetch_metadata(Some(topic), PATIENCE).unwrap().topics()[0].partitions().len();
        let mut partitions = TopicPartitionList::new();
        for partition in 0..count {
            partitions.add_partition_offset(topic, partition as i32, Offset::Beginning).unwrap();
        }
        consumer.assign(&partitions).unwrap();
        let (mut records, mut ended) = (Vec::new(), std::collections::HashSet::new());
        while ended.len() < count {
            match consumer.poll(PATIENCE).expect("the end of each partition") {
                Ok(message) => {
                    let headers = message.headers().into_iter().flat_map(|headers| headers.iter());
                    let text = |value: Option<&[u8]>| String::from_utf8_lossy(value.unwrap_or_default()).into_owned();
                    records.push(Stored {
                        partition: message.partition(),
                        offset: message.offset(),
                        key: message.key().map(<[u8]>::to_vec),
                        value: message.payload().map(<[u8]>::to_vec),
                        headers: headers.map(|header| (header.key.to_owned(), text(header.value))).collect(),
                    });
                }
                Err(KafkaError::PartitionEOF(partition)) => drop(ended.insert(partition)),
                Err(error) => panic!("{error}"),
            }
        }
        records
    }
}

impl Drop for Broker {
    fn drop(&mut self) {
        self.signal("CONT");
        drop(self.process.stdin.take());
        self.process.wait().unwrap();
    }
}
