use std::process::Stdio;

use mcp_runtime::serde_json::{Value, json};

use crate::forecast::sacramento;
use crate::mock::{ALERTS, CURRENT, FORECAST, Mock, PLACES, POINTS, Reply};
use crate::{Weather, assert_has, command};

/// Every request that the example makes, with a call that leads to it.
fn requests() -> [(&'static str, &'static str, Value); 5] {
    [
        (ALERTS, "get_alerts", json!({"state": "CA"})),
        (POINTS, "get_forecast", sacramento()),
        (FORECAST, "get_forecast", sacramento()),
        (PLACES, "get_weather", json!({"city": "Perth"})),
        (CURRENT, "get_weather", json!({"city": "Perth"})),
    ]
}

#[test]
fn every_failure_of_every_request_names_its_cause() {
    let mut weather = Weather::start();
    let status = |status, body: &str| Reply::Body(status, body.into());
    for (reply, cause) in [
        (status(403, "<html>Denied</html>"), "403 Forbidden"),
        (status(429, r#"{"reason": "Hourly limit"}"#), "Hourly limit"),
        (status(500, r#"{"features": []}"#), "500"),
        (status(503, r#"{"detail": "Grid expired"}"#), "Grid expired"),
        (Reply::HangUp, "could not be reached"),
        (Reply::ok(""), "unexpected shape"),
        (Reply::ok("<html>Sign in to the wifi</html>"), "unexpected shape"),
        (Reply::ok("[[]]"), "unexpected shape"),
        (Reply::ok(r#"{"features": ["#), "unexpected shape"),
    ] {
        for (path, tool, arguments) in requests() {
            weather.mock.once(path, reply.clone());
            assert_has(&weather.error(tool, arguments), cause);
        }
    }
}

#[test]
fn json_of_the_wrong_shape_is_never_an_all_clear() {
    let mut weather = Weather::start();
    for body in [
        json!({}),
        json!({"features": null, "properties": null, "results": null, "current": null}),
        json!({"features": [{}], "properties": {}, "results": [{}], "current": {}}),
        json!({"features": {}, "properties": {"forecast": "soon", "periods": []}}),
        json!({"features": [7], "properties": {"periods": [{}]}}),
    ] {
        for (path, tool, arguments) in requests() {
            weather.mock.once(path, Reply::ok(&body));
            weather.error(tool, arguments);
        }
    }
}

#[test]
fn a_silent_service_times_out() {
    let mut weather = Weather::start();
    weather.mock.once(ALERTS, Reply::Silence);
    assert_has(&weather.error("get_alerts", json!({"state": "CA"})), "timed out");
}

#[test]
fn an_oversized_answer_is_refused() {
    let mut weather = Weather::start();
    weather.mock.once(ALERTS, Reply::ok(" ".repeat(17 << 20)));
    assert_has(&weather.error("get_alerts", json!({"state": "CA"})), "over 16 MiB");
}

#[test]
fn the_key_goes_to_open_meteo_and_shows_nowhere() {
    const KEY: &str = "hush-4711";
    let mut weather = Weather::with_env(&[("WEATHER_API_KEY", KEY), ("RUST_LOG", "trace")]);
    let echo = json!({"reason": format!("Bad request: apikey={KEY}")}).to_string();
    let mut shown = String::new();
    for reply in [
        Reply::Body(400, echo.clone()),
        Reply::Body(500, echo),
        Reply::ok(json!({"results": KEY, "current": KEY})),
        Reply::HangUp,
    ] {
        for path in [PLACES, CURRENT] {
            weather.mock.once(path, reply.clone());
            shown += &weather.error("get_weather", json!({"city": "Perth"}));
        }
    }
    assert!(weather.mock.requests().iter().all(|request| request.query["apikey"] == KEY));
    weather.text("get_alerts", json!({"state": "CA"}));
    assert!(!weather.mock.requests()[0].query.contains_key("apikey"));

    let (_, _, log) = weather.server.finish();
    assert_has(&shown, "check WEATHER_API_KEY");
    assert_has(&log, "Open-Meteo");
    assert!(!shown.contains(KEY) && !log.contains(KEY), "{shown}\n{log}");
}

#[test]
fn a_blank_key_is_no_key() {
    let mut weather = Weather::with_env(&[("WEATHER_API_KEY", " ")]);
    weather.text("get_weather", json!({"city": "Perth"}));
    assert!(!weather.mock.requests()[0].query.contains_key("apikey"));
}

#[test]
fn a_bad_base_url_stops_the_start() {
    let mock = Mock::start();
    for url in ["localhost:8080".into(), format!("{}/v1", mock.url)] {
        let mut command = command(&mock);
        command.env("OPEN_METEO_BASE_URL", url).stdin(Stdio::null());
        let output = command.output().unwrap();
        assert!(!output.status.success());
        assert_has(&String::from_utf8_lossy(&output.stderr), "OPEN_METEO_BASE_URL must be");
    }
}
