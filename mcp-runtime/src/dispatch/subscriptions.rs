//! Change notifications: `subscriptions/listen`, and the pump that both eras use.

use super::Core;
use super::answer::{Answer, SUBSCRIPTION_ID};
use super::connection::{Routed, Step};
use super::invoke::check_scopes;
use crate::caller::Caller;
use crate::hub::{Inbox, Listener, Topic};
use crate::protocol::{Capability, Outlet, RpcError, notification};
use percent_encoding::percent_decode_str;
use serde::{Deserialize, Serialize};
use std::sync::Arc;
use std::time::Duration;

/// The URIs of a subscription may be this long on average, when there are as many as allowed.
const URI_BYTES: usize = 256;

#[derive(Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct Filter {
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    tools_list_changed: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    prompts_list_changed: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    resources_list_changed: bool,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    resource_subscriptions: Vec<Arc<str>>,
    /// Never acknowledged: clients poll their tasks.
    #[serde(skip_serializing)]
    task_ids: Option<serde::de::IgnoredAny>,
}

pub(super) fn check_size<'a>(
    uris: impl ExactSizeIterator<Item = &'a Arc<str>>,
    limit: usize,
) -> Result<(), RpcError> {
    let byte_limit = limit.saturating_mul(URI_BYTES);
    if uris.len() > limit || uris.map(|uri| uri.len()).sum::<usize>() > byte_limit {
        return Err(RpcError::invalid_params(format!(
            "The limit is {limit} subscriptions, with {byte_limit} bytes of URIs in all."
        )));
    }
    Ok(())
}

impl Routed<'_> {
    pub(super) fn listen(&self) -> Result<Step, RpcError> {
        let mut filter: Filter = self.params.required("notifications")?;
        check_size(filter.resource_subscriptions.iter(), self.core.limits().subscriptions)?;
        if filter.task_ids.is_some() && !self.context.client().can(Capability::Tasks) {
            return Err(Capability::Tasks.missing());
        }
        if !self.context.0.origin.outlet.can_stream() {
            return Err(RpcError::invalid_request(
                "subscriptions/listen needs `Accept: text/event-stream`.",
            ));
        }
        filter
            .resource_subscriptions
            .retain(|uri| self.core.check_resource_scopes(uri, self.context.caller()).is_ok());
        let lists = [
            (filter.tools_list_changed, Topic::Tools),
            (filter.prompts_list_changed, Topic::Prompts),
            (filter.resources_list_changed, Topic::Resources),
        ];
        let lists = lists.into_iter().filter_map(|(is_wanted, topic)| is_wanted.then_some(topic));
        let mut listener = Listener::new(self.core.options.handle.hub().clone());
        listener.follow(
            lists
                .chain(filter.resource_subscriptions.iter().cloned().map(Topic::Resource))
                .collect(),
        );

        self.later(|core, context| async move {
            let (id, outlet) = (&*context.0.id, &*context.0.origin.outlet);
            outlet.send(&notification("notifications/subscriptions/acknowledged", |params| {
                params.object("_meta", |meta| meta.raw(SUBSCRIPTION_ID, id));
                params.value("notifications", &filter);
            }));
            core.pump(&listener.inbox, context.caller(), outlet, Some(id)).await;
            drop(listener);
            Ok(Answer::ListenEnded)
        })
    }
}

impl Core {
    /// A URI that matches nothing passes: its resource may come to exist.
    pub(super) fn check_resource_scopes(
        &self,
        uri: &str,
        caller: Option<&Caller>,
    ) -> Result<(), RpcError> {
        // `files://%61dmin/a` must not reach, through an open template, what a scoped one guards.
        let decoded = percent_decode_str(uri).decode_utf8_lossy();
        let catalog = self.options.handle.catalog();
        let spellings = [Some(uri), Some(&*decoded).filter(|decoded| *decoded != uri)];
        let mut found = spellings.into_iter().flatten().filter_map(|uri| catalog.resolve(uri));
        found.try_for_each(|(resource, _)| check_scopes(&resource, caller))
    }

    /// Moves changes from `inbox` to `outlet` until the server closes or the caller's token expires.
    pub(super) async fn pump(
        &self,
        inbox: &Inbox,
        caller: Option<&Caller>,
        outlet: &dyn Outlet,
        listen_id: Option<&str>,
    ) {
        let notify = |topic: &Topic| {
            let (method, uri) = match topic {
                Topic::Tools => ("notifications/tools/list_changed", None),
                Topic::Prompts => ("notifications/prompts/list_changed", None),
                Topic::Resources => ("notifications/resources/list_changed", None),
                Topic::Resource(uri) if self.check_resource_scopes(uri, caller).is_err() => return,
                Topic::Resource(uri) => ("notifications/resources/updated", Some(&**uri)),
            };
            outlet.send(&notification(method, |params| {
                params.maybe_text("uri", uri);
                if let Some(id) = listen_id {
                    params.object("_meta", |meta| meta.raw(SUBSCRIPTION_ID, id));
                }
            }));
        };
        let forever = async {
            loop {
                while outlet.is_congested() {
                    tokio::time::sleep(Duration::from_millis(50)).await;
                }
                inbox.take().await.iter().for_each(notify);
            }
        };
        tokio::select! {
            biased;
            () = forever => {}
            () = self.until_closing() => {}
            () = tokio::time::sleep(caller.map_or(Duration::MAX, Caller::time_left)) => {}
        }
    }
}
