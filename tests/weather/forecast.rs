use mcp_runtime::serde_json::{Value, json};

use crate::mock::{FORECAST, Mock, POINTS, Reply};
use crate::{Weather, assert_has};

pub fn sacramento() -> Value {
    json!({"latitude": 38.58, "longitude": -121.49})
}

#[test]
fn every_period_is_given_as_text_and_as_data() {
    let result = Weather::start().server.call("get_forecast", sacramento());
    assert_eq!(
        result["content"][0]["text"],
        "Forecast for Sacramento, CA\n\n\
         Today\nTemperature: 71°F\nWind: 5 to 10 mph SW\nShowers after noon.\n\n\
         Tonight\nTemperature: 48°F\nWind: 0 to 7 km/h\nClear\n\n\
         Friday\nFog."
    );
    let periods = &result["structuredContent"]["periods"];
    assert_eq!(periods[0]["precipitation_chance"], 40.0);
    assert_eq!(periods[1]["temperature"], 48.0);
    assert_eq!(periods[2]["temperature"], Value::Null);
}

#[test]
fn coordinates_are_sent_as_the_service_wants_them() {
    let mut weather = Weather::start();
    for (latitude, longitude, path) in [
        (45.458_049, -122.700_06, "/points/45.458,-122.7001"),
        (1e-7, -1e-7, "/points/0,0"),
        (0.0001, 100.0, "/points/0.0001,100"),
        (-90.0, 180.0, "/points/-90,180"),
    ] {
        weather.error("get_forecast", json!({"latitude": latitude, "longitude": longitude}));
        assert_eq!(weather.mock.requests()[0].path, path);
    }
}

#[test]
fn coordinates_out_of_range_are_refused_without_a_request() {
    let mut weather = Weather::start();
    let error = weather.error("get_forecast", json!({"latitude": 90.1, "longitude": -181}));
    assert_has(&error, "latitude");
    assert_has(&error, "longitude");
    assert!(weather.mock.requests().is_empty());
}

#[test]
fn a_place_that_is_not_covered_points_to_get_weather() {
    let mut weather = Weather::start();
    let problem = |title| Reply::Body(404, json!({"title": title}).to_string());
    for (path, reply) in [
        (POINTS, problem("Data Unavailable For Requested Point")),
        (POINTS, Reply::ok(json!({"properties": {"forecast": null}}))),
        (FORECAST, problem("Marine Forecast Not Supported")),
    ] {
        weather.mock.once(path, reply);
        assert_has(&weather.error("get_forecast", sacramento()), "use get_weather");
    }
}

#[test]
fn redirects_are_followed_on_the_same_host_only() {
    let mut weather = Weather::start();
    for target in [POINTS.into(), format!("{}{POINTS}", weather.mock.url)] {
        weather.mock.once(POINTS, Reply::Redirect(target));
        assert_has(&weather.text("get_forecast", sacramento()), "Sacramento");
    }

    let other = Mock::start();
    weather.mock.once(POINTS, Reply::Redirect(format!("{}{POINTS}", other.url)));
    assert_has(&weather.error("get_forecast", sacramento()), "301");
    assert!(other.requests().is_empty());

    for _ in 0..6 {
        weather.mock.once(POINTS, Reply::Redirect(POINTS.into()));
    }
    assert_has(&weather.error("get_forecast", sacramento()), "301");
}
