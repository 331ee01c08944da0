//! The words that a note's record keeps as evidence, within a budget.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::event::{Quote, Span};

/// The bytes of text in a record, besides safety findings. It holds a million notes to 2 GB.
const BUDGET: usize = 1000;
/// The lengths in characters to which sentences are cut, tried in turn until all fit.
const LENGTHS: [usize; 9] = [usize::MAX, 240, 160, 120, 100, 80, 60, 40, 20];

/// Words that should be kept.
pub(super) struct Wish<'a> {
    pub sentence: &'a Quote,
    /// What a cut must keep.
    pub mention: Option<Span>,
    /// Whether the sentence is kept whole whatever the budget.
    pub is_safety: bool,
}

/// Stretches of a note, in one allocation.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Excerpts {
    text: Box<str>,
    /// For each, its first code point in the note and its last byte in `text`.
    places: Box<[(u32, u32)]>,
}

impl Excerpts {
    /// The excerpts, and for each wish the number of its own.
    pub(super) fn choose(wishes: &[Wish]) -> (Self, Vec<u16>) {
        let mut chosen = (Vec::new(), Vec::new());
        for length in LENGTHS {
            chosen = plan(wishes, length);
            let budgeted = chosen.0.iter().filter(|(wish, _)| !wish.is_safety);
            let bytes = |wish: &Wish, kept: usize| wish.sentence.text.len() * kept / wish.length().max(1);
            if budgeted.map(|(wish, kept)| bytes(wish, kept.len())).sum::<usize>() <= BUDGET {
                break;
            }
        }
        let (mut text, mut places) = (String::new(), Vec::new());
        for (wish, kept) in chosen.0 {
            text.extend(wish.sentence.text.chars().skip(kept.start).take(kept.len()));
            places.push((wish.sentence.start.saturating_add(kept.start) as u32, text.len() as u32));
        }
        (Self { text: text.into(), places: places.into() }, chosen.1)
    }

    pub fn get(&self, number: u16) -> Option<Quote> {
        let number = usize::from(number);
        let (start, end) = *self.places.get(number)?;
        let before = number.checked_sub(1).map_or(0, |previous| self.places[previous].1);
        let text = self.text.get(before as usize..end as usize)?.to_owned();
        Some(Quote { start: start as usize, end: start as usize + text.chars().count(), text })
    }
}

type Plan<'a> = (Vec<(&'a Wish<'a>, Range<usize>)>, Vec<u16>);

/// The characters to keep of each sentence. Mentions that lie close together share an excerpt.
fn plan<'a>(wishes: &'a [Wish], length: usize) -> Plan<'a> {
    let (mut excerpts, mut numbers): Plan = Default::default();
    for wish in wishes {
        let needed = wish.needed();
        let shared = excerpts.iter().position(|(other, kept)| {
            other.sentence.span() == wish.sentence.span()
                && (other.is_safety || !wish.is_safety)
                && (wish.mention.is_none() || kept.start <= needed.start && needed.end <= kept.end)
        });
        numbers.push(shared.unwrap_or(excerpts.len()) as u16);
        if shared.is_none() {
            excerpts.push((wish, wish.cut(if wish.is_safety { usize::MAX } else { length })));
        }
    }
    (excerpts, numbers)
}

impl Wish<'_> {
    fn length(&self) -> usize {
        self.sentence.text.chars().count()
    }

    /// The mention's characters within the sentence.
    fn needed(&self) -> Range<usize> {
        let within = |place: usize| place.saturating_sub(self.sentence.start).min(self.length());
        self.mention.map_or(0..0, |mention| within(mention.start)..within(mention.end.max(mention.start)))
    }

    /// Up to `most` characters around the mention, in whole words where that keeps the mention.
    fn cut(&self, most: usize) -> Range<usize> {
        let (length, needed) = (self.length(), self.needed());
        let kept = most.max(needed.len());
        if kept >= length {
            return 0..length;
        }
        let start = needed.start.saturating_sub((kept - needed.len()) / 2).min(length - kept);
        let is_space: Vec<bool> = self.sentence.text.chars().map(char::is_whitespace).collect();
        let first = (start..=needed.start).find(|&at| at == 0 || is_space[at - 1]).unwrap_or(start);
        let last = (needed.end.max(first + 1)..=start + kept).rfind(|&at| at == length || is_space[at]);
        first..last.unwrap_or(start + kept)
    }
}
