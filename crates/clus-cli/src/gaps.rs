//! Rows with gaps are left out of the input of an algorithm. This maps between the table's rows and those that remain.

/// The rows that are left out, ascending.
#[derive(Default)]
pub struct Gaps(pub Vec<usize>);

impl Gaps {
    /// The place of a row of the table among those that remain.
    pub fn position(&self, row: usize) -> Option<usize> {
        self.0.binary_search(&row).err().map(|gaps_before| row - gaps_before)
    }

    /// The row of the table that is at `position` among those that remain.
    pub fn row(&self, position: usize) -> usize {
        self.0.iter().fold(position, |row, &gap| row + usize::from(gap <= row))
    }

    /// Closes up the gaps in `values`, which has `width` entries for each row of the table.
    pub fn remove_from<T>(&self, values: &mut Vec<T>, width: usize) {
        if self.0.is_empty() {
            return;
        }
        let mut kept = (0..).flat_map(|row| std::iter::repeat_n(self.position(row).is_some(), width));
        values.retain(|_| kept.next() == Some(true));
    }
}
