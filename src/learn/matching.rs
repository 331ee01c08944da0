//! Matches labelled spans with found ones.

use crate::event::Span;

/// Negative for spans that lie apart.
pub(super) fn overlap(a: Span, b: Span) -> isize {
    a.end.min(b.end) as isize - a.start.max(b.start) as isize
}

/// Finds the spans near a place without trying them all.
pub(super) struct SpanIndex {
    spans: Vec<Span>,
    by_start: Vec<usize>,
    longest: usize,
}

impl SpanIndex {
    pub fn new(spans: Vec<Span>) -> Self {
        let mut by_start: Vec<usize> = (0..spans.len()).collect();
        by_start.sort_by_key(|&at| spans[at].start);
        let longest = spans.iter().map(|span| span.end.saturating_sub(span.start)).max().unwrap_or(0);
        Self { spans, by_start, longest }
    }

    pub fn overlapping(&self, place: Span) -> impl Iterator<Item = usize> {
        let first =
            self.by_start.partition_point(|&at| self.spans[at].start < place.start.saturating_sub(self.longest));
        let near = self.by_start[first..].iter().copied().take_while(move |&at| self.spans[at].start < place.end);
        near.filter(move |&at| overlap(self.spans[at], place) > 0)
    }
}

/// The indices of all spans, matched one to one with the largest overlap first.
pub(super) fn pairs(gold: Vec<Span>, found: Vec<Span>) -> Vec<(Option<usize>, Option<usize>)> {
    let (mut partners, mut is_taken) = (vec![None; gold.len()], vec![false; found.len()]);
    let (index, mut candidates) = (SpanIndex::new(found), Vec::new());
    for (label, span) in gold.into_iter().enumerate() {
        candidates.extend(index.overlapping(span).map(|event| (overlap(span, index.spans[event]), label, event)));
    }
    candidates.sort_unstable_by(|a, b| b.cmp(a));
    for (_, label, event) in candidates {
        if partners[label].is_none() && !is_taken[event] {
            (partners[label], is_taken[event]) = (Some(event), true);
        }
    }
    let spurious = (0..is_taken.len()).filter(|&event| !is_taken[event]).map(|event| (None, Some(event)));
    partners.into_iter().enumerate().map(|(label, event)| (Some(label), event)).chain(spurious).collect()
}

#[cfg(test)]
mod tests {
    use super::{Span, SpanIndex, overlap};

    #[test]
    fn the_index_finds_what_trying_every_span_finds() {
        let mut random = fastrand::Rng::with_seed(3);
        let mut span = || {
            let start = random.usize(..200);
            Span { start, end: start + random.usize(1..30) }
        };
        for _ in 0..200 {
            let (spans, place): (Vec<Span>, _) = ((0..20).map(|_| span()).collect(), span());
            let mut found: Vec<usize> = SpanIndex::new(spans.clone()).overlapping(place).collect();
            found.sort_unstable();
            assert_eq!(found, (0..20).filter(|&at| overlap(spans[at], place) > 0).collect::<Vec<_>>());
        }
    }
}
