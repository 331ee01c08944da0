use crate::support::{notepulse, run};

#[test]
fn one_patient_recovers_one_declines_and_the_report_is_named() {
    let folder = tempfile::tempdir().unwrap();
    let ran = run(notepulse(&["demo"]).current_dir(&folder), "");
    assert_eq!((ran.status, ran.stderr.as_str()), (0, ""));
    let tiers = |patient: &str| {
        let row =
            regex::Regex::new(&format!(r"{patient} +\w+ (?:note|nursing|summary) .*\d (low|moderate|high)")).unwrap();
        let mut tiers: Vec<_> = row.captures_iter(&ran.stdout).map(|found| found[1].to_owned()).collect();
        tiers.dedup();
        tiers
    };
    assert_eq!(tiers("Imogen Farrow"), ["high", "moderate", "low"]);
    assert_eq!(tiers("Tobias Nakamura"), ["low", "moderate", "high"]);
    assert_eq!(ran.stdout.matches("ALERT suicide risk, urgent").count(), 2, "the copied sentence alerts once");
    assert!(ran.stdout.contains("ALERT violence risk") && ran.stdout.contains("alert withdrawn: retracted"));
    let report = std::fs::read_to_string(ran.stdout.trim_end().rsplit(": ").next().unwrap()).unwrap();
    assert!(
        report.find("Tobias Nakamura") < report.find("Imogen Farrow") && report.contains("looking forward to working")
    );
}
