//! Writes results so that a file is either replaced whole or left as it was.
//!
//! Each file is first written as a draft beside it. [`commit`] renames the drafts of a job together, and Ctrl-C or an
//! error deletes them.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};

use anyhow::{Context, Result, ensure};
use parquet::errors::ParquetError;
use serde::Serialize;
use tempfile::TempPath;

use crate::formats::Format;

/// Each draft, and the file that it is to replace.
static DRAFTS: Mutex<Vec<(TempPath, PathBuf)>> = Mutex::new(Vec::new());

static STANDARD_OUTPUT_IS_TAKEN: AtomicBool = AtomicBool::new(false);

fn drafts() -> MutexGuard<'static, Vec<(TempPath, PathBuf)>> {
    DRAFTS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Puts every draft in its place.
pub fn commit() -> Result<()> {
    drafts().drain(..).try_for_each(|(draft, path)| draft.persist(&path).with_context(|| cannot_write(&path)))
}

/// Deletes the drafts and ends the process. It keeps their lock, so no commit is cut short and no new draft starts.
pub fn abandon(status: i32) -> ! {
    let mut drafts = drafts();
    drafts.clear();
    std::process::exit(status)
}

/// A destination. Open it before the work, so that a bad path wastes none.
pub struct Output {
    /// `None` is standard output.
    file: Option<File>,
    path: PathBuf,
    /// What the extension asks for.
    pub format: Format,
}

impl Output {
    /// Opens a draft of the file at `path`, or standard output for `None` and `-`.
    pub fn open(path: Option<&Path>) -> Result<Self> {
        let Some(path) = path.filter(|&path| path != "-") else {
            let was_taken = STANDARD_OUTPUT_IS_TAKEN.swap(true, Ordering::Relaxed);
            ensure!(!was_taken, "two outputs cannot both go to standard output; name a file for one of them");
            return Ok(Self::standard());
        };
        let format = Format::of(path).with_context(|| cannot_write(path))?;
        Ok(Self { file: Some(draft(path).with_context(|| cannot_write(path))?), path: path.into(), format })
    }

    /// Opens an output that is written only on request.
    pub fn optional(path: Option<&Path>) -> Result<Option<Self>> {
        path.map(|path| Self::open(Some(path))).transpose()
    }

    /// Stands in for an output that is never written, and leaves standard output free for another.
    pub fn unused() -> Self {
        Self::standard()
    }

    fn standard() -> Self {
        Self { file: None, path: "standard output".into(), format: Format::Text }
    }

    /// Writes text, which must not pass for another format.
    pub fn write(&self, content: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
        ensure!(self.format.is_text(), "{}: this result is text; give another extension", cannot_write(&self.path));
        self.write_binary(|out| content(out))
    }

    /// Writes all the content. A reader that closes the pipe early has what it wanted, so that is no error.
    pub fn write_binary(&self, content: impl FnOnce(&mut (dyn Write + Send)) -> Result<()>) -> Result<()> {
        let sink: Box<dyn Write + Send> = match &self.file {
            Some(file) => Box::new(file),
            None => Box::new(io::stdout()),
        };
        let mut out = BufWriter::with_capacity(1 << 16, sink);
        let Err(error) = content(&mut out).and_then(|()| Ok(out.flush()?)) else { return Ok(()) };
        match error.downcast_ref::<io::Error>().map(io::Error::kind) {
            Some(io::ErrorKind::BrokenPipe) => Ok(()),
            Some(_) => Err(error.context(cannot_write(&self.path))),
            None if error.is::<ParquetError>() => Err(error.context(cannot_write(&self.path))),
            None => Err(error),
        }
    }

    /// Writes `value` as one line of JSON.
    pub fn write_json(&self, value: &impl Serialize) -> Result<()> {
        self.write(|out| {
            serde_json::to_writer(&mut *out, value).map_err(io::Error::from)?;
            Ok(writeln!(out)?)
        })
    }
}

fn draft(path: &Path) -> io::Result<File> {
    let earlier = fs::metadata(path).ok();
    // Devices and pipes cannot be replaced.
    if earlier.as_ref().is_some_and(|earlier| !earlier.is_file()) {
        return File::options().write(true).open(path);
    }
    // Writing goes through a link rather than replacing it.
    let path = if earlier.is_some() { fs::canonicalize(path)? } else { std::path::absolute(path)? };
    let mut drafts = drafts();
    if drafts.iter().any(|(_, other)| *other == path) {
        return Err(io::Error::other("it is named for two outputs"));
    }
    let folder = path.parent().unwrap_or(&path);
    let draft = tempfile::Builder::new().prefix(".clus-").make_in(folder, |draft| File::create_new(draft))?;
    let (file, draft) = draft.into_parts();
    if let Some(earlier) = earlier {
        file.set_permissions(earlier.permissions())?;
    }
    drafts.push((draft, path));
    Ok(file)
}

fn cannot_write(path: &Path) -> String {
    format!("cannot write {}", path.display())
}

/// Writes a line to standard error. If nobody is reading it, the job goes on.
pub fn say(line: impl std::fmt::Display) {
    let _ = writeln!(io::stderr(), "{line}");
}
