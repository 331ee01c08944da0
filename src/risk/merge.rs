//! Hands a patient's records to the id that survives a merge.

use super::erasure;
use super::state::{Alias, Links, Place, Record};
use super::turn::Turn;
use crate::event::{Event, Handover, Hop, Merge, PatientHeader, Withdrawal};
use crate::intake::{Reason, Rejection};

/// The bytes of records in one part of a handover, well under Kafka's usual limit.
const PART_BYTES: usize = 200_000;

/// The records of a handover, read before anything is changed.
pub(super) fn records(handover: &Handover) -> Result<Vec<Record>, Rejection> {
    let decode = |value: &serde_json::Value| Record::decode(value.to_string().as_bytes());
    let records: Result<_, String> = handover.records.iter().map(decode).collect();
    records.map_err(|cause| Rejection::new(Reason::InvalidField, format!("a record of the handover: {cause}")))
}

/// How records have come: straight from the hospital, or as a part of a handover.
#[derive(Clone, Copy)]
pub(super) struct Delivery<'a> {
    pub route: &'a [Hop],
    pub part: usize,
    pub is_last: bool,
}

impl Delivery<'_> {
    pub const DIRECT: Self = Self { route: &[], part: 0, is_last: true };
}

impl Turn<'_> {
    pub(super) fn merge(&mut self, merge: &Merge) {
        let merged = merge.header.time.unwrap_or(self.received);
        let links = self.patient.links().cloned().unwrap_or_default();
        let is_stale = |known: &Alias| merged < known.merged || merged == known.merged && known.into == merge.into;
        if links.alias.as_ref().is_some_and(is_stale)
            || self.patient.cutoff().is_some_and(|cutoff| cutoff.covers(merge.header.time, self.received))
        {
            return;
        }
        self.withdraw_readmission_alerts(Withdrawal::Superseded);
        self.patient.remove(Place::Standing);
        let stays_here = |record: &Record| {
            matches!(record, Record::Links(_) | Record::Erasure(_) | Record::Erased(_) | Record::Forwarded(_))
        };
        let records: Vec<Record> = self.patient.records().filter(|record| !stays_here(record)).collect();
        // From the end, where removing costs least.
        records.iter().rev().for_each(|record| self.patient.remove(record.place()));
        let alias = Alias { into: merge.into.clone(), merged, is_reversed: false };
        self.hand_over(&alias, Delivery::DIRECT, &records);
        self.set_links(Links { alias: Some(alias), ..links });
    }

    /// Sends on what has come for an id that is merged away, and says whether it did.
    pub(super) fn follow_alias(&mut self, delivery: Delivery, records: &[Record]) -> bool {
        let route = delivery.route;
        let Some(alias) = self.patient.alias().cloned() else { return false };
        // Merges that lead in a circle end at the id whose own merge is the oldest.
        let circle = route.iter().rposition(|hop| hop.patient_id == alias.into).map(|start| &route[start..]);
        if circle.is_some_and(|hops| hops.iter().all(|hop| alias.merged <= hop.merged)) {
            let links = self.patient.links().cloned().unwrap_or_default();
            self.set_links(Links { alias: Some(Alias { is_reversed: true, ..alias }), ..links });
            return false;
        }
        if !records.is_empty() || !route.is_empty() {
            self.hand_over(&alias, delivery, records);
        }
        true
    }

    /// Remembers the ids that a handover came through, so that an erasure reaches them.
    pub(super) fn absorb(&mut self, route: &[Hop]) {
        let (mut links, own_id) = (self.patient.links().cloned().unwrap_or_default(), self.event.patient_id());
        for hop in route.iter().filter(|hop| Some(hop.patient_id.as_str()) != own_id) {
            if let Some(cutoff) = self.patient.cutoff().filter(|cutoff| cutoff.covers_merge(hop.merged)) {
                self.pass_erasure_on(cutoff, &hop.patient_id);
            } else if let Err(index) = links.absorbed.binary_search_by(|known| known.patient_id.cmp(&hop.patient_id)) {
                links.absorbed.insert(index, hop.clone());
            }
        }
        self.set_links(links);
    }

    pub(super) fn set_links(&mut self, links: Links) {
        if links == Links::default() {
            self.patient.remove(Place::Links);
        } else {
            self.patient.put(Record::Links(links.into()));
        }
    }

    fn hand_over(&mut self, alias: &Alias, delivery: Delivery, records: &[Record]) {
        records.iter().for_each(|record| erasure::mark_forwarded(&mut self.patient, record));
        let own = Hop { patient_id: self.event.patient_id().unwrap_or_default().to_owned(), merged: alias.merged };
        let route = [delivery.route, &[own]].concat();
        let (mut parts, mut part, mut bytes) = (Vec::new(), Vec::new(), 0);
        for json in records.iter().map(Record::encode) {
            if bytes > 0 && bytes + json.len() > PART_BYTES {
                parts.push(std::mem::take(&mut part));
                bytes = 0;
            }
            bytes += json.len();
            part.push(serde_json::from_slice(&json).expect("a record is JSON"));
        }
        let last = parts.len();
        for (number, records) in parts.into_iter().chain([part]).enumerate() {
            let identity = ("handover", self.event.id(), self.received, number);
            self.forwards.push(Event::Handover(Handover {
                header: PatientHeader::new(Some(&alias.into), Some(alias.merged), &self.policy.version, identity),
                received: Some(self.received),
                route: route.clone(),
                records,
                part: delivery.part + number,
                is_last: delivery.is_last && number == last,
            }));
        }
    }
}
