//! What holds for any text, on seeded random input.

use notepulse::Event;
use notepulse::event::Quote;
use notepulse::text::LONGEST_SENTENCE;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::support::{SPLITTER, events, read_json};

pub fn seeded(cases: u32) -> ProptestConfig {
    ProptestConfig { cases, rng_seed: RngSeed::Fixed(2027), failure_persistence: None, ..ProptestConfig::default() }
}

fn text() -> impl Strategy<Value = String> {
    let pieces = "Denies|denies|SI|insomnia|low mood|mother|no|Yes|Dr.|p.o.|mg|Plan|MSE|Mood|Family history|1.|2.|2)|10|\
        [x]|[ ]|☐|☒|•|-|.|.|...|…|?|!|:|:|,|\"|”|(|)| | | | |  |\t|\n|\n|\r\n|\n\n|\u{a0}|\u{2028}|\u{200b}|\0|é|e\u{301}|İ|ﬁ|😟|[SEP]";
    let piece = prop_oneof![
        60 => prop::sample::select(pieces.split('|').collect::<Vec<_>>()).prop_map(str::to_owned),
        4 => any::<char>().prop_map(String::from),
        1 => (1..600usize).prop_map(|count| "wörd ".repeat(count)),
    ];
    prop::collection::vec(piece, 0..80).prop_map(|pieces| pieces.concat())
}

proptest! {
    #![proptest_config(seeded(3000))]

    #[test]
    fn sentences_are_ordered_slices_that_lose_no_text(text in text()) {
        let mut end = 0;
        for sentence in SPLITTER.split(&text) {
            let words = &text[sentence.range.clone()];
            prop_assert!(text[end..sentence.range.start].trim().is_empty());
            prop_assert!(!words.is_empty() && words == words.trim() && words.chars().count() <= LONGEST_SENTENCE);
            end = sentence.range.end;
        }
        prop_assert!(text[end..].trim().is_empty());
    }

    #[test]
    fn a_damaged_note_is_read_or_rejected_without_being_quoted(at in 0..110usize, cut in 0..12usize, byte: u8) {
        let mut json = br#"{"note_id":"MARK","patient_id":"MARK","text":"MARK \u00e9","time":"2030-01-01T00:00:00Z","replaces":"MARK","x":["MARK"]}"#.to_vec();
        json.splice(at..(at + cut).min(json.len()), [byte]);
        if let Err(rejection) = read_json(&json) {
            prop_assert!(!rejection.detail.contains("MARK"));
        }
    }
}

proptest! {
    #![proptest_config(seeded(150))]

    #[test]
    fn every_quote_is_the_text_at_its_offsets(text in text()) {
        let points: Vec<char> = text.chars().collect();
        let is_exact = |quote: &Quote| quote.start < quote.end && String::from_iter(&points[quote.start..quote.end]) == quote.text;
        let mut ids = std::collections::HashSet::new();
        for event in events(&text) {
            prop_assert!(ids.insert(event.id().to_owned()));
            prop_assert_eq!(&serde_json::from_slice::<Event>(&event.to_json())?, &event);
            match event {
                Event::Symptom(symptom) => {
                    prop_assert!(is_exact(&symptom.quote) && symptom.cue.iter().all(|cue| is_exact(&cue.quote)));
                    prop_assert!(symptom.sentence.start <= symptom.quote.start && symptom.quote.end <= symptom.sentence.end);
                }
                Event::Sentiment(sentiment) => prop_assert!(is_exact(&sentiment.quote)),
                Event::Summary(summary) => {
                    prop_assert!(summary.active_symptoms.iter().all(|finding| is_exact(&finding.evidence)));
                    prop_assert!(summary.domains.values().flat_map(|domain| &domain.evidence).all(is_exact));
                }
                _ => prop_assert!(false, "an unknown event"),
            }
        }
    }
}
