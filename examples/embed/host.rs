//! Runs a unit's `main` with nothing granted: all that it can do is compute and print.

use std::ffi::OsStr;
use std::process::ExitCode;

use lang_vm::{Error, ErrorKind, Value, Vm};

fn run(path: &OsStr) -> Result<Value, Error> {
    let vm = Vm::builder().build()?;
    vm.call(&format!("{}.main", vm.add_path(path)?), &[])
}

fn main() -> ExitCode {
    let [_, path] = &std::env::args_os().collect::<Vec<_>>()[..] else {
        eprintln!("usage: host UNIT");
        return 2.into();
    };
    ExitCode::from(match run(path) {
        Ok(Value::Int(status)) => status as u8,
        Ok(_) => 0,
        Err(error) => {
            eprint!("host: {error}\n{}", error.trace());
            match error.kind() {
                ErrorKind::Guest(_) | ErrorKind::OutOfMemory => 1,
                _ => 125,
            }
        }
    })
}
