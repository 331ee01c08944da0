//! From a token classifier's labels, in the IO, BIO, BIOES or BILOU scheme, to entities.

use std::ops::Range;

/// Whether a word must be the first of its entity, and whether the last.
#[derive(Clone, Copy)]
pub(super) struct Edges {
    opens: bool,
    closes: bool,
}

pub(super) enum Tag<T> {
    Outside,
    Entity { kind: String, edges: Edges, meaning: T },
}

/// The kind of entity in a label such as `B-PER`, or `None` for `O`.
pub(super) fn parse(label: &str) -> Option<(&str, Edges)> {
    let (prefix, kind) = match label.split_once(['-', '_']) {
        Some((prefix @ ("B" | "I" | "E" | "L" | "S" | "U"), kind)) => (prefix, kind),
        _ => ("I", label),
    };
    (label != "O").then_some((kind, Edges { opens: "BSU".contains(prefix), closes: "ELSU".contains(prefix) }))
}

/// Joins words, each with its tag's probability, into entities with their mean probability.
pub(super) fn group<'a, T>(
    words: impl Iterator<Item = (Range<usize>, &'a Tag<T>, f32)>,
) -> Vec<(Range<usize>, &'a T, f32)> {
    let mut entities: Vec<(Range<usize>, &T, Vec<f32>)> = Vec::new();
    let mut open_kind = None;
    for (bytes, tag, probability) in words {
        let Tag::Entity { kind, edges, meaning } = tag else {
            open_kind = None;
            continue;
        };
        match entities.last_mut().filter(|_| open_kind == Some(kind) && !edges.opens) {
            Some((entity, _, probabilities)) => {
                entity.end = bytes.end;
                probabilities.push(probability);
            }
            None => entities.push((bytes, meaning, vec![probability])),
        }
        open_kind = (!edges.closes).then_some(kind);
    }
    let mean = |values: Vec<f32>| values.iter().sum::<f32>() / values.len() as f32;
    entities.into_iter().map(|(bytes, meaning, probabilities)| (bytes, meaning, mean(probabilities))).collect()
}

#[cfg(test)]
mod tests {
    use super::{Tag, group, parse};

    fn entities(labels: &str) -> Vec<(usize, usize)> {
        let tag = |label| {
            parse(label).map_or(Tag::Outside, |(kind, edges)| Tag::Entity { kind: kind.into(), edges, meaning: () })
        };
        let tags: Vec<_> = labels.split(' ').map(tag).collect();
        let words = tags.iter().enumerate().map(|(at, tag)| (at..at + 1, tag, 1.0));
        group(words).into_iter().map(|(words, ..)| (words.start, words.end)).collect()
    }

    #[test]
    fn every_scheme_gives_its_entities() {
        assert_eq!(entities("B-A I-A B-A O I-A I-B"), [(0, 2), (2, 3), (4, 5), (5, 6)]);
        assert_eq!(entities("A A O SIGN_SYMPTOM SIGN_SYMPTOM"), [(0, 2), (3, 5)]);
        assert_eq!(entities("B-A E-A I-A S-A U_A B_A L_A"), [(0, 2), (2, 3), (3, 4), (4, 5), (5, 7)]);
    }
}
