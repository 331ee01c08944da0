//! Times, and which of them to believe. Nothing here reads the clock.

use chrono::{DateTime, TimeDelta, Utc};

pub(crate) type Time = DateTime<Utc>;

pub(crate) const DAYS_IN_YEAR: f64 = 365.0;

/// More than a wrong time zone or clock explains.
const LEEWAY: TimeDelta = TimeDelta::days(2);
/// A time that is ahead of its arrival is believed all the same if it follows a believed one this closely.
const LONGEST_STEP: TimeDelta = TimeDelta::days(7);
/// The span of a chart whose dates are all shifted into the future, as in de-identified data.
const LONGEST_SHIFTED_CHART: TimeDelta = TimeDelta::days(15 * 365);

pub(crate) fn days(from: Time, to: Time) -> f64 {
    (to - from).as_seconds_f64() / 86_400.0
}

pub(crate) fn hours(count: u32) -> TimeDelta {
    TimeDelta::hours(count.into())
}

/// Whether a record is dated after its own arrival.
pub(crate) fn is_ahead(time: Time, received: Time) -> bool {
    time - received > LEEWAY
}

/// The latest of a chart's times that can be believed. Each comes with whether it is ahead of its arrival.
pub(crate) fn present(times: impl Iterator<Item = (Time, bool)> + Clone) -> Option<Time> {
    let ahead = times.clone().filter_map(|(time, is_ahead)| is_ahead.then_some(time));
    let Some(latest) = times.filter_map(|(time, is_ahead)| (!is_ahead).then_some(time)).max() else {
        let first = ahead.clone().min()?;
        return ahead.filter(|&time| time - first <= LONGEST_SHIFTED_CHART).max();
    };
    let mut later: Vec<Time> = ahead.filter(|&time| time > latest).collect();
    later.sort_unstable();
    Some(later.into_iter().fold(latest, |reached, time| if time - reached <= LONGEST_STEP { time } else { reached }))
}
