//! Panels as SVG. All the shapes of a mark are one path, which keeps the file small and quick to show.

use std::fmt::{self, Display, Formatter};

use super::{Anchor, Colour, DASHES, HEIGHT, Mark, Panel, Place, Text, arranged, total_width};

pub fn write(panels: &[Panel]) -> String {
    fmt::from_fn(|out| document(out, panels)).to_string()
}

fn document(out: &mut Formatter, panels: &[Panel]) -> fmt::Result {
    let width = total_width(panels);
    write!(out, r#"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{HEIGHT}" "#)?;
    write!(out, r#"viewBox="0 0 {width} {HEIGHT}" role="img" font-family="DejaVu Sans, Verdana, sans-serif" "#)?;
    writeln!(out, r#"fill="none" stroke-linejoin="round">"#)?;
    let titles: Vec<_> = panels.iter().map(|panel| escaped(&panel.title.words)).collect();
    writeln!(out, "<title>{}</title>", titles.join("; "))?;
    writeln!(out, r#"<rect width="{width}" height="{HEIGHT}" {}/>"#, paint("fill", Colour::WHITE))?;
    for (left, panel) in arranged(panels) {
        writeln!(out, r#"<g transform="translate({left})">"#)?;
        text(out, &panel.title)?;
        panel.marks.iter().try_for_each(|it| mark(out, it))?;
        writeln!(out, "</g>")?;
    }
    writeln!(out, "</svg>")
}

fn mark(out: &mut Formatter, mark: &Mark) -> fmt::Result {
    match mark {
        // A line of no length with round ends is a dot.
        Mark::Dots { places, radius, colour } => {
            let (stroke, width) = (paint("stroke", *colour), 2.0 * radius);
            write!(out, r#"<path {stroke} stroke-width="{width:.1}" stroke-linecap="round" d=""#)?;
            places.iter().try_for_each(|[x, y]| write!(out, "M{x:.1} {y:.1}h0"))?;
            writeln!(out, r#""/>"#)
        }
        Mark::Lines(lines, pen) => {
            write!(out, r#"<path {} stroke-width="{}" "#, paint("stroke", pen.colour), pen.width)?;
            if pen.is_dashed {
                write!(out, r#"stroke-dasharray="{} {}" "#, DASHES[0], DASHES[1])?;
            }
            writeln!(out, r#"d="{}"/>"#, path(lines))
        }
        Mark::Areas(outlines, colour) => writeln!(out, r#"<path {} d="{}"/>"#, paint("fill", *colour), path(outlines)),
        Mark::Text(words) => text(out, words),
    }
}

fn path(lines: &[Vec<Place>]) -> impl Display {
    fmt::from_fn(move |out| {
        let mut corners = lines.iter().flat_map(|line| line.iter().enumerate());
        corners.try_for_each(|(at, [x, y])| write!(out, "{}{x:.1} {y:.1}", if at == 0 { 'M' } else { 'L' }))
    })
}

fn text(out: &mut Formatter, text: &Text) -> fmt::Result {
    let [x, y] = text.place;
    let anchor = match text.anchor {
        Anchor::Start => "start",
        Anchor::Middle => "middle",
        Anchor::End => "end",
    };
    write!(out, r#"<text x="{x:.1}" y="{y:.1}" font-size="{}" text-anchor="{anchor}" "#, text.size)?;
    if text.is_upright {
        write!(out, r#"transform="rotate(-90 {x:.1} {y:.1})" "#)?;
    }
    writeln!(out, "{}>{}</text>", paint("fill", text.colour), escaped(&text.words))
}

fn paint(role: &str, Colour { rgb, percent }: Colour) -> String {
    let opacity = if percent < 100 { format!(r#" {role}-opacity="0.{percent:02}""#) } else { String::new() };
    format!(r##"{role}="#{rgb:06x}"{opacity}"##)
}

fn escaped(words: &str) -> String {
    words.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}
