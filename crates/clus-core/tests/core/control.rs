use std::sync::mpsc;

use clus_core::{Control, Error};

#[test]
fn a_stage_reports_its_running_total_unless_silent() {
    let (sender, receiver) = mpsc::channel();
    let control = Control::new().on_progress(move |progress| sender.send((progress.done, progress.total)).unwrap());
    let stage = control.stage("steps", 5);
    stage.advance(2).unwrap();
    control.silent().stage("inner steps", 9).advance(1).unwrap();
    stage.advance(3).unwrap();
    assert_eq!(receiver.try_iter().collect::<Vec<_>>(), [(2, 5), (5, 5)]);
}

#[test]
fn cancelling_reaches_every_copy() {
    let control = Control::new();
    let (copy, silent) = (control.clone(), control.silent());
    assert_eq!(copy.check(), Ok(()));
    control.cancel();
    assert_eq!(copy.check(), Err(Error::Cancelled));
    assert_eq!(silent.stage("steps", 1).advance(1), Err(Error::Cancelled));
}
