//! The trees and traversals that the other clus crates build on. Programs that only use clus need nothing here.

mod box_tree;
mod layout;

pub use box_tree::BoxTree;
pub use layout::{LEAF, Node, spatial_order};
