//! Tasks with pre-annotations for Label Studio, and the labelling interface that shows them.

use std::collections::BTreeSet;

use serde::Serialize;
use serde_json::{Value, json};

use super::NoteEvents;
use crate::event::Quote;
use crate::intake::{Reason, Rejection};
use crate::labels::{Domain, Experiencer, Polarity, Status, Temporality, name};
use crate::rules::Rules;

/// The task for one note. It holds the note's text and id, but not its patient's.
pub fn task(NoteEvents { summary, symptoms, sentiments }: &NoteEvents) -> Result<Value, Rejection> {
    let no_text = || Rejection::new(Reason::MissingField, "the summary has no text; use `annotate --with-text`");
    let text = summary.text.as_ref().ok_or_else(no_text)?;
    if (symptoms.len(), sentiments.len()) != (summary.counts.symptoms, summary.counts.sentiments) {
        return Err(Rejection::new(
            Reason::InvalidField,
            "the events before this summary are not those that it counts",
        ));
    }
    let mut result = Vec::new();
    for symptom in symptoms {
        let choices = [
            ("status", name(symptom.status)),
            ("temporality", name(symptom.temporality)),
            ("experiencer", name(symptom.experiencer)),
        ];
        let label = ("concept", symptom.concept.clone());
        result.extend(region(&symptom.header.event_id, &symptom.quote, symptom.confidence, label, &choices));
    }
    for sentiment in sentiments {
        let (label, choices) = (("domain", name(sentiment.domain)), [("polarity", name(sentiment.polarity))]);
        result.extend(region(&sentiment.header.event_id, &sentiment.quote, sentiment.confidence, label, &choices));
    }
    Ok(json!({
        "data": {"text": shown(text), "note_id": summary.header.note_id},
        "predictions": [{"model_version": summary.header.model, "result": result}],
    }))
}

/// A browser counts CR LF as one character, which would shift every later offset. This keeps the length.
fn shown(text: &str) -> String {
    text.replace("\r\n", " \n").replace('\r', "\n")
}

fn region(id: &str, quote: &Quote, score: f32, label: (&str, String), choices: &[(&str, String)]) -> Vec<Value> {
    let item = |kind: &str, (control, value): &(&str, String)| {
        let value = json!({"start": quote.start, "end": quote.end, "text": shown(&quote.text), kind: [value]});
        json!({"id": id, "from_name": control, "to_name": "text", "type": kind, "score": score, "value": value})
    };
    [item("labels", &label)].into_iter().chain(choices.iter().map(|choice| item("choices", choice))).collect()
}

/// The XML for a project's labelling interface.
pub fn interface(rules: &Rules) -> String {
    fn options(tag: &str, values: impl IntoIterator<Item = impl Serialize>) -> String {
        let escaped = |value| name(value).replace('&', "&amp;").replace('<', "&lt;").replace('"', "&quot;");
        values.into_iter().map(|value| format!("    <{tag} value=\"{}\"/>\n", escaped(value))).collect()
    }
    let labels =
        |name: &str, options: String| format!("  <Labels name=\"{name}\" toName=\"text\">\n{options}  </Labels>\n");
    let choices = |name: &str, of: &str, options: String| {
        let shown =
            format!("perRegion=\"true\" showInline=\"true\" visibleWhen=\"region-selected\" whenTagName=\"{of}\"");
        format!("  <Choices name=\"{name}\" toName=\"text\" {shown}>\n{options}  </Choices>\n")
    };
    let concepts: BTreeSet<_> = rules.concepts.iter().flat_map(|file| &file.concept).map(|entry| &entry.id).collect();
    let statuses = [Status::Present, Status::Absent, Status::Possible, Status::Hypothetical];
    [
        "<View>\n  <Style>.htx-text { white-space: pre-wrap; }</Style>\n".to_owned(),
        "  <Filter name=\"filter\" toName=\"concept\" minlength=\"1\"/>\n".to_owned(),
        labels("concept", options("Label", concepts)),
        labels("domain", options("Label", Domain::ALL)),
        choices("status", "concept", options("Choice", statuses)),
        choices("temporality", "concept", options("Choice", [Temporality::Current, Temporality::Past])),
        choices("experiencer", "concept", options("Choice", [Experiencer::Patient, Experiencer::Other])),
        choices("polarity", "domain", options("Choice", Polarity::ALL)),
        "  <Text name=\"text\" value=\"$text\"/>\n</View>\n".to_owned(),
    ]
    .concat()
}
