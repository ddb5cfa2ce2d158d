use mcp_runtime::serde_json::json;

use crate::mock::{CURRENT, PLACES, Reply};
use crate::{Weather, assert_has};

fn no_match() -> Reply {
    Reply::ok(json!({"generationtime_ms": 0.4}))
}

#[test]
fn the_matched_place_and_the_source_are_named() {
    let mut weather = Weather::start();
    assert_eq!(
        weather.text("get_weather", json!({"city": "perth"})),
        "Current weather in Perth, Western Australia, Australia\nTemperature: 18.5°C\n\
         Conditions: slight rain\nHumidity: 62%\nWind: 14.2 km/h\n\
         Weather data by Open-Meteo.com (https://open-meteo.com/), place data by GeoNames."
    );
    assert_eq!(
        json!(weather.mock.requests()[1].query),
        json!({
            "latitude": "-31.95",
            "longitude": "115.86",
            "current": "temperature_2m,relative_humidity_2m,weather_code,wind_speed_10m",
            "temperature_unit": "celsius",
            "wind_speed_unit": "kmh",
        })
    );
}

#[test]
fn imperial_units_are_asked_for_and_shown() {
    let mut weather = Weather::start();
    let text = weather.text("get_weather", json!({"city": "Perth", "units": "imperial"}));
    assert_has(&text, "18.5°F");
    assert_has(&text, "14.2 mph");
    let query = &weather.mock.requests()[1].query;
    assert_eq!(query["temperature_unit"], "fahrenheit");
    assert_eq!(query["wind_speed_unit"], "mph");
}

#[test]
fn a_region_picks_among_namesakes() {
    let mut weather = Weather::start();
    for city in ["Perth, Scotland", "Perth,gb", "Perth, united kingdom, Europe"] {
        assert_has(&weather.text("get_weather", json!({"city": city})), "Perth, Scotland");
        assert_eq!(weather.mock.requests()[0].query["name"], city);

        weather.mock.once(PLACES, no_match());
        assert_has(&weather.text("get_weather", json!({"city": city})), "Perth, Scotland");
        assert_eq!(weather.mock.requests()[1].query["name"], "Perth");
    }
}

#[test]
fn no_match_is_an_error_with_advice() {
    let mut weather = Weather::start();
    weather.mock.once(PLACES, no_match());
    assert_has(&weather.error("get_weather", json!({"city": "Pxrth"})), "Check the spelling");

    weather.mock.once(PLACES, no_match());
    let error = weather.error("get_weather", json!({"city": "Perth, Peru"}));
    assert_has(&error, "Try one of: Perth, Western Australia, Australia; Perth, Scotland");
}

#[test]
fn names_are_sent_as_text_in_their_own_language() {
    let mut weather = Weather::start();
    for (city, name, language) in [
        ("a&count=1#b+c%20", "a&count=1#b+c%20", "en"),
        (" São Paulo ", "São Paulo", "en"),
        ("서울", "서울특별시", "ko"),
        ("부산", "부산광역시", "ko"),
        ("도쿄", "도쿄", "ko"),
        ("北京", "北京", "zh"),
        ("北見しない", "北見しない", "ja"),
        ("Москва", "Москва", "ru"),
    ] {
        weather.text("get_weather", json!({"city": city}));
        let expected = json!({"name": name, "language": language, "count": "50"});
        assert_eq!(json!(weather.mock.requests()[0].query), expected);
    }
}

#[test]
fn missing_fields_are_normal() {
    let mut weather = Weather::start();
    let place = json!({"results": [{"name": "Greenwich", "latitude": 51.48}]});
    let current = json!({"current": {"temperature_2m": null, "weather_code": 42}});
    weather.mock.once(PLACES, Reply::ok(place));
    weather.mock.once(CURRENT, Reply::ok(current));
    assert_has(
        &weather.text("get_weather", json!({"city": "Greenwich"})),
        "in Greenwich\nTemperature: not reported\nConditions: unknown (WMO code 42)\n",
    );
    assert_eq!(weather.mock.requests()[1].query["longitude"], "0");
}
