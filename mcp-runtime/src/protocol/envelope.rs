//! Reads a JSON-RPC message in one pass, borrowing from its bytes.
//!
//! The visitors are written by hand: a derived struct would accept an array, confuse a null id
//! with none, and lose the id of a request whose parameters are bad.

use super::{RpcError, code};
use serde::Deserialize;
use serde::de::{DeserializeSeed, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::value::RawValue;
use serde_json::{Map, Value};
use std::borrow::Cow;
use std::fmt;

/// Members of `params` or `arguments`, and messages of a batch.
const MAX_MEMBERS: usize = 10_000;
/// Values in a tree that we build for ourselves, which can take a hundred times the room of its text.
const MAX_TREE_VALUES: usize = 100_000;

pub(crate) type Member<'a> = (Cow<'a, str>, &'a RawValue);

pub(crate) enum Incoming<'a> {
    Request(Request<'a>),
    Notification {
        method: Cow<'a, str>,
        params: Params<'a>,
    },
    Response {
        id: &'a str,
        outcome: Result<&'a RawValue, &'a RawValue>,
    },
    Batch(Vec<&'a RawValue>),
    Invalid {
        id: Option<&'a str>,
        error: RpcError,
    },
}

pub(crate) struct Request<'a> {
    /// JSON text, so that it is echoed exactly.
    pub(crate) id: &'a str,
    pub(crate) method: Cow<'a, str>,
    pub(crate) params: Params<'a>,
    pub(crate) bytes: usize,
}

#[derive(Default)]
pub(crate) struct Params<'a> {
    members: Vec<Member<'a>>,
    pub(crate) arguments: Vec<Member<'a>>,
    fault: Option<&'static str>,
}

#[derive(Deserialize)]
struct Text<'a>(#[serde(borrow)] Cow<'a, str>);

impl<'a> Params<'a> {
    /// A null counts as absent.
    pub(crate) fn raw(&self, key: &str) -> Option<&'a str> {
        let (_, value) = self.members.iter().rfind(|(name, _)| name == key)?;
        Some(value.get()).filter(|json| *json != "null")
    }

    pub(crate) fn optional<T: Deserialize<'a>>(&self, key: &str) -> Result<Option<T>, RpcError> {
        self.raw(key)
            .map(read_tree)
            .transpose()
            .map_err(|error| RpcError::malformed(key, &error))
    }

    pub(crate) fn required<T: Deserialize<'a>>(&self, key: &str) -> Result<T, RpcError> {
        self.optional(key)?
            .ok_or_else(|| RpcError::invalid_params(format!("`{key}` is missing.")))
    }

    pub(crate) fn text(&self, key: &str) -> Result<Cow<'a, str>, RpcError> {
        match self.raw(key).and_then(unescaped) {
            Some(text) => Ok(text.into()),
            None => self.required(key).map(|Text(text)| text),
        }
    }
}

/// `serde_json::from_str`, in bounded memory. `json` is valid.
pub(crate) fn read_tree<'a, T: Deserialize<'a>>(json: &'a str) -> serde_json::Result<T> {
    let mut values = outside_strings(json.as_bytes()).filter(|byte| b",[{".contains(byte));
    if json.len() > MAX_TREE_VALUES && values.nth(MAX_TREE_VALUES).is_some() {
        let message = format_args!("it holds more than {MAX_TREE_VALUES} values");
        return Err(serde::de::Error::custom(message));
    }
    serde_json::from_str(json)
}

/// What `Value` cannot hold, such as 1e999, stands as its text.
pub(crate) fn to_map(members: &[Member<'_>]) -> Map<String, Value> {
    let value =
        |raw: &RawValue| serde_json::from_str(raw.get()).unwrap_or_else(|_| raw.get().into());
    let mut map = Map::new();
    map.extend(
        members
            .iter()
            .map(|(key, raw)| (key.to_string(), value(raw))),
    );
    map
}

pub(crate) fn parse(bytes: &[u8], max_nesting: usize) -> Incoming<'_> {
    let unreadable = |cause: &dyn fmt::Display| Incoming::Invalid {
        id: None,
        error: RpcError::new(
            code::PARSE_ERROR,
            format!("The message is not JSON: {cause}."),
        ),
    };
    let text = match str::from_utf8(bytes) {
        Ok(text) => text.trim_start_matches('\u{feff}'),
        Err(error) => return unreadable(&error),
    };
    let mut envelope = Envelope::default();
    let mut reader = serde_json::Deserializer::from_str(text);
    let shape = match Lenient(&mut envelope)
        .deserialize(&mut reader)
        .and_then(|shape| reader.end().map(|()| shape))
    {
        Ok(shape) => shape,
        Err(error) => return unreadable(&error),
    };
    if nests_deeper(bytes, max_nesting) {
        return envelope.invalid(format!(
            "The message nests deeper than the limit of {max_nesting}."
        ));
    }
    match shape {
        Shape::Object => envelope.classify(bytes.len()),
        Shape::Array(items) if !items.is_empty() => Incoming::Batch(items),
        Shape::Crowded => {
            envelope.invalid(format!("The message has more than {MAX_MEMBERS} members."))
        }
        _ => envelope.invalid("A message must be a JSON-RPC object."),
    }
}

/// The id of a message that is too large to read, if it stands near the start.
pub(crate) fn id_in_head(head: &[u8]) -> Option<&str> {
    let mut envelope = Envelope::default();
    let head = head.utf8_chunks().next()?.valid();
    let _cut_short =
        Lenient(&mut envelope).deserialize(&mut serde_json::Deserializer::from_str(head));
    envelope.readable_id()
}

/// The same, if it stands last, where the TypeScript SDK puts it.
pub(crate) fn id_in_tail(tail: &[u8]) -> Option<&str> {
    let (before, member) = tail.split_at(memchr::memmem::rfind(tail, b"\"id\"")?);
    before.trim_ascii().strip_suffix(b",")?;
    let value = member[4..].trim_ascii().strip_prefix(b":")?;
    let id: &RawValue =
        serde_json::from_str(str::from_utf8(value).ok()?.strip_suffix('}')?).ok()?;
    Some(id.get()).filter(|id| is_id(id))
}

/// Whether this JSON is a string or a number, of a size that is fit to keep.
pub(crate) fn is_id(json: &str) -> bool {
    matches!(json.as_bytes(), [b'"' | b'-' | b'0'..=b'9', ..]) && json.len() <= 4096
}

/// `json` is valid. Most messages have too few brackets to need the scan.
fn nests_deeper(json: &[u8], limit: usize) -> bool {
    // `[` and `{` differ in one bit, and sums of up to 255 bytes vectorise.
    let brackets = |chunk: &[u8]| {
        usize::from(
            chunk
                .iter()
                .map(|byte| u8::from(byte | 0x20 == b'{'))
                .fold(0, u8::wrapping_add),
        )
    };
    if json.chunks(224).map(brackets).sum::<usize>() <= limit {
        return false;
    }
    let mut depth = 0usize;
    outside_strings(json).any(|byte| {
        match byte {
            b'[' | b'{' => depth += 1,
            b']' | b'}' => depth = depth.saturating_sub(1),
            _ => {}
        }
        depth > limit
    })
}

fn outside_strings(json: &[u8]) -> impl Iterator<Item = u8> {
    let (mut in_string, mut is_escaped) = (false, false);
    json.iter().copied().filter(move |byte| {
        in_string ^= *byte == b'"' && !is_escaped;
        is_escaped = *byte == b'\\' && !is_escaped;
        !in_string
    })
}

#[derive(Default)]
struct Envelope<'a> {
    version: Option<&'a RawValue>,
    id: Option<&'a RawValue>,
    method: Option<&'a RawValue>,
    outcome: Option<Result<&'a RawValue, &'a RawValue>>,
    params: Params<'a>,
}

/// The text of a JSON string that has no escapes, which is nearly every name.
fn unescaped(json: &str) -> Option<&str> {
    json.strip_prefix('"')?
        .strip_suffix('"')
        .filter(|text| !text.contains('\\'))
}

fn as_text(raw: &RawValue) -> Option<Cow<'_, str>> {
    unescaped(raw.get())
        .map(Cow::from)
        .or_else(|| serde_json::from_str(raw.get()).ok().map(|Text(text)| text))
}

impl<'a> Envelope<'a> {
    fn readable_id(&self) -> Option<&'a str> {
        self.id.map(RawValue::get).filter(|id| is_id(id))
    }

    fn invalid(&self, message: impl Into<String>) -> Incoming<'a> {
        Incoming::Invalid {
            id: self.readable_id(),
            error: RpcError::invalid_request(message),
        }
    }

    fn classify(self, bytes: usize) -> Incoming<'a> {
        // A response is never answered, however odd, or two peers could trade errors for ever.
        if let (None, Some(outcome)) = (self.method, self.outcome) {
            return Incoming::Response {
                id: self.readable_id().unwrap_or("null"),
                outcome,
            };
        }
        if self
            .version
            .is_none_or(|version| version.get() != "\"2.0\"")
        {
            return self.invalid("`jsonrpc` must be \"2.0\".");
        }
        let Some(method) = self.method.and_then(as_text) else {
            return self.invalid("`method` must be a string.");
        };
        match (self.id, self.readable_id(), self.params.fault) {
            (None, ..) => Incoming::Notification {
                method,
                params: self.params,
            },
            (_, None, _) => self.invalid("`id` must be a string or a number."),
            (_, id, Some(fault)) => Incoming::Invalid {
                id,
                error: RpcError::invalid_params(fault),
            },
            (_, Some(id), None) => Incoming::Request(Request {
                id,
                method,
                params: self.params,
                bytes,
            }),
        }
    }
}

/// Takes the members of an object one by one.
trait Members<'a> {
    fn take<M: MapAccess<'a>>(&mut self, key: Cow<'a, str>, map: &mut M) -> Result<(), M::Error>;
}

impl<'a> Members<'a> for Envelope<'a> {
    fn take<M: MapAccess<'a>>(&mut self, key: Cow<'a, str>, map: &mut M) -> Result<(), M::Error> {
        match &*key {
            "jsonrpc" => self.version = Some(map.next_value()?),
            "id" => self.id = Some(map.next_value()?),
            "method" => self.method = Some(map.next_value()?),
            "result" => self.outcome = Some(Ok(map.next_value()?)),
            "error" => self.outcome = Some(Err(map.next_value()?)),
            "params" => {
                if !matches!(
                    map.next_value_seed(Lenient(&mut self.params))?,
                    Shape::Object | Shape::Null
                ) {
                    self.params.fault =
                        Some("`params` must be an object of at most 10,000 members.");
                }
            }
            _ => _ = map.next_value::<IgnoredAny>()?,
        }
        Ok(())
    }
}

impl<'a> Members<'a> for Params<'a> {
    fn take<M: MapAccess<'a>>(&mut self, key: Cow<'a, str>, map: &mut M) -> Result<(), M::Error> {
        if key != "arguments" {
            return self.members.take(key, map);
        }
        self.arguments.clear();
        if !matches!(
            map.next_value_seed(Lenient(&mut self.arguments))?,
            Shape::Object | Shape::Null
        ) {
            self.fault = Some("`arguments` must be an object of at most 10,000 members.");
        }
        Ok(())
    }
}

impl<'a> Members<'a> for Vec<Member<'a>> {
    fn take<M: MapAccess<'a>>(&mut self, key: Cow<'a, str>, map: &mut M) -> Result<(), M::Error> {
        self.push((key, map.next_value()?));
        Ok(())
    }
}

enum Shape<'a> {
    Object,
    Array(Vec<&'a RawValue>),
    Crowded,
    Null,
    Scalar,
}

/// Fills `T` from an object, and reads past any other value without failing.
struct Lenient<'t, T>(&'t mut T);

impl<'a, T: Members<'a>> DeserializeSeed<'a> for Lenient<'_, T> {
    type Value = Shape<'a>;

    fn deserialize<D: Deserializer<'a>>(self, deserializer: D) -> Result<Shape<'a>, D::Error> {
        deserializer.deserialize_any(self)
    }
}

macro_rules! visit_scalars {
    ($($visit:ident($scalar:ty))*) => {$(
        fn $visit<E>(self, _: $scalar) -> Result<Self::Value, E> {
            Ok(Shape::Scalar)
        }
    )*};
}

impl<'a, T: Members<'a>> Visitor<'a> for Lenient<'_, T> {
    type Value = Shape<'a>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("any JSON")
    }

    fn visit_map<M: MapAccess<'a>>(self, mut map: M) -> Result<Shape<'a>, M::Error> {
        for _ in 0..=MAX_MEMBERS {
            let Some(Text(key)) = map.next_key()? else {
                return Ok(Shape::Object);
            };
            self.0.take(key, &mut map)?;
        }
        IgnoredAny.visit_map(map).map(|_| Shape::Crowded)
    }

    fn visit_seq<S: SeqAccess<'a>>(self, mut seq: S) -> Result<Shape<'a>, S::Error> {
        let mut items = Vec::new();
        while items.len() <= MAX_MEMBERS {
            let Some(item) = seq.next_element()? else {
                return Ok(Shape::Array(items));
            };
            items.push(item);
        }
        IgnoredAny.visit_seq(seq).map(|_| Shape::Crowded)
    }

    fn visit_unit<E>(self) -> Result<Shape<'a>, E> {
        Ok(Shape::Null)
    }

    visit_scalars!(visit_bool(bool) visit_i64(i64) visit_u64(u64) visit_f64(f64) visit_str(&str));
}
