//! A number arrives exactly, or is refused.

use std::num::{NonZeroI8, NonZeroU32};

use mcp_runtime::prelude::*;
use mcp_runtime::tokio;

use crate::host::Host;

#[mcp_type]
#[derive(Debug)]
#[serde(tag = "kind")]
enum Shape {
    Circle { radius: f32 },
}

echo_tools! {
    small(u32);
    unsigned(u64);
    signed(i64);
    huge(u128);
    wide(i128);
    single(f32);
    double(f64);
    shapes(Vec<Shape>);
    positive(NonZeroU32);
    non_zero(NonZeroI8);
}

#[tokio::test]
async fn whole_numbers_are_read_from_their_digits() {
    let most = u128::MAX.to_string();
    let cases = [
        ("small", r#""5""#, "5"),
        ("small", "5.0", "5"),
        ("small", "-0", "0"),
        ("small", "0.5e1", "5"),
        ("small", "0e999999999999", "0"),
        ("unsigned", r#""9007199254740993""#, "9007199254740993"),
        ("unsigned", "9007199254740993.0", "9007199254740993"),
        ("huge", &format!("{most}.0"), &most),
        ("wide", "5e1", "50"),
        ("non_zero", r#""-1""#, "-1"),
    ];
    Host::of(server!("numbers")).await.accepts(&cases).await;
}

#[tokio::test]
async fn numbers_that_do_not_fit_are_refused() {
    let cases = [
        ("small", "5.5", "expected an integer of at least 0, got 5.5"),
        ("small", "5.0000000000000000001", "expected an integer"),
        ("wide", "5.5", "expected an integer"),
        ("small", "-1", "at least 0, got -1"),
        ("small", r#""five""#, "expected an integer"),
        ("small", "4294967296", "outside 0 to 4294967295"),
        ("small", "1e999999999", "expected an integer"),
        ("unsigned", "18446744073709551616", "outside 0 to 18446744073709551615"),
        ("huge", "340282366920938463463374607431768211456", "out of range"),
        ("single", "1e39", "outside"),
        ("single", "1000000000000000000000000000000000000000", "outside"),
        ("double", "1e309", "outside"),
        ("double", r#""NaN""#, "expected a number"),
        ("shapes", r#"[{"kind":"Circle","radius":-1e39}]"#, "`v[0].radius`"),
        ("positive", "0", "at least 1"),
        ("non_zero", "0", "other than 0"),
    ];
    Host::of(server!("numbers")).await.refuses(&cases).await;
}

/// The same integer with its decimal point moved, perhaps in quotes.
fn respell(random: &mut fastrand::Rng, number: i128) -> String {
    let sign = if number < 0 { "-" } else { "" };
    let digits = number.unsigned_abs().to_string();
    let (whole, fraction) = digits.split_at(random.usize(1..=digits.len()));
    let zeros = "0".repeat(random.usize(1..4));
    let spelling = match random.u8(..4) {
        0 => number.to_string(),
        1 => format!("{sign}{whole}.{fraction}{zeros}E+{}", fraction.len()),
        2 => format!("{sign}0.{zeros}{digits}e{}", zeros.len() + digits.len()),
        _ if number == 0 => "0.0".into(),
        _ => format!("{number}{zeros}e-{}", zeros.len()),
    };
    if random.bool() { format!("\"{spelling}\"") } else { spelling }
}

#[tokio::test]
async fn any_spelling_of_an_integer_gives_that_integer_if_it_fits() {
    let host = Host::of(server!("numbers")).await;
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..600 {
        let number = random.i128(..) >> random.u32(..128);
        let sent = respell(&mut random, number);
        let fits = [
            ("small", u32::try_from(number).is_ok()),
            ("unsigned", u64::try_from(number).is_ok()),
            ("signed", i64::try_from(number).is_ok()),
            ("huge", number >= 0),
            ("wide", true),
        ];
        for (tool, fits) in fits {
            assert_eq!(
                host.echo(tool, &sent).await.ok(),
                fits.then(|| number.to_string()),
                "{tool}({sent})"
            );
        }
        let fraction = format!("{number}.{}1", "0".repeat(random.usize(..40)));
        assert!(host.echo("wide", &fraction).await.is_err(), "{fraction}");
    }
}

#[tokio::test]
async fn any_finite_float_arrives_unchanged() {
    let host = Host::of(server!("numbers")).await;
    let mut random = fastrand::Rng::with_seed(2);
    let mut floats = vec![(f64::MAX, f32::MAX), (f64::MIN, f32::MIN), (-0.0, -0.0)];
    floats
        .extend((0..600).map(|_| (f64::from_bits(random.u64(..)), f32::from_bits(random.u32(..)))));
    for (double, single) in
        floats.into_iter().filter(|(double, single)| double.is_finite() && single.is_finite())
    {
        for (tool, shortest) in
            [("double", format!("{double:?}")), ("single", format!("{single:?}"))]
        {
            host.accepts(&[
                (tool, &shortest, &shortest),
                (tool, &format!("{shortest:?}"), &shortest),
            ])
            .await;
        }
    }
}
