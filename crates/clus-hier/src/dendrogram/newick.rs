//! The tree as Newick text.

use clus_core::{Error, Result};

use super::Dendrogram;

enum Piece {
    /// A node, and the height of its parent.
    Node(usize, Option<f64>),
    Comma,
    Close,
    Length(f64),
}

impl Dendrogram {
    /// Newick text, with one name per item. Every name is quoted, so it stays a name whatever it holds.
    /// A branch is as long as the difference between the heights of its ends.
    pub fn to_newick(&self, names: &[impl AsRef<str>]) -> Result<String> {
        Error::check_shape("names (one per item)", self.len(), names.len())?;
        let (mut text, mut pending) = (String::new(), vec![Piece::Node(self.root(), None)]);
        while let Some(piece) = pending.pop() {
            match piece {
                Piece::Comma => text.push(','),
                Piece::Close => text.push(')'),
                Piece::Length(length) => text += &format!(":{length:?}"),
                Piece::Node(node, parent_height) => {
                    let merge = self.merge_of(node);
                    pending.extend(
                        parent_height.map(|above| Piece::Length(above - merge.map_or(0.0, |merge| merge.height))),
                    );
                    if let Some(merge) = merge {
                        let [left, right] = merge.children.map(|child| Piece::Node(child, Some(merge.height)));
                        pending.extend([Piece::Close, right, Piece::Comma, left]);
                        text.push('(');
                    } else {
                        text += &format!("'{}'", names[node].as_ref().replace('\'', "''"));
                    }
                }
            }
        }
        Ok(text + ";")
    }
}
