//! A panel in the making: a frame with two axes, a title, notes and a legend.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::{Anchor, Axis, Colour, HEIGHT, Mark, Panel, Pen, Place, Text, rectangle};
use crate::Figure;

pub const FRAME_WIDTH: f64 = 500.0;
pub const FRAME_HEIGHT: f64 = 376.0;
const TOP: f64 = 52.0;
const MARGIN: f64 = 14.0;
const SMALL: f64 = 11.0;
const TAG_ROOM: f64 = 110.0;
const LEGEND_LINES: usize = 20;

pub struct Chart {
    pub x: Axis,
    pub y: Axis,
    left: f64,
    bottom: f64,
    width: f64,
    notes: Vec<String>,
    marks: Vec<Mark>,
    /// The centre and the half width of each tag.
    tags: Vec<(Place, f64)>,
}

pub(super) fn heading(title: &str) -> Text {
    Text::new(title, [MARGIN, 24.0], Anchor::Start, 15.0).within(FRAME_WIDTH + 30.0)
}

fn small(words: &str, place: Place, anchor: Anchor) -> Text {
    Text::new(words, place, anchor, SMALL)
}

fn widest(ticks: &[(f64, String)]) -> f64 {
    ticks.iter().map(|(_, words)| small(words, [0.0; 2], Anchor::Start).width()).fold(0.0, f64::max)
}

impl Chart {
    pub fn new(x: Axis, y: Axis) -> Self {
        Self::with_footer(x, y, 0.0)
    }

    /// Leaves `footer` free between the frame and the name of the x axis.
    pub fn with_footer(x: Axis, y: Axis, footer: f64) -> Self {
        let levels = y.ticks(8);
        let (left, bottom) = ((40.0 + widest(&levels)).ceil(), TOP + FRAME_HEIGHT - footer);
        let width = left + FRAME_WIDTH + 2.0 * MARGIN;
        let mut chart = Self { x, y, left, bottom, width, notes: Vec::new(), marks: Vec::new(), tags: Vec::new() };
        chart.draw_axes(levels);
        chart
    }

    fn draw_axes(&mut self, levels: Vec<(f64, String)>) {
        let (left, right, bottom) = (self.left, self.left + FRAME_WIDTH, self.bottom);
        let fits = |ticks: &Vec<(f64, String)>| (widest(ticks) + 16.0) * ticks.len() as f64 <= FRAME_WIDTH;
        let ticks = [10, 5, 3].into_iter().map(|most| self.x.ticks(most)).find(fits).unwrap_or_default();
        let mut grid = Vec::new();
        for (value, words) in ticks {
            let [x, _] = self.place([value, 0.0]);
            grid.push(vec![[x, TOP], [x, bottom]]);
            self.text(small(&words, [x, bottom + 16.0], Anchor::Middle));
        }
        for (value, words) in levels {
            let [_, y] = self.place([0.0, value]);
            grid.push(vec![[left, y], [right, y]]);
            self.text(small(&words, [left - 6.0, y + 4.0], Anchor::End));
        }
        self.add(Mark::Lines(grid, Pen::solid(Colour::GRID, 1.0)));
        self.add(Mark::Lines(vec![rectangle([left, TOP], [right, bottom])], Pen::solid(Colour::FAINT_INK, 0.8)));
        let name = |axis: &Axis, place, room| Text::new(&axis.name, place, Anchor::Middle, 12.0).within(room);
        self.text(name(&self.x, [left.midpoint(right), HEIGHT - MARGIN], FRAME_WIDTH));
        self.text(name(&self.y, [24.0, TOP.midpoint(bottom)], FRAME_HEIGHT).upright());
    }

    /// Where a pair of values lies on the panel.
    pub fn place(&self, [x, y]: [f64; 2]) -> Place {
        [self.left + self.x.share(x) * FRAME_WIDTH, self.bottom - self.y.share(y) * (self.bottom - TOP)]
    }

    pub fn places(&self, values: impl IntoIterator<Item = [f64; 2]>) -> Vec<Place> {
        values.into_iter().map(|values| self.place(values)).collect()
    }

    /// The outline of the box between two pairs of values.
    pub fn rectangle(&self, from: [f64; 2], to: [f64; 2]) -> Vec<Place> {
        rectangle(self.place(from), self.place(to))
    }

    pub fn add(&mut self, mark: Mark) {
        self.marks.push(mark);
    }

    pub fn text(&mut self, text: Text) {
        self.add(Mark::Text(text));
    }

    /// Adds one mark for each colour among the shapes, with noise underneath.
    pub fn add_by_colour<T>(
        &mut self,
        shapes: impl IntoIterator<Item = (Colour, T)>,
        mark: impl Fn(Vec<T>, Colour) -> Mark,
    ) {
        let mut groups = BTreeMap::<_, Vec<T>>::new();
        for (colour, shape) in shapes {
            groups.entry((colour != Colour::NOISE, colour)).or_default().push(shape);
        }
        self.marks.extend(groups.into_iter().map(|((_, colour), shapes)| mark(shapes, colour)));
    }

    /// A text on a pale ground, to be read over other marks. It is left out, and the answer is false, where it would
    /// cover an earlier one.
    pub fn tag(&mut self, words: &str, [x, y]: Place) -> bool {
        let mut text = small(words, [x, y + 4.0], Anchor::Middle).within(TAG_ROOM);
        let half = text.width() / 2.0 + 2.0;
        let x = x.clamp(self.left + half + 1.0, self.left + FRAME_WIDTH - half - 1.0);
        if self.tags.iter().any(|(other, reach)| (other[0] - x).abs() < reach + half && (other[1] - y).abs() < 14.0) {
            return false;
        }
        self.tags.push(([x, y], half));
        text.place[0] = x;
        self.add(Mark::Areas(vec![rectangle([x - half, y - 7.0], [x + half, y + 7.0])], Colour::WHITE.faded(80)));
        self.text(text);
        true
    }

    /// A dashed line across the frame at the value `y`, with a caption.
    pub fn level(&mut self, y: f64, caption: &str) {
        let ends = self.places([[self.x.low, y], [self.x.high, y]]);
        let half = small(caption, ends[0], Anchor::Start).width() / 2.0;
        self.tag(caption, [ends[0][0] + half + 8.0, ends[0][1] + if ends[0][1] < TOP + 20.0 { 10.0 } else { -10.0 }]);
        self.add(Mark::Lines(vec![ends], Pen::dashed(Colour::INK, 1.0)));
    }

    /// A dashed line up the frame at the value `x`.
    pub fn plumb(&mut self, x: f64) {
        let ends = self.places([[x, self.y.low], [x, self.y.high]]);
        self.add(Mark::Lines(vec![ends], Pen::dashed(Colour::INK, 1.0)));
    }

    /// Adds a sentence to the line under the title.
    pub fn note(&mut self, sentence: impl Into<String>) {
        self.notes.push(sentence.into());
    }

    /// Lists the largest clusters and the noise on the right, each with its size.
    pub fn legend(&mut self, sizes: &BTreeMap<i32, usize>) {
        let mut clusters = Vec::from_iter(sizes.range(0..));
        clusters.sort_by_key(|&(_, size)| Reverse(size));
        let unlisted = clusters.len().saturating_sub(LEGEND_LINES);
        clusters.truncate(LEGEND_LINES);
        clusters.sort();
        let mut lines = vec![(None, "Cluster (rows)".to_owned())];
        lines.extend(clusters.iter().map(|&(&label, size)| (Some(Colour::of(label)), format!("{label} ({size})"))));
        lines.extend((unlisted > 0).then(|| (None, format!("and {unlisted} more"))));
        let noise: usize = sizes.range(..0).map(|(_, size)| size).sum();
        lines.extend((noise > 0).then(|| (Some(Colour::NOISE), format!("noise ({noise})"))));

        let left = self.left + FRAME_WIDTH + MARGIN;
        for (line, (colour, words)) in lines.into_iter().enumerate() {
            let y = TOP + 6.0 + 16.5 * line as f64;
            self.marks.extend(colour.map(|colour| Mark::Dots { places: vec![[left + 5.0, y]], radius: 4.5, colour }));
            let text = small(&words, [left + if colour.is_some() { 15.0 } else { 0.0 }, y + 4.0], Anchor::Start);
            self.width = self.width.max((text.place[0] + text.width() + MARGIN).ceil());
            self.text(text);
        }
    }

    pub fn finish(mut self, title: &str) -> Figure {
        if !self.notes.is_empty() {
            let notes = small(&self.notes.join(" "), [MARGIN, 42.0], Anchor::Start);
            self.text(notes.faint().within(self.width - MARGIN));
        }
        Figure::new(Panel { width: self.width, title: heading(title), marks: self.marks })
    }
}
