//! Which functions a server takes.

use crate::{connect, names, text};
use mcp_runtime::prelude::*;
use mcp_runtime::serde_json::json;
use mcp_runtime::tokio;

mod shop {
    use mcp_runtime::prelude::*;

    #[mcp_tool]
    pub(super) fn buy() -> &'static str {
        "bought"
    }

    pub(super) mod admin {
        use mcp_runtime::prelude::*;

        #[mcp_tool]
        fn refund() {}

        #[mcp_resource("shop://sales")]
        fn sales() -> u32 {
            1
        }

        pub(crate) fn components() -> Components {
            collect!()
        }
    }

    pub(super) fn components() -> Components {
        collect!()
    }

    pub(super) fn server() -> Server {
        server!("shop")
    }
}

/// Its name starts as its neighbour's does.
mod shopping {
    #[mcp_runtime::mcp_tool]
    fn browse() {}
}

#[tokio::test]
async fn each_function_is_served_once_and_under_its_prefix() {
    let (empty, admin) = (|| Server::new("empty"), shop::admin::components);
    for (server, expected) in [
        (server!("all"), &["browse", "buy", "refund"][..]),
        (shop::server(), &["buy", "refund"]),
        (empty().tool(shop::buy), &["buy"]),
        (empty().include(admin()), &["refund"]),
        (shop::server().tool(shop::buy).include(admin()), &["buy", "refund"]),
        (shop::server().mount("admin", admin()), &["admin_refund", "buy"]),
        (empty().include(shop::components().tool(shop::buy).include(admin())), &["buy", "refund"]),
        (
            server!("all").mount("shop", shop::components().mount("admin", admin())),
            &["browse", "shop_admin_refund", "shop_buy"],
        ),
    ] {
        assert_eq!(names(&connect(server).await.tools().await.unwrap()), expected);
    }
}

#[tokio::test]
async fn a_mounted_tool_is_called_by_its_new_name_and_a_uri_stays() {
    let client = connect(Server::new("mall").mount("shop", shop::components())).await;
    assert_eq!(text(&client, "shop_buy", json!({})).await, "bought");
    assert!(client.call("buy", json!({})).await.is_err());
    assert!(client.read("shop://sales").await.is_ok());
}
