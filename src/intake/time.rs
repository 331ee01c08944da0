//! Times as systems and people write them.

use std::str::FromStr;
use std::sync::{LazyLock, Once};

use chrono::{DateTime, Datelike, FixedOffset, NaiveDate, NaiveDateTime, NaiveTime, TimeDelta, TimeZone, Utc};
use chrono_tz::Tz;
use regex::Regex;
use serde::{Deserialize, Serialize};

use super::{Options, Rejection, pattern};

const PLAIN_DATES: [&str; 12] = [
    "%Y-%m-%d",
    "%Y/%m/%d",
    "%Y.%m.%d",
    "%d.%m.%Y",
    "%d-%B-%Y",
    "%d %B %Y",
    "%B %d, %Y",
    "%B %d %Y",
    "%a, %d %B %Y",
    "%A, %B %d, %Y",
    "%A, %d %B %Y",
    "%d-%B-%y",
];
const MONTH_FIRST: [&str; 3] = ["%m/%d/%Y", "%m-%d-%Y", "%m/%d/%y"];
const DAY_FIRST: [&str; 4] = ["%d/%m/%Y", "%d-%m-%Y", "%d/%m/%y", "%d.%m.%y"];
const TIMES: [&str; 6] = ["%I:%M:%S%.f %p", "%I.%M.%S%.f %p", "%I:%M %p", "%H:%M:%S%.f", "%H:%M", "%H%M"];

const A_TIME: &str = "a time such as 2030-01-31T14:05:00-05:00";
const AN_ORDER: &str = "written with its whole year first, or `intake.date_order` must say whether 01/02 is in January";

static COMPACT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?-u)\A(\d{4})(?:-?(\d\d)(?:(\d\d)[T ]?(\d\d)?(\d\d)?(\d\d)?(\.\d+|\d{3})?)?)? ?(Z|[+-]\d\d:?\d\d)?\z")
});

/// "Thu Jan 31 14:05:00 EST 2030", from C and Java.
static YEAR_LAST: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?-u)\A[A-Z][a-z]{2} (?<date>[A-Z][a-z]{2} +\d+) (?<time>[\d:]{8}[ -~]*) (?<year>\d{4})\z")
});

/// The order of the first two numbers in 01/02/2030.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum DateOrder {
    /// 2 January.
    MonthFirst,
    /// 1 February.
    DayFirst,
}

/// A time zone.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub enum Zone {
    /// Such as `America/Chicago`.
    Named(Tz),
    /// Such as `-06:00`.
    Fixed(FixedOffset),
}

impl TryFrom<String> for Zone {
    type Error = &'static str;

    fn try_from(name: String) -> Result<Self, Self::Error> {
        let zone = name
            .parse()
            .map(Self::Named)
            .ok()
            .or_else(|| offset(&name).filter(|_| name.contains(['+', '-'])).map(Self::Fixed));
        zone.ok_or("expected a zone such as America/Chicago, or an offset such as -06:00")
    }
}

impl From<Zone> for String {
    fn from(zone: Zone) -> Self {
        match zone {
            Zone::Named(zone) => zone.name().to_owned(),
            Zone::Fixed(offset) => offset.to_string(),
        }
    }
}

/// A time as it was written. A date alone is its midnight.
#[derive(Clone, Copy)]
pub(crate) struct Stamp {
    pub local: NaiveDateTime,
    pub offset: Option<FixedOffset>,
}

impl Stamp {
    /// Reads any spelling but a count since 1970. An error says what the text must be.
    pub fn parse(text: &str, order: Option<DateOrder>) -> Result<Self, &'static str> {
        let text = &*YEAR_LAST.replace(text.trim(), "$date $year $time");
        let stamp = match DateTime::<FixedOffset>::from_str(text) {
            Ok(time) => Some(Self { local: time.naive_local(), offset: Some(*time.offset()) }),
            Err(_) if COMPACT.is_match(text) => Self::compact(text),
            Err(_) => date(text, order).map(|(date, rest)| Self::on(date, rest))?,
        };
        // RFC 3339 has no other years, and adding a span to one near chrono's limit would overflow.
        stamp.filter(|stamp| (1..=9999).contains(&stamp.local.year())).ok_or(A_TIME)
    }

    /// HL7's `YYYYMMDDHHMMSS.S+ZZZZ`, cut off anywhere.
    fn compact(text: &str) -> Option<Self> {
        let parts = COMPACT.captures(text)?;
        let number = |index, default| parts.get(index).map_or(Some(default), |part| part.as_str().parse::<u32>().ok());
        let date = NaiveDate::from_ymd_opt(number(1, 0)? as i32, number(2, 1)?, number(3, 1)?)?;
        let fraction = parts
            .get(7)
            .map_or(Some(0.0), |part| format!("0.{}", part.as_str().trim_start_matches('.')).parse::<f64>().ok())?;
        // Some systems end a day at 2400.
        let (date, hour) = if number(4, 0)? == 24 { (date.succ_opt()?, 0) } else { (date, number(4, 0)?) };
        let local = date.and_hms_micro_opt(hour, number(5, 0)?, number(6, 0)?, (fraction * 1e6).round() as u32)?;
        let offset = parts.get(8).map_or(Some(None), |part| offset(part.as_str()).map(Some))?;
        Some(Self { local, offset }).filter(|_| date.year() >= 1800)
    }

    fn on(date: NaiveDate, rest: &str) -> Option<Self> {
        let rest = rest.strip_prefix(['T', 't', ',', ':']).unwrap_or(rest).trim_start();
        let rest = rest.strip_prefix("at ").unwrap_or(rest);
        let time = TIMES.iter().find_map(|format| NaiveTime::parse_and_remainder(rest, format).ok());
        let (time, zone) = time.unwrap_or((NaiveTime::MIN, rest));
        // Java writes the zone's name behind the offset.
        let zone = zone.split('[').next()?.trim();
        Some(Self { local: date.and_time(time), offset: if zone.is_empty() { None } else { Some(offset(zone)?) } })
    }

    /// Seconds since 1970, or thousandths, millionths or billionths of them, as their size shows.
    pub fn of_count(count: f64) -> Option<Self> {
        // Smaller numbers are days, but a spreadsheet counts them from 1900 and a database from 1970.
        let seconds = [1.0, 1e3, 1e6, 1e9].map(|unit| count / unit).into_iter().find(|seconds| *seconds < 1e10)?;
        let time = DateTime::from_timestamp_micros((seconds * 1e6).round() as i64).filter(|_| seconds >= 1e8)?;
        Some(Self { local: time.naive_utc(), offset: FixedOffset::east_opt(0) })
    }

    pub fn in_zone(self, zone: Zone) -> DateTime<Utc> {
        let offset = match self.offset.map_or(zone, Zone::Fixed) {
            Zone::Fixed(offset) => offset,
            Zone::Named(zone) => {
                // Of an hour that the clocks repeat, the first; for one that they skip, the offset before it.
                let at = |local| zone.from_local_datetime(&local).earliest().map(|time| *time.fixed_offset().offset());
                at(self.local).or_else(|| at(self.local - TimeDelta::days(1))).unwrap_or(chrono::Offset::fix(&Utc))
            }
        };
        (self.local - offset).and_utc()
    }
}

fn date(text: &str, order: Option<DateOrder>) -> Result<(NaiveDate, &str), &'static str> {
    let read = |formats: &[&str]| {
        let mut dates = formats.iter().filter_map(|format| NaiveDate::parse_and_remainder(text, format).ok());
        dates.find(|(date, rest)| date.year() >= 1000 && !rest.starts_with(|c: char| c.is_ascii_digit()))
    };
    let has_short_year = read(&MONTH_FIRST[..2]).or(read(&DAY_FIRST[..2])).is_none();
    match (read(&PLAIN_DATES), order, read(&MONTH_FIRST), read(&DAY_FIRST)) {
        (Some(date), ..) => Ok(date),
        (_, Some(DateOrder::MonthFirst), date, _) | (_, Some(DateOrder::DayFirst), _, date) => {
            date.ok_or("a date in the order of `intake.date_order`")
        }
        (_, None, None, None) => Err(A_TIME),
        (_, None, Some(first), Some(second)) if first != second => Err(AN_ORDER),
        (_, None, first, second) => first.or(second).filter(|_| !has_short_year).ok_or(AN_ORDER),
    }
}

fn offset(text: &str) -> Option<FixedOffset> {
    let text = text.to_uppercase();
    // The names that RFC 2822 knows. Others, such as IST, stand for several zones.
    if let Some(index) = ["EDT", "EST", "CDT", "CST", "MDT", "MST", "PDT", "PST"].iter().position(|name| *name == text)
    {
        return FixedOffset::west_opt(3600 * (4 + (index as i32 + 1) / 2));
    }
    let digits = ["UTC", "GMT", "Z"].iter().find_map(|name| text.strip_prefix(name)).unwrap_or(&text);
    match digits.len() {
        0 => FixedOffset::east_opt(0),
        3 => format!("{digits}:00").parse().ok(),
        5 | 6 => digits.parse().ok(),
        _ => None,
    }
}

/// Reads the times of one message.
#[derive(Clone, Copy)]
pub(super) struct Clock<'a> {
    options: &'a Options,
    /// The message's own.
    offset: Option<FixedOffset>,
}

impl<'a> Clock<'a> {
    /// The message's zone is that of the first of these `times` to have one.
    pub fn new<'t>(options: &'a Options, times: impl IntoIterator<Item = &'t str>) -> Self {
        Self { options, offset: times.into_iter().find_map(|time| Stamp::parse(time, options.date_order).ok()?.offset) }
    }

    /// The time in the field `name`, if there is one.
    pub fn read(&self, name: &str, text: &str) -> Result<Option<DateTime<Utc>>, Rejection> {
        if text.chars().all(|c| "0-: ".contains(c)) {
            return Ok(None);
        }
        let stamp =
            Stamp::parse(text, self.options.date_order).map_err(|expected| Rejection::invalid(name, expected))?;
        Ok(Some(self.place(stamp)))
    }

    pub fn place(&self, stamp: Stamp) -> DateTime<Utc> {
        static WARNING: Once = Once::new();
        let zone = stamp.offset.or(self.offset).map(Zone::Fixed).or(self.options.time_zone).unwrap_or_else(|| {
            WARNING.call_once(|| tracing::warn!("times without a zone are taken as UTC; set `intake.time_zone`"));
            Zone::Named(Tz::UTC)
        });
        stamp.in_zone(zone)
    }
}
