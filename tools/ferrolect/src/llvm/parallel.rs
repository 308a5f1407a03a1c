//! Compiles the parts of a module on all cores.

use super::{Machine, Unit};
use crate::Error;
use ferrolect_framework::ir::Op;
use std::num::NonZeroUsize;
use std::sync::{Mutex, mpsc};
use std::{panic, thread};

/// LLVM recurses on the depth of its input. Only the pages that are touched cost memory.
const STACK_BYTES: usize = 64 << 20;

/// An object file for each module, in order. `None` if MLIR refuses one, with a diagnostic.
pub fn objects(modules: &[Op], cpu: &Machine) -> Result<Option<Vec<Vec<u8>>>, Error> {
    let cores = thread::available_parallelism().map_or(1, NonZeroUsize::get);
    // MLIR's context is this thread's alone, so it translates. Once a module waits for each of
    // the other threads, it compiles one itself, which also keeps few of them in memory.
    let helpers = cores.min(modules.len()).saturating_sub(1);
    let (queue, waiting) = mpsc::sync_channel::<(usize, Unit)>(helpers);
    let waiting = Mutex::new(waiting);
    let compile = |(position, unit): (usize, Unit)| (position, unit.object());
    let help = || {
        let next = || waiting.lock().ok()?.recv().ok();
        std::iter::from_fn(next).map(compile).collect::<Vec<_>>()
    };
    thread::scope(|scope| {
        let spawn = |_| thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, help);
        let helpers: Vec<_> = (0..helpers).flat_map(spawn).collect();
        let (queue, mut compiled) = (queue, Vec::new());
        for (position, &module) in modules.iter().enumerate() {
            let Some(unit) = Unit::for_host(module, cpu)? else { return Ok(None) };
            if let Err(mpsc::TrySendError::Full(job)) = queue.try_send((position, unit)) {
                compiled.push(compile(job));
            }
        }
        drop(queue);
        compiled.extend(help());
        for helper in helpers {
            compiled.extend(helper.join().unwrap_or_else(|cause| panic::resume_unwind(cause)));
        }
        compiled.sort_by_key(|&(position, _)| position);
        compiled.into_iter().map(|(_, object)| object.map(Some)).collect()
    })
}
