//! Numbers read from their digits, so that no integer passes through a float.

use std::cmp::Ordering;
use std::fmt;

use serde_json::Value;

#[derive(Clone, Copy)]
pub(super) enum Number {
    Integer(i128),
    Float(f64),
}

impl Number {
    /// `token` is a JSON number.
    pub(super) fn parse(token: &str) -> Self {
        match token.parse::<i64>().map(i128::from).or_else(|_| token.parse()) {
            Ok(integer) => Self::Integer(integer),
            Err(_) => Self::Float(token.parse().unwrap_or(f64::NAN)),
        }
    }

    pub(super) fn of(value: &Value) -> Option<Self> {
        let number = value.as_number()?;
        let integer = number.as_i128().map(Self::Integer);
        integer.or_else(|| number.as_f64().map(Self::Float))
    }

    pub(super) fn as_f64(self) -> f64 {
        match self {
            Self::Integer(integer) => integer as f64,
            Self::Float(float) => float,
        }
    }
}

impl PartialEq for Number {
    fn eq(&self, other: &Self) -> bool {
        self.partial_cmp(other) == Some(Ordering::Equal)
    }
}

impl PartialOrd for Number {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        match (*self, *other) {
            (Self::Integer(left), Self::Integer(right)) => Some(left.cmp(&right)),
            (Self::Float(left), Self::Float(right)) => left.partial_cmp(&right),
            // Rounding can only make a tie, and a float that ties with an integer is whole.
            (Self::Integer(left), Self::Float(right)) => {
                Some((left as f64).partial_cmp(&right)?.then(left.cmp(&(right as i128))))
            }
            (Self::Float(_), Self::Integer(_)) => other.partial_cmp(self).map(Ordering::reverse),
        }
    }
}

impl fmt::Display for Number {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Integer(integer) => write!(out, "{integer}"),
            Self::Float(float) => write!(out, "{float:?}"),
        }
    }
}

/// Whether serde reads this JSON number as an integer.
pub(super) fn is_plain_integer(token: &str) -> bool {
    token != "-0" && token.bytes().all(|byte| byte.is_ascii_digit() || byte == b'-')
}

/// Respells a whole JSON number, such as `5.0` or `1.2e3`, in plain digits.
pub(super) fn whole(token: &str) -> Option<String> {
    const U128_DIGITS: i64 = 39;
    let sign = if token.starts_with('-') { "-" } else { "" };
    let unsigned = &token[sign.len()..];
    let (mantissa, exponent) = unsigned.split_once(['e', 'E']).unwrap_or((unsigned, "0"));
    let (integer, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let digits = [integer, fraction].concat();
    let significant = digits.trim_matches('0');
    if significant.is_empty() {
        return Some("0".into());
    }
    let trailing_zeros = digits.len() - digits.trim_end_matches('0').len();
    let zeros =
        i64::from(exponent.parse::<i32>().ok()?) + trailing_zeros as i64 - fraction.len() as i64;
    (zeros >= 0 && zeros + significant.len() as i64 <= U128_DIGITS)
        .then(|| format!("{sign}{significant}{}", "0".repeat(zeros as usize)))
}

/// Undoes the widening of an `f32`, by which 0.1 became 0.10000000149011612.
pub(super) fn narrow(value: &mut Value) {
    if let Some(wide) =
        value.as_f64().filter(|wide| value.is_f64() && f64::from(*wide as f32) == *wide)
    {
        *value = (wide as f32).to_string().parse().unwrap_or(wide).into();
    }
}
