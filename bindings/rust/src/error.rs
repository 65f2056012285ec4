//! The ways that a call can fail.

use std::fmt;
use std::sync::Arc;

/// What the host's own code fails with. The guest sees a host function's as `host.Exception`.
pub type HostError = Box<dyn std::error::Error + Send + Sync>;

/// Why a call failed.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The guest did not catch an error of this type, such as `IndexError` or `rules.Denied`.
    Guest(String),
    /// The host's own code failed, and the guest did not catch that. The error's `source` is the original.
    Host,
    /// A unit is missing or damaged, or does not link.
    Refused,
    /// The heap passed its limit, or memory ran out.
    OutOfMemory,
    /// The module exports no such function.
    NotFound,
    /// A value is not what the guest declares.
    WrongType,
    /// The call took more steps than the budget allows.
    BudgetSpent,
    /// The flag of [`Builder::cancel_on`](crate::Builder::cancel_on) was set.
    Cancelled,
    /// The guest called `os.exit` with this status.
    Exit(i64),
    /// The request makes no sense, such as a name that holds a NUL.
    Misuse,
}

/// A failure of a VM, which stays usable.
#[derive(Clone, Debug)]
pub struct Error {
    pub(crate) kind: ErrorKind,
    pub(crate) message: String,
    pub(crate) trace: String,
    source: Option<Arc<dyn std::error::Error + Send + Sync>>,
}

impl Error {
    pub(crate) fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into(), trace: String::new(), source: None }
    }

    /// One of our own, from a call inside a host function, stays as it is.
    pub(crate) fn from_host(error: HostError) -> Self {
        match error.downcast::<Self>() {
            Ok(own) => *own,
            Err(other) => {
                let failure = Self::new(ErrorKind::Host, other.to_string());
                Self { source: Some(other.into()), ..failure }
            }
        }
    }

    /// Why the call failed.
    pub fn kind(&self) -> &ErrorKind {
        &self.kind
    }

    /// The message, without the type of a guest's error.
    pub fn message(&self) -> &str {
        &self.message
    }

    /// The guest's frames, if it was running.
    pub fn trace(&self) -> &str {
        &self.trace
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.kind {
            ErrorKind::Guest(name) => write!(f, "{name}: {}", self.message),
            _ => f.write_str(&self.message),
        }
    }
}

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        self.source.as_deref().map(|source| source as _)
    }
}
