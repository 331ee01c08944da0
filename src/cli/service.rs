//! The stages of one process, each on its own thread. `run` and `demo` share it.

use anyhow::Context;
use notepulse::Extractor;
use notepulse::config::{Config, Stages};
use notepulse::kafka::{self, Control, ExtractStage, RiskStage, Stage};
use notepulse::metrics::Metrics;

use super::flags;

pub struct Service {
    pub metrics: Metrics,
    /// One for each stage.
    pub controls: Vec<Control>,
    extract: Option<ExtractStage>,
    risk: Option<RiskStage>,
}

impl Service {
    /// Loads what the configured stages need, so that a wrong setting shows before any of them starts.
    pub fn new(config: &Config, load: impl FnOnce() -> notepulse::Result<Extractor>) -> notepulse::Result<Self> {
        let policy = (config.kafka.stages != Stages::Extract).then(|| flags::policy(config)).transpose()?;
        let extractor = (config.kafka.stages != Stages::Risk).then(load).transpose()?;
        let metrics = extractor.as_ref().map(|extractor| extractor.metrics().clone()).unwrap_or_default();
        let extract = extractor.map(|extractor| ExtractStage::new(extractor, config)).transpose()?;
        let risk = policy.map(|policy| RiskStage::new(policy, &config.topics, &metrics));
        let controls = (0..usize::from(extract.is_some()) + usize::from(risk.is_some())).map(|_| Control::default());
        Ok(Self { metrics, controls: controls.collect(), extract, risk })
    }

    /// Returns when the controls stop the stages, or when one fails, which stops the other.
    pub fn run(self, config: &Config) -> anyhow::Result<()> {
        let Self { metrics, controls, extract, risk } = self;
        let (metrics, controls) = (&metrics, &controls[..]);
        std::thread::scope(|scope| {
            let extract = extract.map(|stage| scope.spawn(|| serve(stage, config, metrics, controls, 0)));
            let risk = risk.map(|stage| scope.spawn(|| serve(stage, config, metrics, controls, controls.len() - 1)));
            let ended: Vec<_> = extract.into_iter().chain(risk).map(|thread| thread.join()).collect();
            ended.into_iter().try_for_each(|result| Ok(result.ok().context("the loop panicked")??))
        })
    }
}

fn serve(
    mut stage: impl Stage,
    config: &Config,
    metrics: &Metrics,
    controls: &[Control],
    own: usize,
) -> notepulse::Result<()> {
    let _stop_all = StopOnDrop(controls);
    kafka::run(&mut stage, config, metrics, &controls[own])
}

/// Also on a panic: a process that extracts but no longer alerts must not look healthy.
struct StopOnDrop<'a>(&'a [Control]);

impl Drop for StopOnDrop<'_> {
    fn drop(&mut self) {
        self.0.iter().for_each(Control::stop);
    }
}
