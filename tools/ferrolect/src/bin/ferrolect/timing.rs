//! `--timing`: how long each stage of compilation takes.

use ferrolect::Model;
use std::cell::RefCell;
use std::io::{self, Write};
use std::rc::Rc;
use std::time::Instant;

/// When a stage began, and its name.
type Stage = (Instant, String);

/// `None` unless the option was given.
pub struct Timing(Option<Rc<RefCell<Vec<Stage>>>>);

impl Timing {
    pub fn start(is_wanted: bool) -> Self {
        let first = || vec![(Instant::now(), "read the model and its inputs".into())];
        Self(is_wanted.then(|| Rc::new(first().into())))
    }

    pub fn follow(&self, model: &mut Model) {
        if let Some(stages) = self.0.clone() {
            model.watch(move |stage| stages.borrow_mut().push((Instant::now(), stage.into())));
        }
    }

    /// Ends the last stage, and prints them all.
    pub fn report(&self) -> io::Result<()> {
        let Some(stages) = self.0.as_ref().map(|stages| stages.take()) else { return Ok(()) };
        let (start, end) = (stages[0].0, Instant::now());
        let ends = stages[1..].iter().map(|next| next.0).chain([end]);
        let rows =
            stages.iter().zip(ends).map(|((began, name), ended)| (ended - *began, &name[..]));
        let mut stderr = io::stderr().lock();
        writeln!(stderr, "       ms   share  stage")?;
        rows.chain([(end - start, "total")]).try_for_each(|(time, name)| {
            let (ms, share) = (time.as_secs_f64() * 1e3, time.div_duration_f64(end - start) * 1e2);
            writeln!(stderr, "{ms:9.2}  {share:5.1}%  {name}")
        })
    }
}
