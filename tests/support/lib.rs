//! What the integration tests share.

#[cfg(doctest)]
mod manual;
mod process;

pub use process::Process;

use std::path::PathBuf;

/// The path of an example, which `cargo test` has built.
pub fn example(name: &str) -> PathBuf {
    let test = std::env::current_exe().unwrap();
    let examples = test.parent().unwrap().with_file_name("examples");
    let path = examples.join(name).with_extension(std::env::consts::EXE_EXTENSION);
    assert!(path.exists(), "run `cargo build --example {name}` first");
    path
}
