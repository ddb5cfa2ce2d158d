//! A whole MCP server: two functions and a `main`.

use mcp_runtime::prelude::*;

/// Encrypt a text with a toy cipher that moves each character up by 3. It keeps nothing secret.
#[mcp_tool(read_only)]
fn encrypt(
    /// The text to encrypt.
    clear_string: &str,
) -> String {
    clear_string.chars().map(|letter| shift(letter, 3)).collect()
}

/// Decrypt a text that `encrypt`, a toy cipher, has made.
#[mcp_tool(read_only)]
fn decrypt(
    /// The text to decrypt.
    encrypted_string: &str,
) -> String {
    encrypted_string.chars().map(|letter| shift(letter, -3)).collect()
}

/// Moves along the characters, stepping over the surrogates and wrapping at the ends.
fn shift(letter: char, by: i32) -> char {
    const GAP_START: i32 = 0xD800;
    const GAP: i32 = 0x800;
    let code = letter as i32;
    let index = if code < GAP_START { code } else { code - GAP };
    let index = (index + by).rem_euclid(0x11_0000 - GAP);
    let code = if index < GAP_START { index } else { index + GAP };
    char::from_u32(code as u32).expect("the gap was stepped over")
}

fn main() -> ExitCode {
    server!("MyCommunication").description("A toy cipher. Do not use it for secrets.").run()
}
