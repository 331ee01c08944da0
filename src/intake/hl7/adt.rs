//! ADT: encounters, deaths and merges.

use super::message::{Segment, Value};
use super::{Message, Time, encounter_id, find, identifiers, patient, patient_identifiers};
use crate::News;
use crate::event::{Disposition, EncounterClass, Visit};
use crate::intake::identity::{self, Identifier};
use crate::intake::{Reading, Reason, Rejection};

const MOVEMENTS: [&str; 12] = ["A01", "A02", "A03", "A04", "A06", "A07", "A08", "A12", "A13", "A17", "A54", "A55"];

pub(super) fn read(message: &Message, reading: &mut Reading) -> Result<(), Rejection> {
    let (evn, msh) = (find(message.segments, "EVN"), message.segments.first());
    let updated = message.first_time(&[(evn, 2), (msh, 7)])?;
    let happened = message.time(evn, 6)?.or(updated);
    for segments in message.patients() {
        reading.attempt(None, |reading| Notice { message, segments, happened, updated }.read(reading));
    }
    Ok(())
}

/// What a message says of one patient.
struct Notice<'a> {
    message: &'a Message<'a>,
    segments: &'a [Segment<'a>],
    happened: Time,
    updated: Time,
}

impl Notice<'_> {
    fn read(&self, reading: &mut Reading) -> Result<(), Rejection> {
        let options = reading.options;
        let patient = || {
            let missing = || Rejection::new(Reason::MissingPatient, "`PID-3` is missing or empty");
            patient(self.segments, options)?.ok_or_else(missing)
        };
        if matches!(self.message.event, "A18" | "A30" | "A34" | "A36" | "A40" | "A47") {
            return self.merges(&patient()?, reading);
        }
        let pid = find(self.segments, "PID");
        let died = self.message.time(pid, 29)?;
        let indicator = pid.map(|pid| pid.field(30).code().to_uppercase()).unwrap_or_default();
        if indicator == "Y" || died.is_some() && indicator != "N" {
            reading.update(patient()?.id(options)?, [died, self.updated], News::Death { retracted: false });
        } else if indicator == "N" && matches!(self.message.event, "A08" | "A13" | "A31") {
            // A death that was recorded in error would silence the patient's alerts for good.
            reading.update(patient()?.id(options)?, [None, self.updated], News::Death { retracted: true });
        }
        if let Some(visit) = self.visit()? {
            // Without a visit number, the time of admission is all that the messages of a stay share.
            let by_time = self.message.time(find(self.segments, "PV1"), 44)?.map(|time| time.to_rfc3339());
            let id = encounter_id(self.segments, options)?.or(by_time).ok_or_else(|| Rejection::missing("PV1-19"))?;
            let time = self.happened.filter(|_| !matches!(self.message.event, "A01" | "A03" | "A04"));
            reading.update(patient()?.id(options)?, [time, self.updated], News::Encounter(id, visit));
        }
        Ok(())
    }

    fn merges(&self, survivor: &Identifier, reading: &mut Reading) -> Result<(), Rejection> {
        let options = reading.options;
        find(self.segments, "MRG").ok_or_else(|| Rejection::missing("MRG-1"))?;
        let current = patient_identifiers(self.segments);
        let is_usual = |kind: &str| options.patient_id_types.iter().any(|usual| usual.eq_ignore_ascii_case(kind));
        let is_same_kind = |id: &Identifier| {
            id.kind.is_empty()
                || survivor.kind.is_empty()
                || id.kind == survivor.kind
                || is_usual(&id.kind) && is_usual(&survivor.kind)
                || id.authority == survivor.authority
                    && id.kind != "SS"
                    && !id.authority[0].is_empty()
                    && current.len() == 1
        };
        for mrg in self.segments.iter().filter(|segment| segment.name() == "MRG") {
            let given = [1, 4].map(|number| identifiers(mrg.field(number))).into_iter().find(|given| !given.is_empty());
            let given = given.ok_or_else(|| Rejection::missing("MRG-1"))?;
            // MRG-1 often leaves out the authorities that PID-3 has just named.
            let complete = |(index, id): (usize, &Identifier)| match id.authority(options) {
                "" if id.kind.is_empty() && given.len() == current.len() => {
                    Ok(Identifier { value: id.value.clone(), ..current[index].clone() })
                }
                "" if id.kind.is_empty() && given.len() > 1 => {
                    Err(Rejection::invalid("MRG-1", "given with its authorities"))
                }
                "" if is_same_kind(id) => Ok(Identifier { value: id.value.clone(), ..survivor.clone() }),
                _ => Ok(id.clone()),
            };
            let completed =
                given.iter().enumerate().map(complete).collect::<Result<Vec<_>, _>>()?.into_iter().filter(is_same_kind);
            let (alike, others): (Vec<_>, _) =
                completed.partition(|id| id.authority(options) == survivor.authority(options));
            // A change of some id that patients are not known by merges nobody.
            if let Ok(Some(prior)) = identity::choose(if alike.is_empty() { others } else { alike }, options) {
                reading.update(
                    prior.id(options)?,
                    [self.happened, self.updated],
                    News::MergeInto(survivor.id(options)?),
                );
            }
        }
        Ok(())
    }

    fn visit(&self) -> Result<Option<Visit>, Rejection> {
        let (event, pv1) = (self.message.event, find(self.segments, "PV1"));
        let code = |number| pv1.map(|pv1| pv1.field(number).code().to_uppercase()).unwrap_or_default();
        if matches!(event, "A11" | "A23" | "A38") {
            return Ok(Some(Visit { retracted: true, ..Visit::default() }));
        } else if !MOVEMENTS.contains(&event) {
            return Ok(None);
        }
        let class = match (code(2).as_str(), event) {
            ("I" | "IP" | "B" | "INPATIENT", _) if event != "A07" => Some(EncounterClass::Inpatient),
            (_, "A06") => Some(EncounterClass::Inpatient),
            ("E" | "ED" | "ER" | "EMERGENCY", _) => Some(EncounterClass::Emergency),
            ("O" | "OP" | "R" | "V" | "OBS" | "OUTPATIENT", _) | (_, "A04" | "A07") => Some(EncounterClass::Outpatient),
            (_, "A01") => Some(EncounterClass::Inpatient),
            // An encounter of no class would count as a stay.
            ("P", _) | (_, "A08") => return Ok(None),
            _ => None,
        };
        let admitted = self.message.time(pv1, 44)?;
        // It updates an admission that is only planned.
        if event == "A08" && admitted.zip(self.happened).is_some_and(|(admitted, now)| (admitted - now).num_days() > 0)
        {
            return Ok(None);
        }
        let when = |events: &[&str]| self.happened.filter(|_| events.contains(&event));
        let discharged = self.message.time(pv1, 45)?.or(when(&["A03"])).filter(|_| matches!(event, "A03" | "A08"));
        Ok(Some(Visit {
            class,
            admitted: admitted.or(when(&["A01", "A04", "A06"])),
            discharged,
            disposition: discharged.and_then(|_| disposition(&code(36))),
            planned: match code(4).as_str() {
                "C" | "EL" | "ELECTIVE" | "3" => Some(true),
                "A" | "E" | "U" | "ER" | "UR" | "EMERGENCY" | "URGENT" | "1" | "2" | "5" => Some(false),
                _ => None,
            },
            psychiatric: code(10).starts_with("PSY").then_some(true),
            location: pv1.and_then(|pv1| words(pv1.field(3), &[1, 2, 3])),
            attending: pv1.and_then(|pv1| words(pv1.field(7), &[3, 2]).or_else(|| words(pv1.field(7), &[1]))),
            discharge_cancelled: event == "A13",
            retracted: false,
        }))
    }
}

/// PV1-36, in the discharge status codes of the UB-04.
fn disposition(code: &str) -> Option<Disposition> {
    Some(match code.trim_start_matches('0') {
        "" | "30" => return None,
        "1" | "6" | "81" | "86" | "HOME" => Disposition::Home,
        "2" | "5" | "9" | "43" | "65" | "66" | "82" | "85" | "88" | "93" | "94" => Disposition::Transfer,
        "20" | "40" | "41" | "42" | "EXP" | "EXPIRED" => Disposition::Died,
        _ => Disposition::Other,
    })
}

fn words(value: Value, components: &[usize]) -> Option<String> {
    let words = components.iter().map(|&number| value.component(number).subcomponent(1).code());
    Some(words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ")).filter(|words| !words.is_empty())
}
