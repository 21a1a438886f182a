//! Items sorted into numbered groups.

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Groups {
    /// Where each group starts among the items, and where the last ends.
    starts: Vec<u32>,
    items: Vec<u32>,
}

impl Groups {
    /// A counting sort of `items` by `group_of`, which has an entry below `len` for each. It keeps their order.
    pub fn new(items: impl Iterator<Item = u32>, group_of: &[u32], len: usize) -> Self {
        // Each start is first kept one place late, and moves to the end of its group as that fills.
        let mut starts = vec![0; len + 2];
        group_of.iter().for_each(|&group| starts[group as usize + 2] += 1);
        (2..starts.len()).for_each(|group| starts[group] += starts[group - 1]);
        let mut sorted = vec![0; group_of.len()];
        for (&group, item) in group_of.iter().zip(items) {
            let next = &mut starts[group as usize + 1];
            sorted[*next as usize] = item;
            *next += 1;
        }
        starts.pop();
        Self { starts, items: sorted }
    }

    pub fn get(&self, group: usize) -> &[u32] {
        &self.items[self.starts[group] as usize..self.starts[group + 1] as usize]
    }

    pub fn into_items(self) -> Vec<u32> {
        self.items
    }
}
