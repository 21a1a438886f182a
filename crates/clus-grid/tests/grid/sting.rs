use std::collections::BTreeSet;

use clus_core::{Moments, generator};
use clus_grid::blocks::InMemory;
use clus_grid::{Bounds, Control, Fit, Points, Predict, Query, Sting, StingModel};
use rand::RngExt;

use crate::{Rows, bin, flood, part, refuses, sample};

fn sting(dims: usize) -> Sting {
    Sting::new().depth(4).bounds(Bounds::new(vec![(0.0, 32.0); dims]).unwrap())
}

/// Two attributes that follow the first and the last column, roughly.
fn attributes(points: &Points<'_, f64>) -> Points<'static, f64> {
    let random = &mut generator(9, 0);
    let values = points.rows().flat_map(|row| [row[0], row[row.len() - 1]]);
    Points::from_vec(values.map(|value| value + f64::from(random.random_range(0..6))).collect(), 2).unwrap()
}

fn assert_levels_summarise(model: &StingModel, points: &Points<'_, f64>, values: &Points<'_, f64>) {
    for level in 0..=4 {
        let wanted = bin(points, &Vec::from_iter(0..points.dims()), f64::from(32 >> level), 1 << level);
        let cells = model.cells(level).unwrap();
        assert_eq!(cells.len(), wanted.len());
        for (cell, (index, rows)) in wanted.into_iter().enumerate() {
            assert!(cells.index(cell).eq(index) && cells.counts()[cell] == rows.len() as u64);
            let (own, found) = (|| rows.iter().map(|&row| values.row(row)[1]), cells.summaries(cell)[1]);
            assert_eq!((found.min, found.max), (own().fold(f64::MAX, f64::min), own().fold(0.0, f64::max)));
            let moments = Moments::from_iter(own());
            assert!((found.mean() - moments.mean).abs() + (found.deviation() - moments.variance().sqrt()).abs() < 1e-9);
        }
    }
}

#[test]
fn a_query_finds_what_judging_every_cell_finds() {
    let control = Control::new();
    for seed in 0..200 {
        let (random, dims) = (&mut generator(seed, 0), seed as usize % 3 + 1);
        let points = sample(random, 400, dims, 32);
        let values = attributes(&points);
        let model = sting(dims).fit_attributes(&points, Some(&values), &control).unwrap();

        let (level, least, eighths) =
            (random.random_range(0..=4), random.random_range(1..4), random.random_range(1..=8));
        let mut range = || (f64::from(random.random_range(-9..20)), f64::from(random.random_range(20..45)));
        let ranges: Vec<_> = (0..seed as usize % 4).map(|place| (place % 2, range())).collect();
        let (region, width) = (Vec::from_iter((0..dims).map(|_| range())), f64::from(32 >> level));
        let density = [0.0, 0.125][seed as usize % 2];
        let query = Query::new().level(level).min_points(least).density(density).share(f64::from(eighths) / 8.0);
        let query = ranges.iter().fold(query.region(region.clone()), |query, &(at, it)| query.between(at, it.0, it.1));
        let answer = model.query(&query, &control).unwrap();

        let mut cells = bin(&points, &Vec::from_iter(0..dims), width, 1 << level);
        cells.retain(|index, rows| {
            let is_in = |row: &&usize| ranges.iter().all(|&(at, it)| (it.0..=it.1).contains(&values.row(**row)[at]));
            let reaches = |(&index, side): (&u32, &(f64, f64))| {
                side.0 < f64::from(index + 1) * width && f64::from(index) * width <= side.1
            };
            rows.len() as u64 >= least
                && rows.len() as f64 >= density * width.powi(dims as i32)
                && 8 * rows.iter().filter(is_in).count() >= eighths as usize * rows.len()
                && index.iter().zip(&region).all(reaches)
        });
        let found = (0..answer.regions.len()).map(|region| Rows::from_iter(answer.members(region).unwrap()));
        assert_eq!(found.collect::<BTreeSet<_>>(), flood(cells), "seed {seed}");
        assert_eq!(answer.regions.predict(&points).unwrap(), answer.labels().unwrap());
    }
}

#[test]
fn a_density_that_is_met_exactly_matches() {
    let points = Points::from_rows(&[0.0, 0.0, 0.55, 0.55, 0.56, 0.56], 2).unwrap();
    let model = Sting::new().cell_width(0.1).fit(&points).unwrap();
    for (density, regions) in [(100.0, 2), (100.001, 1), (200.0, 1), (200.001, 0)] {
        let answer = model.query(&Query::new().density(density), &Control::new()).unwrap();
        assert_eq!(answer.regions.len(), regions, "{density}");
    }
}

#[test]
fn fitting_adding_merging_and_blocks_agree() {
    let (points, control) = (sample(&mut generator(0, 0), 150_000, 2, 32), Control::new());
    let values = attributes(&points);
    let [first, second] = [0..50, 50..150_000].map(|rows| (part(&points, rows.clone()), part(&values, rows)));
    let fit =
        |(points, values): &(Points<'_, f64>, _)| sting(2).fit_attributes(points, Some(values), &control).unwrap();
    let (whole, mut added, mut merged) = (fit(&(points.view(), values.view())), fit(&first), fit(&first));
    added.predict(&points).unwrap();
    added.add(&second.0, Some(&second.1), &control).unwrap();
    merged.merge(&fit(&second), &control).unwrap();

    let query = Query::new().between(0, 5.0, 20.0).share(0.6);
    for model in [&whole, &added, &merged] {
        assert_levels_summarise(model, &points, &values);
        assert_eq!(model.query(&query, &control).unwrap().labels(), whole.query(&query, &control).unwrap().labels());
        assert_eq!(model.predict(&points), whole.predict(&points));
    }

    let in_blocks = sting(2).fit_blocks(&InMemory::new(&points, 40_000).unwrap(), &control).unwrap();
    assert_eq!(in_blocks.leaves().counts(), whole.leaves().counts());
    assert_eq!(in_blocks.predict(&points), whole.predict(&points));
    refuses(in_blocks.query(&Query::new(), &control).unwrap().labels(), "keeps no rows");
}

#[test]
fn a_parent_pools_its_children() {
    let (mut points, mut values) = (Vec::new(), Vec::new());
    let children = [(100, 20.1, 2.3), (50, 19.7, 2.2), (60, 21.0, 2.4), (10, 20.5, 2.1)];
    for (child, (count, mean, deviation)) in (0..).zip(children) {
        points.extend((0..count).flat_map(|_| [f64::from(child / 2), f64::from(child % 2)]));
        values.extend((0..count).map(|row| mean + [-deviation, deviation][row % 2]));
    }
    let (points, values) = (Points::from_vec(points, 2).unwrap(), Points::from_vec(values, 1).unwrap());
    let model = Sting::new().depth(1).fit_attributes(&points, Some(&values), &Control::new()).unwrap();
    let top = model.cells(0).unwrap().summaries(0)[0];
    assert_eq!(format!("{:.6} {:.6}", top.mean(), top.deviation()), "20.272727 2.347471");
    assert_eq!(model.regions(&Control::new()).unwrap().get(0).summaries(), [top]);
}

#[test]
fn a_selective_query_visits_few_cells_and_an_estimate_reads_no_rows() {
    let (random, control) = (&mut generator(0, 0), Control::new());
    let points = Points::from_vec((0..200_000).map(|_| random.random::<f64>()).collect(), 2).unwrap();
    let model = Sting::new().depth(6).fit_attributes(&points, Some(&points), &control).unwrap();
    let query = Query::new().between(0, 0.3, 0.35).between(1, 0.6, 0.65).share(0.7);
    let [exact, estimate] = [true, false].map(|exact| model.query(&query.clone().exact(exact), &control).unwrap());
    assert!(exact.cells_visited < 100 && exact.rows_read > 0 && estimate.rows_read == 0);
    assert!(exact.regions.cells().len().abs_diff(estimate.regions.cells().len()) <= 2);
}

#[test]
fn a_cell_width_sets_the_depth() {
    let points = Points::from_rows(&[0.0f32, 3.0, 4.0, 3.0, 4.5, 3.0], 2).unwrap();
    let model = Sting::new().cell_width(1.0).fit(&points).unwrap();
    assert_eq!([0, 1, 2, 3].map(|level| model.cells(level).unwrap().len()), [1, 2, 2, 2]);
    assert_eq!((model.depth(), model.leaves().counts()), (3, &[1, 2][..]));
    assert_eq!(*model.predict(&Points::from_rows(&[0.5, 3.0, 2.0, 3.0, 9.0, 3.0], 2).unwrap()).unwrap(), [1, -1, -1]);
    assert_eq!(Sting::new().depth(30).fit(&points).unwrap().leaves().len(), 3);
}

#[test]
fn bad_input_is_refused() {
    let (points, control) = (sample(&mut generator(0, 0), 100, 2, 32), Control::new());
    refuses(Sting::new().depth(31).fit(&points), "depth");
    refuses(Sting::new().cell_width(-1.0).fit(&points), "cell_width");
    refuses(Sting::new().min_points(0).fit(&points), "min_points");
    refuses(sting(2).fit_attributes(&points, Some(&part(&points, 0..9)), &control), "rows of attributes");
    refuses(sting(2).fit_attributes(&points, Some(&points.scaled(1e200).unwrap()), &control), "attribute");

    let mut model = sting(2).fit_attributes(&points, Some(&points), &control).unwrap();
    for (query, cause) in [
        (Query::new().between(2, 0.0, 1.0), "attribute must be below 2"),
        (Query::new().between(0, 1.0, 0.0), "low one first"),
        (Query::new().region(vec![(0.0, f64::NAN); 2]), "region"),
        (Query::new().region(vec![(0.0, 1.0)]), "sides"),
        (Query::new().share(0.0), "share"),
        (Query::new().density(-1.0), "density"),
        (Query::new().level(5), "level"),
    ] {
        refuses(model.query(&query, &control), cause);
    }
    refuses(model.add(&points.scaled::<f64>(2.0).unwrap(), Some(&points), &control), "wider bounds");
    refuses(model.add(&points, None, &control), "attributes");
    refuses(model.merge(&sting(2).depth(3).fit(&points).unwrap(), &control), "grids differ");
    assert_eq!(model.query(&Query::new(), &control).unwrap().labels().unwrap().len(), 100);
}
