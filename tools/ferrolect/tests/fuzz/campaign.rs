//! One target's run: how long it lasts, which outcomes are bugs, and where their cases are kept.

use crate::DIALECTS;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::mpsc;
use std::time::{Duration, Instant};
use std::{env, fs, thread};

/// A case takes milliseconds.
const HANG: Duration = Duration::from_secs(120);

/// What was said about a case after it passed the verifier, or else why it did not.
pub type Outcome = Result<String, String>;

pub struct Campaign {
    /// What is left there after a crash or a hang is the case that caused it.
    current: PathBuf,
    progress: mpsc::Sender<()>,
    /// How many cases to try, unless there is a time to end at.
    sample: usize,
    end: Option<Instant>,
    pub tried: usize,
    valid: usize,
    bugs: BTreeSet<String>,
}

pub fn random() -> fastrand::Rng {
    fastrand::Rng::with_seed(setting("FUZZ_SEED").unwrap_or(0))
}

impl Campaign {
    pub fn start(file: &str, sample: usize) -> Self {
        let current = Path::new(env!("CARGO_TARGET_TMPDIR")).join(file);
        let (progress, watched) = mpsc::channel();
        let hung = format!("{} hangs", current.display());
        thread::spawn(move || {
            while watched.recv_timeout(HANG).is_ok() {}
            if watched.try_recv() == Err(mpsc::TryRecvError::Empty) {
                eprintln!("{hung}");
                std::process::exit(1);
            }
        });
        let end =
            setting("FUZZ_SECONDS").map(|seconds| Instant::now() + Duration::from_secs(seconds));
        Self { current, progress, sample, end, tried: 0, valid: 0, bugs: BTreeSet::new() }
    }

    pub fn goes_on(&self) -> bool {
        self.end.map_or(self.tried < self.sample, |end| Instant::now() < end)
    }

    /// Tries a case, and keeps the first that shows each bug.
    pub fn is_valid(&mut self, case: &[u8], attempt: impl FnOnce() -> Outcome) -> bool {
        fs::write(&self.current, case).unwrap();
        let outcome = attempt();
        let is_bug = shows_bug(&outcome);
        let (Ok(message) | Err(message)) = &outcome;
        if is_bug && self.bugs.insert(kind_of(message)) {
            let extension = self.current.extension().unwrap().display();
            let kept = self.current.with_extension(format!("{}.{extension}", self.tried));
            fs::write(&kept, case).unwrap();
            eprintln!("{}: {message}", kept.display());
        }
        let is_valid = outcome.is_ok() && !is_bug;
        self.tried += 1;
        self.valid += usize::from(is_valid);
        self.progress.send(()).unwrap();
        is_valid
    }

    pub fn finish(self, seeds: usize) {
        let Self { tried, valid, bugs, .. } = self;
        println!(
            "{}: {tried} cases from {seeds} seeds, {valid} valid",
            self.current.file_stem().unwrap().display()
        );
        assert!(bugs.is_empty(), "the cases above show bugs");
        assert!(valid > tried / 10, "too few cases get past the verifier");
    }
}

/// Whether a message shows a panic, or an upstream op that we built wrongly.
fn shows_bug(outcome: &Outcome) -> bool {
    let (Ok(message) | Err(message)) = outcome;
    let blamed = message.split_once("error: '").and_then(|(_, rest)| rest.split_once('.'));
    let is_upstream = blamed.is_some_and(|(name, _)| name != "func" && !DIALECTS.contains(&name));
    message.contains("panicked") || outcome.is_ok() && is_upstream
}

fn setting(name: &str) -> Option<u64> {
    env::var(name).ok().map(|text| text.parse().expect("a setting is a number"))
}

/// What is the same in the messages of one bug: the place of a panic, or else the first words.
fn kind_of(message: &str) -> String {
    match message.split_once("panicked at ") {
        Some((_, place)) => place.split(' ').take(1).collect(),
        None => message.split(' ').skip(2).take(4).collect(),
    }
}
