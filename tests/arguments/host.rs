//! A client whose calls assert how they end.

use mcp_runtime::Server;
use mcp_runtime::serde_json::{self, Value};
use mcp_runtime::testing::Client;

pub struct Host(pub Client);

impl Host {
    pub async fn of(server: Server) -> Self {
        Self(Client::connect(server).await.unwrap())
    }

    /// The arguments are text, so that they arrive spelt exactly as given.
    pub async fn call(&self, tool: &str, arguments: &str) -> Result<String, String> {
        let arguments: &serde_json::value::RawValue = serde_json::from_str(arguments).unwrap();
        let result = self.0.call(tool, arguments).await.unwrap();
        let text = result.text();
        if result.is_error() { Err(text) } else { Ok(text) }
    }

    pub async fn echo(&self, tool: &str, value: &str) -> Result<String, String> {
        self.call(tool, &format!(r#"{{"v":{value}}}"#)).await
    }

    /// Each case is a tool, what is sent for `v`, and what the function must receive.
    pub async fn accepts(&self, cases: &[(&str, &str, &str)]) {
        for (tool, sent, received) in cases {
            assert_eq!(self.echo(tool, sent).await.as_deref(), Ok(*received), "{tool}({sent})");
        }
    }

    /// Each case is a tool, what is sent for `v`, and a part of the error.
    pub async fn refuses(&self, cases: &[(&str, &str, &str)]) {
        for (tool, sent, part) in cases {
            let outcome = self.echo(tool, sent).await;
            assert!(
                outcome.as_ref().is_err_and(|error| error.contains(part)),
                "{tool}({sent}): {outcome:?}"
            );
        }
    }

    pub async fn tool(&self, name: &str) -> Value {
        let tools = self.0.tools().await.unwrap();
        tools.into_iter().find(|tool| tool["name"] == name).unwrap()
    }

    /// The schema of the parameter `v`.
    pub async fn schema(&self, tool: &str) -> Value {
        self.tool(tool).await["inputSchema"]["properties"]["v"].take()
    }
}
