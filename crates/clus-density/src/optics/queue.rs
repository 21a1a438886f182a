//! A priority queue in which only the least entries are kept in order.
//!
//! Most entries wait long and are stale when their turn comes. In one heap, each would cost a descent that misses the
//! cache; here they wait in a plain list, and the stale ones are dropped on their way to the heap.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// The heap is refilled with this many entries, or with this share of the list if that is more. So the list is scanned
/// a bounded number of times for each entry.
const LEAST_REFILL: usize = 2048;
const REFILL_SHARE: usize = 8;

pub(super) struct Queue<T> {
    soon: BinaryHeap<Reverse<T>>,
    later: Vec<T>,
    /// No entry of the heap is above it, and none of the list is below it. `None` while all are in the heap.
    border: Option<T>,
}

impl<T: Ord + Copy> Queue<T> {
    pub fn new() -> Self {
        Self { soon: BinaryHeap::new(), later: Vec::new(), border: None }
    }

    #[inline]
    pub fn push(&mut self, entry: T) {
        match self.border.is_none_or(|border| entry < border) {
            true => self.soon.push(Reverse(entry)),
            false => self.later.push(entry),
        }
    }

    /// The least entry that `is_live`. Lesser ones are dropped.
    #[inline]
    pub fn pop(&mut self, is_live: impl Fn(T) -> bool) -> Option<T> {
        loop {
            if self.soon.is_empty() || self.soon.len() > 3 * self.refill_size() {
                self.refill(&is_live);
            }
            match self.soon.pop() {
                Some(Reverse(entry)) if is_live(entry) => return Some(entry),
                None if self.later.is_empty() => return None,
                _ => {}
            }
        }
    }

    fn refill_size(&self) -> usize {
        LEAST_REFILL.max(self.later.len() / REFILL_SHARE)
    }

    #[cold]
    fn refill(&mut self, is_live: &impl Fn(T) -> bool) {
        self.later.extend(self.soon.drain().map(|entry| entry.0));
        let kept = self.later.len().saturating_sub(self.refill_size());
        self.border = (kept > 0).then(|| *self.later.select_nth_unstable_by(kept, |a, b| b.cmp(a)).1);
        self.soon.extend(self.later.drain(kept..).filter(|&entry| is_live(entry)).map(Reverse));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn live_entries_leave_in_the_order_of_a_heap() {
        let (mut queue, mut heap) = (Queue::new(), BinaryHeap::new());
        let is_live = |entry: u64| !entry.is_multiple_of(3);
        for step in 0..200_000_u64 {
            let entry = step * step % 10_007;
            if step % 80_000 < 40_000 && !step.is_multiple_of(5) {
                queue.push(entry);
                heap.extend(is_live(entry).then_some(Reverse(entry)));
            } else {
                assert_eq!(queue.pop(is_live), heap.pop().map(|entry| entry.0));
            }
        }
    }
}
