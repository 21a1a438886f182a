//! Small pieces of messages.

use std::fmt::Display;

/// "1 row" or "2 rows".
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// The first few items, with commas between them.
pub fn list(items: &[impl Display]) -> String {
    const SHOWN: usize = 20;
    let shown = items.iter().take(SHOWN).map(|item| excerpt(&item.to_string())).collect::<Vec<_>>().join(", ");
    if items.len() > SHOWN { format!("{shown} and {} more", items.len() - SHOWN) } else { shown }
}

/// The start of a text from the input, without the control characters that a terminal would obey.
pub fn excerpt(text: &str) -> String {
    const SHOWN: usize = 60;
    let shown = text.chars().take(SHOWN).map(|letter| if letter.is_control() { ' ' } else { letter });
    shown.chain(text.chars().nth(SHOWN).map(|_| '…')).collect()
}

/// A number rounded to so many significant digits.
pub fn digits(value: f64, digits: usize) -> f64 {
    format!("{value:.*e}", digits - 1).parse().unwrap_or(value)
}
