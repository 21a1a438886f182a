//! A progress bar on standard error, shown only on a terminal.

use std::io::{IsTerminal, stderr};

use clus::Control;
use indicatif::{ProgressBar, ProgressStyle};

/// Runs `work` with a control that drives the bar, and then clears the bar.
pub fn watch<T>(work: impl FnOnce(&Control) -> T) -> T {
    if !stderr().is_terminal() {
        return work(&Control::new());
    }
    let style = ProgressStyle::with_template("{msg} {wide_bar} {pos}/{len} {elapsed}").expect("the template is valid");
    let bar = ProgressBar::no_length().with_style(style);
    let shown = bar.clone();
    let result = work(&Control::new().on_progress(move |progress| {
        shown.update(|state| {
            state.set_len(progress.total as u64);
            state.set_pos(progress.done as u64);
        });
        shown.set_message(progress.stage);
    }));
    bar.finish_and_clear();
    result
}
