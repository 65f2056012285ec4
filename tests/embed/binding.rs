//! What is particular to the Rust binding. It runs in the folder that holds the compiled guests.

use std::panic::{catch_unwind, AssertUnwindSafe};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::Arc;
use std::thread;

use lang_vm::{Builder, Error, ErrorKind, HostObject, Object, Value, Vm};

struct Token;

impl HostObject for Token {}

fn open(builder: Builder) -> Result<Vm, Error> {
    let vm = builder.build()?;
    vm.add_path(".")?;
    Ok(vm)
}

fn kind<T: std::fmt::Debug>(outcome: Result<T, Error>) -> ErrorKind {
    outcome.unwrap_err().kind().clone()
}

fn values() -> Result<(), Error> {
    let vm = open(Vm::builder())?;
    let options = Value::from(vec![None, Some(None), Some(Some(3))]);
    let shown = vec![options.clone(), "[None, Some(None), Some(Some(3))]".into()];
    assert_eq!(vm.call("values.of_options", &[options])?, shown.into());
    assert_eq!(kind(vm.load("a\0b")), ErrorKind::Misuse);
    assert_eq!(kind(vm.add(&[])), ErrorKind::Refused);

    let token = Arc::new(Token);
    vm.call("objects.keep", &[Object::new(token.clone()).into()])?;
    assert!(matches!(vm.call("objects.first", &[])?, Value::Object(object) if object.downcast::<Token>().is_some()));
    drop(vm);
    assert_eq!(Arc::strong_count(&token), 1);
    Ok(())
}

fn host_functions() -> Result<(), Error> {
    let vm = open(Vm::builder().budget(50_000))?;
    vm.define("calls.lookup", None, |vm, _| Ok(vm.call("limits.spin", &[])?))?;
    assert_eq!(kind(vm.call("calls.guarded", &[])), ErrorKind::BudgetSpent);
    let vm = open(Vm::builder().budget(50_000))?;
    vm.define("calls.lookup", None, |vm, _| panic!("{:?}", vm.call("limits.spin", &[])))?;
    assert!(catch_unwind(AssertUnwindSafe(|| vm.call("calls.guarded", &[]))).is_err());
    assert_eq!(vm.call("limits.depth", &[100.into()])?, 100.into());
    Ok(())
}

fn cancelling() -> Result<(), Error> {
    let flag = Arc::new(AtomicBool::new(false));
    let vm = open(Vm::builder().cancel_on(flag.clone()))?;
    let runner = thread::spawn(move || (kind(vm.call("limits.spin_in_try", &[])), vm));
    flag.store(true, Ordering::Relaxed);
    let (ending, vm) = runner.join().unwrap();
    assert_eq!(ending, ErrorKind::Cancelled);
    flag.store(false, Ordering::Relaxed);
    vm.load("values")
}

fn grants() -> Result<(), Error> {
    // SAFETY: the guest only calls labs.
    let vm = open(unsafe { Vm::builder().grant_c_functions() }.grant_jit().arguments(["é"]))?;
    assert_eq!(vm.call("files.arguments", &[])?, vec!["é"].into());
    assert_eq!(vm.call("native.magnitude", &[(-4).into()])?, 4.into());
    assert_eq!(kind(vm.call("files.leave", &[])), ErrorKind::Exit(3));
    Ok(())
}

fn main() -> Result<(), Error> {
    values()?;
    host_functions()?;
    cancelling()?;
    grants()
}
