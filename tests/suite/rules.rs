//! A site's own rules.

use notepulse::Note;
use notepulse::labels::Status;

use crate::support::{events, extractor, folder_with, notepulse, run, symptoms};

#[test]
fn a_sites_cues_and_codes_win_over_the_model_and_change_the_version() {
    let cues = "[[cue]]\nid = 'teaching'\nposition = 'before'\nstatus = 'hypothetical'\nphrases = ['asked about']\n\
        [[cue]]\nid = 'denial'\nposition = 'before'\nphrases = []";
    let concepts = "[[concept]]\nid = 'insomnia'\ncodes = [{ system = 'local', code = '7' }]";
    let folder = folder_with(&[("cues.toml", cues.as_bytes()), ("concepts.toml", concepts.as_bytes())]);
    let text = "She ASKED  about insomnia, but has paranoia. Denies anhedonia.";
    let found = symptoms(extractor(Some(folder.path())).unwrap().extract(&Note::new("n", "p", text)).unwrap());
    let decisions: Vec<_> = found.iter().map(|s| (s.status, s.cue.as_ref().map(|cue| cue.rule.as_str()))).collect();
    assert_eq!(decisions, [(Status::Hypothetical, Some("teaching")), (Status::Present, None), (Status::Absent, None)]);
    assert_eq!((found[0].group.as_str(), found[0].codes.last().unwrap().code.as_str()), ("neurovegetative", "7"));
    assert_ne!(found[0].header.model, events(text)[0].note_header().unwrap().model);
}

#[test]
fn a_sites_abbreviations_and_headings_add_to_the_built_in_ones() {
    let folder = folder_with(&[
        ("abbreviations.toml", "\u{feff}before_name = ['Bldg.']\r\n".as_bytes()),
        ("sections.toml", b"[[section]]\nid = 'family_history'\nheadings = ['Kin']"),
    ]);
    let ran =
        run(notepulse(&["split", "--rules"]).arg(folder.path()), "kin: In Bldg. Four with Dr. Ames.\nPlan: Wait.");
    let sections: Vec<_> =
        ran.json()[0]["sentences"].as_array().unwrap().iter().map(|s| s["section"].clone()).collect();
    assert_eq!(sections, ["family_history", "plan"]);
}

#[test]
fn faults_in_rules_are_named() {
    for (name, content, message) in [
        ("cue.toml", "", "cue.toml is not a rule file"),
        ("notes.txt", "", "holds no rule file"),
        ("sections.toml", "[[section]]\nid = 'x'\nheading = ['X']", "unknown field `heading`"),
        ("sentences.toml", "\nstarters = [", "sentences.toml:2"),
        ("cues.toml", "[[cue]]\nid = 'x'\nposition = 'before'\nphrases = ['y']", "`x` sets no status"),
        ("cues.toml", "terminators = [' ']", "has an empty phrase"),
        ("concepts.toml", "[[concept]]\nid = 'insomina'\ngroup = 'sleep'", "no concept `insomina`"),
    ] {
        let error = extractor(Some(folder_with(&[(name, content.as_bytes())]).path())).err().unwrap().to_string();
        assert!(error.contains(message), "{error}");
    }
}
