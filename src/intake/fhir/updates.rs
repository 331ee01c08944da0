//! Encounters from Encounter; deaths and merges from Patient.

use serde_json::Value;

use super::{Resource, codes, list, text};
use crate::News;
use crate::event::{Disposition, EncounterClass, Visit};
use crate::intake::{Reading, Reason, Rejection};

pub(super) fn read_encounter(resource: &Resource, reading: &mut Reading) -> Result<(), Rejection> {
    let updated = resource.time("meta.lastUpdated")?;
    let visit = match text(resource.get("status")) {
        "planned" => return Ok(()),
        "cancelled" | "entered-in-error" => Visit { retracted: true, ..Visit::default() },
        "arrived" | "triaged" | "in-progress" | "onleave" => {
            // Without a version's time, an old copy that comes late would take back the discharge.
            Visit { discharged: None, disposition: None, discharge_cancelled: updated.is_some(), ..visit(resource)? }
        }
        "finished" => visit(resource).map(|visit| Visit { discharged: visit.discharged.or(updated), ..visit })?,
        _ => visit(resource)?,
    };
    let id = resource.own_id()?.ok_or_else(|| Rejection::missing("id"))?;
    let no_patient = || Rejection::new(Reason::MissingPatient, "`subject` names no patient");
    let patient_id = resource.id_of("Patient", resource.get("subject"))?.ok_or_else(no_patient)?;
    reading.update(patient_id, [None, updated], News::Encounter(id, visit));
    Ok(())
}

fn visit(resource: &Resource) -> Result<Visit, Rejection> {
    let has = |path: &str, wanted: &[&str]| {
        codes(resource.get(path)).iter().any(|code| wanted.iter().any(|wanted| wanted.eq_ignore_ascii_case(code)))
    };
    let went = "hospitalization.dischargeDisposition";
    let (admitted, discharged) = (resource.time("period.start")?, resource.time("period.end")?);
    let is_long = admitted.zip(discharged).is_some_and(|(start, end)| (end - start).num_days() >= 1);
    let class = match () {
        () if has("class", &["IMP", "ACUTE", "NONAC", "I", "inpatient"]) => EncounterClass::Inpatient,
        () if has("class", &["EMER", "E", "emergency"]) => EncounterClass::Emergency,
        () if has("class", &["AMB", "O", "outpatient", "HH", "VR", "FLD", "OBSENC", "PRENC", "SS"]) => {
            EncounterClass::Outpatient
        }
        // Under a site's own code, only a stay has a discharge disposition or lasts for days.
        () if !resource.get(went).is_null() || is_long => EncounterClass::Inpatient,
        () => EncounterClass::Outpatient,
    };
    let disposition = match () {
        () if has(went, &["exp", "expired", "20"]) => Disposition::Died,
        () if has(went, &["home", "alt-home", "01", "06"]) => Disposition::Home,
        () if has(went, &["other-hcf", "psy", "02", "65"]) => Disposition::Transfer,
        () => Disposition::Other,
    };
    let services = [codes(resource.get("serviceType")), codes(resource.get("type"))].concat();
    let is_attending = |participant: &&Value| codes(&participant["type"]).contains(&"ATND");
    let attending = list(resource.get("participant")).iter().rfind(is_attending);
    let places = list(resource.get("location"));
    let place = places.iter().rfind(|place| place["status"] == "active").or(places.last());
    Ok(Visit {
        class: Some(class).filter(|_| !resource.get("class").is_null()),
        admitted,
        discharged,
        disposition: Some(disposition).filter(|_| !resource.get(went).is_null()),
        planned: has("priority", &["EL", "elective"]).then_some(true),
        psychiatric: services.iter().any(|name| name.to_lowercase().contains("psychiatr")).then_some(true),
        location: place.and_then(|place| shown(&place["location"])),
        attending: attending.and_then(|participant| shown(&participant["individual"])),
        ..Visit::default()
    })
}

fn shown(reference: &Value) -> Option<String> {
    reference["display"].as_str().or(reference["reference"].as_str()).map(str::to_owned)
}

pub(super) fn read_patient(resource: &Resource, reading: &mut Reading) -> Result<(), Rejection> {
    let died = resource.time("deceasedDateTime")?;
    let mut news = Vec::new();
    if died.is_some() || resource.get("deceasedBoolean") == true {
        news.push((died, News::Death { retracted: false }));
    }
    if let Some(link) = list(resource.get("link")).iter().find(|link| link["type"] == "replaced-by") {
        news.extend(resource.id_of("Patient", &link["other"])?.map(|into| (None, News::MergeInto(into))));
    }
    for (time, news) in news {
        let patient_id =
            resource.own_id()?.ok_or_else(|| Rejection::new(Reason::MissingPatient, "the Patient has no `id`"))?;
        reading.update(patient_id, [time, resource.time("meta.lastUpdated")?], news);
    }
    Ok(())
}
