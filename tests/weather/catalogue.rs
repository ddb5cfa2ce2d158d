use mcp_runtime::serde_json::json;

use crate::{Weather, assert_has};

#[test]
fn the_tool_and_the_resource_list_the_same_cities() {
    const CITIES: &str = "London\nNew York\nTokyo\nParis\nSydney\nDubai\nSingapore\nSeoul";
    let mut weather = Weather::start();
    assert_eq!(weather.text("list_cities", json!({})), CITIES);
    let uri = "weather://supported-cities";
    let read = weather.server.request("resources/read", json!({"uri": uri}));
    let expected = json!([{"uri": uri, "mimeType": "text/plain", "text": CITIES}]);
    assert_eq!(read["result"]["contents"], expected);
}

#[test]
fn the_prompt_asks_for_a_report_and_completes_its_city() {
    let mut server = Weather::start().server;
    let get = json!({"name": "weather-report", "arguments": {"city": "Oslo"}});
    let message = &server.request("prompts/get", get)["result"]["messages"][0];
    for part in ["get_weather", "Oslo", "what to wear"] {
        assert_has(message["content"]["text"].as_str().unwrap(), part);
    }

    let complete = json!({
        "ref": {"type": "ref/prompt", "name": "weather-report"},
        "argument": {"name": "city", "value": "s"},
    });
    let completion = &server.request("completion/complete", complete)["result"]["completion"];
    assert_eq!(completion["values"], json!(["Sydney", "Singapore", "Seoul"]));
}

#[test]
fn the_forecast_links_to_its_chart() {
    let mut server = Weather::start().server;
    let listed = server.request("tools/list", json!({}));
    let mut tools = listed["result"]["tools"].as_array().unwrap().iter();
    let forecast = tools.find(|tool| tool["name"] == "get_forecast").unwrap();
    let uri = &forecast["_meta"]["ui"]["resourceUri"];
    let page = &server.request("resources/read", json!({"uri": uri}))["result"]["contents"][0];
    assert_eq!(page["mimeType"], "text/html;profile=mcp-app");
    assert_has(page["text"].as_str().unwrap(), "ui/initialize");
}
