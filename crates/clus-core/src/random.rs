use rand::{Rng, SeedableRng};

/// The generator behind every random choice. It is named, so a seed draws the same numbers on every platform.
pub type Generator = rand::rngs::Xoshiro256PlusPlus;

/// The generator of one `stream` of a seed. Restarts take a stream each, so their order does not matter.
pub fn generator(seed: u64, stream: u64) -> Generator {
    // Scrambling the seed first keeps (seed, stream + 1) apart from (seed + 1, stream).
    Generator::seed_from_u64(Generator::seed_from_u64(seed).next_u64() ^ stream)
}
