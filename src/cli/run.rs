//! `notepulse run`: the service.

use std::net::SocketAddr;
use std::time::Duration;

use anyhow::Context;
use clap::Args;
use notepulse::kafka::{self, Control, ExtractStage};
use notepulse::{Error, Extractor};
use tokio::net::TcpListener;
use tokio::signal::unix::{SignalKind, signal};

use super::flags::{ConfigFlag, ExtractFlags, KafkaFlags};
use super::http;

#[derive(Args)]
pub struct Run {
    #[command(flatten)]
    config: ConfigFlag,
    #[command(flatten)]
    kafka: KafkaFlags,
    /// The address of /metrics, /healthz and /readyz [default: 127.0.0.1:9464]
    #[arg(long, value_name = "IP:PORT")]
    listen: Option<SocketAddr>,
    #[command(flatten)]
    extract: ExtractFlags,
}

impl Run {
    /// The loop has a thread of its own; this one serves HTTP and signals.
    #[tokio::main(flavor = "current_thread")]
    pub async fn execute(self) -> anyhow::Result<()> {
        let mut config = self.config.load()?;
        self.kafka.apply(&mut config);
        self.extract.apply(&mut config);
        let (mut terminate, mut interrupt) = (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
        let address = self.listen.unwrap_or(config.http.listen);
        let listener = TcpListener::bind(address).await.map_err(|error| {
            Error::Config(format!("cannot listen on {address}: {error}; choose another with --listen or `http.listen`"))
        })?;

        let extractor = Extractor::new(&config.extract)?;
        let (metrics, control) = (extractor.metrics().clone(), Control::default());
        let mut stage = ExtractStage::new(extractor, &config.topics)?;
        tracing::info!("metrics are at http://{}/metrics", listener.local_addr()?);
        let routes = http::routes(metrics.clone(), control.clone(), Duration::from_secs(config.http.stall_seconds));
        tokio::spawn(axum::serve(listener, routes).into_future());

        let handle = control.clone();
        let mut stream = tokio::task::spawn_blocking(move || kafka::run(&mut stage, &config, &metrics, &control));
        loop {
            tokio::select! {
                ended = &mut stream => return Ok(ended.ok().context("the loop panicked")??),
                _ = terminate.recv() => {}
                _ = interrupt.recv() => {}
            }
            if handle.is_stopping() {
                tracing::warn!("stopping at once; the uncommitted records will be read again");
                std::process::exit(3);
            }
            tracing::info!("stopping: finishing and committing the notes in progress");
            handle.stop();
        }
    }
}
