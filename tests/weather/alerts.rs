use mcp_runtime::serde_json::json;

use crate::mock::{ALERTS, Reply};
use crate::{Weather, assert_has};

#[test]
fn real_alerts_come_most_severe_first() {
    let mut weather = Weather::start();
    assert_eq!(
        weather.text("get_alerts", json!({"state": "cA"})),
        "Event: Flood Warning\nHeadline: Flood Warning until 6 PM\nArea: Napa; Sonoma\n\
         Severity: Severe\nDescription: The river is\nover its banks.\n\
         Instruction: Move to higher ground.\n---\n\
         Event: Frost Advisory\nArea: Salinas Valley\nSeverity: Minor"
    );
    let request = &weather.mock.requests()[0];
    assert_eq!(json!(request.query), json!({"area": "CA", "status": "actual"}));
    assert_has(request.user_agent.as_ref().unwrap(), "weather");
}

#[test]
fn no_real_alert_is_said_plainly() {
    let mut weather = Weather::start();
    for features in [json!([]), json!([{"properties": {"status": "Exercise"}}])] {
        weather.mock.once(ALERTS, Reply::ok(json!({"features": features})));
        let text = weather.text("get_alerts", json!({"state": "MP"}));
        assert_eq!(text, "There are no active alerts for MP.");
    }
}

#[test]
fn an_alert_with_no_status_is_not_hidden() {
    let mut weather = Weather::start();
    let body = json!({"features": [{"properties": {"event": "Tornado Warning"}}]});
    weather.mock.once(ALERTS, Reply::ok(body));
    assert_eq!(weather.text("get_alerts", json!({"state": "OK"})), "Event: Tornado Warning");
}

#[test]
fn a_bad_state_is_refused_without_a_request() {
    let mut weather = Weather::start();
    for state in ["", "C", "California", "C&", "CA\n", "ÇA"] {
        assert_has(&weather.error("get_alerts", json!({"state": state})), "state");
    }
    assert_has(&weather.error("get_alerts", json!({"state": "zz"})), "Use one of: AK AL");
    assert!(weather.mock.requests().is_empty());
}
