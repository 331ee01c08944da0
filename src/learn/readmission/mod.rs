//! Fits a model of 30-day readmission to a site's own history. See `docs/fitting.md`.

mod cohort;
mod outcomes;
mod regression;
mod report;
mod validation;

use std::io;

use serde::Serialize;

pub use cohort::{Cohort, LeftOut, Selection};
pub use outcomes::Outcomes;
pub use validation::{Estimate, Group, Threshold, Validation};

use crate::config::Readmission;
use crate::risk::Dating;
use crate::risk::scoring::{ModelFile, Term, rounded};
use crate::rules::Tiers;
use crate::{Error, Result};

/// Fewer readmissions, or fewer discharges without one, support no model.
pub const FEWEST_OUTCOMES: usize = 50;
/// The shares of discharges that lie below the moderate and the high tier.
const TIER_QUANTILES: [f64; 2] = [0.5, 0.8];

/// A fitted model, and how well it did on discharges that it had not seen.
#[derive(Debug, Serialize)]
pub struct Fit {
    /// What was counted as a readmission; null if the outcomes were given.
    pub readmission: Option<Readmission>,
    /// The discharges that were used.
    pub discharges: usize,
    /// Their patients.
    pub patients: usize,
    /// Those of them that were followed by a readmission.
    pub readmissions: usize,
    /// The discharges that were not used.
    pub left_out: LeftOut,
    /// The discharges that were used though they have no recent note.
    pub without_notes: usize,
    /// How the versions of the notes were dated.
    pub dating: Dating,
    /// The weight of the squared, standardized coefficients in the loss; scikit-learn's `C` is its inverse.
    pub penalty: f64,
    /// The features that vary, the strongest first.
    pub effects: Vec<Effect>,
    /// Each patient predicted by a model that was fitted to others.
    pub by_patient: Validation,
    /// The latest discharges predicted by a model of the earlier ones; null if either have too few outcomes.
    pub by_time: Option<Validation>,
    #[serde(skip)]
    model: ModelFile,
}

/// What one feature does in the model.
#[derive(Debug, Serialize)]
pub struct Effect {
    /// Its name.
    pub feature: String,
    /// Its name for people.
    pub label: String,
    /// The log-odds for one unit.
    pub coefficient: f64,
    /// Its standard deviation.
    pub deviation: f64,
}

impl Fit {
    /// Fits and validates. It refuses a cohort with too few outcomes.
    pub fn new(cohort: &Cohort) -> Result<Self> {
        let rows: Vec<_> = cohort.rows.iter().collect();
        if !validation::has_outcomes(&rows, FEWEST_OUTCOMES) {
            return Err(Error::Config(cohort.shortfall()));
        }
        let fitted = regression::Model::tuned(&rows);
        let (mut terms, mut effects) = (Vec::new(), Vec::new());
        for (index, feature) in cohort.features.iter().enumerate().filter(|&(index, _)| fitted.deviations[index] > 0.0)
        {
            let (name, coefficient) = (feature.to_string(), fitted.coefficients[index]);
            let values = || rows.iter().filter_map(|row| row.values[index]);
            let (least, most) = (values().fold(f64::INFINITY, f64::min), values().fold(f64::NEG_INFINITY, f64::max));
            terms.push(Term { feature: name.clone(), coefficient, mean: fitted.means[index], least, most });
            effects.push(Effect {
                feature: name,
                label: feature.label(),
                coefficient,
                deviation: fitted.deviations[index],
            });
        }
        effects.sort_by(|a, b| (b.coefficient * b.deviation).abs().total_cmp(&(a.coefficient * a.deviation).abs()));
        let mut scores: Vec<f64> = rows.iter().map(|row| 100.0 * fitted.predict(row)).collect();
        scores.sort_by(f64::total_cmp);
        let [moderate, high] =
            TIER_QUANTILES.map(|share| rounded(scores[(share * rows.len() as f64) as usize], 1).max(0.1));
        let tiers = Tiers { moderate, high };
        Ok(Self {
            readmission: cohort.readmission,
            discharges: rows.len(),
            patients: validation::patients(&rows).len(),
            readmissions: rows.iter().filter(|row| row.is_readmitted).count(),
            left_out: cohort.left_out,
            without_notes: rows.iter().filter(|row| !row.has_notes).count(),
            dating: cohort.dating,
            penalty: fitted.penalty,
            effects,
            by_patient: validation::by_patient(&rows, tiers),
            by_time: validation::by_time(&rows, tiers),
            model: ModelFile {
                format: ModelFile::FORMAT,
                intercept: fitted.intercept,
                tiers,
                windows: cohort.windows,
                term: terms,
            },
        })
    }

    /// Whether the whole interval of the AUC lies above chance.
    pub fn beats_chance(&self) -> bool {
        self.by_patient.auc.low > 0.5
    }

    /// The file that `--risk-model` loads. It holds no patient's id or text.
    pub fn model_toml(&self) -> String {
        let outcome = report::outcome(self.readmission);
        let settings = toml::to_string(&self.model).expect("a model is a table of numbers and names");
        format!(
            "# A model of {outcome}, fitted to {} discharges. You may change the tiers.\n\n{settings}",
            self.discharges
        )
    }

    /// The report, as one HTML page.
    pub fn report(&self) -> String {
        report::render(self)
    }
}

impl Cohort {
    /// The table that the model is fitted to, as CSV. Patients are numbered, and an unknown value is empty.
    pub fn write_csv(&self, out: impl io::Write) -> io::Result<()> {
        let mut table = csv::Writer::from_writer(out);
        let first = ["patient", "discharged", "readmitted"].map(String::from);
        table.write_record(first.into_iter().chain(self.features.iter().map(ToString::to_string)))?;
        for row in &self.rows {
            let first = [row.patient.to_string(), row.discharged.to_rfc3339(), u8::from(row.is_readmitted).to_string()];
            let values = row.values.iter().map(|value| value.map(|value| value.to_string()).unwrap_or_default());
            table.write_record(first.into_iter().chain(values))?;
        }
        table.flush()
    }
}
