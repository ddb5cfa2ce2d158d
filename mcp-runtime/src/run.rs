//! The entry point of a program that is nothing but a server.

use crate::runtime;
use crate::server::Server;
use std::io::IsTerminal;
use std::process::ExitCode;

impl Server {
    /// Runs the server as the whole program, on a runtime of its own. With no arguments it serves
    /// stdio. With any, it is a command line (the `cli` feature): try `--help`.
    pub fn run(self) -> ExitCode {
        if tokio::runtime::Handle::try_current().is_ok() {
            return fail(
                "`run()` makes its own runtime: call it from a plain `fn main`, or await `serve_stdio()`",
            );
        }
        if std::env::args_os().len() > 1 {
            #[cfg(feature = "cli")]
            return crate::cli::main(self);
            #[cfg(not(feature = "cli"))]
            return fail(
                "this server takes no arguments: they need the \"cli\" feature of mcp-runtime, and --http needs \"http\" too",
            );
        }
        if std::io::stdin().is_terminal() {
            let more =
                if cfg!(feature = "cli") { " Run it with --help to try it by hand." } else { "" };
            eprintln!(
                "{} is an MCP server, and is waiting for a host on stdin.{more}",
                self.info().name
            );
        }
        match runtime::block_on(&self.options.limits.clone(), Box::pin(self.serve_stdio()))
            .flatten()
        {
            Ok(()) => ExitCode::SUCCESS,
            Err(error) => fail(&error.0),
        }
    }
}

fn fail(message: &str) -> ExitCode {
    eprintln!("error: {message}");
    ExitCode::FAILURE
}
