//! A stand-in for a schema registry, which can be made to fail.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::sync::{Arc, Mutex};

use apache_avro::writer::datum::GenericDatumWriter;
use serde_json::{Value, json};

#[derive(Default)]
struct State {
    failure: Option<u16>,
    requests: Vec<String>,
}

pub struct Registry {
    pub url: String,
    state: Arc<Mutex<State>>,
}

impl Registry {
    pub fn start(answers: &[(&'static str, Value)]) -> Self {
        let (listener, answers) = (TcpListener::bind("127.0.0.1:0").unwrap(), answers.to_vec());
        let registry = Self { url: format!("http://{}", listener.local_addr().unwrap()), state: Arc::default() };
        let state = registry.state.clone();
        std::thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let lines = BufReader::new(&stream).lines().map_while(Result::ok);
                let request = lines.take_while(|line| !line.is_empty()).collect::<Vec<_>>().join("\n");
                let mut state = state.lock().unwrap();
                let (status, body) =
                    match (state.failure, answers.iter().find(|(path, _)| request.split(' ').nth(1) == Some(path))) {
                        (Some(status), _) => (status, "<html>Sorry</html>".into()),
                        (None, Some((_, answer))) => (200, answer.to_string()),
                        (None, None) => (404, json!({"error_code": 40403}).to_string()),
                    };
                state.requests.push(request);
                let _ = write!(
                    stream,
                    "HTTP/1.1 {status} X\r\nConnection: close\r\nContent-Length: {}\r\n\r\n{body}",
                    body.len()
                );
            }
        });
        registry
    }

    pub fn fail_with(&self, status: Option<u16>) {
        self.state.lock().unwrap().failure = status;
    }

    pub fn requests(&self) -> Vec<String> {
        self.state.lock().unwrap().requests.clone()
    }
}

/// A record in Confluent's framing.
pub fn framed(id: u32, schema: &str, record: apache_avro::types::Value) -> Vec<u8> {
    let schema = apache_avro::Schema::parse_str(schema).unwrap();
    let datum = GenericDatumWriter::builder(&schema).build().unwrap().write_value_to_vec(record).unwrap();
    [&[0][..], &id.to_be_bytes(), &datum].concat()
}
