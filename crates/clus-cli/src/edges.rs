//! An edge list with named nodes: reading it as a graph, and writing a row for each node.

use std::collections::HashMap;
use std::sync::Arc;

use anyhow::{Result, ensure};
use arrow_array::{ArrayRef, StringArray};
use arrow_schema::{DataType, Field, Schema};
use clus::graph::{Edge, Graph};
use serde_json::{Map, Value, json};

use crate::columns::{find_all, words};
use crate::formats::Format;
use crate::gaps::Gaps;
use crate::job::Job;
use crate::labelled::{self, Added};
use crate::options::ClusterOptions;
use crate::output::say;
use crate::report::Report;
use crate::style::{Style, as_text};
use crate::table::Table;
use crate::words::{excerpt, list};

/// The words by which a header marks the column of weights.
const WEIGHT_NAMES: [&str; 3] = ["weight", "weights", "similarity"];

/// The names of the nodes, in order of first appearance.
#[derive(Default)]
pub struct Nodes {
    pub names: Vec<String>,
    numbers: HashMap<String, usize>,
}

impl Nodes {
    /// Reads the graph. A row that names one node only adds that node.
    pub fn read(job: &mut Job, options: &ClusterOptions) -> Result<(Self, Graph)> {
        let columns = choose_columns(&job.table, options)?;
        job.use_columns(columns.clone(), false);
        let table = &job.table;
        let (from, to) = (table.texts(columns[0])?, table.texts(columns[1])?);
        let weights = if columns.len() == 3 { table.numbers(&columns[2..])? } else { vec![1.0; table.len()] };

        // A first row of text passes for a header, but a header does not name nodes.
        let first = [columns[0], columns[1]].map(|column| &table.layout.names[column]);
        let is_node = |name: &&String| !name.is_empty() && (from.contains(name) || to.contains(name));
        let is_guess = table.layout.header.is_some() && !options.input.header && !table.origin().is_typed();
        let is_edge = is_guess && first.iter().any(is_node);
        ensure!(
            !is_edge || table.surveys.len() == 2,
            "the first row could be a header or an edge: {}; say which with --header or --no-header",
            list(&table.layout.names)
        );
        if is_edge {
            say("Read the first row as an edge, since it names a node (--header reads it as names).");
        } else if is_guess && columns.len() == 2 {
            say("Read the first row as names (--no-header reads it as an edge).");
        }

        let (mut nodes, mut edges) = (Self::default(), Vec::new());
        if is_edge && let [Some(a), Some(b)] = first.map(|name| nodes.number(name)) {
            edges.push(Edge { a, b, weight: 1.0 });
        }
        for (row, ((from, to), weight)) in from.iter().zip(&to).zip(weights).enumerate() {
            let (Some(a), Some(b)) = (nodes.number(from), nodes.number(to)) else { continue };
            ensure!(!weight.is_nan(), "line {} has no weight for the edge from {:?}", table.line(row)?, excerpt(from));
            ensure!(weight >= 0.0, "line {} has the weight {weight}; weights must not be negative", table.line(row)?);
            edges.push(Edge { a, b, weight });
        }
        let graph = job.run(|control| Graph::from_edges(nodes.names.len(), &edges, control))?;
        Ok((nodes, graph))
    }

    /// `None` for an empty cell.
    fn number(&mut self, name: &str) -> Option<usize> {
        if !name.is_empty() && !self.numbers.contains_key(name) {
            self.numbers.insert(name.to_owned(), self.names.len());
            self.names.push(name.to_owned());
        }
        self.numbers.get(name).copied()
    }

    /// Writes the summary, and each node with its cluster.
    pub fn write(&self, job: &Job, report: Report) -> Result<()> {
        report.summarise();
        if job.json {
            let whole = [
                ("nodes", json!(self.names)),
                ("sizes", json!(report.labels.sizes())),
                ("labels", json!(report.labels)),
            ];
            let figures = whole.into_iter().chain(report.facts).map(|(name, value)| (name.to_owned(), value));
            let added = report.added.into_iter().map(|added| (added.name, Value::from(added.values)));
            return job.output.write_json(&figures.chain(added).collect::<Map<_, _>>());
        }
        if !job.output.format.is_text() {
            return self.write_typed(job, report);
        }
        let style = Style::of_new(&job.table, job.output.format);
        let mut writer = csv::WriterBuilder::new().delimiter(style.separator).from_writer(Vec::new());
        writer.write_record(["node", "cluster"].into_iter().chain(report.added.iter().map(|added| &*added.name)))?;
        for (node, name) in self.names.iter().enumerate() {
            writer.write_field(&*as_text(name))?;
            let values =
                [report.labels[node].into()].into_iter().chain(report.added.iter().map(|added| added.values[node]));
            writer.write_record(values.map(|value| {
                let mut cell = Vec::new();
                style.push(&mut cell, value);
                cell
            }))?;
        }
        job.output.write(|out| Ok(out.write_all(&writer.into_inner()?)?))
    }

    fn write_typed(&self, job: &Job, Report { labels, mut added, .. }: Report) -> Result<()> {
        added.insert(0, Added::clusters(&labels));
        if job.output.format == Format::Numpy {
            return labelled::write_array(&job.output, labels.len(), &added, &Gaps::default());
        }
        let schema = Schema::new(vec![Field::new("node", DataType::Utf8, false)]);
        let nodes: ArrayRef = Arc::new(StringArray::from_iter_values(&self.names));
        let (batches, names) = (Box::new([Ok(vec![nodes])].into_iter()), added.iter().map(|added| added.name.clone()));
        labelled::write_parquet(&job.output, (schema, batches), names, &added, &Gaps::default())
    }
}

/// The columns of the two ends, and of the weights if there are any.
fn choose_columns(table: &Table, options: &ClusterOptions) -> Result<Vec<usize>> {
    let (mut chosen, ignored) = (find_all(table, &options.columns.columns)?, find_all(table, &options.columns.ignore)?);
    if chosen.is_empty() {
        let all: Vec<_> = (0..table.surveys.len()).filter(|column| !ignored.contains(column)).collect();
        let is_weight = |&column: &usize| match table.layout.header {
            Some(_) => {
                table.surveys[column].is_numeric()
                    && words(&table.name(column)).iter().any(|word| WEIGHT_NAMES.contains(&&**word))
            }
            None => all.get(2) == Some(&column) && table.surveys[column].is_numeric(),
        };
        let weight = all.iter().copied().find(is_weight);
        // An unnamed column holds row numbers.
        let is_end = |&column: &usize| Some(column) != weight && !table.layout.names[column].is_empty();
        chosen.extend(all.iter().copied().filter(is_end).take(2));
        chosen.extend(weight.filter(|_| chosen.len() == 2));
    }
    ensure!(
        matches!(chosen.len(), 2 | 3),
        "an edge list has two columns of nodes and may have one of weights; name them with --columns FROM,TO[,WEIGHT], \
         and give --separator if the cells were not told apart"
    );
    Ok(chosen)
}
