//! What holds in every format, on seeded random input.

use std::sync::LazyLock;

use notepulse::Event;
use notepulse::intake::{Intake, Item};
use proptest::prelude::*;
use serde_json::{Value, json};

use super::{intake, wrappers};
use crate::properties::seeded;
use crate::support::{events_of, folder_with, notepulse, run};

static INTAKE: LazyLock<Intake> = LazyLock::new(|| intake(""));

const NOTE: &str = "History of Present Illness:\n\
    Café owner who says “I want to die” & can't sleep. Denies hallucinations. Mood 3\\10 😟.\n\
    Lost his job and drinks daily; ate <50% of meals.\n\
    \n\
    Family History:\n\
    Mother had depression.\n\
    \n\
    Denies:\n\
    - paranoia\n\
    - homicidal ideation";

/// Lines of words, since markup keeps neither runs of spaces nor of empty lines.
fn text() -> impl Strategy<Value = String> {
    let signs =
        r#"insomnia denies SI mood 3\10 \ \\ \.br\ \F\ | ^ ~ & &amp; < > <b " "" ' { } {\b , ; : é ☐ 😟 MSH OBX|1 -"#;
    let word = prop_oneof![8 => prop::sample::select(signs.split(' ').collect::<Vec<_>>()).prop_map(str::to_owned), 1 => "[a-z\u{a1}-\u{17f}]{1,9}"];
    let line =
        prop::collection::vec(word, 0..9).prop_map(|words| format!("Note {}", words.join(" ")).trim().to_owned());
    prop::collection::vec(line, 1..6).prop_map(|lines| lines.join("\n"))
}

#[test]
fn one_note_gives_the_same_findings_in_every_format() {
    let mut files = wrappers::all(NOTE);
    files.extend([("text", NOTE.into()), ("RTF", wrappers::rtf(NOTE).into()), ("HTML", wrappers::markup(NOTE).into())]);
    let folder = folder_with(&files.iter().map(|(name, bytes)| (*name, &bytes[..])).collect::<Vec<_>>());
    let ran = run(&mut notepulse(&["annotate", folder.path().to_str().unwrap()]), "");
    assert_eq!(ran.status, 0, "{}", ran.stderr);
    let fields =
        ["type", "start", "end", "text", "concept", "status", "temporality", "experiencer", "polarity", "section"];
    let events = ran.json();
    let notes = events.split_inclusive(|event| event["type"] == "summary");
    let findings: Vec<Vec<Value>> =
        notes.map(|events| events.iter().map(|event| json!(fields.map(|name| &event[name]))).collect()).collect();
    assert_eq!(findings.len(), files.len());
    assert!(findings.iter().all(|found| *found == findings[0]));
    let has = |kind: &str, field: &str, value: &str| {
        events.iter().any(|event| event["type"] == kind && event[field] == value)
    };
    assert!(has("symptom", "concept", "suicidal_ideation") && has("symptom", "experiencer", "other"));
    assert!(has("sentiment", "polarity", "negative"));
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn text_survives_every_format(text in text()) {
        for (format, bytes) in wrappers::all(&text) {
            let read = INTAKE.read_record(None, Some(&bytes)).into_result();
            prop_assert!(matches!(read.as_deref(), Ok([Item::Note(note)]) if note.text == text), "{format}");
        }
    }

    #[test]
    fn a_damaged_record_has_an_outcome_that_does_not_quote_it(at: prop::sample::Index, cut in 0..12usize, byte: u8) {
        for (format, mut bytes) in wrappers::all("MARK é MARK\nMARK") {
            let at = at.index(bytes.len());
            bytes.splice(at..(at + cut).min(bytes.len()), [byte]);
            let read = INTAKE.read_record(None, Some(&bytes));
            prop_assert!(read.items.len() + read.skips.len() + read.rejections.len() > 0, "{format}");
            prop_assert!(read.rejections.iter().all(|it| !it.detail.contains("MARK") && !it.detail.contains("p1")), "{format}");
        }
    }
}

proptest! {
    #![proptest_config(seeded(42))]

    #[test]
    fn offsets_point_into_the_text_that_was_sent(text in text(), format: prop::sample::Index) {
        let text = format!("{text}\nReports insomnia.");
        let (_, bytes) = format.get(&wrappers::all(&text)).clone();
        let Some(Item::Note(note)) = INTAKE.read_record(None, Some(&bytes)).items.pop() else { panic!("no note") };
        let points: Vec<char> = text.chars().collect();
        let quotes = events_of(&note).into_iter().filter_map(|event| match event {
            Event::Symptom(symptom) => Some(symptom.quote),
            Event::Sentiment(sentiment) => Some(sentiment.quote),
            _ => None,
        });
        let quotes: Vec<_> = quotes.collect();
        prop_assert!(!quotes.is_empty());
        prop_assert!(quotes.iter().all(|quote| String::from_iter(&points[quote.start..quote.end]) == quote.text));
    }
}
