//! Figures. `clus.plot` wraps them.

use std::path::PathBuf;

use clus::index::Index;
use clus::plot::{self, Cell, DendrogramOptions, Figure, Format, Layout, Link, ReachabilityOptions, Scatter};
use clus::{Control, Error};
use numpy::{PyReadonlyArray1, PyReadonlyArray3};
use pyo3::prelude::*;

use crate::arrays::{Matrix, Rows, with_matrix};
use crate::graph::NativeGraph;
use crate::hier::Tree;
use crate::mixture::Parameters;
use crate::runner::{exception, run};
use crate::space::Space;

type Labels<'py> = PyReadonlyArray1<'py, i32>;
type Doubles<'py> = PyReadonlyArray1<'py, f64>;
/// A cluster, its columns, and for each of its cells the low and high edge along each of those.
type Cells<'py> = (usize, Vec<usize>, PyReadonlyArray3<'py, f64>);

#[pyclass(frozen, name = "Figure", module = "clus._native")]
struct NativeFigure(Figure);

#[pyclass(frozen, name = "Layout", module = "clus._native")]
struct NativeLayout(Layout);

fn draw(py: Python<'_>, job: impl FnOnce(&Control) -> clus::Result<Figure> + Send) -> PyResult<NativeFigure> {
    run(py, 0, job).map(NativeFigure)
}

fn links(graph: &clus::graph::Graph) -> impl Iterator<Item = Link> {
    graph.edges().map(|edge| Link { ends: [edge.a, edge.b], weight: edge.weight })
}

#[pymethods]
impl NativeLayout {
    /// With `labels`, it shows the two columns that tell them apart best.
    #[staticmethod]
    fn points(py: Python<'_>, points: Matrix<'_>, columns: Vec<String>, labels: Option<Labels<'_>>) -> PyResult<Self> {
        let labels = labels.as_ref().map(Labels::as_slice).transpose()?;
        with_matrix!(&points, points => {
            let rows = Rows::of(points)?;
            run(py, 0, |_| match labels {
                Some(labels) => Layout::of_columns(&rows.points()?, &columns, labels),
                None => Layout::of_points(&rows.points()?, &columns),
            })
        })
        .map(Self)
    }

    #[staticmethod]
    fn distances(py: Python<'_>, space: &Space) -> PyResult<Self> {
        space.run(py, 0, Layout::of_distances).map(Self)
    }

    #[staticmethod]
    fn graph(py: Python<'_>, graph: &NativeGraph, labels: Labels<'_>) -> PyResult<Self> {
        let (graph, labels) = (graph.get()?, labels.as_slice()?);
        Error::check_shape("labels", graph.node_count(), labels.len()).map_err(exception)?;
        run(py, 0, |control| Layout::of_graph(labels, links(graph), control)).map(Self)
    }

    #[pyo3(signature = (labels, names, *, mixture = None, cells = None, graph = None))]
    fn scatter(
        &self,
        py: Python<'_>,
        labels: Labels<'_>,
        names: Vec<String>,
        mixture: Option<Parameters<'_>>,
        cells: Option<Vec<Cells<'_>>>,
        graph: Option<&NativeGraph>,
    ) -> PyResult<NativeFigure> {
        let (labels, graph) = (labels.as_slice()?, graph.map(NativeGraph::get).transpose()?);
        let mixture = mixture.map(|parameters| parameters.model(py)).transpose()?;
        let cells = cells.as_ref().map(|all| Vec::from_iter(all.iter().map(|it| (it.0, &it.1, it.2.as_array()))));
        draw(py, |_| {
            let mut scatter = Scatter::new(&self.0, labels)?.names(&names)?;
            if let Some(cells) = &cells {
                scatter = scatter.cells(cells.iter().flat_map(|(cluster, dims, edges)| {
                    edges.outer_iter().map(move |cell| Cell {
                        cluster: *cluster,
                        sides: dims.iter().zip(cell.rows()).map(|(&dim, side)| (dim, side[0], side[1])).collect(),
                    })
                }))?;
            }
            if let Some(graph) = graph {
                Error::check_shape("labels", graph.node_count(), labels.len())?;
                scatter = scatter.edges(links(graph))?;
            }
            Ok(mixture.iter().try_fold(scatter, Scatter::ellipses)?.figure())
        })
    }
}

#[pymethods]
impl NativeFigure {
    #[staticmethod]
    fn dendrogram(
        py: Python<'_>,
        tree: &Tree,
        labels: Option<Labels<'_>>,
        names: Option<Vec<String>>,
        cut: Option<f64>,
    ) -> PyResult<Self> {
        let labels = labels.as_ref().map(Labels::as_slice).transpose()?;
        draw(py, |_| plot::dendrogram(&tree.0, DendrogramOptions { labels, names: names.as_deref(), cut }))
    }

    #[staticmethod]
    fn reachability(
        ordering: Vec<usize>,
        distances: Doubles<'_>,
        labels: Labels<'_>,
        cut: Option<f64>,
        nested: Vec<[usize; 2]>,
    ) -> PyResult<Self> {
        let nested = &Vec::from_iter(nested.into_iter().map(|[first, last]| first..=last));
        let (py, distances, labels) = (labels.py(), distances.as_slice()?, labels.as_slice()?);
        draw(py, |_| plot::reachability(&ordering, distances, labels, ReachabilityOptions { cut, nested }))
    }

    #[staticmethod]
    fn k_distance(py: Python<'_>, space: &Space, min_samples: usize, eps: Option<f64>) -> PyResult<Self> {
        let distances =
            space.run(py, 0, |items, control| Index::new_with(items, control)?.core_distances(min_samples, control))?;
        draw(py, |_| plot::k_distance(&distances, min_samples - 1, eps))
    }

    #[staticmethod]
    fn silhouette(py: Python<'_>, values: Doubles<'_>, labels: Labels<'_>) -> PyResult<Self> {
        let (values, labels) = (values.as_slice()?, labels.as_slice()?);
        draw(py, |_| plot::silhouette(values, labels))
    }

    #[staticmethod]
    fn score_curve(name: &str, ks: Vec<usize>, scores: Vec<f64>, chosen: Option<usize>) -> PyResult<Self> {
        plot::score_curve(name, &ks, &scores, chosen).map(Self).map_err(exception)
    }

    fn titled(&self, title: &str) -> Self {
        Self(self.0.clone().title(title))
    }

    fn beside(&self, other: &Self) -> Self {
        Self(self.0.clone().beside(other.0.clone()))
    }

    fn to_svg(&self) -> String {
        self.0.to_svg()
    }

    fn to_png(&self, py: Python<'_>) -> PyResult<Vec<u8>> {
        run(py, 0, |_| self.0.to_png())
    }

    /// The content of a file of this name.
    fn content(&self, py: Python<'_>, path: PathBuf) -> PyResult<Vec<u8>> {
        run(py, 0, |_| self.0.to_bytes(Format::of(&path)?))
    }
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<NativeFigure>()?;
    module.add_class::<NativeLayout>()
}
