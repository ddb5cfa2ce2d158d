//! A declaration that cannot be honoured stops the server, and says why.

use mcp_runtime::prelude::*;
use mcp_runtime::testing::Client;
use mcp_runtime::tokio;

#[mcp_type]
#[derive(Debug)]
struct Basket {
    #[schemars(extend("contains" = {"const": 1}))]
    items: Vec<u8>,
}

#[mcp_type]
#[derive(Debug)]
enum Level {
    Low,
    High,
}

echo_tools! {
    unenforceable(Basket);
    range_of_text(#[arg(range(min = 1))] String);
    length_of_number(#[arg(length(min = 1))] u8);
    length_of_enum(#[arg(length(min = 1))] Level);
    pattern_of_list(#[arg(pattern = "a")] Vec<String>);
    look_ahead(#[arg(pattern = "(?=a)")] String);
    empty_range(#[arg(range(min = 300))] u8);
    empty_length(#[arg(length(min = 2))] char);
    not_a_number(#[arg(range(max = f64::NAN))] f64);
    bad_default(#[arg(default = 0, range(min = 1))] u8);
    float_header(#[arg(header = "Ratio")] f64);
}

/// Echo.
#[mcp_tool]
fn one_header_twice(#[arg(header = "Zone")] a: u8, #[arg(header = "zone")] v: u8) -> u8 {
    a.max(v)
}

#[tokio::test]
async fn mistakes_name_the_parameter_and_the_cause() {
    let server = || Server::new("mistakes");
    let cases = [
        (server().tool(unenforceable), "field `items`: the schema's `contains` cannot be enforced"),
        (server().tool(range_of_text), "`range` needs a number"),
        (server().tool(length_of_number), "`length` needs a string, a list or a map"),
        (server().tool(length_of_enum), "`length` needs a string, a list or a map"),
        (server().tool(pattern_of_list), "`pattern` needs a string"),
        (server().tool(look_ahead), "the pattern \"(?=a)\" cannot be used"),
        (server().tool(empty_range), "no number is at least 300 and at most 255"),
        (server().tool(empty_length), "no length is at least 2 and at most 1"),
        (server().tool(not_a_number), "the maximum must be a finite number"),
        (server().tool(bad_default), "the default is not allowed"),
        (server().tool(float_header), "`header` needs a string, an integer or a boolean"),
        (server().tool(one_header_twice), "another parameter already uses the header"),
    ];
    for (server, cause) in cases {
        let error = Client::connect(server).await.expect_err(cause).to_string();
        assert!(error.contains(&format!("parameter `v`: {cause}")), "{error}");
    }
}
