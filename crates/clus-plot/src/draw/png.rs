//! Panels as PNG. Text is drawn from the outlines of the built-in font.

use clus_core::{Error, Result};
use tiny_skia::{Color, FillRule, LineJoin, Paint, PathBuilder, Pixmap, Stroke, StrokeDash, Transform};
use ttf_parser::OutlineBuilder;

use super::text::FONT;
use super::{Anchor, Colour, DASHES, HEIGHT, Mark, Panel, Place, Text, arranged, total_width};

/// Pixels to a unit, so that the picture stays sharp on a dense screen.
const ZOOM: f32 = 2.0;
/// The rasteriser sorts the edges of a path for each row of pixels, so many small paths are faster than one large.
const SHAPES_AT_ONCE: usize = 256;

pub fn write(panels: &[Panel]) -> Result<Vec<u8>> {
    let [width, height] = [total_width(panels), HEIGHT].map(|side| (side as f32 * ZOOM) as u32);
    let mut pixels = Pixmap::new(width, height).ok_or_else(|| Error::Data("the figure is too wide for PNG".into()))?;
    pixels.fill(Color::WHITE);
    for (left, panel) in arranged(panels) {
        let view = Transform::from_scale(ZOOM, ZOOM).pre_translate(left as f32, 0.0);
        let mut canvas = Canvas { pixels: &mut pixels, view };
        canvas.text(&panel.title);
        panel.marks.iter().for_each(|mark| canvas.mark(mark));
    }
    pixels.encode_png().map_err(|cause| Error::Data(format!("cannot encode the figure as PNG: {cause}")))
}

struct Canvas<'a> {
    pixels: &'a mut Pixmap,
    view: Transform,
}

impl Canvas<'_> {
    fn mark(&mut self, mark: &Mark) {
        match mark {
            Mark::Dots { places, radius, colour } => {
                for places in places.chunks(SHAPES_AT_ONCE) {
                    let mut dots = PathBuilder::new();
                    places.iter().for_each(|&[x, y]| dots.push_circle(x as f32, y as f32, *radius as f32));
                    self.fill(dots, *colour, self.view);
                }
            }
            Mark::Lines(lines, pen) => {
                let dash = StrokeDash::new(DASHES.to_vec(), 0.0).filter(|_| pen.is_dashed);
                let stroke = Stroke { width: pen.width as f32, line_join: LineJoin::Round, dash, ..Stroke::default() };
                for lines in lines.chunks(SHAPES_AT_ONCE).filter_map(|lines| path(lines).finish()) {
                    self.pixels.stroke_path(&lines, &paint(pen.colour), &stroke, self.view, None);
                }
            }
            Mark::Areas(outlines, colour) => self.fill(path(outlines), *colour, self.view),
            Mark::Text(text) => self.text(text),
        }
    }

    fn text(&mut self, text: &Text) {
        let mut along = match text.anchor {
            Anchor::Start => 0.0,
            Anchor::Middle => -text.width() / 2.0,
            Anchor::End => -text.width(),
        };
        let ([x, y], unit) = (text.place.map(|value| value as f32), text.font_unit() as f32);
        let baseline = self.view.pre_translate(x, y).pre_rotate(if text.is_upright { -90.0 } else { 0.0 });
        for (glyph, advance) in text.glyphs() {
            let mut outline = Outline(PathBuilder::new());
            FONT.outline_glyph(glyph, &mut outline);
            self.fill(outline.0, text.colour, baseline.pre_translate(along as f32, 0.0).pre_scale(unit, -unit));
            along += advance;
        }
    }

    fn fill(&mut self, path: PathBuilder, colour: Colour, transform: Transform) {
        if let Some(path) = path.finish() {
            self.pixels.fill_path(&path, &paint(colour), FillRule::Winding, transform, None);
        }
    }
}

fn path(lines: &[Vec<Place>]) -> PathBuilder {
    let mut path = PathBuilder::new();
    for (at, &[x, y]) in lines.iter().flat_map(|line| line.iter().enumerate()) {
        if at == 0 { path.move_to(x as f32, y as f32) } else { path.line_to(x as f32, y as f32) }
    }
    path
}

fn paint(colour: Colour) -> Paint<'static> {
    let ([_, red, green, blue], mut paint) = (colour.rgb.to_be_bytes(), Paint::default());
    paint.set_color_rgba8(red, green, blue, (u32::from(colour.percent) * 255 / 100) as u8);
    paint
}

struct Outline(PathBuilder);

impl OutlineBuilder for Outline {
    fn move_to(&mut self, x: f32, y: f32) {
        self.0.move_to(x, y);
    }

    fn line_to(&mut self, x: f32, y: f32) {
        self.0.line_to(x, y);
    }

    fn quad_to(&mut self, x1: f32, y1: f32, x: f32, y: f32) {
        self.0.quad_to(x1, y1, x, y);
    }

    fn curve_to(&mut self, x1: f32, y1: f32, x2: f32, y2: f32, x: f32, y: f32) {
        self.0.cubic_to(x1, y1, x2, y2, x, y);
    }

    fn close(&mut self) {
        self.0.close();
    }
}
