//! A box tree whose points move and vanish.
//!
//! Boxes only ever grow, so the tree stays right but gets slower; its user rebuilds it as it thins.

use clus_metric::engine::memory::prefetch;

use super::{BoxTree, LEAF};

impl BoxTree {
    /// Puts `point` in a slot.
    pub fn replace(&mut self, slot: usize, point: &[f64]) {
        let lines = &mut self.lines[slot / LEAF * self.dims..][..self.dims];
        lines.iter_mut().zip(point).for_each(|(line, &value)| line[slot % LEAF] = value);
        let holds =
            |bounds: &[[f64; 2]]| bounds.iter().zip(point).all(|([low, high], value)| (low..=high).contains(&value));
        if self.root().path_to(slot / LEAF).last().is_some_and(|leaf| holds(self.bounds(leaf))) {
            return;
        }
        for node in self.root().path_to(slot / LEAF) {
            for ([low, high], &value) in self.boxes[node.id() * self.dims..].iter_mut().zip(point) {
                (*low, *high) = (low.min(value), high.max(value));
            }
        }
    }

    /// Announces a search or a change at a slot.
    #[inline]
    pub fn prefetch_around(&self, slot: usize) {
        // A leaf's id is twice its number plus its left turns, and the boxes of the nearest leaves lie beside its own.
        let [first, end] = [2, 16].map(|turns| ((2 * (slot / LEAF) + turns) * self.dims).min(self.boxes.len()));
        prefetch(&self.boxes[first..end]);
        prefetch(self.leaf(slot / LEAF));
    }

    /// Empties a slot.
    pub fn remove(&mut self, slot: usize) {
        self.lines[slot / LEAF * self.dims..][..self.dims].iter_mut().for_each(|line| line[slot % LEAF] = f64::NAN);
    }
}
