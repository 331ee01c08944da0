//! Schemas from a registry with Confluent's API. While it fails, readers wait, since no note is to blame.

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use apache_avro::Schema;
use base64::prelude::{BASE64_STANDARD, Engine};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Deserialize;
use ureq::Agent;
use ureq::tls::{RootCerts, TlsConfig, TlsProvider};

use super::avro::Schemas;
use super::{Options, Reason, Rejection};
use crate::Error;

const TIMEOUT: Duration = Duration::from_secs(5);
const LONGEST_PAUSE: Duration = Duration::from_secs(5);
const MOST_REFERENCES: usize = 100;
/// The registry's codes for a subject, a version and a schema that it does not have.
const NOT_FOUND: [u32; 3] = [40401, 40402, 40403];

#[derive(Default, Deserialize)]
#[serde(default)]
struct Answer {
    schema: Option<String>,
    #[serde(rename = "schemaType")]
    kind: Option<String>,
    references: Option<Vec<Reference>>,
    error_code: u32,
}

#[derive(Deserialize)]
struct Reference {
    subject: String,
    version: i64,
}

pub(super) struct Registry {
    url: Option<String>,
    authorization: Option<String>,
    agent: Agent,
    known: Mutex<HashMap<u32, Option<Arc<Schemas>>>>,
    failures: AtomicU64,
    is_stopped: AtomicBool,
}

impl Registry {
    pub fn new(options: &Options) -> crate::Result<Self> {
        let url = options.registry_url.as_ref().map(|url| url.trim().trim_end_matches('/').to_owned());
        let is_valid = |url: &String| {
            url.parse::<ureq::http::Uri>().is_ok_and(|url| matches!(url.scheme_str(), Some("http" | "https")))
        };
        if !url.iter().all(is_valid) {
            return Err(Error::Config("`intake.registry_url` must be one http:// or https:// address".into()));
        }
        let authorization = options.registry_username.as_ref().map(|user| {
            let password = options.registry_password.as_deref().unwrap_or_default();
            format!("Basic {}", BASE64_STANDARD.encode(format!("{user}:{password}")))
        });
        let tls = TlsConfig::builder().provider(TlsProvider::NativeTls).root_certs(RootCerts::PlatformVerifier).build();
        // It connects to the configured address and to no other.
        let settings = Agent::config_builder().tls_config(tls).proxy(None).max_redirects(0);
        let agent = settings.timeout_global(Some(TIMEOUT)).http_status_as_error(false).build().into();
        let (known, failures, is_stopped) = Default::default();
        Ok(Self { url, authorization, agent, known, failures, is_stopped })
    }

    pub fn failures(&self) -> u64 {
        self.failures.load(Relaxed)
    }

    pub fn stop(&self) {
        self.is_stopped.store(true, Relaxed);
    }

    /// None for a schema of JSON.
    pub fn schemas(&self, id: u32) -> Result<Option<Arc<Schemas>>, Rejection> {
        let known = || self.known.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(schemas) = known().get(&id) {
            return Ok(schemas.clone());
        }
        let answer = self.get(&format!("schemas/ids/{id}"), id)?;
        let schemas = match answer.kind.as_deref().unwrap_or("AVRO") {
            "AVRO" => Some(self.parse(answer, id)?),
            "JSON" => None,
            _ => return Err(Rejection::new(Reason::UnsupportedFormat, format!("schema {id} is not for Avro or JSON"))),
        };
        known().insert(id, schemas.clone());
        Ok(schemas)
    }

    fn parse(&self, answer: Answer, id: u32) -> Result<Arc<Schemas>, Rejection> {
        let mut referred = Vec::new();
        self.follow(&answer, id, &mut Vec::new(), &mut referred)?;
        let (own, mut all) = Schema::parse_str_with_list(&answer.schema.unwrap_or_default(), referred)
            .map_err(|_| Rejection::new(Reason::UnknownSchema, format!("schema {id} is not valid Avro")))?;
        all.push(own);
        Ok(Arc::new(Schemas::new(all)))
    }

    /// Adds the schemas that `answer` refers to, each after those that it needs.
    fn follow(&self, answer: &Answer, id: u32, seen: &mut Vec<String>, all: &mut Vec<String>) -> Result<(), Rejection> {
        for Reference { subject, version } in answer.references.iter().flatten() {
            let subject = utf8_percent_encode(subject, NON_ALPHANUMERIC);
            let path = format!("subjects/{subject}/versions/{version}");
            if !seen.contains(&path) && seen.len() < MOST_REFERENCES {
                let referred = self.get(&path, id)?;
                seen.push(path);
                self.follow(&referred, id, seen, all)?;
                all.extend(referred.schema);
            }
        }
        Ok(())
    }

    /// Asks until the registry itself answers.
    fn get(&self, path: &str, id: u32) -> Result<Answer, Rejection> {
        let unknown = |cause: &str| Rejection::new(Reason::UnknownSchema, format!("it needs schema {id}, {cause}"));
        let url = self.url.as_ref().ok_or_else(|| unknown("but `intake.registry_url` is not set"))?;
        let mut pause = Duration::from_millis(100);
        while !self.is_stopped.load(Relaxed) {
            match self.ask(&format!("{url}/{path}")) {
                Ok(answer) if answer.schema.is_some() => return Ok(answer),
                Ok(_) => return Err(unknown("which the registry does not have")),
                Err(cause) => tracing::warn!("waiting for the schema registry: {cause}"),
            }
            self.failures.fetch_add(1, Relaxed);
            let started = Instant::now();
            while started.elapsed() < pause && !self.is_stopped.load(Relaxed) {
                std::thread::sleep(Duration::from_millis(20));
            }
            pause = LONGEST_PAUSE.min(pause * 2);
        }
        Err(unknown("and waiting for the registry was stopped"))
    }

    fn ask(&self, url: &str) -> Result<Answer, String> {
        let mut request = self.agent.get(url);
        if let Some(authorization) = &self.authorization {
            request = request.header("Authorization", authorization);
        }
        let mut response = request.call().map_err(|error| error.to_string())?;
        let body = response.body_mut().read_to_vec().map_err(|error| error.to_string())?;
        let answer: Answer = serde_json::from_slice(&body).unwrap_or_default();
        // A proxy's 404, or that of a wrong address, says nothing of the schema.
        if answer.schema.is_some() || NOT_FOUND.contains(&answer.error_code) {
            return Ok(answer);
        }
        Err(format!("it answers {} without a schema; check its address and the password", response.status()))
    }
}
