use crate::support::SPLITTER;

#[track_caller]
fn check(text: &str, expected: &str) {
    let sections: Vec<&str> = SPLITTER.split(text).iter().map(|sentence| sentence.section.unwrap_or("-")).collect();
    assert_eq!(sections.join(" "), expected);
}

#[test]
fn run_in_and_stand_alone_headings_in_any_style() {
    check(
        "Seen today.\nHPI: Low. Tired.\nrisk assessment\nLow risk.",
        "- present_illness present_illness risk_assessment risk_assessment",
    );
    for heading in
        ["## Substance Use", "**Substance use:**", "3. SUBSTANCE  USE:", "IV. Substance use", "[Substance use]"]
    {
        check(&format!("{heading}\nDrinks daily."), "substance_use substance_use");
    }
    check("Family psychiatric history (per aunt): Unknown.", "family_psychiatric_history");
    check("Family history - father drank", "family_history");
    check("Eats well. SOCIAL HISTORY: Single. PLAN: Admit.", "- social_history plan");
}

#[test]
fn an_empty_section_does_not_swallow_the_next_heading() {
    check("Family History:\nAssessment:\nOngoing paranoia.", "family_history assessment assessment");
}

#[test]
fn an_item_holds_for_its_line() {
    check(
        "MSE\nMood: low. Tearful.\nCooperative.\nInsight: fair",
        "mental_status mental_status.mood mental_status.mood mental_status mental_status.insight_and_judgment",
    );
}

#[test]
fn family_history_does_not_spill_onto_the_patient() {
    check("FH: mother depressed\n\nwants to die", "family_history -");
    check("FAMILY HISTORY: None.\nTRIGGERS: Wants to die.", "family_history -");
    check("FH: see below\nMaternal aunt: depressed", "family_history family_history");
    check("FAMILY HISTORY:\nAunt drank.\nTRIGGERS: Wants to die.", "family_history family_history other");
    check("FH: mother depressed\nSI: yes, with a plan", "family_history -");
    check("FH: mother depressed\nMood: low\nwants to die", "family_history mental_status.mood -");
    check("FAMILY HISTORY:\nMOTHER: Depressed.\n\nFather drank.", "family_history family_history family_history");
}

#[test]
fn prompts_and_prose_are_no_headings() {
    check("RISK ASSESSMENT:\nPlan: overdose\n\nPlan: admit", "risk_assessment risk_assessment plan");
    check("ROS:\nPSYCHIATRIC: Low.\nSleep: poor", "review_of_systems review_of_systems review_of_systems");
    check("Plan:\n- medications\n- call at 10:30", "plan plan plan");
    check("Denies any intent or\nplan\nFamily history is unknown.", "- -");
}
