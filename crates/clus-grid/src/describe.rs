//! Puts boxes into words.

use crate::grid::Interval;

const BOXES_SHOWN: usize = 4;

/// Reads like "30 ≤ age < 50 and 4 ≤ salary < 8". `names` has a name for each side of a box.
///
/// Boxes past the fourth are only counted. An edge keeps four digits of the shortest side along its column.
pub fn describe(boxes: &[Vec<Interval>], names: &[impl AsRef<str>]) -> String {
    let shown = &boxes[..boxes.len().min(BOXES_SHOWN)];
    let condition = |(dim, (side, name)): (usize, (&Interval, &str))| {
        let lengths = shown.iter().filter_map(|sides| sides.get(dim)).map(|side| side.high - side.low);
        let shortest = lengths.fold(f64::INFINITY, f64::min);
        let (low, high) = (number(side.low, shortest), number(side.high, shortest));
        match side.closed {
            _ if side.low == side.high => format!("{name} = {low}"),
            true => format!("{low} ≤ {name} ≤ {high}"),
            false => format!("{low} ≤ {name} < {high}"),
        }
    };
    let in_words = |sides: &Vec<Interval>| {
        let named = sides.iter().zip(names.iter().map(AsRef::as_ref));
        let text = named.enumerate().map(condition).collect::<Vec<_>>().join(" and ");
        if boxes.len() > 1 { format!("({text})") } else { text }
    };
    let mut parts: Vec<_> = shown.iter().map(in_words).collect();
    match boxes.len() - shown.len() {
        0 => {}
        1 => parts.push("1 more box".into()),
        more => parts.push(format!("{more} more boxes")),
    }
    parts.join(" or ")
}

fn number(value: f64, length: f64) -> String {
    let decimals = value.abs().log10().floor() - length.log10().floor() + 3.0;
    if value == 0.0 || decimals < 0.0 {
        return "0".into();
    }
    let rounded = format!("{value:.*e}", decimals.min(16.0) as usize).parse().unwrap_or(value);
    if (1e-6..1e15).contains(&rounded.abs()) { format!("{rounded}") } else { format!("{rounded:e}") }
}
