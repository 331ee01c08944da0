//! `notepulse run`: the service.

use std::net::SocketAddr;
use std::time::Duration;

use anyhow::Context;
use clap::Args;
use notepulse::config::Stages;
use notepulse::kafka::Control;
use notepulse::{Error, Extractor};
use tokio::net::TcpListener;
use tokio::signal::unix::{SignalKind, signal};

use super::flags::{ConfigFlag, ExtractFlags, KafkaFlags, RiskModelFlag};
use super::http;
use super::service::Service;

#[derive(Args)]
pub struct Run {
    #[command(flatten)]
    config: ConfigFlag,
    #[command(flatten)]
    kafka: KafkaFlags,
    /// The address of /metrics, /healthz and /readyz [default: 127.0.0.1:9464]
    #[arg(long, value_name = "IP:PORT")]
    listen: Option<SocketAddr>,
    /// The stages to run [default: all]
    #[arg(long)]
    stages: Option<Stages>,
    #[command(flatten)]
    extract: ExtractFlags,
    #[command(flatten)]
    risk_model: RiskModelFlag,
}

impl Run {
    /// The loops have threads of their own; this one serves HTTP and signals.
    #[tokio::main(flavor = "current_thread")]
    pub async fn execute(self) -> anyhow::Result<()> {
        let mut config = self.config.load()?;
        self.kafka.apply(&mut config);
        self.extract.apply(&mut config);
        self.risk_model.apply(&mut config);
        config.kafka.stages = self.stages.unwrap_or(config.kafka.stages);
        let (mut terminate, mut interrupt) = (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
        let address = self.listen.unwrap_or(config.http.listen);
        let listener = TcpListener::bind(address).await.map_err(|error| {
            Error::Config(format!("cannot listen on {address}: {error}; choose another with --listen or `http.listen`"))
        })?;

        let service = Service::new(&config, || Extractor::new(&config.extract))?;
        let controls = service.controls.clone();
        tracing::info!("metrics are at http://{}/metrics", listener.local_addr()?);
        let routes =
            http::routes(service.metrics.clone(), controls.clone(), Duration::from_secs(config.http.stall_seconds));
        tokio::spawn(axum::serve(listener, routes).into_future());

        let mut was_asked = false;
        let mut stream = tokio::task::spawn_blocking(move || service.run(&config));
        loop {
            tokio::select! {
                ended = &mut stream => return ended.ok().context("the service panicked")?,
                _ = terminate.recv() => {}
                _ = interrupt.recv() => {}
            }
            if std::mem::replace(&mut was_asked, true) {
                tracing::warn!("stopping at once; the uncommitted records will be read again");
                std::process::exit(3);
            }
            tracing::info!("stopping: finishing and committing the notes in progress");
            controls.iter().for_each(Control::stop);
        }
    }
}
