//! A JSON deserializer that is quick to pass over what nobody asked for, which is most of a log.
//!
//! A general parser checks every escape of every string. This one only finds where a value ends, so a record
//! counts as sound if its quotes and brackets pair up and the fields that are read make sense.

use std::borrow::Cow;

use serde::de::value::{BorrowedStrDeserializer, MapDeserializer};
use serde::de::{Deserialize, DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};

use super::marks::Marks;
use super::unescape;

/// How deep the values that are read may nest. Those that are passed over take no stack.
const MAX_DEPTH: usize = 32;

/// The value that is the whole of `source`.
pub(super) fn parse<'a, T: Deserialize<'a>>(source: &'a str) -> Option<T> {
    let mut scanner = Scanner {
        source,
        at: 0,
        marks: Marks::new(source.as_bytes()),
        depth: 0,
    };
    T::deserialize(&mut scanner)
        .ok()
        .filter(|_| scanner.peek().is_none())
}

struct Scanner<'a> {
    source: &'a str,
    at: usize,
    /// Those from `at` on.
    marks: Marks<'a>,
    depth: usize,
}

/// Holds no message, which nobody would read, so that results fit in registers.
#[derive(Debug, thiserror::Error)]
#[error("the record is damaged")]
struct Broken;

impl serde::de::Error for Broken {
    fn custom<T>(_: T) -> Self {
        Self
    }
}

impl<'a> Scanner<'a> {
    /// The next byte that is not white space.
    #[inline]
    fn peek(&mut self) -> Option<u8> {
        loop {
            match *self.source.as_bytes().get(self.at)? {
                b' ' | b'\t' | b'\r' | b'\n' => self.at += 1,
                byte => return Some(byte),
            }
        }
    }

    /// Passes over `byte`, if it comes next.
    #[inline]
    fn eat(&mut self, byte: u8) -> Option<()> {
        (self.peek()? == byte).then(|| self.at += 1)
    }

    /// Passes over the string or the bracket that starts here.
    #[inline]
    fn pass_mark(&mut self) -> Option<()> {
        self.at = self.marks.next()? + 1;
        Some(())
    }

    /// Passes over the object or list that starts here.
    fn pass_container(&mut self) -> Option<()> {
        let mut depth = 0_usize;
        loop {
            self.pass_mark()?;
            match self.source.as_bytes()[self.at - 1] {
                b'"' => {}
                b'{' | b'[' => depth += 1,
                b'}' | b']' if depth > 1 => depth -= 1,
                last => return (last != b'\\').then_some(()),
            }
        }
    }

    fn pass_scalar(&mut self) -> Option<()> {
        let is_in_scalar =
            |byte: &u8| byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'-' | b'.');
        let length = self.source.as_bytes()[self.at..]
            .iter()
            .copied()
            .take_while(is_in_scalar)
            .count();
        (length > 0).then(|| self.at += length)
    }

    /// Passes over one value, and returns its source.
    #[inline]
    fn value(&mut self) -> Result<&'a str, Broken> {
        let (first, start) = (self.peek(), self.at);
        let passed = match first {
            Some(b'"') => self.pass_mark(),
            Some(b'{' | b'[') => self.pass_container(),
            _ => self.pass_scalar(),
        };
        passed
            .and_then(|()| self.source.get(start..self.at))
            .ok_or(Broken)
    }

    /// Passes over a key and its colon, and returns what stands between the quotes.
    #[inline]
    fn key(&mut self) -> Option<&'a str> {
        self.eat(b'"')?;
        let start = self.at;
        self.pass_mark()?;
        let key = self.source.get(start..self.at - 1);
        self.eat(b':').and(key)
    }

    /// Reads the members of the object or list that starts here.
    fn members<T>(
        &mut self,
        close: u8,
        read: impl FnOnce(Members<'_, 'a>) -> Result<T, Broken>,
    ) -> Result<T, Broken> {
        self.depth += 1;
        self.pass_mark()
            .filter(|()| self.depth <= MAX_DEPTH)
            .ok_or(Broken)?;
        let value = read(Members {
            scanner: self,
            close,
            is_first: true,
        })?;
        self.depth -= 1;
        self.peek()
            .filter(|&next| next == close)
            .and_then(|_| self.pass_mark())
            .ok_or(Broken)?;
        Ok(value)
    }
}

impl<'de> Deserializer<'de> for &mut Scanner<'de> {
    type Error = Broken;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Broken> {
        match self.peek() {
            Some(b'{') => self.members(b'}', |members| visitor.visit_map(members)),
            Some(b'[') => self.members(b']', |members| visitor.visit_seq(members)),
            Some(b'"') => match self
                .value()
                .map(|string| unescape(&string[1..string.len() - 1]))?
            {
                Cow::Borrowed(text) => visitor.visit_borrowed_str(text),
                Cow::Owned(text) => visitor.visit_string(text),
            },
            _ => serde_json::Deserializer::from_str(self.value()?)
                .deserialize_any(visitor)
                .map_err(|_| Broken),
        }
    }

    /// A field may hold an object in one type of record and something else in another, which counts as empty.
    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &str,
        _: &[&str],
        visitor: V,
    ) -> Result<V::Value, Broken> {
        if self.peek() == Some(b'{') {
            return self.members(b'}', |members| visitor.visit_map(members));
        }
        self.value()?;
        visitor.visit_map(MapDeserializer::new(std::iter::empty::<((), ())>()))
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Broken> {
        if self.peek() == Some(b'n') {
            self.value().and_then(|_| visitor.visit_none())
        } else {
            visitor.visit_some(self)
        }
    }

    /// Gives the source of any value: this is how a [`Json`](super::Json) is read.
    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        _: &str,
        visitor: V,
    ) -> Result<V::Value, Broken> {
        visitor.visit_borrowed_str(self.value()?)
    }

    /// Gives the items of a list, or the source of anything else: this is how a [`Many`](super::Many) is read.
    fn deserialize_bytes<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Broken> {
        if self.peek() == Some(b'[') {
            self.deserialize_any(visitor)
        } else {
            visitor.visit_borrowed_str(self.value()?)
        }
    }

    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Broken> {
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
            self.scanner.eat(b',').is_some()
        }
    }
}

impl<'de> SeqAccess<'de> for Members<'_, 'de> {
    type Error = Broken;

    fn next_element_seed<T: DeserializeSeed<'de>>(
        &mut self,
        seed: T,
    ) -> Result<Option<T::Value>, Broken> {
        self.has_next()
            .then(|| seed.deserialize(&mut *self.scanner))
            .transpose()
    }
}

impl<'de> MapAccess<'de> for Members<'_, 'de> {
    type Error = Broken;

    /// A key is given as it is spelled. No agent writes the name of a field with an escape.
    fn next_key_seed<K: DeserializeSeed<'de>>(
        &mut self,
        seed: K,
    ) -> Result<Option<K::Value>, Broken> {
        if !self.has_next() {
            return Ok(None);
        }
        let key = self.scanner.key().ok_or(Broken)?;
        seed.deserialize(BorrowedStrDeserializer::new(key))
            .map(Some)
    }

    fn next_value_seed<V: DeserializeSeed<'de>>(&mut self, seed: V) -> Result<V::Value, Broken> {
        seed.deserialize(&mut *self.scanner)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::log::Json;

    fn any_value(random: &mut fastrand::Rng, depth: usize) -> Value {
        let pieces = [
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
                .map(|_| pieces[random.usize(..pieces.len())])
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
