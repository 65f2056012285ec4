//! The values that cross the boundary.

use std::any::Any;
use std::fmt;
use std::sync::Arc;

use crate::{HostError, Vm};

/// An argument or a result.
#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    /// `()` or `None`.
    Null,
    /// A `bool`.
    Bool(bool),
    /// An `int`.
    Int(i64),
    /// A `float`.
    Float(f64),
    /// A `string`, or an enum's case that has no fields.
    String(String),
    /// A `string` that is not UTF-8.
    RawString(Vec<u8>),
    /// A `Bytes`.
    Bytes(Vec<u8>),
    /// A list, set or tuple.
    List(Vec<Value>),
    /// A map, a record, or an enum's case with its fields, in order.
    Map(Vec<(Value, Value)>),
    /// The outer level of a nested option: `Some(Null)` differs from `Null`.
    Some(Box<Value>),
    /// A `host.Object`.
    Object(Object),
}

macro_rules! conversions {
    ($($source:ty => $case:ident),*) => {$(
        impl From<$source> for Value {
            fn from(value: $source) -> Self {
                Self::$case(value.into())
            }
        }
    )*};
}

conversions!(bool => Bool, i32 => Int, u32 => Int, i64 => Int, f64 => Float, &str => String, String => String,
    &[u8] => Bytes, Object => Object);

impl From<()> for Value {
    fn from((): ()) -> Self {
        Self::Null
    }
}

impl<T: Into<Value>> From<Option<T>> for Value {
    fn from(option: Option<T>) -> Self {
        match option.map(Into::into) {
            None => Self::Null,
            Some(inner @ (Self::Null | Self::Some(_))) => Self::Some(Box::new(inner)),
            Some(value) => value,
        }
    }
}

impl<T: Into<Value>> From<Vec<T>> for Value {
    fn from(items: Vec<T>) -> Self {
        Self::List(items.into_iter().map(Into::into).collect())
    }
}

/// What a guest may do with one of the host's objects. By default it may only hold it.
pub trait HostObject: Send + Sync + 'static {
    /// Gives an attribute.
    fn get(&self, name: &str) -> Result<Value, HostError> {
        Err(format!("the object has no attribute `{name}`").into())
    }

    /// Calls a method.
    fn call(&self, _vm: &Vm, name: &str, _arguments: &[Value]) -> Result<Value, HostError> {
        Err(format!("the object has no method `{name}`").into())
    }

    /// Says whether it is of the class that has this name.
    fn is_instance(&self, _class: &str) -> bool {
        false
    }
}

/// A reference to one of the host's objects. Two are equal when they refer to the same one.
#[derive(Clone)]
pub struct Object {
    pub(crate) members: Arc<dyn HostObject>,
    any: Arc<dyn Any + Send + Sync>,
}

impl Object {
    /// Refers to `object`.
    pub fn new<T: HostObject>(object: Arc<T>) -> Self {
        Self { members: object.clone(), any: object }
    }

    /// Gives the object back, if it is a `T`.
    pub fn downcast<T: HostObject>(&self) -> Option<Arc<T>> {
        self.any.clone().downcast().ok()
    }

    pub(crate) fn address(&self) -> usize {
        Arc::as_ptr(&self.any).cast::<()>() as usize
    }
}

impl PartialEq for Object {
    fn eq(&self, other: &Self) -> bool {
        self.address() == other.address()
    }
}

impl fmt::Debug for Object {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Object({:#x})", self.address())
    }
}
