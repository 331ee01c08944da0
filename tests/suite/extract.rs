//! The shipped model and rules, through the library.

use notepulse::event::{NoteState, Symptom};
use notepulse::extract::{Job, LARGEST_SUMMARY, Pool};
use notepulse::intake::{Item, Outcome, Reason};
use notepulse::labels::Domain;
use notepulse::{Event, Note};

use crate::support::{events, events_of, extractor, flags, summary, symptoms};

/// Checks the mentions of each text, written as their words and the flags of the corpus markup.
#[track_caller]
fn check(cases: &[(&str, &[&str])]) {
    let describe =
        |symptom: Symptom| format!("{}|{}", symptom.quote.text, flags(&symptom)).trim_end_matches('|').to_owned();
    let mut wrong = Vec::new();
    for (text, expected) in cases {
        let found: Vec<String> = symptoms(events(text)).into_iter().map(describe).collect();
        if found != *expected {
            wrong.push(format!("{text:?} gave {found:?}"));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn status_time_and_person() {
    check(&[
        ("Family history: Depression.\nAssessment:\nOngoing paranoia.", &["Depression|o", "paranoia"]),
        ("Return if hallucinations occur. Rule out PTSD.", &["hallucinations|c", "PTSD|u"]),
    ]);
}

#[test]
fn forms() {
    check(&[
        (
            "Suicidal ideation: No\nHallucinations:none\nInsomnia: Yes",
            &["Suicidal ideation|n", "Hallucinations|n", "Insomnia"],
        ),
        ("☒Suicidal ideation ☐Insomnia", &["Suicidal ideation", "Insomnia|n"]),
        ("Suicidal ideation: [x] Yes [ ] No\nInsomnia: ☐ Yes ☒ No", &["Suicidal ideation", "Insomnia|n"]),
        ("Suicidal ideation: Yes [x] No [ ]\nInsomnia: Yes [ ] No [x]", &["Suicidal ideation", "Insomnia|n"]),
        ("Suicidal ideation (past month): [x] Yes [ ] No [ ] Unknown", &["Suicidal ideation"]),
        ("Suicidal ideation:\nDenied", &["Suicidal ideation|n"]),
        (
            "Denies:\n- insomnia\n- paranoia\nReports:\n- suicidal ideation",
            &["insomnia|n", "paranoia|n", "suicidal ideation"],
        ),
    ]);
}

#[test]
fn what_a_relative_reports_is_the_patients() {
    check(&[
        (
            "Her uncle struggled with his hallucinations. Her aunt says the patient has insomnia.",
            &["hallucinations|o", "insomnia"],
        ),
        ("Mother reports that the patient is suicidal.", &["suicidal"]),
        ("His wife says he wants to die.", &["wants to die"]),
        ("Her aunt says the patient is suicidal.", &["suicidal"]),
        ("He threatened to kill himself.", &["threatened to kill himself"]),
        ("Mother says he threatened to kill himself.", &["threatened to kill himself"]),
        ("Her brother is suicidal.", &["suicidal|o"]),
        ("He says his mother has depression.", &["depression|o"]),
    ]);
}

#[test]
fn a_warning_in_a_few_words_is_active() {
    for form in ["_", "+_", "Reports _.", "Endorses _", "Pt has _", "_: Yes", "Problems:\n- _", "1. _", "CC: _"] {
        for term in ["SI", "suicidal ideation", "suicidal thoughts", "homicidal ideation", "self-harm"] {
            let text = form.replace('_', term);
            assert!(summary(&events(&text)).active_symptoms.iter().any(|finding| finding.group == "safety"), "{text}");
        }
    }
}

#[test]
fn a_denial_that_is_not_of_the_warning_leaves_it_standing() {
    for text in [
        "Hallucinations denied, wants to die.",
        "Pt neither confirms nor denies suicidal ideation.",
        "Has not yet denied SI.",
        "Denies pain and wants to die.",
        "No nausea, wants to kill himself.",
        "Denies voices and wishes she were dead.",
    ] {
        let is_warning = |symptom: &Symptom| symptom.group == "safety" && symptom.attributes().may_be_active();
        assert!(symptoms(events(text)).iter().any(is_warning), "{text}");
    }
}

#[test]
fn symbols_and_accents_hide_no_word_and_move_no_offset() {
    check(&[
        ("Café visit → felt 😟 and reports anhedonia😟.", &["anhedonia"]),
        ("Reports in\u{ad}somnia.", &["in\u{ad}somnia"]),
    ]);
}

#[test]
fn the_cue_is_named() {
    let cue = symptoms(events("Café. He denies insomnia.")).remove(0).cue.unwrap();
    assert_eq!((cue.rule.as_str(), cue.quote.text.as_str(), cue.quote.start), ("denial", "denies", 9));
    assert_eq!(symptoms(events("No visitors came, but he has insomnia."))[0].cue, None);
}

#[test]
fn a_warning_is_found_wherever_it_lies_in_a_run_on() {
    let filler = "attended group and ate lunch then walked the hall and ";
    for before in (0..45).chain([400]) {
        let text = format!("{}finally disclosed suicidal ideation and {}", filler.repeat(before), filler.repeat(2));
        let events = events(&text);
        let found = &summary(&events).active_symptoms;
        assert!(found.iter().any(|finding| finding.concept == "suicidal_ideation"), "after {before} clauses");
        assert!(found[0].evidence.text.contains("suicidal ideation"));
    }
}

#[test]
fn the_summary_sums_up() {
    let events =
        events("Reports insomnia and suicidal ideation. Denies paranoia. Rule out PTSD. He was fired from his job.");
    let summary = summary(&events);
    let active: Vec<_> = summary.active_symptoms.iter().map(|finding| finding.concept.as_str()).collect();
    assert_eq!(active, ["suicidal_ideation", "insomnia"]);
    assert_eq!(summary.active_symptoms[0].event_id, events[1].id());
    assert_eq!(
        (summary.possible_symptoms[0].concept.as_str(), &summary.denied_concepts[..]),
        ("ptsd", &["paranoia".to_owned()][..])
    );
    let counts = summary.counts;
    assert_eq!((counts.words, counts.sentences, counts.symptoms, counts.active_symptoms), (16, 4, 4, 2));
    let work = &summary.domains[&Domain::Occupation];
    assert_eq!((work.tally.negative, work.score), (1, Some(-1.0)));
    assert_eq!(work.evidence.as_ref().unwrap().text, "He was fired from his job.");
    assert_eq!(
        (summary.domains.len(), summary.domains[&Domain::Appearance].score, summary.truncated),
        (7, None, false)
    );
}

#[test]
fn a_full_summary_is_cut_but_keeps_the_last_warning() {
    let events = events(
        &("Reports insomnia. ".repeat(300)
            + &"Reports suicidal ideation. ".repeat(400)
            + "Reports homicidal ideation."),
    );
    let summary = summary(&events);
    assert!(summary.truncated && summary.counts.active_symptoms == 701);
    assert!((LARGEST_SUMMARY - 1000..=LARGEST_SUMMARY).contains(&events.last().unwrap().to_json().len()));
    assert_eq!(summary.active_symptoms[1].concept, "homicidal_ideation");
}

#[test]
fn an_empty_note_has_a_summary() {
    let events = events(" \n");
    assert_eq!((events.len(), summary(&events).state), (1, NoteState::Active));
}

#[test]
fn ids_follow_the_version_of_a_note_but_not_its_arrival() {
    let id = |change: fn(&mut Note)| {
        let mut note = Note::new("ab", "c", "Calm.");
        change(&mut note);
        summary(&events_of(&note)).header.summary_id.clone()
    };
    assert_eq!(id(|_| {}), id(|note| note.received = "2030-01-01T00:00:00Z".parse().ok()));
    let ids = std::collections::HashSet::from([
        id(|_| {}),
        id(|note| *note = Note::new("a", "bc", "Calm.")),
        id(|note| note.patient_id = None),
        id(|note| note.text.push('!')),
        id(|note| note.updated = "2030-01-01T00:00:00Z".parse().ok()),
        id(|note| note.time = "2030-01-01T00:00:00Z".parse().ok()),
        id(|note| note.retracted = true),
    ]);
    assert_eq!(ids.len(), 7);
}

#[test]
fn retractions_and_replacements() {
    let states = |note: &Note| -> Vec<_> {
        let summaries =
            events_of(note).into_iter().filter_map(|e| if let Event::Summary(s) = e { Some(s) } else { None });
        summaries.map(|summary| (summary.header.note_id, summary.state, summary.counts.symptoms)).collect()
    };
    let mut note = Note::new("new", "p", "Reports insomnia.");
    note.replaces = Some("old".into());
    assert_eq!(states(&note), [("old".into(), NoteState::Retracted, 0), ("new".into(), NoteState::Active, 1)]);
    note.replaces = Some("new".into());
    assert_eq!(states(&note), [("new".into(), NoteState::Active, 1)]);
    note.retracted = true;
    assert_eq!(states(&note), [("new".into(), NoteState::Retracted, 0)]);
}

#[test]
fn notes_extracted_together_give_the_same_events() {
    let notes = ["Reports insomnia. Denies SI.", "", "Tearful and withdrawn since her mother died."]
        .map(|text| Note::new("n", "p", text));
    assert_eq!(extractor(None).unwrap().extract_all(&notes).unwrap(), notes.iter().map(events_of).collect::<Vec<_>>());
}

#[test]
fn a_panic_in_reading_costs_one_input_and_no_panic_is_quoted() {
    struct Broken {
        is_in_reading: bool,
    }
    impl Job for Broken {
        type Output = Outcome<Event>;
        fn read(&self) -> Outcome<Item> {
            if self.is_in_reading { panic!("CANARY") } else { Outcome::default() }
        }
        fn finish(self, events: Outcome<Event>) -> Self::Output {
            if self.is_in_reading { events } else { panic!("CANARY") }
        }
    }
    let pool = Pool::start(extractor(None).unwrap()).unwrap();
    pool.submit(Broken { is_in_reading: true });
    let rejection = pool.outputs().recv().unwrap().unwrap().into_result().unwrap_err();
    assert_eq!((rejection.reason, &*rejection.detail), (Reason::ProcessingFailed, "reading it failed"));
    pool.submit(Broken { is_in_reading: false });
    assert_eq!(pool.outputs().recv().unwrap().err().unwrap().to_string(), "inference failed: a worker panicked");
}
