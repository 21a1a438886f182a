//! Run-time choice of vector instructions.
//!
//! A kernel is a function generic over `S: Simd`, entered through [`vectorized!`](crate::vectorized). Everything
//! that it calls with vectors must be `#[inline(always)]`, closures included: a function left out of line is compiled
//! without the target features, and is tens of times slower. So split into threads outside, and dispatch inside.

use std::sync::LazyLock;

use clus_core::Real;
pub use fearless_simd::{self as vectors, Level, prelude::*};
use fearless_simd::{f32x8, f64x4};

/// A coordinate type that vectors can hold.
pub trait Lane: Real + SimdFloatElement {
    /// A 256-bit vector at every level, for sums whose rounding must not depend on the machine.
    type Fixed<S: Simd>: SimdFloat<S, Element = Self>;
    /// Eight zeros and then eight ones. A window of it keeps the last lanes of a vector.
    const STEP: &'static [Self; 16];
}

impl Lane for f32 {
    type Fixed<S: Simd> = f32x8<S>;
    const STEP: &'static [Self; 16] = &[0., 0., 0., 0., 0., 0., 0., 0., 1., 1., 1., 1., 1., 1., 1., 1.];
}

impl Lane for f64 {
    type Fixed<S: Simd> = f64x4<S>;
    const STEP: &'static [Self; 16] = &[0., 0., 0., 0., 0., 0., 0., 0., 1., 1., 1., 1., 1., 1., 1., 1.];
}

/// The best level that this machine has, unless the variable `CLUS_SIMD` caps it at `avx2` or `baseline`.
#[inline]
pub fn level() -> Level {
    static LEVEL: LazyLock<Level> = LazyLock::new(|| match std::env::var("CLUS_SIMD").as_deref() {
        Ok("baseline") => Level::baseline(),
        #[cfg(target_arch = "x86_64")]
        Ok("avx2") => Level::new().as_avx2().map_or(Level::baseline(), Level::Avx2),
        _ => Level::new(),
    });
    *LEVEL
}

/// Evaluates `$body` with `$simd` bound to the token of the chosen [`level`].
///
/// On x86-64 it compiles three copies (AVX-512, AVX2, SSE2); a fourth for SSE4.2 would not repay its build time.
#[cfg(target_arch = "x86_64")]
#[macro_export]
macro_rules! vectorized {
    ($simd:ident => $body:expr) => {{
        use $crate::engine::simd::{Level, Simd};
        match $crate::engine::simd::level() {
            Level::Avx512($simd) => Simd::vectorize(
                $simd,
                #[inline(always)]
                || $body,
            ),
            Level::Avx2($simd) => Simd::vectorize(
                $simd,
                #[inline(always)]
                || $body,
            ),
            other => {
                let $simd = other.as_sse2().expect("every x86-64 processor has SSE2");
                Simd::vectorize(
                    $simd,
                    #[inline(always)]
                    || $body,
                )
            }
        }
    }};
}

/// Evaluates `$body` with `$simd` bound to the token of the chosen [`level`].
#[cfg(not(target_arch = "x86_64"))]
#[macro_export]
macro_rules! vectorized {
    ($simd:ident => $body:expr) => {
        $crate::engine::simd::vectors::dispatch!($crate::engine::simd::level(), $simd => $body)
    };
}

/// The positions of the set bits of a lane mask, ascending.
#[inline(always)]
pub fn lanes(mut mask: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (mask != 0).then(|| mask.trailing_zeros() as usize);
        mask &= mask.wrapping_sub(1);
        lane
    })
}
