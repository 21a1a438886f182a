use std::fmt::{Debug, Display};
use std::ops::{Add, Div, Mul, Sub};

use crate::{AnyPoints, Points};

mod sealed {
    pub trait Sealed {}
}

/// A coordinate type: `f32` or `f64`.
pub trait Real:
    sealed::Sealed
    + bytemuck::Pod
    + Default
    + Debug
    + Display
    + PartialOrd
    + Send
    + Sync
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
{
    /// The gap between 1 and the next value.
    const EPSILON: f64;
    /// Whether this is `f32`.
    const SINGLE: bool;

    /// The nearest value of this type.
    fn from_f64(value: f64) -> Self;

    /// The same value, widened.
    fn to_f64(self) -> f64;

    /// The absolute value.
    fn abs(self) -> Self;

    #[doc(hidden)]
    fn erase(points: Points<'_, Self>) -> AnyPoints<'_>;
}

macro_rules! real {
    ($float:ty, $variant:ident) => {
        impl sealed::Sealed for $float {}

        impl Real for $float {
            const EPSILON: f64 = <$float>::EPSILON as f64;
            const SINGLE: bool = size_of::<$float>() == 4;

            #[inline(always)]
            fn from_f64(value: f64) -> Self {
                value as $float
            }

            #[inline(always)]
            fn to_f64(self) -> f64 {
                self as f64
            }

            #[inline(always)]
            fn abs(self) -> Self {
                <$float>::abs(self)
            }

            fn erase(points: Points<'_, Self>) -> AnyPoints<'_> {
                AnyPoints::$variant(points)
            }
        }
    };
}

real!(f32, F32);
real!(f64, F64);
