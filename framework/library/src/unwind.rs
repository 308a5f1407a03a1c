//! Turns a panic into an error before it can unwind into C++.

use crate::{Error, Result};
use std::cell::{Cell, RefCell};
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

thread_local! {
    static CONTAINING: Cell<bool> = const { Cell::new(false) };
    static LAST_PANIC: RefCell<String> = const { RefCell::new(String::new()) };
}

pub fn contain<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    static QUIETEN: Once = Once::new();
    QUIETEN.call_once(|| {
        let previous = panic::take_hook();
        panic::set_hook(Box::new(move |info| {
            if !CONTAINING.get()
                || std::env::var_os("RUST_BACKTRACE").is_some_and(|value| value != "0")
            {
                previous(info);
            }
            let place = info.location().map_or_default(|place| format!(" at {place}"));
            LAST_PANIC
                .set(format!("panicked{place}: {}", info.payload_as_str().unwrap_or("no message")));
        }));
    });
    let outer = CONTAINING.replace(true);
    let result = panic::catch_unwind(AssertUnwindSafe(work));
    CONTAINING.set(outer);
    result.unwrap_or_else(|_| {
        let message = LAST_PANIC.take();
        Err(Error::Message(if message.is_empty() { "panicked".into() } else { message }))
    })
}
