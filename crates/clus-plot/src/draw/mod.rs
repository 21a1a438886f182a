//! What every figure is made of: a few kinds of marks on a panel, which `svg` and `png` each write out.

mod axis;
mod chart;
mod colour;
pub mod png;
pub mod svg;
mod text;

pub use self::axis::{Axis, brief};
pub use self::chart::{Chart, FRAME_HEIGHT, FRAME_WIDTH};
pub use self::colour::Colour;
pub use self::text::{Anchor, Text};

/// A position from the left and from the top.
pub type Place = [f64; 2];

/// The height of every panel.
const HEIGHT: f64 = 480.0;
/// The lengths of a dash and of the gap after it.
const DASHES: [f32; 2] = [6.0, 4.0];

/// How a line is drawn.
#[derive(Debug, Clone, Copy)]
pub struct Pen {
    colour: Colour,
    width: f64,
    is_dashed: bool,
}

impl Pen {
    pub const fn solid(colour: Colour, width: f64) -> Self {
        Self { colour, width, is_dashed: false }
    }

    pub const fn dashed(colour: Colour, width: f64) -> Self {
        Self { colour, width, is_dashed: true }
    }
}

/// Many shapes in one style.
#[derive(Debug, Clone)]
pub enum Mark {
    Dots { places: Vec<Place>, radius: f64, colour: Colour },
    Lines(Vec<Vec<Place>>, Pen),
    Areas(Vec<Vec<Place>>, Colour),
    Text(Text),
}

/// The outline of a box, back to its first corner.
pub fn rectangle([left, top]: Place, [right, bottom]: Place) -> Vec<Place> {
    vec![[left, top], [right, top], [right, bottom], [left, bottom], [left, top]]
}

/// A titled drawing.
#[derive(Debug, Clone)]
pub struct Panel {
    width: f64,
    title: Text,
    marks: Vec<Mark>,
}

impl Panel {
    pub fn retitle(&mut self, title: &str) {
        self.title = chart::heading(title);
    }
}

fn total_width(panels: &[Panel]) -> f64 {
    panels.iter().map(|panel| panel.width).sum()
}

/// Each panel with the position of its left edge.
fn arranged(panels: &[Panel]) -> impl Iterator<Item = (f64, &Panel)> {
    panels.iter().enumerate().map(|(at, panel)| (total_width(&panels[..at]), panel))
}
