//! `notepulse fit`: fits a site's own model.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::Context;
use chrono::{DateTime, FixedOffset, Utc};
use clap::{Args, Subcommand};
use notepulse::Error;
use notepulse::config::Readmission;
use notepulse::learn::readmission::{self, Cohort, Estimate, Outcomes, Selection};
use notepulse::risk::{History, Policy, Tracker};

use super::Rejected;
use super::flags::{self, HistoryFlags};
use super::inputs::EventFiles;

#[derive(Subcommand)]
pub enum Fit {
    /// Fits a model of 30-day readmission to your history, and reports how well it does
    Risk(FitRisk),
}

#[derive(Args)]
pub struct FitRisk {
    #[command(flatten)]
    files: EventFiles,
    /// Where the model goes; the report goes beside it, as .html
    #[arg(long, value_name = "FILE", default_value = "risk-model.toml")]
    out: PathBuf,
    /// Which unplanned inpatient stays count [default: all_cause]
    #[arg(long, conflicts_with = "outcomes")]
    readmission: Option<Readmission>,
    /// A CSV with the columns patient_id, discharged and readmitted, in place of outcomes from encounters
    #[arg(long, value_name = "FILE")]
    outcomes: Option<PathBuf>,
    /// The zone of that file's dates and times which name none
    #[arg(long, value_name = "+HH:MM", default_value = "+00:00", allow_hyphen_values = true, requires = "outcomes")]
    utc_offset: FixedOffset,
    /// Up to when readmissions are known, in RFC 3339 [default: the latest time in the events]
    #[arg(long, value_name = "TIME")]
    until: Option<DateTime<Utc>>,
    /// Also writes the table of discharges and features, as CSV
    #[arg(long, value_name = "FILE")]
    features: Option<PathBuf>,
    /// Prints all figures as one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    history: HistoryFlags,
}

impl Fit {
    pub fn execute(self) -> anyhow::Result<Rejected> {
        let Self::Risk(fit) = self;
        fit.execute()
    }
}

impl FitRisk {
    fn execute(self) -> anyhow::Result<Rejected> {
        let (config, now) = self.history.load()?;
        let (rules, report) = (flags::rules(&config)?, self.out.with_extension("html"));
        if report == self.out {
            return Err(Error::Config(
                "--out names the model, such as risk-model.toml; the report goes beside it".into(),
            )
            .into());
        }
        let selection = Selection {
            readmission: self.readmission.unwrap_or(config.risk.readmission),
            outcomes: self.outcomes.map(|path| Outcomes::read(&path, self.utc_offset)).transpose()?,
            until: self.until,
        };
        let mut history = History::new(Policy::new(&rules, None)?, now);
        let rejected = self.files.for_each(&Tracker::READS, |event| Ok(history.push(&event).map(drop)))?.finish();
        let cohort = Cohort::new(&history, &rules, &selection)?;
        if let Some(path) = &self.features {
            File::create(path).and_then(|file| cohort.write_csv(file)).with_context(|| cannot_write(path))?;
        }
        let fit = readmission::Fit::new(&cohort)?;
        fs::write(&report, fit.report()).with_context(|| cannot_write(&report))?;
        if fit.beats_chance() {
            fs::write(&self.out, fit.model_toml()).with_context(|| cannot_write(&self.out))?;
        }
        writeln!(io::stdout(), "{}", if self.json { serde_json::to_string(&fit)? } else { summary(&fit) })?;
        if !fit.beats_chance() {
            let cause = format!("it predicts no better than chance, so no model was written; see {}", report.display());
            return Err(Error::Config(cause).into());
        }
        eprintln!("Read {} before you use the model, with --risk-model {}", report.display(), self.out.display());
        Ok(rejected)
    }
}

fn cannot_write(path: &Path) -> String {
    format!("cannot write {}", path.display())
}

fn summary(fit: &readmission::Fit) -> String {
    let figures = [
        ("AUC on other patients", Some(fit.by_patient.auc)),
        ("AUC on later discharges", fit.by_time.as_ref().map(|late| late.auc)),
        ("gain over prior admissions", fit.by_patient.gain),
    ];
    let mut text =
        format!("{} discharges of {} patients, {} readmitted", fit.discharges, fit.patients, fit.readmissions);
    text += &format!("\nleft out: {}", fit.left_out);
    for (name, figure) in figures {
        let describe = |Estimate { value, low, high }| format!("{value:.3} (95%: {low:.3} to {high:.3})");
        text += &format!("\n{name:<28}{}", figure.map_or("not measurable".into(), describe));
    }
    text
}
