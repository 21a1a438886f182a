//! What a clustering subcommand found, and how that is written.

use anyhow::Result;
use clus::{FormatVersion, Labels};
use serde::Serialize;
use serde_json::{Map, Value};

use crate::job::Job;
use crate::labelled::{self, Added, CLUSTER};
use crate::model::{Model, ModelFile};
use crate::output::say;
use crate::words::{count, digits, list};

/// The labels, and whatever else an algorithm reports. Build one with `Report { .., ..Report::new(labels) }`.
#[derive(Default)]
pub struct Report {
    /// One for each row that the job used.
    pub labels: Labels,
    /// Figures of the whole fit, for the summary and for `--json`. An object is only for the latter.
    pub facts: Vec<(&'static str, Value)>,
    /// Columns to write after `cluster`.
    pub added: Vec<Added>,
    /// What `--save` stores.
    pub model: Option<Model>,
}

#[derive(Serialize)]
struct Json {
    columns: Vec<String>,
    sizes: Vec<usize>,
    #[serde(flatten)]
    others: Map<String, Value>,
    labels: Vec<Option<i32>>,
}

impl Report {
    pub fn new(labels: Labels) -> Self {
        Self { labels, ..Self::default() }
    }

    /// Writes the summary, the model and the labelled table.
    pub fn write(mut self, job: &Job) -> Result<()> {
        self.summarise();
        if let (Some(save), Some(model)) = (&job.save, self.model.take()) {
            let columns = job.names();
            // A model finds its columns by name, so each must have a name of its own.
            columns.iter().try_for_each(|name| job.table.find_named(name).map(drop))?;
            save.write_json(&ModelFile { format: FormatVersion, columns, scaling: job.scaling.clone(), model })?;
        }
        if job.json {
            return job.output.write_json(&self.into_json(job));
        }
        let name = labelled::free_name(&job.table, CLUSTER);
        if name != CLUSTER {
            say(format!("The table already has a cluster column, so the new one is {name}."));
        }
        self.added.insert(0, Added::clusters(&self.labels));
        labelled::write(&job.output, &job.table, &self.added, &job.gaps)
    }

    /// Says what was found, on standard error.
    pub fn summarise(&self) {
        match &self.labels.sizes()[..] {
            [] => say("Found no clusters."),
            sizes => say(format!("Found {}; rows in each: {}.", count(sizes.len(), "cluster"), list(sizes))),
        }
        if self.labels.noise_count() > 0 {
            say(format!("Noise (cluster -1): {}.", count(self.labels.noise_count(), "row")));
        }
        let figures = self.facts.iter().filter(|(_, value)| !value.is_object());
        let facts: Vec<_> = figures.map(|(name, value)| format!("{name} {}", rounded(value))).collect();
        if !facts.is_empty() {
            say(format!("Fit: {}.", facts.join(", ")));
        }
    }

    fn into_json(self, job: &Job) -> Json {
        let positions = || (0..job.table.len()).map(|row| job.gaps.position(row));
        let spread = |added: &Added| positions().map(|position| Some(added.values[position?])).collect();
        let facts = self.facts.into_iter().map(|(name, value)| (name.to_owned(), value));
        Json {
            columns: job.names(),
            sizes: self.labels.sizes(),
            others: facts.chain(self.added.iter().map(|added| (added.name.clone(), spread(added)))).collect(),
            labels: positions().map(|position| Some(self.labels[position?])).collect(),
        }
    }
}

/// The figures of a fit that goes in rounds. It also says so if they ran out.
pub fn rounds(rounds: usize, converged: bool) -> [(&'static str, Value); 2] {
    [("rounds", rounds.into()), convergence(converged)]
}

/// The figure of whether a fit settled. It also says so if not.
pub fn convergence(converged: bool) -> (&'static str, Value) {
    if !converged {
        say("The fit had not settled at its last round; --max-iter allows more.");
    }
    ("converged", converged.into())
}

/// A value with no more digits than a reader wants.
fn rounded(value: &Value) -> Value {
    if let Value::Array(values) = value {
        return values.iter().map(rounded).collect();
    }
    value.as_f64().filter(|_| value.is_f64()).map_or_else(|| value.clone(), |value| digits(value, 6).into())
}
