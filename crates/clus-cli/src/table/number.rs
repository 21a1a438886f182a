//! Numbers and gaps as people spell them.

use clap::ValueEnum;

/// The decimal mark. The other mark, a space or an apostrophe may group thousands.
#[derive(Debug, Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Decimal {
    /// 1,234.5
    #[value(alias = ".")]
    Point,
    /// 1.234,5
    #[value(alias = ",")]
    Comma,
}

impl Decimal {
    /// The finite number that a trimmed cell spells, if any.
    #[inline]
    pub fn parse(self, cell: &str) -> Option<f64> {
        let plain = if self == Self::Comma && cell.contains('.') { None } else { cell.parse().ok() };
        plain.or_else(|| self.parse_written(cell)).filter(|value: &f64| value.is_finite())
    }

    fn parse_written(self, cell: &str) -> Option<f64> {
        let (mark, grouping) = if self == Self::Point { ('.', ',') } else { (',', '.') };
        let digits = cell.strip_prefix(['-', '\u{2212}', '+']).unwrap_or(cell);
        let (whole, fraction) = digits.split_once(mark).unwrap_or((digits, ""));
        let mut groups = whole.split([grouping, ' ', '\u{a0}', '\u{202f}', '\'', '\u{2019}']);
        let first = groups.next()?;

        let mut buffer = [0; 128];
        let mut length = 0;
        let mut push = |piece: &str| {
            buffer.get_mut(length..length + piece.len())?.copy_from_slice(piece.as_bytes());
            length += piece.len();
            Some(())
        };
        push(if cell.starts_with(['-', '\u{2212}']) { "-" } else { "+" })?;
        push(first)?;
        for group in groups {
            let in_thousands = (1..=3).contains(&first.len()) && !first.starts_with('0') && group.len() == 3;
            in_thousands.then(|| push(group))??;
        }
        if whole.len() < digits.len() {
            push(".")?;
            push(fraction)?;
        }
        str::from_utf8(&buffer[..length]).ok()?.parse().ok()
    }
}

/// What one cell may be, before the decimal mark is known.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Form {
    Gap,
    Text,
    /// The same number under either mark: 12.
    Plain,
    /// A number only if the mark is a point: 1.5.
    Point,
    /// A number only if the mark is a comma: 1,5.
    Comma,
    /// 1.234, which a decimal comma makes a thousand times larger.
    EitherPoint,
    /// 1,234, which a decimal point makes a thousand times larger.
    EitherComma,
}

impl Form {
    pub const COUNT: usize = 7;

    pub fn of(cell: &str) -> Self {
        // Nearly every cell is digits round a point, whose form shows without its value.
        let all_digits = |text: &str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
        let unsigned = cell.strip_prefix('-').unwrap_or(cell);
        match unsigned.bytes().position(|byte| !byte.is_ascii_digit()).map(|at| unsigned.split_at(at)) {
            None if !unsigned.is_empty() => Self::Plain,
            Some((_, rest)) if rest.len() != 4 && rest.strip_prefix('.').is_some_and(all_digits) => Self::Point,
            _ if is_gap(cell) => Self::Gap,
            _ => match (Decimal::Point.parse(cell), Decimal::Comma.parse(cell)) {
                (None, None) => Self::Text,
                (Some(_), None) => Self::Point,
                (None, Some(_)) => Self::Comma,
                _ if cell.contains('.') => Self::EitherPoint,
                _ if cell.contains(',') => Self::EitherComma,
                _ => Self::Plain,
            },
        }
    }

    pub fn is_number(self) -> bool {
        !matches!(self, Self::Gap | Self::Text)
    }
}

/// Whether a trimmed cell is one of the usual spellings of a missing value.
pub fn is_gap(cell: &str) -> bool {
    const GAPS: [&str; 18] = [
        "", "na", "n/a", "n.a.", "#n/a", "<na>", "nan", "-nan", "null", "none", "nil", "missing", "\\n", "?", ".", "-",
        "--", "\u{2013}",
    ];
    GAPS.iter().any(|gap| cell.eq_ignore_ascii_case(gap))
}
