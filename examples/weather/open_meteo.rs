//! The current weather anywhere, from Open-Meteo.

use std::fmt;

use mcp_runtime::prelude::*;

use crate::places::{self, Place};
use crate::service::{API_KEY, Service, setting};

const VARIABLES: &str = "temperature_2m,relative_humidity_2m,weather_code,wind_speed_10m";
/// The data's licence requires this wherever the data is shown.
const ATTRIBUTION: &str =
    "Weather data by Open-Meteo.com (https://open-meteo.com/), place data by GeoNames.";

#[mcp_type]
#[derive(Clone, Copy)]
#[serde(rename_all = "lowercase")]
pub enum Units {
    /// °C and km/h.
    Metric,
    /// °F and mph.
    Imperial,
}

pub struct OpenMeteo {
    geocoder: Service,
    forecaster: Service,
}

pub struct Weather {
    place: Place,
    units: Units,
    current: Current,
}

#[mcp_type(input)]
struct Answer {
    current: Current,
}

#[mcp_type(input)]
#[derive(Default, PartialEq)]
struct Current {
    temperature_2m: Option<f64>,
    relative_humidity_2m: Option<f64>,
    weather_code: Option<u32>,
    wind_speed_10m: Option<f64>,
}

impl OpenMeteo {
    pub fn from_env() -> Result<Self> {
        let key = setting(API_KEY);
        let plan = if key.is_some() { "customer-" } else { "" };
        let service = |name, variable, host| {
            Service::new(name, variable, &format!("https://{plan}{host}.open-meteo.com"))
                .map(|service| service.with_key(key.clone()))
        };
        Ok(Self {
            geocoder: service(
                "Open-Meteo's place search",
                "OPEN_METEO_GEOCODING_BASE_URL",
                "geocoding-api",
            )?,
            forecaster: service("Open-Meteo", "OPEN_METEO_BASE_URL", "api")?,
        })
    }

    pub async fn weather(&self, city: &str, units: Units) -> Result<Weather> {
        let place = places::find(&self.geocoder, city).await?;
        let (temperature_unit, wind_speed_unit) = match units {
            Units::Metric => ("celsius", "kmh"),
            Units::Imperial => ("fahrenheit", "mph"),
        };
        let query = [
            ("latitude", &*place.latitude.to_string()),
            ("longitude", &*place.longitude.to_string()),
            ("current", VARIABLES),
            ("temperature_unit", temperature_unit),
            ("wind_speed_unit", wind_speed_unit),
        ];
        let Answer { current } = self.forecaster.get("/v1/forecast", &query).await?;
        if current == Current::default() {
            return Err(self.forecaster.unreadable().into());
        }
        Ok(Weather { place, units, current })
    }
}

impl fmt::Display for Weather {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (degrees, speed) = match self.units {
            Units::Metric => ("°C", " km/h"),
            Units::Imperial => ("°F", " mph"),
        };
        let measured = |value: Option<f64>, unit| value.map(|value| format!("{value}{unit}"));
        let current = &self.current;
        writeln!(f, "Current weather in {}", self.place)?;
        for (label, value) in [
            ("Temperature", measured(current.temperature_2m, degrees)),
            ("Conditions", current.weather_code.map(conditions)),
            ("Humidity", measured(current.relative_humidity_2m, "%")),
            ("Wind", measured(current.wind_speed_10m, speed)),
        ] {
            writeln!(f, "{label}: {}", value.as_deref().unwrap_or("not reported"))?;
        }
        f.write_str(ATTRIBUTION)
    }
}

/// The meaning of a World Meteorological Organization weather code.
fn conditions(code: u32) -> String {
    let words = match code {
        0 => "clear",
        1 => "mainly clear",
        2 => "partly cloudy",
        3 => "overcast",
        45 => "fog",
        48 => "rime fog",
        51 => "light drizzle",
        53 => "moderate drizzle",
        55 => "dense drizzle",
        56 => "light freezing drizzle",
        57 => "dense freezing drizzle",
        61 => "slight rain",
        63 => "moderate rain",
        65 => "heavy rain",
        66 => "light freezing rain",
        67 => "heavy freezing rain",
        71 => "slight snow",
        73 => "moderate snow",
        75 => "heavy snow",
        77 => "snow grains",
        80 => "slight rain showers",
        81 => "moderate rain showers",
        82 => "violent rain showers",
        85 => "slight snow showers",
        86 => "heavy snow showers",
        95 => "thunderstorm",
        96 => "thunderstorm with slight hail",
        99 => "thunderstorm with heavy hail",
        _ => return format!("unknown (WMO code {code})"),
    };
    words.into()
}
