//! Groups inputs of similar length, so that a GPU spends little on padding.

/// Splits the indices of `lengths` into batches whose rows times longest row stays within `token_budget`.
/// An input over the budget goes alone.
pub(super) fn plan(lengths: &[usize], token_budget: usize) -> Vec<Vec<usize>> {
    let mut order: Vec<usize> = (0..lengths.len()).collect();
    order.sort_by_key(|&index| std::cmp::Reverse(lengths[index]));
    let mut batches = Vec::new();
    let mut rest = order.as_slice();
    while let Some(&longest) = rest.first() {
        let (batch, after) = rest.split_at((token_budget / lengths[longest]).clamp(1, rest.len()));
        batches.push(batch.to_vec());
        rest = after;
    }
    batches
}

#[cfg(test)]
mod tests {
    use super::plan;

    #[test]
    fn batches_are_sorted_by_length_and_within_the_budget() {
        assert_eq!(plan(&[10, 50, 9, 120, 48, 11], 100), [vec![3], vec![1, 4], vec![5, 0, 2]]);
    }

    #[test]
    fn without_a_budget_every_input_goes_alone() {
        assert_eq!(plan(&[5, 7, 5], 0), [[1], [0], [2]]);
    }
}
