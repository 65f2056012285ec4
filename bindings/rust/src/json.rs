//! Values to and from the JSON that crosses the boundary.

use crate::{Error, Object, Value};

type HandleOf<'a> = &'a dyn Fn(&Object) -> Result<u64, Error>;

pub fn encode(value: &Value, handle_of: HandleOf) -> Result<String, Error> {
    let mut writer = Writer { out: String::new(), handle_of };
    writer.value(value)?;
    Ok(writer.out)
}

struct Writer<'a> {
    out: String,
    handle_of: HandleOf<'a>,
}

impl Writer<'_> {
    fn value(&mut self, value: &Value) -> Result<(), Error> {
        match value {
            Value::Null => self.out += "null",
            Value::Bool(truth) => self.out += &truth.to_string(),
            Value::Int(number) => self.out += &number.to_string(),
            Value::Float(number) if number.is_finite() => self.out += &format!("{number:?}"),
            Value::Float(number) => self.out += &format!(r#"{{"$float":"{number}"}}"#).to_lowercase(),
            Value::String(text) => self.string(text),
            Value::RawString(bytes) => self.hex("$string", bytes),
            Value::Bytes(bytes) => self.hex("$bytes", bytes),
            Value::List(items) => self.join("[", items, ",", "]")?,
            Value::Map(entries) => self.map(entries)?,
            Value::Some(inner) => self.join(r#"{"$some":"#, [&**inner], "", "}")?,
            Value::Object(object) => self.out += &format!(r#"{{"$object":{}}}"#, (self.handle_of)(object)?),
        }
        Ok(())
    }

    fn string(&mut self, text: &str) {
        self.out.push('"');
        for character in text.chars() {
            match character {
                '\0'..='\x1f' | '"' | '\\' => self.out += &format!("\\u{:04x}", u32::from(character)),
                _ => self.out.push(character),
            }
        }
        self.out.push('"');
    }

    fn hex(&mut self, tag: &str, bytes: &[u8]) {
        self.out += &format!(r#"{{"{tag}":""#);
        let halves = bytes.iter().flat_map(|byte| [byte >> 4, byte & 15]);
        self.out.extend(halves.filter_map(|half| char::from_digit(half.into(), 16)));
        self.out += "\"}";
    }

    fn map(&mut self, entries: &[(Value, Value)]) -> Result<(), Error> {
        let plain = entries.iter().all(|(key, _)| matches!(key, Value::String(name) if !name.starts_with('$')));
        let [start, before, between, after, end] =
            if plain { ["{", "", ":", "", "}"] } else { [r#"{"$map":["#, "[", ",", "]", "]}"] };
        self.out += start;
        for (index, (key, value)) in entries.iter().enumerate() {
            self.out += if index > 0 { "," } else { "" };
            self.join(before, [key, value], between, after)?;
        }
        self.out += end;
        Ok(())
    }

    fn join<'v>(
        &mut self,
        start: &str,
        items: impl IntoIterator<Item = &'v Value>,
        between: &str,
        end: &str,
    ) -> Result<(), Error> {
        self.out += start;
        for (index, item) in items.into_iter().enumerate() {
            self.out += if index > 0 { between } else { "" };
            self.value(item)?;
        }
        self.out += end;
        Ok(())
    }
}

/// Reads what liblang writes, which has no spaces. `None` for anything else.
pub fn decode(json: &str, object_of: &dyn Fn(u64) -> Option<Object>) -> Option<Value> {
    Reader { rest: json, object_of }.value()
}

struct Reader<'a> {
    rest: &'a str,
    object_of: &'a dyn Fn(u64) -> Option<Object>,
}

fn unhex(digits: &str) -> Option<Vec<u8>> {
    (0..digits.len()).step_by(2).map(|at| u8::from_str_radix(digits.get(at..at + 2)?, 16).ok()).collect()
}

fn entry(pair: Value) -> Option<(Value, Value)> {
    let Value::List(pair) = pair else { return None };
    <[Value; 2]>::try_from(pair).ok().map(Into::into)
}

impl<'a> Reader<'a> {
    fn skip(&mut self, text: &str) -> bool {
        self.rest.strip_prefix(text).map(|rest| self.rest = rest).is_some()
    }

    fn take(&mut self, size: usize) -> Option<&'a str> {
        let taken = self.rest.get(..size)?;
        self.rest = &self.rest[size..];
        Some(taken)
    }

    fn value(&mut self) -> Option<Value> {
        if self.skip("\"") {
            return self.string().map(Value::String);
        } else if self.skip("[") {
            return self.until("]", Self::value).map(Value::List);
        } else if self.skip("{\"$") {
            return self.tagged().filter(|_| self.skip("}"));
        } else if self.skip("{") {
            let member = |reader: &mut Self| Some((reader.value().filter(|_| reader.skip(":"))?, reader.value()?));
            return self.until("}", member).map(Value::Map);
        }
        match self.take(self.rest.find([',', ']', '}']).unwrap_or(self.rest.len()))? {
            "null" => Some(Value::Null),
            "true" => Some(Value::Bool(true)),
            "false" => Some(Value::Bool(false)),
            digits => digits.parse().map(Value::Int).or_else(|_| digits.parse().map(Value::Float)).ok(),
        }
    }

    fn until<T>(&mut self, end: &str, item: impl Fn(&mut Self) -> Option<T>) -> Option<Vec<T>> {
        let mut items = Vec::new();
        while !self.skip(end) {
            items.push(item(self)?);
            self.skip(",");
        }
        Some(items)
    }

    fn string(&mut self) -> Option<String> {
        let mut text = String::new();
        loop {
            text += self.take(self.rest.find(['"', '\\'])?)?;
            if self.take(1)? == "\"" {
                return Some(text);
            }
            text.push(match self.take(1)? {
                "u" => char::from_u32(u32::from_str_radix(self.take(4)?, 16).ok()?)?,
                letter => b"\"\\/\x08\x0c\n\r\t"["\"\\/bfnrt".find(letter)?].into(),
            });
        }
    }

    fn tagged(&mut self) -> Option<Value> {
        let tag = self.string().filter(|_| self.skip(":"))?;
        match (tag.as_str(), self.value()?) {
            ("float", Value::String(name)) => name.parse().ok().map(Value::Float),
            ("string", Value::String(digits)) => unhex(&digits).map(Value::RawString),
            ("bytes", Value::String(digits)) => unhex(&digits).map(Value::Bytes),
            ("map", Value::List(pairs)) => pairs.into_iter().map(entry).collect::<Option<_>>().map(Value::Map),
            ("some", inner) => Some(Value::Some(Box::new(inner))),
            ("object", Value::Int(handle)) => (self.object_of)(handle.try_into().ok()?).map(Value::Object),
            _ => None,
        }
    }
}
