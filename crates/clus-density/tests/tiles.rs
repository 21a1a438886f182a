//! DBSCAN in tiles, run step by step as an engine would, against the fit of the whole.

use std::collections::BTreeMap;

use clus_density::tiles::{TiledModel, Tiling};
use clus_density::{Control, Dbscan, Fit, Metric, Points, Predict, Weighted, WithMetric};
use proptest::prelude::*;

/// The model, and for each tile the rows that are its cores, with their pieces.
struct Fitted(TiledModel, BTreeMap<u32, (Vec<usize>, Vec<i64>)>);

fn by_tile(pairs: impl IntoIterator<Item = (usize, u32)>) -> BTreeMap<u32, Vec<usize>> {
    let mut tiles = BTreeMap::<_, Vec<_>>::new();
    pairs.into_iter().for_each(|(row, tile)| tiles.entry(tile).or_default().push(row));
    tiles
}

fn fit(tiling: Tiling, points: &Points<'_, f64>) -> Fitted {
    let (mut cores, mut links, mut first_piece) = (BTreeMap::<_, (Vec<_>, Vec<_>)>::new(), Vec::new(), BTreeMap::new());
    for (tile, mut rows) in by_tile(tiling.spread(points).unwrap()) {
        // A shuffle delivers rows in no particular order.
        rows.reverse();
        let (part, weights) = (points.select(&rows).unwrap(), vec![1.0; rows.len()]);
        let numbers: Vec<i64> = rows.iter().map(|&row| row as i64).collect();
        for core in tiling.partial(tile, &Weighted::new(&part, &weights).unwrap(), &numbers, &Control::new()).unwrap() {
            let row = rows[core.place];
            links.push([
                if core.is_shared { *first_piece.entry(row).or_insert(core.piece) } else { core.piece },
                core.piece,
            ]);
            cores.entry(tile).or_default().extend([(row, core.piece)]);
        }
    }
    Fitted(tiling.finish(&links).unwrap(), cores)
}

fn label(Fitted(model, cores): &Fitted, fitted: &Points<'_, f64>, new: &Points<'_, f64>) -> Vec<i32> {
    let mut labels = vec![-1; new.len()];
    for (tile, rows) in by_tile((0..).zip(model.tiling().homes(new).unwrap())) {
        let Some((cores, pieces)) = cores.get(&tile) else { continue };
        let (cores, part) = (fitted.select(cores).unwrap(), new.select(&rows).unwrap());
        let found = model.label(&cores, pieces, &part, &Control::new()).unwrap();
        rows.iter().zip(found.iter()).for_each(|(&row, &label)| labels[row] = label);
    }
    labels
}

proptest! {
    /// On a lattice, many rows lie exactly eps apart and exactly on a cut.
    #[test]
    fn tiles_change_no_label(
        cells in prop::collection::vec([-15..=15, -31..=31], 1..500),
        metric in prop::sample::select(vec![Metric::Euclidean, Metric::Manhattan, Metric::Chebyshev, Metric::Haversine]),
        steps in prop::sample::select(vec![0.0, 1.0, 1.5, 2.0, 3.0, f64::INFINITY]),
        unit in prop::sample::select(vec![0.1, 0.0625, 1e-200]),
        (min_samples, tiles, sampled) in (1..7usize, 1..40usize, 1..200usize),
    ) {
        let points = Points::from_vec(cells.as_flattened().iter().map(|&cell: &i32| f64::from(cell) * unit).collect(), 2)?;
        let mut sample: Vec<usize> = (0..points.len()).collect();
        sample.sort_by_key(|&row| cells[row] == [0, 0]);
        let sample = points.select(&sample[..sampled.min(points.len())])?;
        let (dbscan, stored) = (Dbscan::new(steps * unit, min_samples), points.with_metric(metric.clone())?);
        let (whole, tiled) = (dbscan.fit(&stored)?, fit(dbscan.tiling(&metric, &sample, tiles, &Control::new())?, &points));
        prop_assert_eq!(label(&tiled, &points, &points), whole.labels.into_vec());

        let new = points.scaled(0.93)?;
        prop_assert_eq!(label(&tiled, &points, &new), whole.model.predict(&stored.queries(&new)?)?.into_vec());
    }
}

#[test]
fn tiles_share_skewed_rows_evenly_and_pass_a_clump_by() {
    // The density falls a millionfold along each axis.
    let skewed = (0..10_000).flat_map(|row| [row % 100, row / 100]).map(|at| 1.15f64.powi(at));
    let largest_tile = |values: Vec<f64>| {
        let points = Points::from_vec(values, 2).unwrap();
        let tiling = Dbscan::new(0.01, 5).tiling(&Metric::Euclidean, &points, 16, &Control::new()).unwrap();
        by_tile(tiling.spread(&points).unwrap()).values().map(Vec::len).max().unwrap()
    };
    assert!(largest_tile(skewed.clone().collect()) < 800);
    assert!(largest_tile(skewed.chain([1000.0; 40_000]).collect()) < 25_000);
}
