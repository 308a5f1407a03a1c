//! Makes a tool end with a message and status 1 where the system or MLIR would send it a signal.
//!
//! Other crashes are bugs, and stay signals so that nothing takes them for a refusal.
#![allow(unsafe_code)]

use libc::c_int;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::{io, mem, ptr};

const CRASHES: [c_int; 5] =
    [libc::SIGABRT, libc::SIGSEGV, libc::SIGBUS, libc::SIGILL, libc::SIGFPE];

static EARLIER_ACTIONS: OnceLock<[libc::sigaction; CRASHES.len()]> = OnceLock::new();
static IS_READING_BYTECODE: AtomicBool = AtomicBool::new(false);

/// From now on, the process exits with status 1 when memory runs out or when damaged bytecode
/// crashes MLIR's reader, and a file that outgrows its limit fails to be written.
///
/// It is for a `main` function to call; [`opt_main!`](crate::opt_main) does.
pub fn explain_signals() {
    // SAFETY: the handler calls only what is safe in one, and zeros are a valid `sigaction`.
    EARLIER_ACTIONS.get_or_init(|| unsafe {
        libc::signal(libc::SIGXFSZ, libc::SIG_IGN);
        CRASHES.map(|signal| {
            let [mut action, mut earlier] = mem::zeroed::<[libc::sigaction; 2]>();
            action.sa_sigaction = on_crash as extern "C" fn(c_int) as usize;
            action.sa_flags = libc::SA_ONSTACK;
            libc::sigaction(signal, &action, &mut earlier);
            earlier
        })
    });
}

pub(crate) fn reading_bytecode<T>(read: impl FnOnce() -> T) -> T {
    let outer = IS_READING_BYTECODE.swap(true, SeqCst);
    let outcome = read();
    IS_READING_BYTECODE.store(outer, SeqCst);
    outcome
}

extern "C" fn on_crash(signal: c_int) {
    // Rust, C++ and LLVM all abort right after `malloc` has failed.
    let lacks_memory = io::Error::last_os_error().raw_os_error() == Some(libc::ENOMEM);
    let message = if IS_READING_BYTECODE.load(SeqCst) {
        "error: MLIR cannot read the bytecode, which is damaged or nests too deeply\n"
    } else if signal == libc::SIGABRT && lacks_memory {
        "error: there is not enough memory for this program\n"
    } else {
        return pass_on(signal);
    };
    // SAFETY: both may be called in a handler.
    unsafe {
        libc::write(libc::STDERR_FILENO, message.as_ptr().cast(), message.len());
        libc::_exit(1)
    }
}

/// A fault happens again when the handler returns. A signal that was sent has to be sent again.
fn pass_on(signal: c_int) {
    let mut earlier = CRASHES.iter().zip(EARLIER_ACTIONS.get().into_iter().flatten());
    // SAFETY: both may be called in a handler, and the action came from the system.
    unsafe {
        match earlier.find(|&(&known, _)| known == signal) {
            Some((_, action)) => _ = libc::sigaction(signal, action, ptr::null_mut()),
            None => _ = libc::signal(signal, libc::SIG_DFL),
        }
        libc::raise(signal);
    }
}
