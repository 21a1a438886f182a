//! The colours. Grey is kept for noise.

/// Red, green and blue as in `0xrrggbb`, and the opacity in percent.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Colour {
    pub(super) rgb: u32,
    pub(super) percent: u8,
}

/// Okabe and Ito's colours for colour-blind readers, with four dark ones from Paul Tol for their yellow and black.
const CLUSTERS: [u32; 10] =
    [0x0072b2, 0xe69f00, 0x009e73, 0xcc79a7, 0x56b4e9, 0xd55e00, 0x332288, 0x999933, 0x882255, 0x225522];

impl Colour {
    pub const INK: Self = Self::opaque(0x222222);
    pub const FAINT_INK: Self = Self::opaque(0x666666);
    pub const GRID: Self = Self::opaque(0xececec);
    pub const NOISE: Self = Self::opaque(0xb0b0b0);
    pub const WHITE: Self = Self::opaque(0xffffff);
    pub const CURVE: Self = Self::opaque(CLUSTERS[0]);
    /// The number of clusters after which the colours repeat.
    pub const DISTINCT: usize = CLUSTERS.len();

    const fn opaque(rgb: u32) -> Self {
        Self { rgb, percent: 100 }
    }

    pub fn of(label: i32) -> Self {
        usize::try_from(label).map_or(Self::NOISE, Self::of_cluster)
    }

    pub fn of_cluster(cluster: usize) -> Self {
        Self::opaque(CLUSTERS[cluster % Self::DISTINCT])
    }

    pub const fn faded(self, percent: u8) -> Self {
        Self { percent, ..self }
    }
}
