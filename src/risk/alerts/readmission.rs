//! Alerts on the score: on entering the high tier, and on fast worsening.

use crate::event::{AlertKind, Assessment, Care, Event, Evidence, NoteState, Priority, Risk, Tier, Withdrawal};
use crate::risk::filing::Revision;
use crate::risk::state::{Raised, Standing};
use crate::risk::time::{self, Time};
use crate::risk::turn::Turn;
use crate::rules::FastWorsening;

const HIGH_TIER: &str = "high_tier";
/// The alert quotes this many of the largest factors.
const QUOTED_FACTORS: usize = 3;

impl Turn<'_> {
    pub(in crate::risk) fn review_readmission(
        &mut self,
        standing: &mut Standing,
        risk: &Risk,
        revisions: &[Revision],
        has_notes: bool,
    ) {
        let (rules, threshold) = (self.policy.alerts.readmission, self.policy.scorer.tiers.high);
        let Assessment { as_of, score, tier, care, .. } = risk.assessment;
        let corrections = || revisions.iter().filter(|revision| revision.before.is_some());
        let retractions = || corrections().map(|revision| &revision.after).filter(|note| note.version.retracted);
        let is_retraction = retractions().next().is_some();

        let is_live = as_of.is_some_and(|as_of| !self.is_backfill(as_of));
        let margin = rules.release_share * threshold;
        let ending = |alert: &Raised, raised_by: f64| match () {
            _ if care == Care::Died => Some(Withdrawal::Death),
            _ if retractions().any(|note| Some(&*note.note_id) == alert.note_id.as_deref()) => {
                Some(Withdrawal::Retracted)
            }
            _ if is_retraction && score < raised_by => Some(Withdrawal::Retracted),
            _ if score < raised_by - margin && corrections().next().is_some() => Some(Withdrawal::Amended),
            _ if score < raised_by - margin => Some(Withdrawal::ScoreFell),
            // Nobody may have been told of a backfill.
            _ if alert.backfill && is_live && alert.rule == HIGH_TIER => Some(Withdrawal::Superseded),
            _ => {
                let age = alert.time.zip(as_of).map_or(0.0, |(raised, now)| time::days(raised, now));
                (age > rules.again_after_days.into()).then_some(Withdrawal::Superseded)
            }
        };
        let mut ended = Vec::new();
        for (open, raised_by) in [(&mut standing.high_tier, Some(threshold)), (&mut standing.fast_worsening, None)] {
            let reason = open.as_ref().and_then(|alert| ending(alert, raised_by.or(alert.score)?));
            ended.extend(reason.and_then(|reason| Some((open.take()?, reason))));
        }

        // Scores that rested on a retracted note are no measure of the patient's course.
        standing.follow(as_of.filter(|_| has_notes && !is_retraction), score, rules.fast_worsening);
        let has_risen =
            standing.lows.first().is_some_and(|(_, low)| score - low >= rules.fast_worsening.rise_share * threshold);
        if care != Care::Died && tier == Tier::High && rules.high_tier.enabled && standing.high_tier.is_none() {
            standing.high_tier = Some(self.raise_on_score(risk, HIGH_TIER, rules.high_tier.priority));
            standing.lows.clear();
        } else if care != Care::Died && tier >= Tier::Moderate && rules.fast_worsening.enabled && has_risen {
            let alert = self.raise_on_score(risk, "fast_worsening", rules.fast_worsening.priority);
            ended.extend(standing.fast_worsening.replace(alert).map(|older| (older, Withdrawal::Superseded)));
            standing.lows.clear();
        }
        ended.into_iter().for_each(|(alert, reason)| self.withdraw(&alert, reason));
    }

    pub(in crate::risk) fn withdraw_readmission_alerts(&mut self, reason: Withdrawal) {
        let Standing { high_tier, fast_worsening, .. } = self.patient.standing().cloned().unwrap_or_default();
        high_tier.into_iter().chain(fast_worsening).for_each(|alert| self.withdraw(&alert, reason));
    }

    fn raise_on_score(&mut self, risk: &Risk, rule: &str, priority: Priority) -> Box<Raised> {
        let Assessment { as_of, score, factors, .. } = &risk.assessment;
        let is_standing_note = matches!(self.event, Event::Summary(it) if it.state == NoteState::Active);
        let note = self.event.note_header().filter(|_| is_standing_note);
        let alert = Raised {
            alert_id: self.header(None, (&risk.header.event_id, rule)).event_id,
            kind: AlertKind::ReadmissionRisk,
            priority,
            rule: rule.to_owned(),
            note_id: note.map(|note| note.note_id.clone()),
            encounter_id: note.and_then(|note| note.encounter_id.clone()),
            time: *as_of,
            backfill: as_of.is_some_and(|as_of| self.is_backfill(as_of)),
            score: Some(*score),
            wordings: Vec::new(),
        };
        let mut evidence = Vec::new();
        for sentence in factors.iter().filter(|it| it.contribution > 0.0).filter_map(|factor| factor.evidence.first()) {
            let is_quoted = |known: &Evidence| known.note_id == sentence.note_id && known.quote == sentence.quote;
            if evidence.len() < QUOTED_FACTORS && !evidence.iter().any(is_quoted) {
                evidence.push(sentence.clone());
            }
        }
        self.raise(&alert, evidence);
        Box::new(alert)
    }
}

impl Standing {
    /// Keeps the lowest scores of the last days. Without a time it starts afresh.
    fn follow(&mut self, as_of: Option<Time>, score: f64, rule: FastWorsening) {
        let is_in_window = |at: Time| as_of.is_some_and(|now| (0.0..=rule.days.into()).contains(&time::days(at, now)));
        match (self.latest.filter(|&(at, _)| is_in_window(at)), self.since.zip(as_of)) {
            (Some((at, earlier)), Some((since, now))) if at < now && now - since >= time::hours(rule.settle_hours) => {
                self.lows.retain(|&(at, low)| is_in_window(at) && low < earlier);
                self.lows.push((at, earlier));
            }
            (Some(_), Some(_)) => {}
            _ => (self.since, self.lows) = (as_of, Vec::new()),
        }
        self.latest = as_of.map(|now| (now, score));
    }
}
