//! What the fuzz targets share. Run one from the repository's root with
//! `cargo fuzz run --sanitizer none arguments -- -dict=fuzz/tokens.dict -max_total_time=600`.

use mcp_runtime::Server;
use mcp_runtime::testing::Client;
use mcp_runtime::tokio::runtime::{Builder, Runtime};

/// A client of one server, kept from input to input.
pub struct Session {
    pub runtime: Runtime,
    pub client: Client,
}

impl Session {
    pub fn of(server: Server) -> Self {
        let runtime = Builder::new_current_thread().enable_all().build().unwrap();
        let client = runtime.block_on(Client::connect(server)).unwrap();
        Self { runtime, client }
    }
}
