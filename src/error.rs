//! The one error type of the crate.

/// Why a call gave no result.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// An argument is out of range, or two arguments do not fit together.
    #[error("{0}")]
    Invalid(String),
    /// The result or the working memory would not fit.
    #[error("{what} would take {}, more memory than is available; {remedy}", size(*bytes))]
    TooLarge {
        /// What was about to be allocated.
        what: String,
        /// Its size.
        bytes: f64,
        /// What the caller can do instead.
        remedy: String,
    },
    /// The runtime's watcher or a caller's function stopped the work.
    #[error("the computation was cancelled")]
    Cancelled,
}

fn size(bytes: f64) -> String {
    if bytes < 1e9 { format!("{:.1} MB", bytes / 1e6) } else { format!("{:.1} GB", bytes / 1e9) }
}

/// A result with this crate's [`Error`].
pub type Result<T> = std::result::Result<T, Error>;

/// Returns [`Error::Invalid`] with the formatted message unless the condition holds.
macro_rules! require {
    ($condition:expr, $($message:tt)+) => {{
        let holds: bool = $condition;
        if !holds {
            return Err($crate::Error::Invalid(format!($($message)+)));
        }
    }};
}
pub(crate) use require;
