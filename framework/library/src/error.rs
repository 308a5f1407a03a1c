//! How hooks and passes fail.

use std::fmt;

/// The result of a hook or a pass.
pub type Result<T = ()> = std::result::Result<T, Error>;

/// Why a hook or a pass failed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Error {
    /// Becomes a diagnostic at the op for which the hook or pass was called.
    Message(String),
    /// A diagnostic has been emitted already, as by [`Op::error`](crate::ir::Op::error).
    Reported,
}

impl From<String> for Error {
    fn from(message: String) -> Self {
        Self::Message(message)
    }
}

impl From<&str> for Error {
    fn from(message: &str) -> Self {
        Self::Message(message.into())
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(match self {
            Self::Message(message) => message,
            Self::Reported => "failed with a diagnostic",
        })
    }
}

impl std::error::Error for Error {}

/// Returns an [`Error::Message`], formatted as by `format!`.
#[macro_export]
macro_rules! bail {
    ($($message:tt)+) => {
        return Err($crate::Error::Message(format!($($message)+)))
    };
}

/// Returns an [`Error::Message`] unless the condition holds.
#[macro_export]
macro_rules! ensure {
    ($condition:expr, $($message:tt)+) => {
        if !$condition {
            $crate::bail!($($message)+);
        }
    };
}
