//! Kinds of fault that users have reported against similar tools, each on many terms.
//! Those of sentence splitting are in `sentences.rs`, and run-ons in `extract.rs`.

use notepulse::event::Symptom;

use crate::support::{events, flags, symptoms};

const TERMS: [&str; 14] = [
    "paranoia",
    "insomnia",
    "anhedonia",
    "racing thoughts",
    "suicidal ideation",
    "hopelessness",
    "nightmares",
    "panic attacks",
    "self-harm",
    "irritability",
    "chest pain",
    "hallucinations",
    "homicidal ideation",
    "poor concentration",
];

/// Fills each `{flags}` of the frames with terms in turn, and expects those terms with those flags.
#[track_caller]
fn check(frames: &[&str]) {
    let slot = regex::Regex::new(r"\{(\w*)\}").unwrap();
    let mut wrong = Vec::new();
    for (frame, first) in frames.iter().flat_map(|frame| (0..TERMS.len()).map(move |first| (frame, first))) {
        let mut expected = Vec::new();
        let text = slot.replace_all(frame, |found: &regex::Captures| {
            let term = TERMS[(first + expected.len()) % TERMS.len()];
            expected.push((term.to_owned(), found[1].to_owned()));
            term
        });
        let describe = |symptom: Symptom| {
            let slice: String = text.chars().take(symptom.quote.end).skip(symptom.quote.start).collect();
            (slice, flags(&symptom))
        };
        let found: Vec<_> = symptoms(events(&text)).into_iter().map(describe).collect();
        if found != expected {
            wrong.push(format!("{text:?} gave {found:?}"));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn overlapping_cues_keep_a_denial() {
    check(&[
        "Today's screen is negative for {n}.",
        "The review was negative for {n} and {n}.",
        "He voices neither {n} nor {n}.",
    ]);
}

#[test]
fn an_answer_after_the_term_decides() {
    check(&["{n}: No\n{n}:none\n{}: Yes", "{}: yes\n{n}: denied", "{n}? No\n{}? Yes"]);
}

#[test]
fn a_denial_covers_its_whole_list_and_no_more() {
    check(&["Endorses {}. Denies {n}, {n} and {n}.", "Denies {n} but reports {}."]);
    for items in [3, 7, 13, 70] {
        check(&[&format!("He denies {}{{n}} or {{n}}. Reports {{}}.", "{n},   ".repeat(items))]);
    }
}

#[test]
fn a_claim_after_a_denial_stands() {
    check(&["Denies {n} and reports {}.", "He no longer denies {}."]);
}

#[test]
fn a_missing_space_ends_a_denial_too() {
    let found = symptoms(events("He denies poor   concentration, panic attacks or paranoia.Insomnia persists."));
    let found: Vec<_> = found.iter().map(|symptom| format!("{}|{}", symptom.quote.text, flags(symptom))).collect();
    assert_eq!(found, ["poor   concentration|n", "panic attacks|n", "paranoia|n", "Insomnia|"]);
}

#[test]
fn a_later_history_cue_or_the_present_illness_heading_makes_nothing_past() {
    check(&[
        "History of Present Illness:\nArrives with {} and has a history of {h}.",
        "HISTORY OF PRESENT ILLNESS: Reports {}.",
    ]);
}

#[test]
fn a_relatives_symptom_is_told_from_a_relatives_report() {
    check(&[
        "Her uncle lives with {o}. Her aunt says the patient has {}.",
        "His sister has {o}. Per his wife, he has {}.",
    ]);
}

#[test]
fn an_empty_section_does_not_swallow_the_next() {
    check(&["Family History:\nAssessment:\nOngoing {}.", "PAST PSYCHIATRIC HISTORY:\n\nCHIEF COMPLAINT: {}"]);
}

#[test]
fn offsets_hold_after_wide_characters_and_quotes() {
    check(&["Café visit → felt 😟 and reports {}.", "He told staff, \"I am not late.\" Reports {}."]);
}
