//! Serialises a result, refusing the numbers that JSON cannot hold.

use serde::ser::{self, Error as _, Serialize};
use serde_json::Error;

/// Compact JSON on one line.
pub(crate) fn to_json<T: Serialize + ?Sized>(value: &T) -> Result<String, String> {
    finish(serde_json::to_string(value), &|| value.serialize(FiniteCheck))
}

fn finish(
    json: Result<String, Error>,
    check: &dyn Fn() -> Result<(), Error>,
) -> Result<String, String> {
    let json = json.map_err(|error| error.to_string())?;
    // serde_json writes NaN and infinity as null, so without a null there were none.
    if json.contains("null") {
        check().map_err(|error| error.to_string())?;
    }
    // Only a `RawValue` can have brought line breaks, and only between tokens.
    Ok(match memchr::memchr2(b'\n', b'\r', json.as_bytes()) {
        Some(_) => json.replace(['\n', '\r'], ""),
        None => json,
    })
}

/// A serializer that writes nothing, and fails on a float that is not finite.
struct FiniteCheck;

macro_rules! accept {
    ($output:ty = $value:expr; $($method:ident($($argument:ty),*))*) => {$(
        fn $method(self, $(_: $argument),*) -> Result<$output, Error> {
            Ok($value)
        }
    )*};
}

macro_rules! descend {
    ($($method:ident($receiver:ty $(, $argument:ty)*))*) => {$(
        fn $method<T: Serialize + ?Sized>(self: $receiver, $(_: $argument,)* value: &T) -> Result<(), Error> {
            value.serialize(FiniteCheck)
        }
    )*};
}

macro_rules! compound {
    ($($name:ident { $($methods:tt)* })*) => {$(
        impl ser::$name for FiniteCheck {
            type Ok = ();
            type Error = Error;
            descend! { $($methods)* }
            accept! { () = (); end() }
        }
    )*};
}

impl ser::Serializer for FiniteCheck {
    type Ok = ();
    type Error = Error;
    type SerializeSeq = Self;
    type SerializeTuple = Self;
    type SerializeTupleStruct = Self;
    type SerializeTupleVariant = Self;
    type SerializeMap = Self;
    type SerializeStruct = Self;
    type SerializeStructVariant = Self;

    fn serialize_f32(self, number: f32) -> Result<(), Error> {
        self.serialize_f64(number.into())
    }

    fn serialize_f64(self, number: f64) -> Result<(), Error> {
        match number.is_finite() {
            true => Ok(()),
            false => Err(Error::custom(format_args!("JSON cannot hold the number {number}"))),
        }
    }

    accept! { () = ();
        serialize_bool(bool) serialize_char(char) serialize_str(&str) serialize_bytes(&[u8])
        serialize_i8(i8) serialize_i16(i16) serialize_i32(i32) serialize_i64(i64) serialize_i128(i128)
        serialize_u8(u8) serialize_u16(u16) serialize_u32(u32) serialize_u64(u64) serialize_u128(u128)
        serialize_none() serialize_unit() serialize_unit_struct(&'static str)
        serialize_unit_variant(&'static str, u32, &'static str)
    }

    accept! { Self = Self;
        serialize_seq(Option<usize>) serialize_map(Option<usize>) serialize_tuple(usize)
        serialize_struct(&'static str, usize) serialize_tuple_struct(&'static str, usize)
        serialize_tuple_variant(&'static str, u32, &'static str, usize)
        serialize_struct_variant(&'static str, u32, &'static str, usize)
    }

    descend! {
        serialize_some(Self)
        serialize_newtype_struct(Self, &'static str)
        serialize_newtype_variant(Self, &'static str, u32, &'static str)
    }
}

compound! {
    SerializeSeq { serialize_element(&mut Self) }
    SerializeTuple { serialize_element(&mut Self) }
    SerializeTupleStruct { serialize_field(&mut Self) }
    SerializeTupleVariant { serialize_field(&mut Self) }
    SerializeMap { serialize_key(&mut Self) serialize_value(&mut Self) }
    SerializeStruct { serialize_field(&mut Self, &'static str) }
    SerializeStructVariant { serialize_field(&mut Self, &'static str) }
}
