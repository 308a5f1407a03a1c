//! Shows on a terminal what a long compilation is doing.

use ferrolect::Model;
use std::io::{self, IsTerminal, Write};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

/// Shorter compilations show nothing.
const DELAY: Duration = Duration::from_millis(500);
const TICK: Duration = Duration::from_millis(100);
const CLEAR_LINE: &str = "\r\x1b[K";

/// Dropping it clears the line, before anything else is printed.
struct Line(Option<(Sender<String>, JoinHandle<()>)>);

impl Drop for Line {
    fn drop(&mut self) {
        if let Some((stages, painter)) = self.0.take() {
            drop(stages);
            _ = painter.join();
        }
    }
}

/// Shows the stages of `model` until it has been compiled, or dropped.
pub fn show(model: &mut Model) {
    if !io::stderr().is_terminal() || std::env::var_os("TERM").is_some_and(|name| name == "dumb") {
        return;
    }
    let (sender, stages) = mpsc::channel();
    let painter = thread::Builder::new().spawn(move || paint(&stages));
    let line = Line(painter.ok().map(|painter| (sender, painter)));
    model.watch(move |stage| {
        let Line(running) = &line;
        running.iter().for_each(|(stages, _)| _ = stages.send(stage.into()));
    });
}

fn paint(stages: &Receiver<String>) {
    let (start, mut stage, mut is_shown) = (Instant::now(), String::new(), false);
    loop {
        match stages.recv_timeout(TICK) {
            Ok(next) => stage = next,
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => break,
        }
        if start.elapsed() >= DELAY {
            let seconds = start.elapsed().as_secs_f64();
            _ = write!(io::stderr(), "{CLEAR_LINE}compiling, {seconds:.1} s: {stage}");
            is_shown = true;
        }
    }
    if is_shown {
        _ = write!(io::stderr(), "{CLEAR_LINE}");
    }
}
