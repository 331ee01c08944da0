//! Raises and withdraws alerts. See `docs/alerts.md`.

mod copies;
mod readmission;
mod safety;

use super::state::{Digest, Raised};
use super::stays;
use super::time::{self, Time};
use super::turn::Turn;
use crate::event::{Alert, AlertState, Event, Evidence, Withdrawal};

impl Turn<'_> {
    fn raise(&mut self, alert: &Raised, evidence: Vec<Evidence>) {
        self.announce(alert, None, evidence);
    }

    fn withdraw(&mut self, alert: &Raised, reason: Withdrawal) {
        self.announce(alert, Some(reason), Vec::new());
    }

    fn announce(&mut self, alert: &Raised, reason: Option<Withdrawal>, evidence: Vec<Evidence>) {
        let state = if reason.is_some() { AlertState::Withdrawn } else { AlertState::Raised };
        // Where the patient is now matters more than where the note was written.
        let of_note = || self.patient.encounter(Digest::of([alert.encounter_id.as_ref()?]))?.known().next();
        let encounter = self.patient.present().and_then(|now| stays::in_progress(&self.patient, now)).or_else(of_note);
        let event = Alert {
            header: self.header(alert.time, (&alert.alert_id, state)),
            alert_id: alert.alert_id.clone(),
            state,
            reason,
            kind: alert.kind,
            priority: alert.priority,
            rule: alert.rule.clone(),
            note_id: alert.note_id.clone(),
            encounter_id: alert.encounter_id.clone(),
            evidence,
            score: alert.score.filter(|_| reason.is_none()),
            backfill: alert.backfill,
            location: encounter.and_then(|known| known.location).map(str::to_owned),
            attending: encounter.and_then(|known| known.attending).map(str::to_owned),
        };
        self.events.push(Event::Alert(event));
    }

    /// Whether something that was written then is old news by now.
    fn is_backfill(&self, written: Time) -> bool {
        self.received - written > time::hours(self.policy.alerts.backfill_hours)
    }
}
