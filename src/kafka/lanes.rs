//! The uncommitted records of each partition, in order.
//!
//! A record stays here until its outcome is committed, so an aborted transaction is redone without a seek.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use super::stage::{Outcome, Record, Ticket};

struct Slot {
    record: Arc<Record>,
    outcome: Option<Outcome>,
}

#[derive(Default)]
struct Lane {
    slots: VecDeque<Slot>,
    /// How many slots, from the front, have gone to the stage.
    submitted: usize,
    bytes: usize,
    next_offset: i64,
    epoch: u64,
    paused: bool,
    /// Whether its records wait for the stage's state.
    held: bool,
}

impl Lane {
    fn is_waiting(&self) -> bool {
        !self.held && self.submitted < self.slots.len()
    }
}

#[derive(Default)]
pub(super) struct Lanes {
    lanes: BTreeMap<i32, Lane>,
    epochs: u64,
    /// The partition that was served last.
    turn: i32,
    /// The bytes that the stage holds, for lanes that are gone too.
    in_stage: usize,
}

impl Lanes {
    pub fn open(&mut self, partition: i32) {
        self.epochs += 1;
        self.lanes.insert(partition, Lane { epoch: self.epochs, ..Lane::default() });
    }

    pub fn set_held(&mut self, partition: i32, held: bool) {
        self.lanes.entry(partition).and_modify(|lane| lane.held = held);
    }

    /// Drops a partition's work, and says whether it was open.
    pub fn close(&mut self, partition: i32) -> bool {
        self.lanes.remove(&partition).is_some()
    }

    pub fn partitions(&self) -> Vec<i32> {
        self.lanes.keys().copied().collect()
    }

    pub fn push(&mut self, record: Record) {
        let Some(lane) = self.lanes.get_mut(&record.partition) else { return };
        // Fetching again after a pause must not double a record that is still held.
        if lane.slots.is_empty() || record.offset >= lane.next_offset {
            lane.next_offset = record.offset + 1;
            lane.bytes += record.size();
            lane.slots.push_back(Slot { record: Arc::new(record), outcome: None });
        }
    }

    /// The next record for a stage whose workers need more. Partitions take turns, so that a backlog
    /// in one does not hold up a new note in another.
    pub fn next_to_submit(&mut self, workers: usize, bytes_per_worker: usize) -> Option<(Ticket, Arc<Record>)> {
        if self.in_stage >= workers * bytes_per_worker {
            return None;
        }
        let mut in_turn = self.lanes.range(self.turn + 1..).chain(self.lanes.range(..=self.turn));
        self.turn = *in_turn.find(|(_, lane)| lane.is_waiting())?.0;
        let lane = self.lanes.get_mut(&self.turn)?;
        let record = lane.slots[lane.submitted].record.clone();
        lane.submitted += 1;
        // One huge note takes one worker, and must leave room for the others.
        let size = record.size().min(bytes_per_worker / 2 + 1);
        self.in_stage += size;
        Some((Ticket { partition: self.turn, offset: record.offset, epoch: lane.epoch, size }, record))
    }

    pub fn finish(&mut self, ticket: Ticket, outcome: Outcome) {
        self.in_stage -= ticket.size;
        if let Some(lane) = self.lanes.get_mut(&ticket.partition).filter(|lane| lane.epoch == ticket.epoch)
            && let Ok(index) = lane.slots.binary_search_by_key(&ticket.offset, |slot| slot.record.offset)
        {
            lane.slots[index].outcome = Some(outcome);
        }
    }

    pub fn has_ready(&self) -> bool {
        self.lanes.values().any(|lane| lane.slots.front().is_some_and(|slot| slot.outcome.is_some()))
    }

    /// The outcomes that wait for no earlier record. `commit` or `rewind` must follow.
    pub fn take_ready(&mut self) -> Vec<(Arc<Record>, Outcome)> {
        let ready = self
            .lanes
            .values_mut()
            .flat_map(|lane| lane.slots.iter_mut().map_while(|slot| Some((slot.record.clone(), slot.outcome.take()?))));
        ready.collect()
    }

    /// Forgets the records before `next_offset`.
    pub fn commit(&mut self, partition: i32, next_offset: i64) {
        let Some(lane) = self.lanes.get_mut(&partition) else { return };
        while let Some(slot) = lane.slots.pop_front_if(|slot| slot.record.offset < next_offset) {
            lane.bytes -= slot.record.size();
            lane.submitted -= 1;
        }
    }

    /// Forgets every outcome, so that all uncommitted records go to the stage again.
    pub fn rewind(&mut self) {
        self.epochs += 1;
        for lane in self.lanes.values_mut() {
            (lane.epoch, lane.submitted) = (self.epochs, 0);
            lane.slots.iter_mut().for_each(|slot| slot.outcome = None);
        }
    }

    /// The partitions to pause (`true`) or resume, so that each holds at most its share of `budget`.
    pub fn flow_changes(&mut self, budget: usize) -> Vec<(i32, bool)> {
        let share = (budget / self.lanes.len().max(1)).max(1);
        let changes = self.lanes.iter_mut().filter_map(|(&partition, lane)| {
            let paused = if lane.paused { lane.bytes > share / 2 } else { lane.bytes >= share };
            (std::mem::replace(&mut lane.paused, paused) != paused).then_some((partition, paused))
        });
        changes.collect()
    }

    pub fn first_offset(&self, partition: i32) -> Option<i64> {
        Some(self.lanes.get(&partition)?.slots.front()?.record.offset)
    }

    /// Whether records wait for room in the stage.
    pub fn has_backlog(&self) -> bool {
        self.lanes.values().any(Lane::is_waiting)
    }

    pub fn is_stage_busy(&self) -> bool {
        self.in_stage > 0
    }

    /// Whether some record has gone to the stage and is not yet committed.
    pub fn has_started_work(&self) -> bool {
        self.lanes.values().any(|lane| lane.submitted > 0)
    }

    pub fn bytes(&self) -> usize {
        self.lanes.values().map(|lane| lane.bytes).sum()
    }

    pub fn paused(&self) -> usize {
        self.lanes.values().filter(|lane| lane.paused).count()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn lanes(records: &[(i32, i64)]) -> (Lanes, Vec<Ticket>) {
        let mut lanes = Lanes::default();
        lanes.open(0);
        lanes.open(1);
        for &(partition, offset) in records {
            lanes.push(Record { partition, offset, ..Record::default() });
        }
        let tickets = submit_all(&mut lanes);
        (lanes, tickets)
    }

    fn submit_all(lanes: &mut Lanes) -> Vec<Ticket> {
        std::iter::from_fn(|| lanes.next_to_submit(1, usize::MAX)).map(|(ticket, _)| ticket).collect()
    }

    fn ready(lanes: &mut Lanes) -> Vec<(i32, i64)> {
        lanes.take_ready().iter().map(|(record, _)| (record.partition, record.offset)).collect()
    }

    #[test]
    fn partitions_take_turns_and_a_record_fetched_twice_goes_once() {
        let (_, tickets) = lanes(&[(0, 1), (0, 2), (0, 2), (0, 3), (1, 7)]);
        let order: Vec<_> = tickets.iter().map(|ticket| (ticket.partition, ticket.offset)).collect();
        assert_eq!(order, [(1, 7), (0, 1), (0, 2), (0, 3)]);
    }

    #[test]
    fn a_slow_record_holds_up_only_its_own_partition() {
        let (mut lanes, tickets) = lanes(&[(0, 1), (0, 2), (1, 7)]);
        lanes.finish(tickets[2], Outcome::default());
        lanes.finish(tickets[0], Outcome::default());
        assert_eq!(ready(&mut lanes), [(1, 7)]);
        lanes.commit(1, 8);
        lanes.finish(tickets[1], Outcome::default());
        assert_eq!(ready(&mut lanes), [(0, 1), (0, 2)]);
    }

    #[test]
    fn outcomes_from_before_a_rewind_or_a_revocation_are_dropped() {
        let (mut lanes, stale) = lanes(&[(0, 1), (1, 7)]);
        lanes.close(1);
        lanes.open(1);
        lanes.push(Record { partition: 1, offset: 7, ..Record::default() });
        lanes.finish(stale[0], Outcome::default());
        assert!(!lanes.has_ready());
        lanes.rewind();
        lanes.finish(stale[1], Outcome::default());
        assert!(!lanes.has_ready() && !lanes.is_stage_busy());
        assert_eq!(submit_all(&mut lanes).len(), 2);
    }

    #[test]
    fn a_partition_pauses_at_its_share_and_resumes_at_half() {
        let (mut lanes, _) = lanes(&[(0, 1), (0, 2), (0, 3), (0, 4), (1, 7)]);
        let budget = 8 * Record::default().size();
        assert_eq!(lanes.flow_changes(budget), [(0, true)]);
        lanes.commit(0, 2);
        assert_eq!(lanes.flow_changes(budget), []);
        lanes.commit(0, 3);
        assert_eq!(lanes.flow_changes(budget), [(0, false)]);
    }
}
