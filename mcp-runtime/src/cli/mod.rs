//! The command line that every server has.

pub(crate) fn main(_server: crate::Server) -> std::process::ExitCode {
    eprintln!("error: this server takes no arguments");
    std::process::ExitCode::FAILURE
}
