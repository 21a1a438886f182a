//! One line of text, measured in the font that PNG files are drawn with.

use std::sync::LazyLock;

use ttf_parser::{Face, GlyphId};

use super::{Colour, Place};

pub(super) static FONT: LazyLock<Face<'static>> =
    LazyLock::new(|| Face::parse(dejavu::sans::regular(), 0).expect("the built-in font is sound"));

/// More letters than fit on any panel; it bounds a text whose letters have no width.
const MOST_LETTERS: usize = 200;

/// The part of a text that lies at its place.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Anchor {
    Start,
    Middle,
    End,
}

#[derive(Debug, Clone)]
pub struct Text {
    pub(super) words: String,
    /// On the baseline.
    pub(super) place: Place,
    pub(super) anchor: Anchor,
    pub(super) size: f64,
    pub(super) colour: Colour,
    /// Whether it reads from the bottom up.
    pub(super) is_upright: bool,
}

impl Text {
    /// Characters that XML forbids become spaces.
    pub fn new(words: &str, place: Place, anchor: Anchor, size: f64) -> Self {
        let is_forbidden = |letter: char| letter.is_control() || matches!(letter, '\u{fffe}' | '\u{ffff}');
        let words = words.chars().take(MOST_LETTERS).map(|letter| if is_forbidden(letter) { ' ' } else { letter });
        Self { words: words.collect(), place, anchor, size, colour: Colour::INK, is_upright: false }
    }

    pub fn faint(self) -> Self {
        Self { colour: Colour::FAINT_INK, ..self }
    }

    pub fn upright(self) -> Self {
        Self { is_upright: true, ..self }
    }

    /// Cuts it short with an ellipsis if it is wider than `room`.
    pub fn within(mut self, room: f64) -> Self {
        if self.width() > room {
            while self.words.pop().is_some() && self.width() + self.size > room {}
            self.words.push('…');
        }
        self
    }

    pub fn width(&self) -> f64 {
        self.glyphs().map(|(_, advance)| advance).sum()
    }

    /// The glyph of each letter, and its width. A letter that the font lacks is an empty box.
    pub(super) fn glyphs(&self) -> impl Iterator<Item = (GlyphId, f64)> {
        self.words.chars().map(|letter| {
            let glyph = FONT.glyph_index(letter).unwrap_or_default();
            (glyph, f64::from(FONT.glyph_hor_advance(glyph).unwrap_or(0)) * self.font_unit())
        })
    }

    pub(super) fn font_unit(&self) -> f64 {
        self.size / f64::from(FONT.units_per_em())
    }
}
