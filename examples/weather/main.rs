//! Alerts and forecasts from the US National Weather Service, and the current weather anywhere
//! from Open-Meteo.

mod nws;
mod open_meteo;
mod places;
mod service;

use mcp_runtime::prelude::*;

use nws::{Forecast, Nws};
use open_meteo::{OpenMeteo, Units};

const CITIES: [&str; 8] =
    ["London", "New York", "Tokyo", "Paris", "Sydney", "Dubai", "Singapore", "Seoul"];

/// Active weather alerts for a US state or territory, the most severe first.
#[mcp_tool(title = "Weather alerts", read_only, open_world)]
async fn get_alerts(
    /// Two-letter code, such as CA or NY.
    #[arg(pattern = "^[A-Za-z]{2}$")]
    state: &str,
    nws: State<Nws>,
) -> Result<String> {
    let state = state.to_ascii_uppercase();
    let alerts = nws.alerts(&state).await?;
    if alerts.is_empty() {
        return Ok(format!("There are no active alerts for {state}."));
    }
    let alerts: Vec<_> = alerts.iter().map(ToString::to_string).collect();
    Ok(alerts.join("\n---\n"))
}

/// The week's forecast for a place in the United States. Elsewhere, use get_weather.
#[mcp_tool(title = "Forecast", read_only, open_world, ui = "ui://weather/forecast")]
async fn get_forecast(
    /// Degrees north of the equator.
    #[arg(range(min = -90, max = 90))]
    latitude: f64,
    /// Degrees east of Greenwich: negative in the Americas.
    #[arg(range(min = -180, max = 180))]
    longitude: f64,
    nws: State<Nws>,
) -> Result<Presented<Forecast>> {
    let forecast = nws.forecast(latitude, longitude).await?;
    Ok(Presented::new(forecast.to_string(), forecast))
}

/// A chart of get_forecast's result, for hosts that show MCP Apps.
#[mcp_resource("ui://weather/forecast", name = "forecast-chart")]
fn forecast_chart() -> &'static str {
    concat!(
        include_str!("chart.html"),
        "<script type=\"module\">",
        include_str!("chart.js"),
        "</script>"
    )
}

/// The current temperature, conditions, humidity and wind in any city of the world.
#[mcp_tool(title = "Current weather", read_only, open_world)]
async fn get_weather(
    /// The city, best in English. Add a region or country to tell namesakes apart: "Paris, Texas".
    #[arg(length(min = 1, max = 200))]
    city: &str,
    #[arg(default = Units::Metric)] units: Units,
    open_meteo: State<OpenMeteo>,
) -> Result<String> {
    Ok(open_meteo.weather(city, units).await?.to_string())
}

/// Some well-known cities to try. get_weather takes any other city too.
#[mcp_tool(title = "Cities", read_only, open_world = false)]
fn list_cities() -> String {
    CITIES.join("\n")
}

/// Some well-known cities, one a line.
#[mcp_resource("weather://supported-cities", name = "supported-cities", mime_type = "text/plain")]
fn supported_cities() -> String {
    list_cities()
}

/// Ask for a weather report, with what to wear.
#[mcp_prompt(name = "weather-report")]
fn weather_report(
    /// The city to report on.
    #[arg(complete = cities_starting_with)]
    city: &str,
) -> String {
    format!(
        "Use the get_weather tool to look up the current weather in {city}. \
         Then write a short weather report, and say what to wear."
    )
}

fn cities_starting_with(typed: Partial) -> Vec<String> {
    typed.among(CITIES)
}

fn main() -> ExitCode {
    // ring has no post-quantum key exchange, but builds far faster than reqwest's usual provider.
    #[allow(deprecated)]
    rustls::crypto::ring::default_provider()
        .install_default()
        .expect("nothing has chosen a TLS provider yet");
    server!("weather")
        .description("US alerts and forecasts, and the current weather anywhere")
        .setting(Setting::new(service::API_KEY, "Open-Meteo key, for commercial use").secret())
        .state_with(|| async { Nws::from_env() })
        .state_with(|| async { OpenMeteo::from_env() })
        .run()
}
