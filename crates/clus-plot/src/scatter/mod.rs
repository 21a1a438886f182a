//! The rows as dots in their clusters' colours, with cells and edges beneath and ellipses above.

mod cells;
mod edges;
mod ellipses;

use std::cmp::Reverse;
use std::collections::BTreeMap;

use clus_core::{Error, Result};
use clus_mixture::MixtureModel;

pub use self::cells::Cell;
use self::cells::Tiles;
use self::edges::Edges;
use self::ellipses::Outline;
use crate::Figure;
use crate::draw::{Axis, Chart, Colour, Mark, Place};
use crate::layout::{Layout, Link, View};
use crate::thinning::rank;

/// Above this many rows, one dot stands for all in its square of side [`GRAIN`]. That leaves under 50,000 dots.
const MOST_DOTS: usize = 20_000;
const GRAIN: f64 = 2.0;
/// More names or numbers than this would hide the dots.
const MOST_TAGS: usize = 60;

/// A scatter plot in the making.
#[derive(Debug, Clone)]
#[must_use]
pub struct Scatter<'a> {
    layout: &'a Layout,
    labels: &'a [i32],
    names: &'a [String],
    tiles: Tiles,
    edges: Edges,
    outlines: Vec<Outline>,
}

impl<'a> Scatter<'a> {
    /// Takes a label for each row of the layout.
    pub fn new(layout: &'a Layout, labels: &'a [i32]) -> Result<Self> {
        Error::check_shape("labels", layout.places.len(), labels.len())?;
        Ok(Self { layout, labels, names: &[], tiles: Tiles::default(), edges: Edges::default(), outlines: Vec::new() })
    }

    /// Names the rows, if they are few enough for that to be read. An empty slice names none.
    pub fn names(self, names: &'a [String]) -> Result<Self> {
        if !names.is_empty() {
            Error::check_shape("row names", self.labels.len(), names.len())?;
        }
        Ok(Self { names: if names.len() <= MOST_TAGS { names } else { &[] }, ..self })
    }

    /// Outlines each component at two standard deviations, or over one column draws its density.
    pub fn ellipses(self, model: &MixtureModel) -> Result<Self> {
        Ok(Self { outlines: ellipses::outlines(self.layout, model)?, ..self })
    }

    /// Shades the cells of a grid. The layout must show columns, as [`Layout::of_columns`] does.
    pub fn cells(self, cells: impl IntoIterator<Item = Cell>) -> Result<Self> {
        Ok(Self { tiles: Tiles::new(&self.layout.view, &mut cells.into_iter())?, ..self })
    }

    /// Draws the edges of a graph, or the heaviest if there are many.
    pub fn edges(self, links: impl IntoIterator<Item = Link>) -> Result<Self> {
        Ok(Self { edges: Edges::new(self.labels.len(), &mut links.into_iter())?, ..self })
    }

    /// Draws it.
    pub fn figure(&self) -> Figure {
        let mut chart = Chart::new(self.axis(0), self.axis(1));
        if let View::Free(meaning) = self.layout.view {
            chart.note(meaning);
        }
        let places = chart.places(self.layout.places.iter().copied());
        let mut sizes = BTreeMap::new();
        self.labels.iter().for_each(|&label| *sizes.entry(label).or_insert(0) += 1);
        let clusters = sizes.range(0..).count();

        self.tiles.draw(&mut chart);
        self.edges.draw(&mut chart, &places, self.labels);
        self.draw_names(&mut chart, &places);
        self.draw_dots(&mut chart, &places);
        ellipses::draw(&mut chart, &self.outlines, &self.layout.view);
        if clusters > Colour::DISTINCT {
            chart.note("Colours repeat.");
            if clusters <= MOST_TAGS && self.names.is_empty() {
                let mut largest_first = Vec::from_iter(sizes.range(0..));
                largest_first.sort_by_key(|&(_, size)| Reverse(size));
                largest_first.into_iter().for_each(|(&label, _)| self.draw_number(&mut chart, &places, label));
            }
        }
        chart.legend(&sizes);
        let plural = |count: usize| if count == 1 { "" } else { "s" };
        chart.finish(&format!("{clusters} cluster{} in {} row{}", plural(clusters), places.len(), plural(places.len())))
    }

    fn axis(&self, axis: usize) -> Axis {
        let outlines = self.outlines.iter().flat_map(|outline| &outline.corners);
        let all = self.layout.places.iter().chain(outlines).chain(self.tiles.corners());
        let scale = Axis::over(&self.layout.names[axis], all.map(|place| place[axis]));
        match self.layout.view {
            View::Free(_) => scale.bare(),
            View::Columns { y: None, .. } if axis == 1 => scale.whole(),
            _ => scale,
        }
    }

    fn draw_dots(&self, chart: &mut Chart, places: &[Place]) {
        let mut rows = Vec::from_iter(0..places.len());
        if rows.len() > MOST_DOTS {
            // The rank favours no cluster, so where clusters overlap their colours mix in proportion.
            let mut squares = BTreeMap::new();
            for (row, place) in places.iter().enumerate() {
                let shown = squares.entry(place.map(|value| (value / GRAIN) as u32)).or_insert(row);
                *shown = if rank(row) < rank(*shown) { row } else { *shown };
            }
            rows = squares.into_values().collect();
            chart.note("One dot stands for the rows beneath it.");
        }
        let radius = (12.0 / (places.len() as f64).powf(0.24)).clamp(1.3, 4.0);
        let dots = rows.into_iter().map(|row| (Colour::of(self.labels[row]), places[row]));
        chart.add_by_colour(dots, |places, colour| Mark::Dots { places, radius, colour });
    }

    /// A name stands above its dot, or else below it.
    fn draw_names(&self, chart: &mut Chart, places: &[Place]) {
        let mut crowded = 0;
        for (name, &[x, y]) in self.names.iter().zip(places) {
            crowded += usize::from(!chart.tag(name, [x, y - 11.0]) && !chart.tag(name, [x, y + 11.0]));
        }
        if crowded > 0 {
            chart.note(format!("Names left out for room: {crowded}."));
        }
    }

    /// The number goes on the member nearest to the cluster's mean, since the mean itself may lie in another cluster.
    fn draw_number(&self, chart: &mut Chart, places: &[Place], label: i32) {
        let members = || places.iter().zip(self.labels).filter(|&(_, &other)| other == label).map(|(&place, _)| place);
        let count = members().count() as f64;
        let [x, y] = [0, 1].map(|axis| members().map(|place| place[axis]).sum::<f64>() / count);
        let gap = |place: &Place| (place[0] - x).powi(2) + (place[1] - y).powi(2);
        if let Some([x, y]) = members().min_by(|a, b| gap(a).total_cmp(&gap(b))) {
            // It would hide a small cluster, so there it stands above.
            let is_small = members().all(|place| gap(&place) < 150.0);
            chart.tag(&label.to_string(), [x, if is_small { y - 14.0 } else { y }]);
        }
    }
}
