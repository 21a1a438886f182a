use crate::Error;

/// The `format` field of a saved model. It writes the current version and refuses any that it cannot read.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(try_from = "u64", into = "u64")]
pub struct FormatVersion;

const CURRENT: u64 = 1;

impl From<FormatVersion> for u64 {
    fn from(_: FormatVersion) -> Self {
        CURRENT
    }
}

impl TryFrom<u64> for FormatVersion {
    type Error = Error;

    fn try_from(version: u64) -> Result<Self, Error> {
        match version {
            CURRENT => Ok(Self),
            _ => Err(Error::Data(format!("the model has format version {version}; this clus reads version {CURRENT}"))),
        }
    }
}
