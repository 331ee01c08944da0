//! Logistic regression with a ridge penalty on standardized features, by Newton's method.

use nalgebra::{DMatrix, DVector};

use super::cohort::Row;
use super::validation;
use crate::risk::scoring::logistic;

/// From strong to weak, so that each fit starts near its end.
const PENALTIES: [f64; 8] = [3000.0, 1000.0, 300.0, 100.0, 30.0, 10.0, 3.0, 1.0];
const TUNING_FOLDS: usize = 3;
const MOST_STEPS: usize = 50;
const SMALLEST_STEP: f64 = 1e-7;

pub(super) struct Model {
    pub penalty: f64,
    /// At the means.
    pub intercept: f64,
    /// For one unit of each feature.
    pub coefficients: Vec<f64>,
    pub means: Vec<f64>,
    /// Zero for a feature that does not vary.
    pub deviations: Vec<f64>,
}

impl Model {
    /// With the penalty that predicts unseen patients best.
    pub fn tuned(rows: &[&Row]) -> Self {
        let mut losses = [0.0; PENALTIES.len()];
        for (training, held_out) in validation::folds(rows, TUNING_FOLDS) {
            let mut problem = Problem::new(&training);
            for (loss, penalty) in losses.iter_mut().zip(PENALTIES) {
                let model = problem.solve(penalty);
                *loss += held_out.iter().map(|row| surprise(model.log_odds(row), row.is_readmitted)).sum::<f64>();
            }
        }
        let best = losses.into_iter().zip(PENALTIES).min_by(|a, b| a.0.total_cmp(&b.0));
        Problem::new(rows).solve(best.map_or(PENALTIES[0], |(_, penalty)| penalty))
    }

    pub fn predict(&self, row: &Row) -> f64 {
        logistic(self.log_odds(row))
    }

    fn log_odds(&self, row: &Row) -> f64 {
        let terms = row.values.iter().zip(&self.means).zip(&self.coefficients);
        self.intercept
            + terms.filter_map(|((value, mean), coefficient)| Some(coefficient * ((*value)? - mean))).sum::<f64>()
    }
}

fn surprise(log_odds: f64, happened: bool) -> f64 {
    let against = if happened { -log_odds } else { log_odds };
    against.max(0.0) + (-against.abs()).exp().ln_1p()
}

struct Problem {
    /// A row for each discharge: the standardized features, an unknown one at its mean, and last a one.
    design: DMatrix<f64>,
    transposed: DMatrix<f64>,
    outcomes: DVector<f64>,
    weights: DVector<f64>,
    means: Vec<f64>,
    deviations: Vec<f64>,
}

impl Problem {
    fn new(rows: &[&Row]) -> Self {
        let count = rows.first().map_or(0, |row| row.values.len());
        let (mut design, mut means, mut deviations) =
            (DMatrix::repeat(rows.len(), count + 1, 1.0), Vec::new(), Vec::new());
        for (index, mut column) in design.column_iter_mut().take(count).enumerate() {
            let known: Vec<f64> = rows.iter().filter_map(|row| row.values[index]).collect();
            let mean = known.iter().sum::<f64>() / known.len().max(1) as f64;
            column
                .iter_mut()
                .zip(rows)
                .for_each(|(cell, row)| *cell = row.values[index].map_or(0.0, |value| value - mean));
            let deviation = Some(column.variance().sqrt()).filter(|&deviation| deviation > 1e-9);
            column *= deviation.map_or(0.0, f64::recip);
            means.push(mean);
            deviations.push(deviation.unwrap_or(0.0));
        }
        let outcomes = DVector::from_iterator(rows.len(), rows.iter().map(|row| u8::from(row.is_readmitted).into()));
        Self { transposed: design.transpose(), design, outcomes, weights: DVector::zeros(count + 1), means, deviations }
    }

    /// Goes on from the last solution.
    fn solve(&mut self, penalty: f64) -> Model {
        let count = self.means.len();
        // The intercept is free.
        let ridge = DVector::from_fn(count + 1, |index, _| if index < count { penalty } else { 0.0 });
        for _ in 0..MOST_STEPS {
            let predicted = (&self.design * &self.weights).map(logistic);
            let gradient = &self.transposed * (&predicted - &self.outcomes) + ridge.component_mul(&self.weights);
            let (variances, mut scaled) = (predicted.map(|p| p * (1.0 - p)), self.design.clone());
            scaled.column_iter_mut().for_each(|mut column| column.component_mul_assign(&variances));
            let Some(curvature) = (&self.transposed * scaled + DMatrix::from_diagonal(&ridge)).cholesky() else {
                break;
            };
            let (mut step, loss) = (curvature.solve(&gradient), self.loss(&self.weights, &ridge));
            // A rare feature that separates the outcomes can make a full step overshoot.
            while step.amax() > 0.1 && self.loss(&(&self.weights - &step), &ridge) > loss {
                step /= 2.0;
            }
            self.weights -= &step;
            if step.amax() < SMALLEST_STEP {
                break;
            }
        }
        let per_unit = |(weight, &deviation): (&f64, &f64)| if deviation > 0.0 { weight / deviation } else { 0.0 };
        Model {
            penalty,
            intercept: self.weights[count],
            coefficients: self.weights.iter().zip(&self.deviations).map(per_unit).collect(),
            means: self.means.clone(),
            deviations: self.deviations.clone(),
        }
    }

    fn loss(&self, weights: &DVector<f64>, ridge: &DVector<f64>) -> f64 {
        let surprises =
            (&self.design * weights).zip_map(&self.outcomes, |log_odds, outcome| surprise(log_odds, outcome > 0.5));
        surprises.sum() + 0.5 * ridge.dot(&weights.component_mul(weights))
    }
}
