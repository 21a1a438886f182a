use clus_core::{Curve, Dissimilarity, Result, Subset};

struct Line(Vec<f64>);

impl Dissimilarity for Line {
    fn len(&self) -> usize {
        self.0.len()
    }

    fn distance(&self, a: usize, b: usize) -> Result<f64> {
        Ok((self.0[a] - self.0[b]).abs())
    }
}

#[test]
fn a_block_of_a_subset_follows_the_subsets_order() {
    let line = Line(vec![0.0, 1.0, 10.0, 100.0]);
    let mut block = [0.0; 4];
    Subset::of(&line, &[3, 0, 2]).block(&[2, 0], 1..3, &mut block).unwrap();
    assert_eq!(block, [10.0, 0.0, 100.0, 90.0]);
}

#[test]
fn the_largest_key_is_the_last_within_the_distance() {
    for curve in [Curve::Root(1.0), Curve::Root(1e-3), Curve::Linear(0.5), Curve::Arc, Curve::LowerBound] {
        for distance in [0.0, 1e-9, 0.1, 0.3, 1.0, 3.0] {
            let key = curve.largest_key(distance);
            assert!(
                curve.distance(key) <= distance && curve.distance(key.next_up()) > distance,
                "{curve:?} {distance}"
            );
        }
    }
}
