//! Runs Lang units inside Rust.
//!
//! ```no_run
//! # fn main() -> Result<(), lang_vm::Error> {
//! let vm = lang_vm::Vm::builder().budget(1_000_000).build()?;
//! vm.add_path("rules.bc")?;
//! assert_eq!(vm.call("rules.add", &[1.into(), 2.into()])?, 3.into());
//! # Ok(())
//! # }
//! ```

#![warn(missing_docs)]

mod error;
mod json;
mod raw;
mod value;
mod vm;

pub use error::{Error, ErrorKind, HostError};
pub use value::{HostObject, Object, Value};
pub use vm::{Builder, Stream, Vm};
