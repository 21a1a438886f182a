//! What several runs agree on. The consensus starts from the most typical run, and goes on with each vote times the
//! share of the runs that kept its edge inside a cluster. So a doubtful node goes where it went most often.

use clus_core::threads::OnThreads;
use clus_core::{Control, Labels, Result};

use super::{Run, per_entry};
use crate::Adjacency;

/// For each entry of `rows`, the share of the runs in which its two ends have one label.
pub(super) fn shares(rows: &Adjacency, runs: &[Run], control: &Control) -> Result<Vec<f64>> {
    let mut shares = per_entry(rows)?;
    for run in runs {
        control.check()?;
        for_joined(rows, run, |entry, is_joined| shares[entry] += f64::from(is_joined));
    }
    shares.iter_mut().for_each(|share| *share /= runs.len() as f64);
    Ok(shares)
}

/// The run that differs from the others on the least weight of edges; the first on a tie.
pub(super) fn most_typical<'a>(
    rows: &Adjacency,
    shares: &[f64],
    runs: &'a [Run],
    control: &Control,
) -> Result<&'a Run> {
    let dissent = |run: &'a Run| {
        let mut sum = 0.0;
        for_joined(rows, run, |entry, is_joined| {
            sum += rows.weights[entry] * (f64::from(is_joined) - shares[entry]).abs()
        });
        control.check().map(|()| (sum, run))
    };
    let dissents = runs.iter().par_try_map(dissent)?;
    Ok(dissents.into_iter().min_by(|a, b| a.0.total_cmp(&b.0)).map_or(&runs[0], |(_, run)| run))
}

/// For each node, the share of the runs that gave it the commonest label among the members of its cluster.
pub(super) fn agreement(clusters: &Labels, runs: &[Run], control: &Control) -> Result<Vec<f64>> {
    let (members, mut counts, mut agreeing) =
        (clusters.members(), vec![0u32; clusters.len()], vec![0.0; clusters.len()]);
    for run in runs {
        control.check()?;
        for members in &members {
            let labels = || members.iter().map(|&node| run.labels[node] as usize);
            labels().for_each(|label| counts[label] += 1);
            let commonest = labels().max_by_key(|&label| counts[label]);
            for (&node, label) in members.iter().zip(labels()) {
                agreeing[node] += f64::from(Some(label) == commonest);
                counts[label] = 0;
            }
        }
    }
    Ok(agreeing.into_iter().map(|count| count / runs.len() as f64).collect())
}

fn for_joined(rows: &Adjacency, run: &Run, mut visit: impl FnMut(usize, bool)) {
    for (node, &label) in run.labels.iter().enumerate() {
        rows.span(node).for_each(|entry| visit(entry, run.labels[rows.neighbours[entry] as usize] == label));
    }
}
