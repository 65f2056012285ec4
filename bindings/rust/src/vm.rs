//! A VM, and the loop that answers its events.

use std::cell::{Cell, RefCell};
use std::collections::hash_map::{HashMap, RandomState};
use std::hash::BuildHasher;
use std::io::{self, Write};
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::Arc;

use crate::raw::{Event, RawCall, RawVm};
use crate::{json, Error, ErrorKind, HostError, Object, Value};

/// The guest runs this many steps at a time, so that cancelling is noticed.
const SLICE: i64 = 1 << 22;

type Function = dyn Fn(&Vm, &[Value]) -> Result<Value, HostError> + Send + Sync;
type Output = dyn Fn(Stream, &[u8]) -> io::Result<()> + Send;
type FindModule = dyn Fn(&str) -> Result<Option<Vec<u8>>, HostError> + Send;

/// Where the guest printed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stream {
    /// With `print`.
    Stdout,
    /// With `eprint`.
    Stderr,
}

fn print(stream: Stream, data: &[u8]) -> io::Result<()> {
    match stream {
        Stream::Stdout => io::stdout().write_all(data).and_then(|()| io::stdout().flush()),
        Stream::Stderr => io::stderr().write_all(data),
    }
}

/// The settings of a VM. At first it has no limits and no grants, and prints to the process's streams.
#[must_use]
pub struct Builder {
    budget: Option<u64>,
    max_heap: u64,
    output: Box<Output>,
    find_module: Box<FindModule>,
    cancelled: Arc<AtomicBool>,
    grants: u32,
    arguments: Vec<String>,
}

impl Builder {
    /// Limits the steps of each call, with those that its host functions make.
    pub fn budget(self, steps: u64) -> Self {
        Self { budget: Some(steps), ..self }
    }

    /// Limits the bytes in use.
    pub fn max_heap(self, bytes: u64) -> Self {
        Self { max_heap: bytes, ..self }
    }

    /// Receives what is printed. An error ends the call.
    pub fn output(self, receiver: impl Fn(Stream, &[u8]) -> io::Result<()> + Send + 'static) -> Self {
        Self { output: Box::new(receiver), ..self }
    }

    /// Gives the unit of a module that was not added. An error ends the call.
    pub fn find_module(self, finder: impl Fn(&str) -> Result<Option<Vec<u8>>, HostError> + Send + 'static) -> Self {
        Self { find_module: Box::new(finder), ..self }
    }

    /// Calls end with [`ErrorKind::Cancelled`] while the flag is set, which any thread may do.
    pub fn cancel_on(self, flag: Arc<AtomicBool>) -> Self {
        Self { cancelled: flag, ..self }
    }

    /// Grants files, processes, the network and the standard streams.
    pub fn grant_system(self) -> Self {
        Self { grants: self.grants | 1, ..self }
    }

    /// Grants the system, and unsafe units.
    ///
    /// # Safety
    ///
    /// Such a unit can call any C function, so it must be as sound as the program's own unsafe code.
    pub unsafe fn grant_c_functions(self) -> Self {
        Self { grants: self.grants | 2, ..self }
    }

    /// Compiles hot functions to machine code, which gives the guest no new reach.
    pub fn grant_jit(self) -> Self {
        Self { grants: self.grants | 4, ..self }
    }

    /// What `os.args` gives.
    pub fn arguments(self, words: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { arguments: words.into_iter().map(Into::into).collect(), ..self }
    }

    /// Makes the VM.
    pub fn build(self) -> Result<Vm, Error> {
        Ok(Vm {
            raw: RawVm::new(RandomState::new().hash_one(0), self.max_heap, self.grants, &self.arguments)?,
            budget: Cell::new(self.budget),
            steps_left: Cell::new(None),
            settings: self,
            functions: RefCell::default(),
            objects: RefCell::default(),
            handles: RefCell::default(),
            errors: RefCell::default(),
        })
    }
}

/// One guest, with its own modules and heap. Dropping it frees them. It may move between threads.
pub struct Vm {
    raw: RawVm,
    settings: Builder,
    budget: Cell<Option<u64>>,
    /// `None` between calls.
    steps_left: Cell<Option<i64>>,
    // None of these is borrowed while the host's own code runs.
    functions: RefCell<HashMap<String, Arc<Function>>>,
    objects: RefCell<HashMap<u64, Object>>,
    handles: RefCell<HashMap<usize, u64>>,
    errors: RefCell<HashMap<u64, Error>>,
}

/// Marks the end of the outermost call, though a host function panics.
struct Outermost<'a>(&'a Vm);

impl Drop for Outermost<'_> {
    fn drop(&mut self) {
        self.0.steps_left.set(None);
    }
}

impl Vm {
    /// Begins the settings of a new VM.
    pub fn builder() -> Builder {
        Builder {
            budget: None,
            max_heap: 0,
            output: Box::new(print),
            find_module: Box::new(|_| Ok(None)),
            cancelled: Arc::default(),
            grants: 0,
            arguments: Vec::new(),
        }
    }

    /// Sets the steps of each later call.
    pub fn set_budget(&self, steps: Option<u64>) {
        self.budget.set(steps);
    }

    /// Offers a unit or an uncompressed tar archive, and gives its module or entry module.
    pub fn add(&self, data: &[u8]) -> Result<String, Error> {
        self.raw.add("a unit", data)
    }

    /// The same for a folder, a tarball, or a unit with the folder that holds it.
    pub fn add_path(&self, path: impl AsRef<Path>) -> Result<String, Error> {
        self.raw.add_path(path.as_ref().as_os_str().as_encoded_bytes())
    }

    /// Supplies an `extern fn`, such as `rules.lookup`. A signature such as `fn(string) -> int` is checked when its
    /// module links.
    pub fn define(
        &self,
        name: &str,
        signature: Option<&str>,
        function: impl Fn(&Vm, &[Value]) -> Result<Value, HostError> + Send + Sync + 'static,
    ) -> Result<(), Error> {
        self.raw.declare(name, signature.unwrap_or_default())?;
        self.functions.borrow_mut().insert(name.into(), Arc::new(function));
        Ok(())
    }

    /// Links and initialises a module now, and not at its first call.
    pub fn load(&self, module: &str) -> Result<(), Error> {
        self.run(&self.raw.load(module)?).map(drop)
    }

    /// Calls a public function, such as `rules.allow`, with arguments by position.
    pub fn call(&self, name: &str, arguments: &[Value]) -> Result<Value, Error> {
        let parts = arguments.iter().map(|value| self.encode(value)).collect::<Result<Vec<_>, _>>()?;
        self.call_json(name, &format!("[{}]", parts.join(",")))
    }

    /// Calls one with arguments by name.
    pub fn apply(&self, name: &str, arguments: &[(&str, Value)]) -> Result<Value, Error> {
        let entries = arguments.iter().map(|(name, value)| (Value::from(*name), value.clone()));
        self.call_json(name, &self.encode(&Value::Map(entries.collect()))?)
    }

    /// Frees what the guest no longer reaches, and lets go of the host's objects among it.
    pub fn collect(&self) -> Result<(), Error> {
        self.raw.collect()?;
        self.load("std.core")
    }

    fn call_json(&self, name: &str, arguments: &str) -> Result<Value, Error> {
        self.decode(&self.run(&self.raw.call(name, arguments)?)?)
    }

    fn encode(&self, value: &Value) -> Result<String, Error> {
        json::encode(value, &|object| {
            if let Some(&handle) = self.handles.borrow().get(&object.address()) {
                return Ok(handle);
            }
            let handle = self.raw.new_object()?;
            self.handles.borrow_mut().insert(object.address(), handle);
            self.objects.borrow_mut().insert(handle, object.clone());
            Ok(handle)
        })
    }

    fn decode(&self, text: &str) -> Result<Value, Error> {
        json::decode(text, &|handle| self.objects.borrow().get(&handle).cloned())
            .ok_or_else(|| Error::new(ErrorKind::WrongType, "the guest sent an object that is not a HostObject"))
    }

    /// Gives the result as JSON.
    fn run(&self, call: &RawCall) -> Result<String, Error> {
        let budget = self.budget.get().and_then(|steps| steps.try_into().ok()).unwrap_or(i64::MAX);
        let _outermost = self.steps_left.get().is_none().then(|| Outermost(self));
        while !self.settings.cancelled.load(Ordering::Relaxed) {
            let left = self.steps_left.get().unwrap_or(budget);
            let (event, steps) = call.next(left.min(SLICE));
            self.steps_left.set(Some(left - steps));
            match event {
                Event::Done(result) => return Ok(result),
                Event::Failed(error, own) => return Err(self.errors.borrow().get(&own).cloned().unwrap_or(error)),
                Event::Module(name) => {
                    if let Some(unit) = (self.settings.find_module)(&name).map_err(Error::from_host)? {
                        self.raw.add(&name, &unit)?;
                    }
                }
                Event::Call(name, arguments) => self.answer(call, &name, &arguments)?,
                Event::Output(name, data) => {
                    let stream = if name == "stderr" { Stream::Stderr } else { Stream::Stdout };
                    (self.settings.output)(stream, &data).map_err(|error| Error::from_host(error.into()))?;
                }
                Event::Budget if steps >= left => {
                    return Err(Error::new(ErrorKind::BudgetSpent, "the call has spent its budget"));
                }
                Event::Budget => {}
                Event::Released(handle) => self.release(handle),
                Event::Exit(status) => {
                    return Err(Error::new(ErrorKind::Exit(status), format!("the guest exited with status {status}")));
                }
            }
        }
        Err(Error::new(ErrorKind::Cancelled, "the call was cancelled"))
    }

    fn release(&self, handle: u64) {
        let _error = self.errors.borrow_mut().remove(&handle);
        let object = self.objects.borrow_mut().remove(&handle);
        if let Some(object) = object {
            self.handles.borrow_mut().remove(&object.address());
        }
    }

    fn answer(&self, call: &RawCall, name: &str, arguments: &str) -> Result<(), Error> {
        match self.invoke(name, arguments).map_err(Error::from_host) {
            Ok(result) => call.reply(&self.encode(&result)?),
            Err(error) => {
                let handle = self.raw.new_object()?;
                call.throw(&error.message, handle)?;
                self.errors.borrow_mut().insert(handle, error);
                Ok(())
            }
        }
    }

    fn invoke(&self, name: &str, arguments: &str) -> Result<Value, HostError> {
        use Value::{List, Object, String};
        let List(arguments) = self.decode(arguments)? else { unreachable!("arguments are an array") };
        let function = self.functions.borrow().get(name).cloned();
        match (function, name, arguments.as_slice()) {
            (Some(function), ..) => function(self, &arguments),
            (_, "std.host.get", [Object(object), String(member)]) => object.members.get(member),
            (_, "std.host.call", [Object(object), String(member), List(rest)]) => {
                object.members.call(self, member, rest)
            }
            (_, "std.host.is_instance", [Object(object), String(class)]) => {
                Ok(object.members.is_instance(class).into())
            }
            _ => Err("the name of a member must be UTF-8".into()),
        }
    }
}
