//! In each case, `¦` marks the sentence breaks.

use notepulse::text::LONGEST_SENTENCE;

use crate::support::SPLITTER;

fn sentences(text: &str) -> Vec<&str> {
    SPLITTER.split(text).into_iter().map(|sentence| &text[sentence.range]).collect()
}

#[track_caller]
fn check(cases: &[&str]) {
    let mut wrong = Vec::new();
    for case in cases.iter().flat_map(|case| [case.to_string(), case.replace('\n', "\r\n"), case.replace('\n', "\r")]) {
        let text = case.replace('¦', "");
        if sentences(&text) != case.split('¦').map(str::trim).collect::<Vec<_>>() {
            wrong.push(format!("{case:?} gave {:?}", sentences(&text)));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn abbreviations_and_doses() {
    check(&[
        "Seen by Dr. Ames and Mrs. J. Bell.¦ She is calm.",
        "Seen by Psych. & Soc. Work after lunch.¦ Takes olanzapine 5 mg p.o. q.h.s. for paranoia.",
        "Raise to 0.5 mg b.i.d.¦ Return in 2 wks.¦ I will call.",
        "Pt. denies pain, e.g. in the back, for approx. 3 days vs. last week.",
        "Pt. Reports pain.",
        "Has hepatitis C.¦ He is treated.",
        "Lithium level 0.8.¦ Dx F31.9.¦ Dose .5 mg.",
        "Write to a.b@example.org or see www.example.org/help.",
    ]);
}

#[test]
fn notes_in_one_case() {
    check(&[
        "pt is low.¦ denies si.¦ sleeping ok.¦ seen by dr. ames.",
        "on lithium 300 mg p.o. b.i.d. for mania.¦ took 5 mg.¦ denies tremor.",
        "PT CALM.¦ GAVE 5 MG. P.O. AT NOON.¦ NO SI.",
        "how is she?¦ better!¦ eating well",
    ]);
}

#[test]
fn no_space_after_the_stop() {
    check(&[
        "Denies paranoia.¦Insomnia persists.¦I will call.",
        "denies si.¦reports hi.¦quit in 2015.¦drinks now",
        "Denies A/V.¦Sleeps well.¦\"I am fine.\"",
    ]);
}

#[test]
fn quotes_doubt_and_trailing_off() {
    check(&[
        "He said, \"I am not sad.\"¦ Tearful at dinner.",
        "\"Leave me alone!\" he shouted at staff.",
        "Likely ?PTSD or (?) mania.",
        "Says he is... not sure...¦ Mood is low.",
    ]);
}

#[test]
fn lists() {
    check(&[
        "Plan:¦\n1. Start sertraline¦\n2. Call mother¦\n- labs¦\n* ecg¦\n• diet",
        "DIAGNOSES: 1. Depression.¦ 2. Bipolar type 2.¦ 3. Insomnia¦ 4. Pain",
        "Children: 2.¦ Lives alone.",
        "Problems¦ • insomnia¦ • worry",
    ]);
}

#[test]
fn forms() {
    check(&[
        "Suicidal ideation: No¦\nHallucinations:none¦\nInsomnia: Yes",
        "SI: denies¦\nhearing voices",
        "SI: No¦  HI: Yes,¦ Self harm: no",
        "Mood: sad¦ Affect: flat¦ Thought process: linear",
        "Suicide plan: overdose",
        "Any thoughts of suicide? No.¦ Any pain? Yes, in the back.",
        "Any thoughts of suicide?\nNo¦\nSuicidal ideation:\nDenied",
        "Any pain?¦\nNo SI today",
        "[x] Sadness¦ [ ] Worry¦\n☒ Insomnia¦ ☐ Nightmares",
        "Sadness [x]¦ Worry [ ]",
        "Suicidal ideation: [ ] Yes [x] No¦\nInsomnia?\n☒ Yes ☐ No",
    ]);
}

#[test]
fn wrapped_lines_are_joined_and_typed_lines_are_not() {
    check(&[
        "She has been low for some weeks and tells the nurse that she has no suicidal\nideation.¦ She eats well.",
        "he has been low for some weeks, and he tells the nurse that he has had no more\nSI since he turned \
         44, which his wife confirms, and she says that she herself is\n45. ¦she is sure.",
        "Denies thoughts of\nsuicide,\nhomicide or\nself-harm.",
        "no si¦\nhearing voices¦\nmood low",
        "MEDICATIONS¦\nsertraline¦\n\nALLERGIES¦\nnone known",
    ]);
}

#[test]
fn wrapping_at_any_usual_width_changes_no_sentence() {
    let prose = "The patient is a retired welder who was brought in by his daughter after he stopped eating and \
        began to give away his tools. He denies any thoughts of suicide but admits that he sees little point in \
        going on without Marta. Dr. Osei started mirtazapine 15 mg p.o. q.h.s. about three weeks ago without much \
        benefit so far. There is no history of mania, psychosis, heavy drinking or earlier admissions to any hospital. \
        His daughter has removed two rifles from the house and will stay with him until Tuesday at least.";
    for width in 60..=100 {
        let (mut wrapped, mut column) = (String::new(), 0);
        for word in prose.split(' ') {
            let fits = column + 1 + word.len() <= width;
            wrapped += if fits { " " } else { "\n" };
            wrapped += word;
            column = if fits { column + 1 } else { 0 } + word.len();
        }
        let unwrapped: Vec<String> = sentences(&wrapped).iter().map(|sentence| sentence.replace('\n', " ")).collect();
        assert_eq!(unwrapped, sentences(prose), "at {width} columns");
    }
}

#[test]
fn a_run_on_is_cut_at_a_clause_or_else_anywhere() {
    let text = "walked the hall and denies suicidal ideation ".repeat(200);
    assert!(sentences(&text).iter().skip(1).all(|piece| piece.starts_with("and denies")));
    let unbroken = "é".repeat(2 * LONGEST_SENTENCE + 1);
    assert_eq!(sentences(&unbroken).iter().map(|piece| piece.chars().count()).collect::<Vec<_>>(), [2000, 2000, 1]);
}

/// Large enough that looking back over the open sentence at each mark would never finish.
#[test]
fn marks_without_words_make_no_sentences_of_their_own() {
    for mark in [". ", "• ", "- . ", "? "] {
        let text = format!("Calm {} Slept.", mark.repeat(200_000));
        assert!(sentences(&text).len() <= 3 + text.chars().count() / (LONGEST_SENTENCE - 10), "{mark}");
    }
}
