use std::fmt::Display;

/// The result of anything in clus that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a job was refused or stopped. Rows and columns count from 0.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's message shows what its fields mean")]
pub enum Error {
    #[error("the input is empty: it has no {0}")]
    Empty(&'static str),
    #[error("expected {expected} {what}, but found {found}")]
    Shape { what: &'static str, expected: usize, found: usize },
    #[error("row {row}, column {column} is {}; values must be finite", if value.is_nan() { "NaN" } else { "infinity" })]
    NotFinite { row: usize, column: usize, value: f64 },
    #[error("{name} must be {requirement}, but is {value}")]
    Parameter { name: &'static str, requirement: String, value: String },
    #[error("{name} is {asked}, but there {}", if *rows == 1 { "is only 1 sample".into() } else { format!("are only {rows} rows") })]
    TooFewRows { name: &'static str, asked: usize, rows: usize },
    #[error("row {row} {problem}")]
    Row { row: usize, problem: String },
    /// A fault of the data as a whole, such as a singular covariance.
    #[error("{0}")]
    Data(String),
    #[error("{what} needs {:.1} GB of memory, which is not available; {remedy}", *bytes as f64 / 1e9)]
    Memory { what: String, bytes: u128, remedy: &'static str },
    #[error("the model is damaged: {0}")]
    Model(String),
    #[error("cancelled")]
    Cancelled,
}

impl Error {
    /// A parameter outside its range; `requirement` completes "`name` must be ...".
    pub fn parameter(name: &'static str, requirement: impl Display, value: impl Display) -> Self {
        Self::Parameter { name, requirement: requirement.to_string(), value: value.to_string() }
    }

    /// A fault of one row; `problem` completes "row 7 ...".
    pub fn row(row: usize, problem: impl Display) -> Self {
        Self::Row { row, problem: problem.to_string() }
    }

    /// Refuses a count of zero.
    pub fn check_positive(name: &'static str, count: usize) -> Result<()> {
        if count == 0 { Err(Self::parameter(name, "at least 1", count)) } else { Ok(()) }
    }

    /// Refuses a count of restarts, or of other repeats that never end early, outside 1 to a million.
    pub fn check_repeats(name: &'static str, count: usize) -> Result<()> {
        const MOST: usize = 1_000_000;
        Self::check_positive(name, count)?;
        if count > MOST { Err(Self::parameter(name, format!("at most {MOST}"), count)) } else { Ok(()) }
    }

    /// Refuses a negative number or NaN. Infinity passes.
    pub fn check_non_negative(name: &'static str, value: f64) -> Result<()> {
        if value >= 0.0 { Ok(()) } else { Err(Self::parameter(name, "0 or more", value)) }
    }

    /// Refuses a count, such as a number of clusters, outside `1..=rows`.
    pub fn check_count(name: &'static str, asked: usize, rows: usize) -> Result<()> {
        Self::check_positive(name, asked)?;
        if asked > rows { Err(Self::TooFewRows { name, asked, rows }) } else { Ok(()) }
    }

    /// Refuses a length other than the expected one; `what` is a plural noun.
    pub fn check_shape(what: &'static str, expected: usize, found: usize) -> Result<()> {
        if expected == found { Ok(()) } else { Err(Self::Shape { what, expected, found }) }
    }
}
