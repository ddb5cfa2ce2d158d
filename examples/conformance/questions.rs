//! Questions to the client. The suite puts some of these to each era, and each works in both.

use mcp_runtime::prelude::*;
use mcp_runtime::serde_json::{self, json};
use mcp_runtime::tokio::try_join;
use mcp_runtime::{Capability, Sample};

#[mcp_type]
pub(crate) struct Name {
    pub(crate) name: String,
}

#[mcp_type]
struct Account {
    /// User's response
    username: String,
    /// User's email address
    email: String,
}

#[mcp_type]
#[serde(default)]
struct Profile {
    name: String,
    age: u8,
    score: f64,
    status: Status,
    verified: bool,
}

#[mcp_type]
#[serde(rename_all = "lowercase")]
enum Status {
    Active,
    Inactive,
    Pending,
}

impl Default for Profile {
    fn default() -> Self {
        Self {
            name: "John Doe".into(),
            age: 30,
            score: 95.5,
            status: Status::Active,
            verified: true,
        }
    }
}

#[mcp_type]
struct Approval {
    ok: bool,
}

#[mcp_type]
struct Color {
    color: String,
}

#[mcp_type]
struct Background {
    context: String,
}

/// Ask the client's model.
#[mcp_tool]
async fn test_sampling(prompt: &str, ask: Ask<'_>) -> Result<String> {
    let answer = ask.sample("answer", Sample::new(prompt).max_tokens(100)).await?;
    Ok(format!("LLM response: {answer}"))
}

/// Ask the user for an account.
#[mcp_tool]
async fn test_elicitation(message: &str, ask: Ask<'_>) -> Result<String> {
    let Account { username, email } = ask.form("account", message).await?;
    Ok(format!("User response: {username} <{email}>"))
}

/// Show a form whose fields all have defaults.
#[mcp_tool]
fn test_elicitation_sep1034_defaults(
    #[arg(ask = "Is this profile right?")] profile: Profile,
) -> Result<String> {
    Ok(format!(
        "Elicitation completed: action=accept, content={}",
        serde_json::to_string(&profile)?
    ))
}

/// Show a form with each of the five ways to write a choice.
#[mcp_tool]
async fn test_elicitation_sep1330_enums(ask: Ask<'_>) -> Result<String> {
    let plain = json!({"type": "string", "enum": ["option1", "option2", "option3"]});
    let titled = json!([
        {"const": "value1", "title": "First"},
        {"const": "value2", "title": "Second"},
        {"const": "value3", "title": "Third"},
    ]);
    let schema = json!({
        "type": "object",
        "properties": {
            "untitledSingle": plain,
            "titledSingle": {"type": "string", "oneOf": titled},
            "legacyEnum": {"type": "string", "enum": ["opt1", "opt2", "opt3"], "enumNames": ["One", "Two", "Three"]},
            "untitledMulti": {"type": "array", "items": plain},
            "titledMulti": {"type": "array", "items": {"anyOf": titled}},
        },
    });
    let content = ask.form_with_schema("choices", "Make your choices.", schema).await?;
    Ok(format!("Elicitation completed: action=accept, content={content}"))
}

/// Greet the user by name.
#[mcp_tool]
fn test_input_required_result_elicitation(
    #[arg(ask = "What is your name?")] user_name: Name,
) -> String {
    format!("Hello, {}!", user_name.name)
}

/// Ask the client's model for a capital.
#[mcp_tool]
async fn test_input_required_result_sampling(ask: Ask<'_>) -> Result<String> {
    let question = Sample::new("What is the capital of France?").max_tokens(100);
    Ok(ask.sample("capital_question", question).await?)
}

/// List the client's folders.
#[mcp_tool]
async fn test_input_required_result_list_roots(ask: Ask<'_>) -> Result<String> {
    let uris: Vec<_> = ask.roots("client_roots").await?.into_iter().map(|root| root.uri).collect();
    Ok(format!("Roots: {}", uris.join(", ")))
}

/// Carry a value from one round to the next.
#[mcp_tool]
async fn test_input_required_result_request_state(ask: Ask<'_>) -> Result<String> {
    let state: String = ask.once("state", async { Ok::<_, Error>("state-ok".into()) }).await?;
    let Approval { ok } = ask.form("confirm", "Please confirm").await?;
    Ok(format!("{state}: {ok}"))
}

/// Ask three questions at once.
#[mcp_tool]
async fn test_input_required_result_multiple_inputs(ask: Ask<'_>) -> Result<String> {
    let (Name { name }, greeting, roots) = try_join!(
        ask.form("user_name", "What is your name?"),
        ask.sample("greeting", Sample::new("Generate a greeting").max_tokens(50)),
        ask.roots("client_roots"),
    )?;
    Ok(format!("{greeting} {name}, you have {} roots.", roots.len()))
}

/// Ask one question after another.
#[mcp_tool]
async fn test_input_required_result_multi_round(ask: Ask<'_>) -> Result<String> {
    let Name { name } = ask.form("step1", "Step 1: What is your name?").await?;
    let Color { color } = ask.form("step2", "Step 2: What is your favorite color?").await?;
    Ok(format!("{name} likes {color}."))
}

/// Ask a question, whose state the suite then alters.
#[mcp_tool]
fn test_input_required_result_tampered_state(
    #[arg(ask = "Please confirm")] confirm: Approval,
) -> bool {
    confirm.ok
}

/// Get a name from whoever the client can ask.
#[mcp_tool]
async fn test_input_required_result_capabilities(ask: Ask<'_>, ctx: Context) -> Result<String> {
    Ok(if ctx.client().can(Capability::Forms) {
        ask.form::<Name>("user_name", "What is your name?").await?.name
    } else {
        ask.sample("invented_name", "Invent a name.").await?
    })
}

/// Fail for a client that has no model to ask.
#[mcp_tool]
async fn test_missing_capability(ask: Ask<'_>) -> Result<String> {
    Ok(ask.sample("greeting", "Say hello.").await?)
}

/// Report progress, and then ask.
#[mcp_tool]
async fn test_streaming_elicitation(ask: Ask<'_>, ctx: Context) -> Result<&'static str> {
    ctx.progress(1, 2);
    ask.confirm("go_on", "Go on?").await?;
    Ok("Done.")
}

/// A prompt that asks for its context.
#[mcp_prompt]
fn test_input_required_result_prompt(
    #[arg(ask = "What context should the prompt use?")] user_context: Background,
) -> String {
    format!("Answer in this context: {}", user_context.context)
}

#[mcp_type]
struct Preferences {
    statuses: Option<Vec<Status>>,
    #[schemars(length(min = 1, max = 9), regex(pattern = "^[0-9]+$"))]
    pin: String,
}

/// Asks the user to visit a page.
#[mcp_tool]
async fn visit_page(ask: Ask<'_>) -> Result<&'static str> {
    ask.url("visit", "Sign in.", "https://example.com/").await?;
    Ok("Visited.")
}

/// Asks with a form that only the later revisions can show.
#[mcp_tool]
fn choose_several(#[arg(ask = "Which ones?")] chosen: Preferences) -> String {
    chosen.pin
}
