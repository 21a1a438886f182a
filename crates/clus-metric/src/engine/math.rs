//! Elementary functions on vectors, each within a few units in the last place.
//!
//! Each reduces its argument to a short interval and sums a Taylor series there, without tables or branches.

use std::f64::consts::{FRAC_1_SQRT_2, FRAC_PI_2, LN_2, LOG2_E};

use super::simd::{Select, Simd, SimdBase, SimdFloat};

/// Adding a small integer to this leaves the integer in the low bits of the sum.
const INTEGER_SHIFT: f64 = (3u64 << 51) as f64;
/// ln 2 in two parts. The first has 32 bits, so that its product with an exponent is exact.
const LN_2_HIGH: f64 = f64::from_bits(LN_2.to_bits() >> 21 << 21);
const LN_2_LOW: f64 = 1.908_214_929_270_587_7e-10;

/// `N` coefficients: `$first`, and then each from the one before it and its own index.
macro_rules! series {
    ($first:expr, |$previous:ident, $index:ident| $next:expr) => {{
        let mut terms = [$first; _];
        let mut at = 1;
        while at < terms.len() {
            let ($previous, $index) = (terms[at - 1], at as f64);
            terms[at] = $next;
            at += 1;
        }
        terms
    }};
}

const EXP: [f64; 14] = series!(1.0, |previous, n| previous / n);
const TWICE_ATANH: [f64; 10] = series!(2.0, |_previous, n| 2.0 / (2.0 * n + 1.0));
const ASIN: [f64; 24] =
    series!(1.0, |previous, n| previous * (2.0 * n - 1.0) * (2.0 * n - 1.0) / (2.0 * n * (2.0 * n + 1.0)));

/// Horner's rule on the even and the odd terms apart, which halves the chain of dependent operations.
#[inline(always)]
fn polynomial<S: Simd, const N: usize>(simd: S, x: S::f64s, terms: &[f64; N]) -> S::f64s {
    let square = x * x;
    let (mut even, mut odd) = (S::f64s::splat(simd, terms[N - 2]), S::f64s::splat(simd, terms[N - 1]));
    for pair in (0..N / 2 - 1).rev() {
        even = even.mul_add(square, terms[2 * pair]);
        odd = odd.mul_add(square, terms[2 * pair + 1]);
    }
    odd.mul_add(x, even)
}

/// e to the power `x`. It is 0 below -708, and infinite above 709.
#[inline(always)]
pub fn exp<S: Simd>(simd: S, x: S::f64s) -> S::f64s {
    let shifted = x.mul_add(LOG2_E, INTEGER_SHIFT);
    let exponent = shifted - INTEGER_SHIFT;
    let rest = exponent.mul_add(-LN_2_LOW, exponent.mul_add(-LN_2_HIGH, x));
    let power = polynomial(simd, rest, &EXP) * S::f64s::from_bits((shifted.to_bits() + 1023) << 52);
    let power = x.simd_gt(709.0).select(S::f64s::splat(simd, f64::INFINITY), power);
    x.simd_lt(-708.0).select(S::f64s::splat(simd, 0.0), power)
}

/// e to the power `x` in single precision, for `x` between -87 and 88.
#[inline(always)]
pub fn exp_single<S: Simd>(simd: S, x: S::f32s) -> S::f32s {
    const SHIFT: f32 = (3 << 22) as f32;
    const HIGH: f32 = LN_2 as f32;
    let shifted = x.mul_add(LOG2_E as f32, SHIFT);
    let exponent = shifted - SHIFT;
    let rest = exponent.mul_add((f64::from(HIGH) - LN_2) as f32, exponent.mul_add(-HIGH, x));
    let mut power = S::f32s::splat(simd, EXP[7] as f32);
    for &term in EXP[..7].iter().rev() {
        power = power.mul_add(rest, term as f32);
    }
    power * S::f32s::from_bits((shifted.to_bits() + 127) << 23)
}

/// The natural logarithm of a finite `x` that is not negative. Zero and subnormal numbers give about -709.
#[inline(always)]
pub fn ln<S: Simd>(simd: S, x: S::f64s) -> S::f64s {
    // x = 2^exponent * mantissa, with the mantissa between 1/√2 and √2.
    let biased = (x.to_bits() + (1f64.to_bits() - FRAC_1_SQRT_2.to_bits())) >> 52;
    let mantissa = S::f64s::from_bits(x.to_bits() + 1f64.to_bits() - (biased << 52));
    let exponent = S::f64s::from_bits(biased + INTEGER_SHIFT.to_bits()) - (INTEGER_SHIFT + 1023.0);
    let ratio = (mantissa - 1.0) / (mantissa + 1.0);
    exponent.mul_add(LN_2, ratio * polynomial(simd, ratio * ratio, &TWICE_ATANH))
}

/// The arcsine of `x` between 0 and 1.
#[inline(always)]
pub fn asin<S: Simd>(simd: S, x: S::f64s) -> S::f64s {
    // asin x = π/2 − 2 asin √((1 − x)/2) brings the upper half below 1/2.
    let upper = x.simd_gt(0.5);
    let reduced = upper.select(x.mul_add(-0.5, 0.5).sqrt(), x);
    let angle = reduced * polynomial(simd, reduced * reduced, &ASIN);
    upper.select(angle.mul_add(-2.0, FRAC_PI_2), angle)
}

/// Replaces `values` by their images under a function of vectors, which must be `#[inline(always)]`.
#[inline(always)]
pub fn map_in_place<S: Simd>(simd: S, values: &mut [f64], function: impl Fn(S::f64s) -> S::f64s) {
    let mut chunks = values.chunks_exact_mut(S::f64s::LEN);
    for chunk in &mut chunks {
        function(S::f64s::from_slice(simd, chunk)).store_slice(chunk);
    }
    let rest = chunks.into_remainder();
    if !rest.is_empty() {
        let mut last = S::f64s::splat(simd, rest[0]);
        last.as_mut_slice()[..rest.len()].copy_from_slice(rest);
        rest.copy_from_slice(&function(last).as_slice()[..rest.len()]);
    }
}
