use serde_json::{Value, json};

use super::{cause, note, note_with, utc};

fn record(time: impl Into<Value>) -> String {
    json!({"note_id": "n", "text": "", "time": time.into()}).to_string()
}

#[test]
fn the_usual_spellings() {
    let written = "2030-01-31T14:05:00Z|2030-01-31 14:05|2030-01-31 09:05:00.000 -05:00|2030-01-31 15:05:00+01|2030/1/31 2:05 pm|\
        2030-01-31T15:05+01:00[Europe/Paris]|203001311405|20300131090500.00-0500|20300131T140500Z|31.01.2030 14:05|\
        1/31/2030 2:05:00 PM|31/01/2030 14:05|31-JAN-30 02.05.00.000000 PM|31JAN2030:14:05:00|Jan 31, 2030 2:05PM|\
        January 31, 2030 at 14:05|Thu, 31 Jan 2030 14:05:00 GMT|20300131140500000|2030-01-31 09:05:00 EST|2030-01-31 07:05 PDT|Thu Jan 31 08:05:00 CST 2030|01/31/2030 1405|1896098700|1896098700000";
    let counts =
        [1_896_098_700u64, 1_896_098_700_000, 1_896_098_700_000_000, 1_896_098_700_000_000_000, 20_300_131_140_500];
    for time in written.split('|').map(Value::from).chain(counts.map(Value::from)) {
        assert_eq!(utc(note(record(time.clone())).time), "2030-01-31 14:05:00", "{time}");
    }
    for date in ["2030-01-31", "20300131", "31 January 2030", "203001302400", "2030013100"] {
        assert_eq!(utc(note(record(date)).time), "2030-01-31 00:00:00", "{date}");
    }
    assert_eq!(note(record("0000-00-00 00:00:00")).time, None);
}

#[test]
fn what_is_ambiguous_is_not_guessed() {
    for (time, message) in [
        ("01/02/2030", "date_order"),
        ("13/01/30", "date_order"),
        ("47514.5", "days"),
        ("2.03001E+11", "a time"),
        ("2030-02-30", "a time"),
    ] {
        assert!(cause("", record(time)).contains(message), "{time}");
    }
    assert_eq!(utc(note_with("date_order = 'month_first'", record("01/02/30")).time), "2030-01-02 00:00:00");
    assert_eq!(utc(note_with("date_order = 'day_first'", record("01/02/2030")).time), "2030-02-01 00:00:00");
    assert!(cause("date_order = 'day_first'", record("01/31/2030")).contains("date_order"));
}

#[test]
fn a_time_without_a_zone_is_in_the_messages_and_else_in_the_sites() {
    let chicago = |record| utc(note_with("time_zone = 'America/Chicago'", record).time);
    for (local, time) in [
        ("2030-01-31 08:00", "2030-01-31 14:00:00"),
        ("2030-07-31 08:00", "2030-07-31 13:00:00"),
        ("2030-03-10 02:30", "2030-03-10 08:30:00"),
        ("2030-11-03 01:30", "2030-11-03 06:30:00"),
    ] {
        assert_eq!(chicago(record(local)), time);
    }
    let zoned = json!({"note_id": "n", "text": "", "time": "2030-01-31 08:00", "updated": "2030-01-31T09:00:00+01:00"});
    assert_eq!(chicago(zoned.to_string()), "2030-01-31 07:00:00");
}
