//! Versioned records in the backplane.

use super::Core;
use crate::backplane::{Table, Unavailable};
use crate::protocol::RpcError;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use std::time::Duration;

impl From<Unavailable> for RpcError {
    fn from(cause: Unavailable) -> Self {
        Self::unavailable(format!("This cannot be done now: {cause}."))
    }
}

impl Core {
    /// A stored record, with the text to give to [`store`](Self::store) in its place.
    pub(super) async fn load<T: DeserializeOwned>(
        &self,
        table: Table,
        key: &str,
        format: u32,
    ) -> Result<Option<(String, T)>, RpcError> {
        #[derive(Deserialize)]
        struct Versioned {
            version: u32,
        }
        let Some(json) = self.backplane.get(table, key).await? else {
            return Ok(None);
        };
        let is_known =
            serde_json::from_str(&json).is_ok_and(|Versioned { version }| version == format);
        match serde_json::from_str(&json) {
            Ok(record) if is_known => Ok(Some((json, record))),
            _ => Err(RpcError::unavailable(
                "This was stored in a format that this version of the server does not know.",
            )),
        }
    }

    /// False if the record is no longer `previous`.
    pub(super) async fn store(
        &self,
        table: Table,
        key: &str,
        previous: Option<&str>,
        record: &(impl Serialize + Sync),
        ttl: Duration,
    ) -> Result<bool, RpcError> {
        let json = serde_json::to_string(record).expect("plain data serialises");
        Ok(self.backplane.swap(table, key, previous, &json, ttl).await?)
    }
}
