//! A JSON deserializer that is quick to skip the values that are not read, which are most of a log.
//!
//! A general parser checks every escape of every string. This one only finds where a value ends, so a record
//! counts as valid if its quotes and brackets pair up and the fields that are read make sense.

use std::borrow::Cow;

use serde::de::value::{BorrowedStrDeserializer, MapDeserializer};
use serde::de::{Deserialize, DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};

use super::delimiters::Delimiters;
use super::unescape;

/// How deep the values that are read may nest. Those that are skipped take no stack.
const MAX_DEPTH: usize = 32;

/// The value that is the whole of `source`.
pub(super) fn parse<'a, T: Deserialize<'a>>(source: &'a str) -> Option<T> {
    let mut scanner = Scanner {
        source,
        position: 0,
        delimiters: Delimiters::new(source.as_bytes()),
        depth: 0,
    };
    let value = T::deserialize(&mut scanner).ok()?;
    match scanner.peek() {
        None => Some(value),
        Some(_) => None,
    }
}

struct Scanner<'a> {
    source: &'a str,
    position: usize,
    /// The delimiters from `position` on.
    delimiters: Delimiters<'a>,
    depth: usize,
}

/// Has no message, because none is ever shown, and so results stay small.
#[derive(Debug, thiserror::Error)]
#[error("the record is damaged")]
struct InvalidJson;

impl serde::de::Error for InvalidJson {
    fn custom<T>(_: T) -> Self {
        Self
    }
}

impl<'a> Scanner<'a> {
    /// The next byte that is not white space.
    #[inline]
    fn peek(&mut self) -> Option<u8> {
        loop {
            match *self.source.as_bytes().get(self.position)? {
                b' ' | b'\t' | b'\r' | b'\n' => self.position += 1,
                byte => return Some(byte),
            }
        }
    }

    /// Skips `byte` if it comes next, and returns whether it did.
    #[inline]
    fn eat(&mut self, byte: u8) -> bool {
        let is_next = self.peek() == Some(byte);
        if is_next {
            self.position += 1;
        }
        is_next
    }

    /// Skips the string or the bracket that starts here.
    #[inline]
    fn skip_delimiter(&mut self) -> Result<(), InvalidJson> {
        self.position = self.delimiters.next().ok_or(InvalidJson)? + 1;
        Ok(())
    }

    /// Skips the object or list that starts here.
    fn skip_container(&mut self) -> Result<(), InvalidJson> {
        let mut depth = 0_usize;
        loop {
            self.skip_delimiter()?;
            match self.source.as_bytes()[self.position - 1] {
                b'"' => {}
                b'{' | b'[' => depth += 1,
                b'}' | b']' if depth > 1 => depth -= 1,
                b'}' | b']' => return Ok(()),
                _ => return Err(InvalidJson),
            }
        }
    }

    /// Skips the number, `true`, `false` or `null` that starts here.
    fn skip_scalar(&mut self) -> Result<(), InvalidJson> {
        let length = self.source.as_bytes()[self.position..]
            .iter()
            .take_while(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'-' | b'.'))
            .count();
        if length == 0 {
            return Err(InvalidJson);
        }
        self.position += length;
        Ok(())
    }

    /// Skips one value, and returns its source.
    #[inline]
    fn value(&mut self) -> Result<&'a str, InvalidJson> {
        let first = self.peek();
        let start = self.position;
        match first {
            Some(b'"') => self.skip_delimiter()?,
            Some(b'{' | b'[') => self.skip_container()?,
            _ => self.skip_scalar()?,
        }
        self.source.get(start..self.position).ok_or(InvalidJson)
    }

    /// Skips a key and its colon, and returns the text between the quotes.
    #[inline]
    fn key(&mut self) -> Result<&'a str, InvalidJson> {
        if !self.eat(b'"') {
            return Err(InvalidJson);
        }
        let start = self.position;
        self.skip_delimiter()?;
        let end = self.position - 1;
        if !self.eat(b':') {
            return Err(InvalidJson);
        }
        self.source.get(start..end).ok_or(InvalidJson)
    }

    /// Reads the members of the object or list that starts here, and ends with `close`.
    fn members<T>(
        &mut self,
        close: u8,
        read: impl FnOnce(Members<'_, 'a>) -> Result<T, InvalidJson>,
    ) -> Result<T, InvalidJson> {
        if self.depth == MAX_DEPTH {
            return Err(InvalidJson);
        }
        self.skip_delimiter()?;
        self.depth += 1;
        let value = read(Members {
            scanner: self,
            close,
            is_first: true,
        })?;
        self.depth -= 1;
        if self.peek() != Some(close) {
            return Err(InvalidJson);
        }
        self.skip_delimiter()?;
        Ok(value)
    }
}

impl<'de> Deserializer<'de> for &mut Scanner<'de> {
    type Error = InvalidJson;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, InvalidJson> {
        match self.peek() {
            Some(b'{') => self.members(b'}', |members| visitor.visit_map(members)),
            Some(b'[') => self.members(b']', |members| visitor.visit_seq(members)),
            Some(b'"') => {
                let quoted = self.value()?;
                match unescape(&quoted[1..quoted.len() - 1]) {
                    Cow::Borrowed(text) => visitor.visit_borrowed_str(text),
                    Cow::Owned(text) => visitor.visit_string(text),
                }
            }
            _ => serde_json::Deserializer::from_str(self.value()?)
                .deserialize_any(visitor)
                .map_err(|_| InvalidJson),
        }
    }

    /// A field may hold an object in one type of record and something else in another, which counts as empty.
    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &str,
        _: &[&str],
        visitor: V,
    ) -> Result<V::Value, InvalidJson> {
        if self.peek() == Some(b'{') {
            return self.members(b'}', |members| visitor.visit_map(members));
        }
        self.value()?;
        visitor.visit_map(MapDeserializer::new(std::iter::empty::<((), ())>()))
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, InvalidJson> {
        if self.peek() == Some(b'n') {
            self.value()?;
            visitor.visit_none()
        } else {
            visitor.visit_some(self)
        }
    }

    /// Gives the source of any value: this is how a [`Json`](super::Json) is read.
    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        _: &str,
        visitor: V,
    ) -> Result<V::Value, InvalidJson> {
        visitor.visit_borrowed_str(self.value()?)
    }

    /// Gives the items of a list, or the source of anything else: this is how a [`MessageContent`](super::MessageContent) is read.
    fn deserialize_bytes<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, InvalidJson> {
        if self.peek() == Some(b'[') {
            self.deserialize_any(visitor)
        } else {
            visitor.visit_borrowed_str(self.value()?)
        }
    }

    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, InvalidJson> {
        self.value()?;
        visitor.visit_unit()
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string byte_buf unit unit_struct seq tuple
        tuple_struct map enum identifier
    }
}

struct Members<'s, 'a> {
    scanner: &'s mut Scanner<'a>,
    close: u8,
    is_first: bool,
}

impl Members<'_, '_> {
    #[inline]
    fn has_next(&mut self) -> bool {
        if std::mem::take(&mut self.is_first) {
            self.scanner.peek() != Some(self.close)
        } else {
            self.scanner.eat(b',')
        }
    }
}

impl<'de> SeqAccess<'de> for Members<'_, 'de> {
    type Error = InvalidJson;

    fn next_element_seed<T: DeserializeSeed<'de>>(
        &mut self,
        seed: T,
    ) -> Result<Option<T::Value>, InvalidJson> {
        if !self.has_next() {
            return Ok(None);
        }
        seed.deserialize(&mut *self.scanner).map(Some)
    }
}

impl<'de> MapAccess<'de> for Members<'_, 'de> {
    type Error = InvalidJson;

    /// Keys are not decoded. No agent writes the name of a field with an escape.
    fn next_key_seed<K: DeserializeSeed<'de>>(
        &mut self,
        seed: K,
    ) -> Result<Option<K::Value>, InvalidJson> {
        if !self.has_next() {
            return Ok(None);
        }
        let key = self.scanner.key()?;
        seed.deserialize(BorrowedStrDeserializer::new(key))
            .map(Some)
    }

    fn next_value_seed<V: DeserializeSeed<'de>>(
        &mut self,
        seed: V,
    ) -> Result<V::Value, InvalidJson> {
        seed.deserialize(&mut *self.scanner)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::log::Json;

    fn any_value(random: &mut fastrand::Rng, depth: usize) -> Value {
        let fragments = [
            "\"",
            "\\",
            "}",
            "]",
            "{",
            "é",
            "\n",
            "a long run of plain words",
        ];
        match random.usize(..if depth == 0 { 3 } else { 5 }) {
            0 => random
                .choice([json!(null), json!(true), json!(-1.5e30), json!(7)])
                .unwrap(),
            1 | 2 => (0..random.usize(..6))
                .map(|_| fragments[random.usize(..fragments.len())])
                .collect::<String>()
                .into(),
            3 => (0..random.usize(..4))
                .map(|_| any_value(random, depth - 1))
                .collect(),
            _ => (0..random.usize(..4))
                .map(|key| (key.to_string(), any_value(random, depth - 1)))
                .collect(),
        }
    }

    #[test]
    fn it_agrees_with_serde_json_and_refuses_every_torn_record() {
        let mut random = fastrand::Rng::with_seed(4);
        for _ in 0..500 {
            let value = json!({ "a": any_value(&mut random, 4), "b": any_value(&mut random, 2) });
            for source in [value.to_string(), format!("{value:#}")] {
                assert_eq!(parse(&source), Some(value.clone()));
                assert_eq!(parse::<Json<'_>>(&source).unwrap().raw(), source);
                let torn = &source[..source.floor_char_boundary(random.usize(..source.len()))];
                assert!(
                    parse::<Value>(torn).is_none() && parse::<Json<'_>>(torn).is_none(),
                    "{torn}"
                );
            }
        }
    }

    #[test]
    fn an_escape_outside_a_string_is_damage() {
        for source in [r#"{"a":\"}"#, r#"{"a":1,\"b":2}"#, r#"[\\"a"]"#] {
            assert!(
                parse::<Json<'_>>(source).is_none() && parse::<Value>(source).is_none(),
                "{source}"
            );
        }
    }

    #[test]
    fn deep_nesting_takes_no_stack() {
        let deep = "[".repeat(100_000) + &"]".repeat(100_000);
        assert!(parse::<Json<'_>>(&deep).is_some() && parse::<Value>(&deep).is_none());
    }
}
