//! What fuzzing has found, and the refusal that each input now gets.
