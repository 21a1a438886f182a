//! Chinese Whispers against its definition, and the eigensolver against dense and closed-form answers.

use std::f64::consts::PI;

use clus_core::generator;
use clus_graph::{Assignment, ChineseWhispers, Control, Edge, Embedding, Error, Fit, Graph, Spectral, Weighting};
use nalgebra::DMatrix;
use rand::RngExt;

fn graph(nodes: usize, edges: impl IntoIterator<Item = (usize, usize, f64)>) -> Graph {
    let edges: Vec<_> = edges.into_iter().map(|(a, b, weight)| Edge { a, b, weight }).collect();
    Graph::from_edges(nodes, &edges, &Control::new()).unwrap()
}

/// Nodes link to some of the next `reach`, by weights that are powers of two down to 2^-`spread`.
fn random_graph(seed: u64, nodes: usize, edges: usize, reach: usize, spread: i32) -> Graph {
    let mut random = generator(seed, 0);
    let edge = |_| {
        let a = random.random_range(0..nodes);
        (a, (a + random.random_range(1..=reach)) % nodes, 0.5f64.powi(random.random_range(0..=spread)))
    };
    graph(nodes, (0..edges).map(edge))
}

fn cliques(count: usize, size: usize) -> impl Iterator<Item = (usize, usize, f64)> {
    (0..count * size).flat_map(move |a| (a / size * size..a).map(move |b| (a, b, 1.0)))
}

fn blocks(count: i32, size: i32) -> Vec<i32> {
    (0..count * size).map(|node| node / size).collect()
}

#[test]
fn whispers_ends_with_a_winning_label_at_every_node() {
    for seed in 0..30 {
        let graph = random_graph(seed, 3000, 1000 * (1 + seed as usize % 9), [8, 2999][seed as usize % 2], 2);
        for weighting in [Weighting::Top, Weighting::Linear, Weighting::Logarithmic] {
            let fit = ChineseWhispers::new().weighting(weighting).max_iter(1000).seed(seed).fit(&graph).unwrap();
            assert!(fit.converged);
            let divisor = |degree: f64| match weighting {
                Weighting::Top => 1.0,
                Weighting::Linear => degree,
                Weighting::Logarithmic => (degree + 1.0).log2(),
            };
            for node in 0..graph.node_count() {
                let votes = |holder: usize| -> f64 {
                    let voters = graph.neighbours(node).filter(|&(other, _)| fit.labels[other] == fit.labels[holder]);
                    voters.map(|(other, weight)| weight / divisor(graph.neighbours(other).len() as f64)).sum()
                };
                assert!(graph.neighbours(node).all(|(other, _)| votes(other) <= votes(node)));
            }
        }
    }
}

#[test]
fn whispers_stops_at_its_limit() {
    let fit = ChineseWhispers::new().max_iter(1).fit(&random_graph(0, 500, 3000, 20, 0)).unwrap();
    assert_eq!((fit.rounds, fit.converged), (1, false));
}

#[test]
fn a_consensus_singles_out_the_doubtful_node() {
    let graph = graph(18, cliques(2, 8).chain([(16, 0, 1.0), (16, 8, 1.0)]));
    let fit = ChineseWhispers::new().runs(101).fit(&graph).unwrap();
    assert_eq!((&fit.labels[..16], fit.labels[17]), (&blocks(2, 8)[..], 2));
    assert!((0.5..0.7).contains(&fit.agreement[16]), "{:?}", fit.agreement);
    assert!((0..18).all(|node| node == 16 || fit.agreement[node] > 0.95));
}

fn degrees(graph: &Graph) -> Vec<f64> {
    let largest = graph.edges().map(|edge| edge.weight).fold(0.0, f64::max);
    let degree = |node| graph.neighbours(node).map(|edge| edge.1).reduce(|a, b| a + b).unwrap_or(largest);
    (0..graph.node_count()).map(degree).collect()
}

/// Checks that the columns are orthonormal eigenvectors.
fn embed(graph: &Graph, dims: usize) -> Embedding {
    let embedding = Spectral::new(dims).tolerance(0.0).embed(graph, &Control::new()).unwrap();
    assert!(embedding.converged);
    let (degrees, at) = (degrees(graph), |node: usize, column: usize| embedding.points.row(node)[column]);
    let vectors = DMatrix::from_fn(degrees.len(), dims, |node, column| at(node, column) * degrees[node].sqrt());
    assert!(vectors.tr_mul(&vectors).is_identity(1e-6));
    for (column, value) in embedding.eigenvalues.iter().enumerate() {
        for (node, degree) in degrees.iter().enumerate() {
            let mean: f64 = graph.neighbours(node).map(|(other, weight)| weight / degree * at(other, column)).sum();
            assert!(((1.0 - value) * at(node, column) - mean).abs() * degree.sqrt() < 1e-6);
        }
    }
    embedding
}

#[test]
fn eigenvalues_match_a_dense_solution() {
    for seed in 0..48 {
        let mut random = generator(seed, 1);
        let (nodes, dims) = (random.random_range(30..260), random.random_range(1..25));
        let (reach, spread) = ([3, nodes - 1][seed as usize % 2], [0, 10, 60][seed as usize % 3]);
        let graph = random_graph(seed, nodes, nodes * random.random_range(1..6), reach, spread);
        let (roots, mut matrix) =
            (degrees(&graph).into_iter().map(f64::sqrt).collect::<Vec<_>>(), DMatrix::identity(nodes, nodes));
        graph.edges().for_each(|Edge { a, b, weight }| matrix[(b, a)] = -weight / roots[a] / roots[b]);
        let mut expected = matrix.symmetric_eigenvalues().as_slice().to_vec();
        expected.sort_by(f64::total_cmp);
        let found = embed(&graph, dims).eigenvalues;
        assert!(found.iter().zip(&expected).all(|(a, b)| (a - b).abs() < 1e-10), "{seed}: {found:?} for {expected:?}");
    }
}

#[test]
fn a_long_ring_gives_its_pairs_of_eigenvalues_in_few_rounds() {
    let nodes = 20_000;
    let embedding = embed(&graph(nodes, (0..nodes).map(|node| (node, (node + 1) % nodes, 1.0))), 7);
    for (at, value) in embedding.eigenvalues.iter().enumerate() {
        assert!((value - 2.0 * (PI * at.div_ceil(2) as f64 / nodes as f64).sin().powi(2)).abs() < 1e-13);
    }
    assert!(embedding.rounds < 60, "{}", embedding.rounds);
}

#[test]
fn an_eigenvalue_may_repeat_more_often_than_the_block_is_wide() {
    let star = graph(400, (1..400).map(|leaf| (0, leaf, 1.0)));
    let cube = graph(1024, (0..1024).flat_map(|node| (0..10).map(move |bit| (node, node ^ 1 << bit, 1.0))));
    for (graph, expected) in [(star, 1.0), (graph(300, cliques(1, 300)), 300.0 / 299.0), (cube, 0.2)] {
        assert!(embed(&graph, 6).eigenvalues[1..].iter().all(|value| (value - expected).abs() < 1e-10));
    }
}

#[test]
fn every_assignment_finds_cliques_however_faint_the_links_and_outliers() {
    for (size, link, scale) in [(5, 0.1, 1.0), (60, 0.0, 1e-290), (60, 1e-30, 1e290), (60, 0.1, 1.0), (250, 1e-9, 1.0)]
    {
        let links = (1..4).map(|clique| (clique * size - 1, clique * size, link));
        let edges = cliques(4, size).chain(links).map(|(a, b, weight)| (a, b, weight * scale));
        let graph = graph(4 * size + 1, edges.chain([(4 * size, 4 * size - 1, (1e-90 * scale).max(1e-305))]));
        for assignment in [Assignment::KMeans, Assignment::PivotedQr, Assignment::Discretize] {
            let fit = Spectral::new(4).eigenvalues(6).assignment(assignment).fit(&graph).unwrap();
            assert_eq!(*fit.labels, [blocks(4, size as i32), vec![3]].concat(), "{size} {link} {assignment:?}");
            assert_eq!(fit.embedding.suggested_clusters(), Some(4));
        }
    }
}

#[test]
fn nearly_equal_weights_still_show_their_groups() {
    let pairs = cliques(1, 300).map(|(a, b, _)| (a, b, if a / 100 == b / 100 { 1.0 } else { 0.9999 }));
    assert_eq!(*Spectral::new(3).fit(&graph(300, pairs)).unwrap().labels, blocks(3, 100));
}

#[test]
fn spare_components_stay_whole() {
    let graph = graph(3010, cliques(1000, 3));
    for assignment in [Assignment::KMeans, Assignment::PivotedQr, Assignment::Discretize] {
        let fit = Spectral::new(5).assignment(assignment).fit(&graph).unwrap();
        assert_eq!((fit.embedding.components, fit.labels.cluster_count()), (1010, 5));
        assert!(graph.edges().all(|edge| fit.labels[edge.a] == fit.labels[edge.b]));
    }
}

#[test]
fn the_solver_reports_an_early_stop() {
    let embedding = Spectral::new(4).max_iter(2).fit(&random_graph(0, 2000, 9000, 50, 0)).unwrap().embedding;
    assert_eq!((embedding.rounds, embedding.converged), (2, false));
}

#[test]
fn threads_change_nothing_and_a_cancelled_job_stops() {
    let (graph, spectral, whispers) =
        (random_graph(0, 9000, 50_000, 99, 3), Spectral::new(9), ChineseWhispers::new().runs(3));
    let fit = |threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| (spectral.fit(&graph).unwrap(), whispers.fit(&graph).unwrap()))
    };
    assert!(fit(1) == fit(3));
    let control = Control::new();
    control.cancel();
    assert_eq!(spectral.fit_with(&graph, &control), Err(Error::Cancelled));
    assert_eq!(whispers.fit_with(&graph, &control), Err(Error::Cancelled));
}
