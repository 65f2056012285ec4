//! The functions of lang.h, made safe. liblang checks every handle and copies all that it is given, and this copies
//! all that it lends, so each call needs only a live VM that is on one thread at a time.

use std::ffi::{c_char, c_int, c_uint, c_void, CStr, CString};
use std::ptr::{null, null_mut, NonNull};

use crate::{Error, ErrorKind};

type Pointer = NonNull<c_void>;
type Name = *const c_char;

extern "C" {
    fn lang_new(allocator: *const c_void, context: *mut c_void, seed: u64) -> Option<Pointer>;
    fn lang_free(vm: Pointer);
    fn lang_error(vm: Pointer) -> Name;
    fn lang_set_max_heap(vm: Pointer, bytes: u64);
    fn lang_set_budget(vm: Pointer, steps: i64);
    fn lang_budget(vm: Pointer) -> i64;
    fn lang_collect(vm: Pointer) -> c_int;
    fn lang_add(vm: Pointer, origin: Name, bytes: *const u8, size: usize, module: &mut Name) -> c_int;
    fn lang_add_path(vm: Pointer, path: Name, module: &mut Name) -> c_int;
    fn lang_grant(vm: Pointer, grants: c_uint, arguments: *const Name, count: usize) -> c_int;
    fn lang_declare(vm: Pointer, name: Name, signature: Name) -> c_int;
    fn lang_load(vm: Pointer, module: Name, call: &mut u64) -> c_int;
    fn lang_call(vm: Pointer, name: Name, json: *const u8, size: usize, call: &mut u64) -> c_int;
    fn lang_end(vm: Pointer, call: u64) -> c_int;
    fn lang_next(vm: Pointer, call: u64, event: &mut c_int) -> c_int;
    fn lang_event_name(vm: Pointer, call: u64) -> Name;
    fn lang_event_text(vm: Pointer, call: u64, size: &mut usize) -> *const u8;
    fn lang_event_object(vm: Pointer, call: u64) -> u64;
    fn lang_reply(vm: Pointer, call: u64, json: *const u8, size: usize) -> c_int;
    fn lang_throw(vm: Pointer, call: u64, message: *const u8, size: usize, object: u64) -> c_int;
    fn lang_object_new(vm: Pointer, data: *mut c_void, object: &mut u64) -> c_int;
    fn lang_get_int(vm: Pointer, call: u64, index: usize, value: &mut i64) -> c_int;
}

pub enum Event {
    Done(String),
    /// With the handle of the host's own error, or 0.
    Failed(Error, u64),
    Module(String),
    Call(String, String),
    Output(String, Vec<u8>),
    Budget,
    Released(u64),
    Exit(i64),
}

pub struct RawVm(Pointer);

// SAFETY: a VM may move between threads. It is not Sync.
unsafe impl Send for RawVm {}

fn for_c(text: impl AsRef<[u8]>) -> Result<CString, Error> {
    CString::new(text.as_ref()).map_err(|_| Error::new(ErrorKind::Misuse, "a name holds a NUL"))
}

unsafe fn from_c(name: Name) -> String {
    CStr::from_ptr(name).to_string_lossy().into_owned()
}

impl RawVm {
    pub fn new(seed: u64, max_heap: u64, grants: c_uint, arguments: &[String]) -> Result<Self, Error> {
        let made = unsafe { lang_new(null(), null_mut(), seed) };
        let vm = Self(made.ok_or_else(|| Error::new(ErrorKind::OutOfMemory, "out of memory"))?);
        unsafe { lang_set_max_heap(vm.0, max_heap) };
        let words = arguments.iter().map(for_c).collect::<Result<Vec<_>, _>>()?;
        let pointers: Vec<_> = words.iter().map(|word| word.as_ptr()).collect();
        vm.check(unsafe { lang_grant(vm.0, grants, pointers.as_ptr(), pointers.len()) })?;
        Ok(vm)
    }

    fn check(&self, status: c_int) -> Result<(), Error> {
        let kind = match status {
            0 => return Ok(()),
            1 => ErrorKind::Guest(String::new()),
            2 => ErrorKind::Refused,
            3 => ErrorKind::OutOfMemory,
            4 => ErrorKind::NotFound,
            5 => ErrorKind::WrongType,
            _ => ErrorKind::Misuse,
        };
        Err(Error::new(kind, unsafe { from_c(lang_error(self.0)) }))
    }

    pub fn collect(&self) -> Result<(), Error> {
        self.check(unsafe { lang_collect(self.0) })
    }

    pub fn add(&self, origin: &str, data: &[u8]) -> Result<String, Error> {
        let (origin, mut module) = (for_c(origin)?, null());
        self.check(unsafe { lang_add(self.0, origin.as_ptr(), data.as_ptr(), data.len(), &mut module) })?;
        Ok(unsafe { from_c(module) })
    }

    pub fn add_path(&self, path: &[u8]) -> Result<String, Error> {
        let (path, mut module) = (for_c(path)?, null());
        self.check(unsafe { lang_add_path(self.0, path.as_ptr(), &mut module) })?;
        Ok(unsafe { from_c(module) })
    }

    pub fn declare(&self, name: &str, signature: &str) -> Result<(), Error> {
        let (name, signature) = (for_c(name)?, for_c(signature)?);
        self.check(unsafe { lang_declare(self.0, name.as_ptr(), signature.as_ptr()) })
    }

    pub fn new_object(&self) -> Result<u64, Error> {
        let mut handle = 0;
        self.check(unsafe { lang_object_new(self.0, null_mut(), &mut handle) })?;
        Ok(handle)
    }

    pub fn load(&self, module: &str) -> Result<RawCall<'_>, Error> {
        let (module, mut handle) = (for_c(module)?, 0);
        self.check(unsafe { lang_load(self.0, module.as_ptr(), &mut handle) })?;
        Ok(RawCall { vm: self, handle })
    }

    pub fn call(&self, name: &str, json: &str) -> Result<RawCall<'_>, Error> {
        let (name, mut handle) = (for_c(name)?, 0);
        self.check(unsafe { lang_call(self.0, name.as_ptr(), json.as_ptr(), json.len(), &mut handle) })?;
        Ok(RawCall { vm: self, handle })
    }
}

impl Drop for RawVm {
    fn drop(&mut self) {
        unsafe { lang_free(self.0) }
    }
}

/// Dropping it ends the call.
pub struct RawCall<'a> {
    vm: &'a RawVm,
    handle: u64,
}

impl RawCall<'_> {
    /// Runs with a budget of `steps`. Gives the event, and the steps that were taken.
    pub fn next(&self, steps: i64) -> (Event, i64) {
        let (vm, call) = (self.vm.0, self.handle);
        let (mut code, mut size, mut exit_status) = (0, 0, 0);
        unsafe { lang_set_budget(vm, steps) };
        let outcome = self.vm.check(unsafe { lang_next(vm, call, &mut code) });
        let name = unsafe { from_c(lang_event_name(vm, call)) };
        let start = unsafe { lang_event_text(vm, call, &mut size) };
        let bytes = unsafe { std::slice::from_raw_parts(start, size) };
        let text = || String::from_utf8_lossy(bytes).into_owned();
        let object = unsafe { lang_event_object(vm, call) };
        let event = match (outcome, code) {
            (Err(mut error), _) => {
                error.trace = text();
                if let ErrorKind::Guest(type_name) = &mut error.kind {
                    *type_name = name;
                }
                Event::Failed(error, object)
            }
            (_, 0) => Event::Done(text()),
            (_, 2) => Event::Module(name),
            (_, 3) => Event::Call(name, text()),
            (_, 4) => Event::Output(name, bytes.to_vec()),
            (_, 5) => Event::Budget,
            (_, 6) => Event::Released(object),
            _ => {
                unsafe { lang_get_int(vm, call, 0, &mut exit_status) };
                Event::Exit(exit_status)
            }
        };
        (event, steps - unsafe { lang_budget(vm) })
    }

    pub fn reply(&self, json: &str) -> Result<(), Error> {
        self.vm.check(unsafe { lang_reply(self.vm.0, self.handle, json.as_ptr(), json.len()) })
    }

    pub fn throw(&self, message: &str, object: u64) -> Result<(), Error> {
        self.vm.check(unsafe { lang_throw(self.vm.0, self.handle, message.as_ptr(), message.len(), object) })
    }
}

impl Drop for RawCall<'_> {
    fn drop(&mut self) {
        unsafe { lang_end(self.vm.0, self.handle) };
    }
}
