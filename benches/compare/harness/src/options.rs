//! The command line, which both modes share.

use std::path::PathBuf;
use std::time::Duration;

use clap::Parser;

/// Measures mcp-runtime beside rmcp and a floor, and prints Markdown.
#[derive(Parser)]
#[command(name = "compare")]
pub struct Options {
    /// Run only the rows whose names contain one of these
    pub filters: Vec<String>,
    /// Match whole names
    #[arg(long)]
    pub exact: bool,
    /// Time every other feature of ours, at a usual size and at ten times that
    #[arg(long)]
    pub wide: bool,
    /// Add the slow rows that time the compiler
    #[arg(long)]
    pub builds: bool,
    /// How many samples each median is taken from
    #[arg(long, default_value_t = 5, value_parser = clap::value_parser!(u16).range(1..))]
    pub rounds: u16,
    /// How long a sample lasts
    #[arg(long, default_value_t = 300, value_parser = clap::value_parser!(u64).range(1..=60_000))]
    millis: u64,
    /// Run only these servers (ours, rmcp, rmcp-1, floor) or, with --wide, ways (stdio, http, client, cli)
    #[arg(long, value_delimiter = ',')]
    only: Vec<String>,
    /// Start each server under this command, such as "perf record -g"
    #[arg(long, value_name = "COMMAND")]
    under: Option<String>,
    /// Also draw the ratios as an SVG file
    #[arg(long, value_name = "FILE", conflicts_with = "wide")]
    pub chart: Option<PathBuf>,
}

impl Options {
    pub fn read() -> Self {
        Self::parse()
    }

    pub fn wants_row(&self, name: &str) -> bool {
        let matches = |filter: &String| name == filter || !self.exact && name.contains(filter);
        self.filters.is_empty() || self.filters.iter().any(matches)
    }

    pub fn wants_column(&self, name: &str) -> bool {
        self.only.is_empty() || self.only.iter().any(|only| only == name)
    }

    pub fn sample_time(&self) -> Duration {
        Duration::from_millis(self.millis)
    }

    /// The command that starts `binary`.
    pub fn program(&self, binary: PathBuf) -> crate::Program {
        let wrapper = self.under.iter().flat_map(|under| under.split_whitespace());
        crate::Program {
            words: wrapper.map(Into::into).chain([binary.into()]).collect(),
            env: Vec::new(),
        }
    }
}
