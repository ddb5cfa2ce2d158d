//! Forecasts, as the service sends them and as they are shown.

use std::fmt;

use mcp_runtime::prelude::*;

use super::Feature;

/// The forecast for one place.
#[mcp_type(output)]
pub struct Forecast {
    /// The nearest town.
    place: String,
    /// Days and nights, in order.
    periods: Vec<Period>,
}

#[mcp_type(output)]
struct Period {
    name: String,
    daytime: Option<bool>,
    /// The day's high or the night's low, in degrees Fahrenheit.
    temperature: Option<f64>,
    wind: Option<String>,
    /// In percent.
    precipitation_chance: Option<f64>,
    text: Option<String>,
}

impl Forecast {
    /// `None` when the service's periods say nothing at all.
    pub fn new(place: String, sent: Periods) -> Option<Self> {
        let periods: Vec<_> = sent.periods.into_iter().map(Period::from).collect();
        let informative = |period: &Period| period.temperature.is_some() || period.text.is_some();
        let usable = periods.iter().any(informative);
        usable.then_some(Self { place, periods })
    }
}

impl fmt::Display for Forecast {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Forecast for {}", self.place)?;
        for period in &self.periods {
            write!(f, "\n\n{}", period.name)?;
            if let Some(temperature) = period.temperature {
                write!(f, "\nTemperature: {temperature}°F")?;
            }
            if let Some(wind) = &period.wind {
                write!(f, "\nWind: {wind}")?;
            }
            if let Some(text) = &period.text {
                write!(f, "\n{text}")?;
            }
        }
        Ok(())
    }
}

#[mcp_type(input)]
#[serde(rename_all = "camelCase")]
pub struct Point {
    pub forecast: Option<String>,
    relative_location: Option<Feature<Town>>,
}

#[mcp_type(input)]
struct Town {
    city: Option<String>,
    state: Option<String>,
}

impl Point {
    pub fn town(self) -> Option<String> {
        let town = self.relative_location?.properties;
        Some(format!("{}, {}", town.city?, town.state?))
    }
}

#[mcp_type(input)]
pub struct Periods {
    periods: Vec<SentPeriod>,
}

#[mcp_type(input)]
#[serde(rename_all = "camelCase")]
struct SentPeriod {
    name: Option<String>,
    is_daytime: Option<bool>,
    temperature: Option<Measure<f64>>,
    temperature_unit: Option<String>,
    wind_speed: Option<Measure<String>>,
    wind_direction: Option<String>,
    probability_of_precipitation: Option<Quantity>,
    short_forecast: Option<String>,
    detailed_forecast: Option<String>,
}

/// The service sends plain values, and has announced that quantities will replace them.
#[mcp_type(input)]
#[serde(untagged)]
enum Measure<T> {
    Plain(T),
    Quantity(Quantity),
}

#[mcp_type(input)]
#[serde(rename_all = "camelCase")]
struct Quantity {
    #[serde(default)]
    unit_code: String,
    value: Option<f64>,
    min_value: Option<f64>,
    max_value: Option<f64>,
}

impl From<SentPeriod> for Period {
    fn from(sent: SentPeriod) -> Self {
        let filled = |text: Option<String>| text.filter(|text| !text.is_empty());
        let unit = sent.temperature_unit.as_deref();
        let speed = sent.wind_speed.and_then(Measure::speed);
        Self {
            name: filled(sent.name).unwrap_or_else(|| "Later".into()),
            daytime: sent.is_daytime,
            temperature: sent.temperature.and_then(|sent| sent.fahrenheit(unit)),
            wind: match (speed, filled(sent.wind_direction)) {
                (Some(speed), Some(direction)) => Some(format!("{speed} {direction}")),
                (speed, direction) => speed.or(direction),
            },
            precipitation_chance: sent.probability_of_precipitation.and_then(|sent| sent.value),
            text: filled(sent.detailed_forecast).or(filled(sent.short_forecast)),
        }
    }
}

impl Measure<f64> {
    fn fahrenheit(self, plain_unit: Option<&str>) -> Option<f64> {
        let (degrees, celsius) = match self {
            Self::Plain(degrees) => (degrees, plain_unit == Some("C")),
            Self::Quantity(sent) => (sent.value?, sent.unit_code.ends_with("degC")),
        };
        let degrees = if celsius { degrees * 1.8 + 32.0 } else { degrees };
        Some(degrees.round() + 0.0)
    }
}

impl Measure<String> {
    fn speed(self) -> Option<String> {
        let sent = match self {
            Self::Plain(text) => return Some(text),
            Self::Quantity(sent) => sent,
        };
        let unit = match sent.unit_code.trim_start_matches("wmoUnit:") {
            "km_h-1" => "km/h",
            other => other,
        };
        match (sent.min_value, sent.max_value) {
            (Some(min), Some(max)) => Some(format!("{min:.0} to {max:.0} {unit}")),
            _ => Some(format!("{:.0} {unit}", sent.value?)),
        }
    }
}
