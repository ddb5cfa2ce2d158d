//! The weather example as a real process, with a loopback mock in place of the services.

mod alerts;
mod catalogue;
mod current;
mod failures;
mod forecast;
mod mock;

use std::process::Command;

use mcp_runtime::serde_json::{Value, json};
use support::Process;

use mock::Mock;

struct Weather {
    mock: Mock,
    server: Process,
}

/// The example, kept away from the real services.
fn command(mock: &Mock) -> Command {
    let mut command = Command::new(support::example("weather"));
    command
        .env("NWS_BASE_URL", &mock.url)
        .env("OPEN_METEO_BASE_URL", &mock.url)
        .env("OPEN_METEO_GEOCODING_BASE_URL", &mock.url)
        .env("NO_PROXY", "127.0.0.1")
        .env_remove("WEATHER_API_KEY");
    command
}

impl Weather {
    fn start() -> Self {
        Self::with_env(&[])
    }

    fn with_env(variables: &[(&str, &str)]) -> Self {
        let mock = Mock::start();
        let mut server = Process::spawn(command(&mock).envs(variables.iter().copied()));
        server.initialize("2025-11-25", json!({}));
        Self { mock, server }
    }

    /// The text of a call that must succeed.
    #[track_caller]
    fn text(&mut self, tool: &str, arguments: Value) -> String {
        self.outcome(tool, arguments, false)
    }

    /// The text of a call that must fail.
    #[track_caller]
    fn error(&mut self, tool: &str, arguments: Value) -> String {
        self.outcome(tool, arguments, true)
    }

    #[track_caller]
    fn outcome(&mut self, tool: &str, arguments: Value, fails: bool) -> String {
        let result = self.server.call(tool, arguments);
        assert_eq!(result["isError"] == true, fails, "{result}");
        result["content"][0]["text"].as_str().unwrap().into()
    }
}

#[track_caller]
fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "{part:?} is not in {text:?}");
}
