//! How well a model does on patients, and on months, that it has not seen.

use std::collections::BTreeMap;

use chrono::{DateTime, Utc};
use serde::Serialize;

use super::cohort::{FOLLOW_UP_DAYS, Row};
use super::regression::Model;
use crate::risk::time;
use crate::rules::Tiers;

pub(super) const FOLDS: usize = 5;
pub(super) const RESAMPLES: usize = 1000;
/// The share of discharges, the earliest, that predicts the others.
const EARLY_SHARE: f64 = 0.7;
/// On either side of that cut, and for any other figure on a part of the discharges.
const FEWEST_OUTCOMES: usize = 15;
const GROUPS: usize = 10;
const THRESHOLDS: [f64; 7] = [5.0, 10.0, 15.0, 20.0, 30.0, 40.0, 50.0];
const SEED: u64 = 1;

/// The results on discharges that the model was not fitted to.
#[derive(Debug, Serialize)]
pub struct Validation {
    /// Their number.
    pub discharges: usize,
    /// The first of them.
    pub from: DateTime<Utc>,
    /// The area under the ROC curve.
    pub auc: Estimate,
    /// That of the number of admissions in the past year alone; null without encounters.
    pub admissions_auc: Option<Estimate>,
    /// The first minus the second, on the discharges that have encounters.
    pub gain: Option<Estimate>,
    /// The mean squared error of the probabilities.
    pub brier: f64,
    /// The discharges in tenths, by predicted probability.
    pub calibration: Vec<Group>,
    /// What alerting at each of some scores would do, the tiers' among them.
    pub thresholds: Vec<Threshold>,
}

/// A figure with its 95% interval, from resampling patients.
#[derive(Debug, Clone, Copy, Serialize)]
pub struct Estimate {
    /// The figure.
    pub value: f64,
    /// The lower end.
    pub low: f64,
    /// The upper end.
    pub high: f64,
}

/// Discharges with similar predictions.
#[derive(Debug, Clone, Copy, Serialize)]
pub struct Group {
    /// Their number.
    pub discharges: usize,
    /// Their mean probability.
    pub predicted: f64,
    /// The share that was readmitted.
    pub observed: f64,
}

/// What alerting at or above a score would do.
#[derive(Debug, Clone, Copy, Serialize)]
pub struct Threshold {
    /// The probability in percent.
    pub score: f64,
    /// Alerts for 100 discharges.
    pub alerts_per_100: f64,
    /// The share of readmissions that get one.
    pub sensitivity: f64,
    /// The share of alerts that a readmission follows; null if there is none.
    pub precision: Option<f64>,
}

struct Prediction<'a> {
    row: &'a Row,
    probability: f64,
    fold: usize,
}

/// Whether at least this many patients have each outcome.
pub(super) fn has_outcomes(rows: &[&Row], fewest: usize) -> bool {
    let patients = patients(rows);
    let with = |outcome| patients.values().filter(|rows| rows.iter().any(|row| row.is_readmitted == outcome)).count();
    with(true) >= fewest && with(false) >= fewest
}

pub(super) fn patients<'a>(rows: &[&'a Row]) -> BTreeMap<usize, Vec<&'a Row>> {
    let mut patients: BTreeMap<_, Vec<_>> = BTreeMap::new();
    rows.iter().for_each(|&row| patients.entry(row.patient).or_default().push(row));
    patients
}

/// Pairs of rows to fit and to predict. A patient is never on both sides, and readmissions are spread evenly.
pub(super) fn folds<'a>(rows: &[&'a Row], count: usize) -> impl Iterator<Item = (Vec<&'a Row>, Vec<&'a Row>)> {
    let mut patients: Vec<_> = patients(rows).into_values().collect();
    fastrand::Rng::with_seed(SEED).shuffle(&mut patients);
    patients.sort_by_key(|rows| rows.iter().filter(|row| row.is_readmitted).count());
    (0..count).map(move |fold| {
        let side = |is_held_out: bool| {
            let chosen = patients.iter().enumerate().filter(|(index, _)| (index % count == fold) == is_held_out);
            chosen.flat_map(|(_, rows)| rows.iter().copied()).collect()
        };
        (side(false), side(true))
    })
}

pub(super) fn by_patient(rows: &[&Row], tiers: Tiers) -> Validation {
    let folds = folds(rows, FOLDS).enumerate();
    validate(folds.flat_map(|(fold, (training, held_out))| predict(&training, held_out, fold)).collect(), tiers)
}

pub(super) fn by_time(rows: &[&Row], tiers: Tiers) -> Option<Validation> {
    let mut rows = rows.to_vec();
    rows.sort_by_key(|row| row.discharged);
    let cut = rows[(EARLY_SHARE * rows.len() as f64) as usize].discharged;
    // A model that was fitted on the day of the cut could know only outcomes that were complete by then.
    let early = &rows[..rows.partition_point(|row| time::days(row.discharged, cut) >= FOLLOW_UP_DAYS)];
    let late = &rows[rows.partition_point(|row| row.discharged < cut)..];
    let is_possible = has_outcomes(early, FEWEST_OUTCOMES) && has_outcomes(late, FEWEST_OUTCOMES);
    is_possible.then(|| validate(predict(early, late.to_vec(), 0), tiers))
}

/// The penalty is tuned again within `training`, so that nothing is learned from what is held out.
fn predict<'a>(training: &[&Row], held_out: Vec<&'a Row>, fold: usize) -> Vec<Prediction<'a>> {
    let model = Model::tuned(training);
    held_out.into_iter().map(|row| Prediction { row, probability: model.predict(row), fold }).collect()
}

fn validate(mut predictions: Vec<Prediction>, tiers: Tiers) -> Validation {
    predictions.sort_by(|a, b| a.probability.total_cmp(&b.probability));
    let count = predictions.len();
    let outcome = |it: &Prediction| f64::from(u8::from(it.row.is_readmitted));
    let mean =
        |part: &[Prediction], of: &dyn Fn(&Prediction) -> f64| part.iter().map(of).sum::<f64>() / part.len() as f64;
    let group = |index: usize| {
        let part = &predictions[index * count / GROUPS..(index + 1) * count / GROUPS];
        Group { discharges: part.len(), predicted: mean(part, &|it| it.probability), observed: mean(part, &outcome) }
    };
    let threshold = |score: f64| {
        let above = &predictions[predictions.partition_point(|it| 100.0 * it.probability < score)..];
        let [caught, all] = [above, &predictions].map(|part| part.iter().fold(0.0, |sum, it| sum + outcome(it)));
        let precision = (!above.is_empty()).then(|| mean(above, &outcome));
        Threshold {
            score,
            alerts_per_100: 100.0 * above.len() as f64 / count as f64,
            sensitivity: caught / all,
            precision,
        }
    };
    let mut scores = [&THRESHOLDS[..], &[tiers.moderate, tiers.high]].concat();
    scores.sort_by(f64::total_cmp);
    scores.dedup();
    let [auc, admissions_auc, gain] = areas(&predictions);
    let with_encounters: Vec<&Row> =
        predictions.iter().map(|it| it.row).filter(|row| row.admissions.is_some()).collect();
    let has_encounters = has_outcomes(&with_encounters, FEWEST_OUTCOMES);
    Validation {
        discharges: count,
        from: predictions.iter().map(|it| it.row.discharged).min().unwrap_or_default(),
        auc,
        admissions_auc: has_encounters.then_some(admissions_auc),
        gain: has_encounters.then_some(gain),
        brier: mean(&predictions, &|it| (it.probability - outcome(it)).powi(2)),
        calibration: (0..GROUPS).map(group).collect(),
        thresholds: scores.into_iter().map(threshold).collect(),
    }
}

/// The AUC of the model and of admissions alone, and their difference. One patient's discharges are alike,
/// so whole patients are resampled.
fn areas(predictions: &[Prediction]) -> [Estimate; 3] {
    // Unknown admissions are not zero, so the comparison is of the discharges that have them.
    let rankings = [
        Ranking::new(predictions, |it| Some(it.probability)),
        Ranking::new(predictions, |it| it.row.admissions.map(|_| it.probability)),
        Ranking::new(predictions, |it| it.row.admissions),
    ];
    let measure = |weights: &[f64]| {
        let [model, compared, admissions] = rankings.each_ref().map(|ranking| ranking.area(weights));
        [model, admissions, compared - admissions]
    };
    let patients: Vec<usize> = patients(&predictions.iter().map(|it| it.row).collect::<Vec<_>>()).into_keys().collect();
    let (size, mut random) = (patients.last().map_or(0, |last| last + 1), fastrand::Rng::with_seed(SEED));
    let resample = |_| {
        let mut weights = vec![0.0; size];
        (0..patients.len()).for_each(|_| weights[patients[random.usize(..patients.len())]] += 1.0);
        measure(&weights)
    };
    let (samples, values): (Vec<[f64; 3]>, _) = ((0..RESAMPLES).map(resample).collect(), measure(&vec![1.0; size]));
    std::array::from_fn(|index| {
        let mut sorted: Vec<f64> = samples.iter().map(|sample| sample[index]).collect();
        sorted.sort_by(f64::total_cmp);
        // Each fold is also what the others learn from. Without a signal that doubles the variance, unseen here.
        let is_fitted_across_folds = index != 1 && predictions.iter().any(|it| it.fold > 0);
        let (value, widening) = (values[index], if is_fitted_across_folds { std::f64::consts::SQRT_2 } else { 1.0 });
        let [low, high] =
            [RESAMPLES / 40, RESAMPLES - 1 - RESAMPLES / 40].map(|at| value + widening * (sorted[at] - value));
        Estimate { value, low, high: high.min(1.0) }
    })
}

/// For each discharge its fold, score, outcome and patient, in the order of the first two.
struct Ranking(Vec<(usize, f64, bool, usize)>);

impl Ranking {
    fn new(predictions: &[Prediction], score: impl Fn(&Prediction) -> Option<f64>) -> Self {
        let mut ranked: Vec<_> = predictions
            .iter()
            .filter_map(|it| Some((it.fold, score(it)?, it.row.is_readmitted, it.row.patient)))
            .collect();
        ranked.sort_by(|a, b| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)));
        Self(ranked)
    }

    /// The share of pairs with different outcomes that are in the right order. Pairs stay within a fold,
    /// since each fold has a model of its own.
    fn area(&self, weights: &[f64]) -> f64 {
        let (mut right, mut pairs) = (0.0, 0.0);
        for fold in self.0.chunk_by(|a, b| a.0 == b.0) {
            let (mut others_below, mut all_readmitted) = (0.0, 0.0);
            for tied in fold.chunk_by(|a, b| a.1 == b.1) {
                let mut sums = [0.0, 0.0];
                tied.iter()
                    .for_each(|&(_, _, is_readmitted, patient)| sums[usize::from(is_readmitted)] += weights[patient]);
                let [others, readmitted] = sums;
                right += readmitted * (others_below + others / 2.0);
                (others_below, all_readmitted) = (others_below + others, all_readmitted + readmitted);
            }
            pairs += others_below * all_readmitted;
        }
        if pairs > 0.0 { right / pairs } else { 0.5 }
    }
}
