//! Every kind of content, from tools, resources and prompts.

use mcp_runtime::prelude::*;
use mcp_runtime::serde_json::{Value, json};

const PIXEL: &[u8] = include_bytes!("pixel.png");
const SILENCE: &[u8] = include_bytes!("silence.wav");

/// Return a text.
#[mcp_tool]
fn test_simple_text() -> &'static str {
    "This is a simple text response for testing."
}

/// Return a picture.
#[mcp_tool]
fn test_image_content() -> Image {
    Image::png(PIXEL)
}

/// Return a sound.
#[mcp_tool]
fn test_audio_content() -> Audio {
    Audio::wav(SILENCE)
}

/// Return a whole resource.
#[mcp_tool]
fn test_embedded_resource() -> ResourceContents {
    ResourceContents::text("test://embedded-resource", "This is an embedded resource content.")
}

/// Return a text, a picture and a resource.
#[mcp_tool]
fn test_multiple_content_types() -> Vec<Content> {
    let data =
        ResourceContents::text("test://mixed-content-resource", r#"{"test":"data","value":123}"#);
    vec![
        "Multiple content types test:".into(),
        Image::png(PIXEL).into(),
        data.mime_type("application/json").into(),
    ]
}

/// Always fail.
#[mcp_tool]
fn test_error_handling() -> Result<()> {
    Err(Error::new("This tool intentionally returns an error for testing"))
}

/// A text that never changes.
#[mcp_resource("test://static-text")]
fn static_text() -> &'static str {
    "This is the content of the static text resource."
}

/// A picture of one pixel.
#[mcp_resource("test://static-binary")]
fn static_binary() -> Image {
    Image::png(PIXEL)
}

/// A text to subscribe to.
#[mcp_resource("test://watched-resource")]
fn watched_resource() -> &'static str {
    "Watched resource content"
}

/// Data about any id.
#[mcp_resource("test://template/{id}/data")]
fn template_data(id: &str) -> Value {
    json!({"id": id, "templateTest": true, "data": format!("Data for ID: {id}")})
}

/// A prompt with no arguments.
#[mcp_prompt]
fn test_simple_prompt() -> &'static str {
    "This is a simple prompt for testing."
}

fn words_starting_with(partial: Partial) -> Vec<String> {
    let words = ["paris", "park", "party", "test"].into_iter();
    words.filter(|word| word.starts_with(&*partial)).map(String::from).collect()
}

/// A prompt that repeats its arguments.
#[mcp_prompt]
fn test_prompt_with_arguments(
    /// The first argument.
    #[arg(complete = words_starting_with)]
    arg1: &str,
    /// The second argument.
    arg2: &str,
) -> String {
    format!("Prompt with arguments: arg1='{arg1}', arg2='{arg2}'")
}

/// A prompt that holds a resource.
#[mcp_prompt]
fn test_prompt_with_embedded_resource(
    /// The address to give the resource.
    #[arg(rename = "resourceUri")]
    uri: &str,
) -> Vec<Message> {
    vec![
        Message::user(ResourceContents::text(uri, "Embedded resource content for testing.")),
        Message::user("Please process the embedded resource above."),
    ]
}

/// A prompt that holds a picture.
#[mcp_prompt]
fn test_prompt_with_image() -> Vec<Message> {
    vec![Message::user(Image::png(PIXEL)), Message::user("Please analyze the image above.")]
}
