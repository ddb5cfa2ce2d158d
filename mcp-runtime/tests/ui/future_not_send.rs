#![allow(unused)]
use mcp_runtime::prelude::*;

#[mcp_tool]
async fn count(total: State<std::sync::Mutex<u32>>) -> u32 {
    let total = total.lock().unwrap();
    std::future::ready(()).await;
    *total
}

fn main() {}
