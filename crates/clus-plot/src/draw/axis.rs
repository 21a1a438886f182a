//! A named range of values, and round numbers within it.

/// Values are held to this size, so that no range overflows.
const LARGEST: f64 = f64::MAX / 4.0;
/// A range narrower than this share of its values is only rounding, and is drawn as one value.
const NARROWEST: f64 = 1e-14;

#[derive(Debug, Clone)]
pub struct Axis {
    pub(super) name: String,
    pub low: f64,
    pub high: f64,
    /// The least step between ticks, or `None` for no ticks.
    least_step: Option<f64>,
    /// No tick lies below this.
    floor: f64,
}

impl Axis {
    /// An axis over the finite values, with a margin at each end.
    pub fn over(name: &str, values: impl IntoIterator<Item = f64>) -> Self {
        let finite = values.into_iter().filter(|value| value.is_finite()).map(|value| value.clamp(-LARGEST, LARGEST));
        let ends = finite.map(|value| (value, value)).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)));
        let (low, high) = ends.unwrap_or((0.0, 1.0));
        let size = low.abs().max(high.abs());
        let margin = match high - low {
            span if span > (size * NARROWEST).max(f64::MIN_POSITIVE) => 0.04 * span,
            _ if size > f64::MIN_POSITIVE => 0.1 * size,
            _ => 1.0,
        };
        Self { name: name.into(), low: low - margin, high: high + margin, least_step: Some(0.0), floor: f64::MIN }
    }

    /// An axis from exactly 0 to a little above the values.
    pub fn from_zero(name: &str, values: impl IntoIterator<Item = f64>) -> Self {
        Self { low: 0.0, floor: 0.0, ..Self::over(name, values.into_iter().chain([0.0])) }
    }

    /// An axis from 0 to exactly `count`, which is at least 1.
    pub fn counting(name: &str, count: usize) -> Self {
        Self { high: count as f64, ..Self::from_zero(name, []) }.whole()
    }

    /// With ticks at whole numbers only.
    pub fn whole(self) -> Self {
        Self { least_step: Some(1.0), ..self }
    }

    /// Without ticks, for values that mean nothing to a reader.
    pub fn bare(self) -> Self {
        Self { least_step: None, ..self }
    }

    /// How far along a value lies, from 0 to 1. One beyond an end lies at that end.
    pub(super) fn share(&self, value: f64) -> f64 {
        let share = (value - self.low) / (self.high - self.low);
        if share.is_nan() { 0.0 } else { share.clamp(0.0, 1.0) }
    }

    /// At most about `most` multiples of 1, 2 or 5 times a power of ten, with their texts.
    pub(super) fn ticks(&self, most: usize) -> Vec<(f64, String)> {
        let Some(least) = self.least_step else { return Vec::new() };
        let rough = ((self.high - self.low) / most as f64).max(least);
        let power = rough.log10().floor() as i32;
        let steps = [(1.0, power), (2.0, power), (5.0, power)].into_iter();
        let unit = |power: i32| 10_f64.powf(power.into());
        let (digit, power) = { steps }.find(|&(digit, power)| digit * unit(power) >= rough).unwrap_or((1.0, power + 1));
        let step = digit * unit(power);
        let first = (self.low.max(self.floor) / step).ceil();
        let magnitude = self.low.abs().max(self.high.abs()).log10().floor() as i32;
        let text = |value: f64| match value {
            0.0 if power >= 0 || magnitude < -4 => "0".into(),
            _ if (-4..7).contains(&magnitude) || (magnitude >= 0 && power <= 3) => {
                format!("{value:.*}", (-power).max(0) as usize)
            }
            _ => format!("{value:.*e}", (value.abs().log10().floor() as i32).saturating_sub(power).max(0) as usize),
        };
        let values = (0..=most).map(|at| (first + at as f64) * step).take_while(|&value| value <= self.high);
        values.map(|value| (value, text(value))).collect()
    }
}

/// A number in three significant digits.
pub fn brief(value: f64) -> String {
    let scientific = format!("{value:.2e}");
    match scientific.parse::<f64>() {
        Ok(rounded) if rounded == 0.0 || (1e-4..1e7).contains(&rounded.abs()) => rounded.to_string(),
        _ => scientific,
    }
}
