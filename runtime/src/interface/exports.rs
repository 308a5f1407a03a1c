//! The functions that a compiled library's [`Model`] points to.
//!
//! Each requires arguments as the header describes them, and refuses null pointers.

use std::cell::RefCell;
use std::ffi::{CString, c_char, c_void};
use std::num::NonZeroUsize;
use std::sync::{Arc, Mutex, PoisonError, Weak};
use std::{ptr, slice};

use super::{Input, Model, Output, Status, array, text};
use crate::abi::Entry;
use crate::executor::Executor;
use crate::{Error, Function, ThreadPool, features};

/// A model and what follows it. The same release writes and reads this, so it has no version.
#[repr(C)]
struct Compiled {
    model: Model,
    entry: Entry,
    /// The CPU features that `entry` needs, separated by spaces.
    features: *const c_char,
    /// Null unless the model is for CUDA.
    ptx: *const c_char,
}

type Session = Mutex<Executor>;

thread_local!(static MESSAGE: RefCell<CString> = RefCell::default());

fn report(outcome: Result<(), Error>) -> i32 {
    let Err(error) = outcome else { return Status::Ok as i32 };
    let message = CString::new(error.to_string().replace('\0', "")).unwrap_or_default();
    // This fails only while the thread exits.
    _ = MESSAGE.try_with(|last| last.replace(message));
    Status::from(&error) as i32
}

fn null(what: &str) -> i32 {
    report(Err(Error::Argument(format!("{what} is NULL"))))
}

fn pool(threads: usize) -> Result<Arc<ThreadPool>, Error> {
    static SHARED: Mutex<Weak<ThreadPool>> = Mutex::new(Weak::new());
    let start = |threads| {
        ThreadPool::new(threads).map(Arc::new).map_err(|error| Error::Threads(error.to_string()))
    };
    if let Some(threads) = NonZeroUsize::new(threads) {
        return start(threads);
    }
    let mut shared = SHARED.lock().unwrap_or_else(PoisonError::into_inner);
    let pool = shared.upgrade().map_or_else(|| start(ThreadPool::default_threads()), Ok)?;
    *shared = Arc::downgrade(&pool);
    Ok(pool)
}

unsafe fn open(compiled: &Compiled, threads: usize) -> Result<Executor, Error> {
    // SAFETY: the compiler wrote all of `compiled`, and the entry runs only on a CPU that suits it.
    unsafe {
        features::require(&text(compiled.features).unwrap_or_default().to_string_lossy())?;
        let function = Function::new(compiled.entry, compiled.model.signature()?, ());
        match text(compiled.ptx) {
            Some(ptx) => Executor::on_cuda(function, ptx),
            None => Ok(Executor::on_cpu(function, pool(threads)?)),
        }
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn ferrolect_open(
    model: *const Compiled,
    threads: usize,
    session: *mut *mut Session,
) -> i32 {
    // SAFETY: both are null or valid, and a library's model is the start of a `Compiled`.
    unsafe {
        let (Some(compiled), false) = (model.as_ref(), session.is_null()) else {
            return null("the model or the place for the session");
        };
        session.write(ptr::null_mut());
        report(
            open(compiled, threads)
                .map(|executor| session.write(Box::into_raw(Box::new(executor.into())))),
        )
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn ferrolect_call(
    session: *const Session,
    inputs: *const Input,
    input_count: usize,
    outputs: *mut Output,
    output_count: usize,
    stream: *mut c_void,
) -> i32 {
    if inputs.is_null() && input_count > 0 || outputs.is_null() && output_count > 0 {
        return null("the array of inputs or of outputs");
    }
    // SAFETY: the session is null or open, and every array is as long as its count says.
    unsafe {
        let Some(session) = session.as_ref() else { return null("the session") };
        let outputs = if output_count == 0 {
            &mut []
        } else {
            slice::from_raw_parts_mut(outputs, output_count)
        };
        let mut executor = session.lock().unwrap_or_else(PoisonError::into_inner);
        report(executor.call(array(inputs, input_count), outputs, stream))
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn ferrolect_close(session: *mut Session) {
    if !session.is_null() {
        // SAFETY: `ferrolect_open` made the box, and nobody uses it again.
        drop(unsafe { Box::from_raw(session) });
    }
}

#[unsafe(no_mangle)]
extern "C" fn ferrolect_error() -> *const c_char {
    MESSAGE.try_with(|last| last.borrow().as_ptr()).unwrap_or(c"".as_ptr())
}
