//! Drives the Rust binding through the script on standard input; conformance.txt describes it.

use std::collections::{HashMap, VecDeque};
use std::error::Error as _;
use std::sync::{Arc, Mutex, Weak};
use std::{fs, io};

use lang_vm::{Error, ErrorKind, HostError, HostObject, Object, Stream, Value, Vm};

// The script's values are JSON, which the crate keeps to itself.
#[allow(dead_code)]
#[path = "../../bindings/rust/src/json.rs"]
mod json;

struct Account;

impl HostObject for Account {
    fn get(&self, name: &str) -> Result<Value, HostError> {
        (name == "name").then(|| "ada".into()).ok_or("no such attribute".into())
    }

    fn call(&self, _: &Vm, name: &str, arguments: &[Value]) -> Result<Value, HostError> {
        assert_eq!(name, "has_role");
        Ok((arguments == ["admin".into()]).into())
    }

    fn is_instance(&self, class: &str) -> bool {
        matches!(class, "Account" | "Principal")
    }
}

#[derive(Default)]
struct Script {
    lines: Mutex<VecDeque<(usize, String)>>,
    number: Mutex<usize>,
    objects: Mutex<HashMap<u64, Weak<Account>>>,
}

fn split(text: &str) -> (&str, &str) {
    text.split_once(' ').unwrap_or((text, ""))
}

impl Script {
    /// Gives the rest of the next line, if it has this verb.
    fn take(&self, verb: &str) -> Option<String> {
        let mut lines = self.lines.lock().unwrap();
        lines.front().filter(|(_, line)| split(line).0 == verb)?;
        let (number, line) = lines.pop_front()?;
        *self.number.lock().unwrap() = number;
        Some(split(&line).1.into())
    }

    /// The text of a value tells 0.0 from -0.0, and finds a NaN equal to itself.
    fn expect<T: std::fmt::Debug>(&self, found: T, wanted: Option<T>) {
        let number = *self.number.lock().unwrap();
        assert_eq!(format!("{:?}", Some(found)), format!("{wanted:?}"), "at or after conformance.txt:{number}");
    }

    fn value(&self, text: &str) -> Value {
        let text = (1..10)
            .fold(text.to_owned(), |text, id| text.replace(&format!("@{id}"), &format!(r#"{{"$object":{id}}}"#)));
        let object_of = |id| {
            let mut objects = self.objects.lock().unwrap();
            let account = objects.get(&id).and_then(Weak::upgrade).unwrap_or_else(|| Arc::new(Account));
            objects.insert(id, Arc::downgrade(&account));
            Some(Object::new(account))
        };
        json::decode(&text, &object_of).unwrap()
    }

    fn answer(&self, vm: &Vm, name: &str, arguments: &[Value]) -> Result<Value, HostError> {
        let asked = self.take("asks").unwrap();
        self.expect((name, arguments.to_vec().into()), Some((split(&asked).0, self.value(split(&asked).1))));
        while let Some(line) = self.take("call") {
            self.call(vm, &line);
        }
        match self.take("throw") {
            Some(message) => Err(io::Error::other(message).into()),
            None => Ok(self.value(&self.take("reply").unwrap())),
        }
    }

    fn call(&self, vm: &Vm, line: &str) {
        let (name, arguments) = split(line);
        let outcome = match self.value(arguments) {
            Value::List(arguments) => vm.call(name, &arguments),
            Value::Map(entries) => {
                let named = entries.iter().map(|entry| match entry {
                    (Value::String(key), value) => (key.as_str(), value.clone()),
                    _ => unreachable!(),
                });
                vm.apply(name, &named.collect::<Vec<_>>())
            }
            _ => unreachable!(),
        };
        match outcome {
            Ok(result) => self.expect(result, self.take("done").map(|text| self.value(&text))),
            Err(error) => self.check_failure(&error),
        }
    }

    fn check_failure(&self, error: &Error) {
        let kind = match error.kind() {
            ErrorKind::BudgetSpent => return self.expect("", self.take("spent").as_deref()),
            ErrorKind::Host if error.source().is_some_and(|source| source.is::<io::Error>()) => "host",
            ErrorKind::Refused => "refused",
            ErrorKind::OutOfMemory => "memory",
            ErrorKind::NotFound => "not-found",
            ErrorKind::WrongType => "wrong-type",
            ErrorKind::Guest(name) => name,
            _ => "unexpected",
        };
        let line = self.take("fails").unwrap_or_default();
        let text = Some(split(&line).1).filter(|text| error.message().contains(text)).unwrap_or(error.message());
        self.expect((kind, text), Some(split(&line)));
        while let Some(frame) = self.take("trace") {
            self.expect(error.trace().contains(&frame), Some(true));
        }
    }

    fn new_vm(&'static self) -> Result<Vm, HostError> {
        self.objects.lock().unwrap().clear();
        let builder = Vm::builder().max_heap(self.take("heap").map_or(Ok(0), |bytes| bytes.parse())?);
        let builder = builder.output(|stream, data| {
            let line = self.take(if stream == Stream::Stdout { "stdout" } else { "stderr" });
            self.expect(String::from_utf8_lossy(data).into(), line.map(|text| text + "\n"));
            Ok(())
        });
        let builder = builder.find_module(|name| {
            self.expect(name, self.take("wants").as_deref());
            Ok(self.take("add").map(|module| fs::read(module + ".bc")).transpose()?)
        });
        Ok(builder.build()?)
    }

    fn run_case(&'static self) -> Result<(), HostError> {
        let vm = self.new_vm()?;
        loop {
            if let Some(steps) = self.take("budget") {
                vm.set_budget(Some(steps.parse()?));
            } else if let Some(module) = self.take("add") {
                self.expect(vm.add(&fs::read(format!("{module}.bc"))?)?, Some(module));
            } else if let Some(line) = self.take("declare") {
                let (name, signature) = split(line.leak());
                vm.define(name, Some(signature), |vm, arguments| self.answer(vm, name, arguments))?;
            } else if let Some(count) = self.take("holds") {
                vm.collect()?;
                let held = self.objects.lock().unwrap().values().filter_map(Weak::upgrade).count();
                self.expect(held, count.parse().ok());
            } else if let Some(line) = self.take("call") {
                self.call(&vm, &line);
            } else {
                return Ok(());
            }
        }
    }
}

fn main() -> Result<(), HostError> {
    let script: &Script = Box::leak(Box::default());
    let text = io::read_to_string(io::stdin())?;
    let mut lines = (1..).zip(text.lines());
    while let Some((number, line)) = lines.next() {
        if line.starts_with("asks std.host.") {
            lines.next();
        } else if !line.is_empty() && !line.starts_with('#') {
            script.lines.lock().unwrap().push_back((number, line.into()));
        }
    }
    while script.take("case").is_some() {
        script.run_case()?;
    }
    println!("{} lines", script.number.lock().unwrap());
    Ok(())
}
