//! Observations, RiskAssessments and Flags in FHIR R4, as NDJSON. See `docs/export.md`.

use std::io::{self, Write};

use serde_json::{Value, json};

use super::Ward;
use crate::event::{Alert, AlertKind, DomainSummary, Evidence, Priority, Risk, Summary, Symptom, Withdrawal};
use crate::labels::{Domain, Experiencer, in_words, name};

const HL7: &str = "http://terminology.hl7.org/CodeSystem";

/// Writes one resource a line.
pub fn write(ward: &Ward, mut out: impl Write) -> io::Result<()> {
    for patient in &ward.patients {
        let subject = match &patient.id {
            Some(id) => reference("Patient", id),
            None => json!({"type": "Patient", "display": "Unnamed patient"}),
        };
        let mut put = |mut resource: Value| {
            resource["subject"] = subject.clone();
            tidy(&mut resource);
            writeln!(out, "{resource}")
        };
        for note in &patient.notes {
            note.symptoms.iter().map(mention).try_for_each(&mut put)?;
            note.summary.domains.iter().filter_map(|domain| sentiment(&note.summary, domain)).try_for_each(&mut put)?;
        }
        let void = |Risk { header, .. }: &Risk| json!({"resourceType": "RiskAssessment", "id": header.event_id, "status": "entered-in-error"});
        patient.void_risks.iter().map(void).try_for_each(&mut put)?;
        patient.risks.iter().map(assessment).try_for_each(&mut put)?;
        patient.alerts.iter().map(|(alert, reason)| flag(alert, *reason)).try_for_each(&mut put)?;
    }
    out.flush()
}

fn mention(symptom: &Symptom) -> Value {
    let mut code = own_code("concept", &symptom.concept);
    // Readers take a standard code for a finding that the patient has, whatever else the resource says.
    if let (Value::Array(codings), true) = (&mut code["coding"], symptom.attributes().is_active()) {
        let hpo = symptom.codes.iter().filter(|code| code.system == "HPO");
        codings.extend(hpo.map(|code| json!({"system": "http://human-phenotype-ontology.org", "code": code.code})));
    }
    let component = |kind: &str, value: String| {
        let value = own_code(kind, &value);
        json!({"code": own_code("attribute", kind), "valueCodeableConcept": value})
    };
    let mut resource = observation(&symptom.header.event_id, &symptom.header, code, &symptom.quote.text);
    resource["valueCodeableConcept"] = own_code("status", &name(symptom.status));
    resource["valueCodeableConcept"]["text"] = symptom.attributes().to_string().into();
    resource["focus"] =
        json!((symptom.experiencer == Experiencer::Other).then(|| [json!({"display": "Another person"})]));
    resource["component"] = json!([
        component("temporality", name(symptom.temporality)),
        component("experiencer", name(symptom.experiencer)),
        {"code": own_code("attribute", "confidence"), "valueQuantity": {"value": decimal(symptom.confidence)}},
    ]);
    resource
}

fn sentiment(summary: &Summary, (domain, tally): (&Domain, &DomainSummary)) -> Option<Value> {
    let (id, words) = (format!("{}-{}", summary.header.event_id, *domain as u8), tally.evidence.as_ref());
    let mut resource =
        observation(&id, &summary.header, own_code("domain", &name(domain)), words.map_or("", |it| &it.text));
    resource["code"]["text"] = format!("Sentiment of {}, from -1 to 1", in_words(domain)).into();
    resource["valueQuantity"] = json!({"value": decimal(tally.score?)});
    Some(resource)
}

fn observation(id: &str, header: &crate::event::Header, code: Value, words: &str) -> Value {
    json!({
        "resourceType": "Observation",
        "id": id,
        // No person has confirmed it.
        "status": "preliminary",
        "code": code,
        "encounter": header.encounter_id.as_ref().map(|id| reference("Encounter", id)),
        "effectiveDateTime": header.time,
        "method": {"text": format!("notepulse {}", header.model)},
        "note": [{"text": markdown(words)}],
        "derivedFrom": [reference("DocumentReference", &header.note_id)],
    })
}

fn assessment(Risk { header, assessment, .. }: &Risk) -> Value {
    let scale = if assessment.probability.is_some() { "a model fitted at the site" } else { "an uncalibrated index" };
    let mut notes: Vec<&str> = assessment.factors.iter().flat_map(|it| &it.evidence).map(|it| &*it.note_id).collect();
    notes.sort_unstable();
    notes.dedup();
    let factors = assessment.factors.iter().map(|factor| {
        let text = format!("{}: {:+}. {}", factor.label, factor.contribution, quoted(&factor.evidence));
        json!({"text": markdown(&text)})
    });
    json!({
        "resourceType": "RiskAssessment",
        "id": header.event_id,
        "status": "preliminary",
        "method": {"text": format!("notepulse {}", header.model)},
        "occurrenceDateTime": assessment.as_of,
        "basis": notes.into_iter().map(|id| reference("DocumentReference", id)).collect::<Vec<_>>(),
        "prediction": [{
            "outcome": {"text": "Readmission within 30 days of discharge"},
            "probabilityDecimal": assessment.probability.map(|_| assessment.score),
            "qualitativeRisk": {"coding": [{"system": format!("{HL7}/risk-probability"), "code": name(assessment.tier)}]},
            "rationale": format!("Score {} of 100, by {scale}", assessment.score),
        }],
        "note": factors.collect::<Vec<_>>(),
    })
}

fn flag(alert: &Alert, withdrawal: Option<Withdrawal>) -> Value {
    let status = match withdrawal {
        None => "active",
        Some(Withdrawal::Retracted | Withdrawal::Amended) => "entered-in-error",
        Some(_) => "inactive",
    };
    let category = if alert.kind == AlertKind::ReadmissionRisk { "clinical" } else { "safety" };
    let priority = if alert.priority == Priority::Urgent { "PH" } else { "PM" };
    let mut code = own_code("alert", &name(alert.kind));
    let mark = if alert.backfill { ", backfill" } else { "" };
    code["text"] = format!("{} ({}{mark}). {}", in_words(alert.kind), alert.rule, quoted(&alert.evidence)).into();
    let detail = alert.note_id.as_ref().map(|id| {
        let note = reference("DocumentReference", id);
        json!({"url": "http://hl7.org/fhir/StructureDefinition/flag-detail", "valueReference": note})
    });
    json!({
        "resourceType": "Flag",
        "id": alert.alert_id,
        "extension": [
            {
                "url": "http://hl7.org/fhir/StructureDefinition/flag-priority",
                "valueCodeableConcept": {
                    "coding": [{"system": "http://hl7.org/fhir/flag-priority-code", "code": priority}],
                },
            },
            detail,
        ],
        "status": status,
        "category": [{"coding": [{"system": format!("{HL7}/flag-category"), "code": category}]}],
        "code": code,
        "period": {"start": alert.header.time},
        "encounter": alert.encounter_id.as_ref().map(|id| reference("Encounter", id)),
    })
}

/// By identifier, since our ids are not those of any FHIR server.
fn reference(kind: &str, id: &str) -> Value {
    // What came in as FHIR goes by its address.
    let is_address = id.split_once('/').is_some_and(|(own, id)| {
        own == kind && (1..=64).contains(&id.len()) && id.chars().all(|c| c.is_ascii_alphanumeric() || "-.".contains(c))
    });
    if is_address { json!({"type": kind, "reference": id}) } else { json!({"type": kind, "identifier": {"value": id}}) }
}

fn own_code(system: &str, code: &str) -> Value {
    json!({"coding": [{"system": format!("urn:notepulse:{system}"), "code": code}], "text": code.replace('_', " ")})
}

fn quoted(evidence: &[Evidence]) -> String {
    evidence.iter().map(|it| format!("“{}”", it.quote.text)).collect::<Vec<_>>().join(" ")
}

/// With its own digits, not those of the nearest `f64`.
fn decimal(value: f32) -> Value {
    value.to_string().parse().unwrap_or_default()
}

/// An annotation is Markdown, where a note's words must not become links, images or HTML.
fn markdown(text: &str) -> String {
    let mut escaped = String::new();
    for character in text.split_whitespace().collect::<Vec<_>>().join(" ").chars() {
        let is_markup = "\\`*_[]<>&#~|@".contains(character) || escaped.is_empty() && "+-".contains(character);
        escaped.extend(is_markup.then_some('\\').into_iter().chain([character]));
    }
    escaped.replace("://", "\\://").replace("www.", "www\\.")
}

/// FHIR allows no null, nothing empty, and no control character. Returns whether anything is left.
fn tidy(value: &mut Value) -> bool {
    match value {
        Value::Null => false,
        Value::String(text) => {
            *text = text.replace(char::is_control, " ").trim().to_owned();
            !text.is_empty()
        }
        Value::Array(items) => {
            items.retain_mut(tidy);
            !items.is_empty()
        }
        Value::Object(fields) => {
            fields.retain(|_, field| tidy(field));
            !fields.is_empty()
        }
        Value::Bool(_) | Value::Number(_) => true,
    }
}
