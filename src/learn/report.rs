//! The scores of many notes, with intervals, as a table or as JSON.

use std::collections::BTreeMap;
use std::fmt;

use serde::Serialize;

use super::Comparison;
use super::scores::{Counts, Reliability, Tally, rounded, share};
use crate::labels::name;

const RESAMPLES: usize = 1000;
/// All that can be judged when the spans are given.
const ATTRIBUTE_SCORES: [&str; 4] = ["concept_accuracy", "absent", "past", "other"];

/// How well the events of some notes agree with their labels.
#[derive(Debug, Serialize)]
pub struct Report {
    /// Each score under its name. One with nothing to score is 0, and has no interval.
    #[serde(flatten)]
    pub scores: BTreeMap<&'static str, f64>,
    /// The 95% interval of each score, from resampling whole notes.
    pub intervals: BTreeMap<&'static str, [f64; 2]>,
    /// The numbers of notes, labelled mentions, labelled domains, and notes labelled with a warning.
    pub counts: BTreeMap<&'static str, usize>,
    /// Mentions that overlap and have this concept.
    pub concepts: BTreeMap<String, Breakdown>,
    /// Sentences in this domain.
    pub domains: BTreeMap<String, Breakdown>,
    /// For `symptom` and `sentiment` events, how often those of a given confidence are right.
    pub reliability: BTreeMap<&'static str, Vec<Bin>>,
    #[serde(skip)]
    order: Vec<&'static str>,
}

/// The scores of one concept or domain.
#[derive(Debug, Serialize)]
pub struct Breakdown {
    /// How many were labelled.
    pub labelled: usize,
    /// How many were found.
    pub found: usize,
    /// The share of those found that were labelled.
    pub precision: Option<f64>,
    /// The share of those labelled that were found.
    pub recall: Option<f64>,
    /// The harmonic mean of both.
    pub f1: Option<f64>,
    /// The 95% interval of `f1`.
    pub interval: Option<[f64; 2]>,
    /// For a domain, F1 with the polarity right too.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub with_polarity: Option<f64>,
}

/// The events within one tenth of the range of confidence.
#[derive(Debug, Serialize)]
pub struct Bin {
    /// How many there are.
    pub events: usize,
    /// Their mean confidence.
    pub confidence: f64,
    /// The share that is right.
    pub accuracy: f64,
}

impl Report {
    /// Sums up `notes`. With `given_spans`, only the concepts and attributes of mentions are reported.
    pub fn new(notes: &[Comparison], given_spans: bool) -> Self {
        let total = Tally::sum(notes.iter().map(|note| &note.tally));
        let resampled: Vec<_> =
            resamples(notes).map(|draw| Tally::sum(draw.map(|note| &note.tally)).scores()).collect();
        let (mut scores, mut intervals, mut order) = (BTreeMap::new(), BTreeMap::new(), Vec::new());
        for (index, (name, score)) in total.scores().into_iter().enumerate() {
            if !given_spans || ATTRIBUTE_SCORES.contains(&name) {
                order.push(name);
                scores.insert(name, rounded(score.unwrap_or(0.0)));
                intervals.extend(interval(resampled.iter().map(|draw| draw[index].1)).map(|range| (name, range)));
            }
        }
        let counts = BTreeMap::from([
            ("notes", total.notes),
            ("mentions", total.partial.labelled),
            ("domains", total.domain.labelled),
            ("notes_with_warning", total.warned_notes.labelled),
        ]);
        let mut report =
            Self { scores, intervals, counts, concepts: [].into(), domains: [].into(), reliability: [].into(), order };
        if !given_spans {
            report.concepts = breakdowns(notes, |note| note.concepts.clone().into_iter().collect());
            if report.concepts.values().all(|concept| concept.labelled == 0) {
                report.concepts.clear();
            }
            let of_domains = |which: usize| {
                breakdowns(notes, |note| note.domains.iter().map(|(&id, counts)| (name(id), counts[which])).collect())
            };
            report.domains = of_domains(0);
            for (domain, with_polarity) in report.domains.values_mut().zip(of_domains(1).into_values()) {
                domain.with_polarity = with_polarity.f1;
            }
            report.reliability =
                [("symptom", bins(total.symptom_confidence)), ("sentiment", bins(total.sentiment_confidence))].into();
        }
        report
    }
}

/// Draws of as many notes as there are, with replacement, and the same each time.
fn resamples<T>(notes: &[T]) -> impl Iterator<Item = impl Iterator<Item = &T>> {
    let mut seeds = fastrand::Rng::with_seed(1);
    (0..RESAMPLES).map(move |_| {
        let mut random = seeds.fork();
        notes.iter().map(move |_| &notes[random.usize(..notes.len())])
    })
}

fn interval(values: impl Iterator<Item = Option<f64>>) -> Option<[f64; 2]> {
    let mut values: Vec<f64> = values.flatten().collect();
    values.sort_by(f64::total_cmp);
    let (last, tail) = (values.len().checked_sub(1)?, values.len() / 40);
    Some([rounded(values[tail]), rounded(values[last - tail])])
}

fn breakdowns(notes: &[Comparison], of: impl Fn(&Comparison) -> Vec<(String, Counts)>) -> BTreeMap<String, Breakdown> {
    let mut places = BTreeMap::new();
    let mut place = |(name, counts)| {
        let next = places.len();
        (*places.entry(name).or_insert(next), counts)
    };
    let by_note: Vec<Vec<(usize, Counts)>> =
        notes.iter().map(|n| of(n).into_iter().map(&mut place).collect()).collect();
    let sum = |notes: &mut dyn Iterator<Item = &Vec<(usize, Counts)>>| {
        let mut totals = vec![Counts::default(); places.len()];
        notes.flatten().for_each(|&(place, counts)| totals[place] += counts);
        totals
    };
    let totals = sum(&mut by_note.iter());
    let resampled: Vec<_> = resamples(&by_note).map(|mut draw| sum(&mut draw)).collect();
    let breakdown = |place: usize| {
        let Counts { labelled, found, right } = totals[place];
        let [precision, recall, f1] =
            [share(right, found), share(right, labelled), totals[place].f1()].map(|score| score.map(rounded));
        let interval = interval(resampled.iter().map(|draw| draw[place].f1()));
        Breakdown { labelled, found, precision, recall, f1, interval, with_polarity: None }
    };
    places.iter().map(|(name, &place)| (name.clone(), breakdown(place))).collect()
}

fn bins(reliability: Reliability) -> Vec<Bin> {
    let bin = |(events, right, confidence): (usize, usize, f64)| {
        Some(Bin { events, accuracy: rounded(share(right, events)?), confidence: rounded(confidence / events as f64) })
    };
    reliability.0.into_iter().filter_map(bin).collect()
}

impl fmt::Display for Report {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let figure = |score: Option<f64>| score.map_or("-".to_owned(), |score| format!("{score:.3}"));
        let range = |interval: Option<[f64; 2]>| interval.map_or("-".to_owned(), |[a, b]| format!("{a:.3} to {b:.3}"));
        let [notes, warned, mentions, domains] =
            ["notes", "notes_with_warning", "mentions", "domains"].map(|name| self.counts[name]);
        writeln!(out, "Labelled: {notes} notes ({warned} with a warning), {mentions} mentions, {domains} domains\n")?;
        writeln!(out, "{:<28} {:>6}  95% interval", "score", "value")?;
        for &name in &self.order {
            let interval = self.intervals.get(name).copied();
            writeln!(out, "{name:<28} {:>6}  {}", figure(interval.map(|_| self.scores[name])), range(interval))?;
        }
        for (title, rows, more) in [("concept", &self.concepts, ""), ("domain", &self.domains, "    with polarity")] {
            if !rows.is_empty() {
                writeln!(out, "\n{title:<28} labelled  found  precision  recall     F1  95% interval{more}")?;
            }
            for (name, row) in rows {
                let (labelled, found, interval) = (row.labelled, row.found, range(row.interval));
                let [precision, recall, f1] = [row.precision, row.recall, row.f1].map(figure);
                let last = row.with_polarity.map(|score| format!("{score:>15.3}")).unwrap_or_default();
                writeln!(
                    out,
                    "{name:<28} {labelled:>8} {found:>6} {precision:>10} {recall:>7} {f1:>6}  {interval}{last}"
                )?;
            }
        }
        Ok(())
    }
}
