//! Finds the component that a request names, and decodes its arguments.

use super::answer::Target;
use super::call::{Call, Polled, Work};
use super::connection::{Routed, Step};
use super::drive::Drive;
use crate::ask::Inquiry;
use crate::caller::Caller;
use crate::catalog::Shelf;
use crate::component::Component;
use crate::error::{Error, Failure, Result};
use crate::handler::body::{Body, catch};
use crate::handler::parameter::Input;
use crate::protocol::{Member, RpcError, code};
use crate::schema::{Source, nearest};
use crate::util::excerpt;
use serde_json::json;
use std::borrow::Cow;
use std::sync::Arc;

/// Far above what any host sends; it bounds the work of matching templates.
const MAX_URI_BYTES: usize = 64 << 10;

pub(super) fn check_scopes(component: &Component, caller: Option<&Caller>) -> Result<(), RpcError> {
    if component.admits(caller) {
        return Ok(());
    }
    Err(forbidden(&component.definition.scopes))
}

pub(super) fn forbidden(scopes: &[Cow<'static, str>]) -> RpcError {
    let message = format!("The caller lacks a scope that this needs: {}.", scopes.join(" "));
    RpcError::new(code::FORBIDDEN, message).with(json!({"requiredScopes": scopes}))
}

impl Routed<'_> {
    pub(super) fn call_tool(&self) -> Result<Step, RpcError> {
        let target = self.named(Shelf::Tools, "tool")?;
        self.invoke("tools/call", target, &self.params.arguments, Source::Json)
    }

    pub(super) fn get_prompt(&self) -> Result<Step, RpcError> {
        let target = self.named(Shelf::Prompts, "prompt")?;
        self.invoke("prompts/get", target, &self.params.arguments, Source::Text)
    }

    pub(super) fn read_resource(&self) -> Result<Step, RpcError> {
        let uri = self.params.text("uri")?;
        if uri.len() > MAX_URI_BYTES {
            return Err(RpcError::invalid_params(format!(
                "The URI is longer than the limit of {MAX_URI_BYTES} bytes."
            )));
        }
        if uri.contains('%') {
            self.core.check_resource_scopes(&uri, self.context.caller())?;
        }
        let found = self.core.options.handle.catalog().resolve(&uri);
        let (component, variables) =
            found.ok_or_else(|| RpcError::not_found(&uri, self.context.revision()))?;
        let values: Vec<_> = variables
            .iter()
            .filter_map(|(name, value)| Some((name, serde_json::to_string(value).ok()?)))
            .collect();
        let members: Vec<Member<'_>> =
            values.iter().map(|(name, value)| (name.as_str().into(), &**value)).collect();
        self.invoke(
            "resources/read",
            Target { component, uri: Some(uri.into()) },
            &members,
            Source::Text,
        )
    }

    fn named(&self, shelf: Shelf, noun: &str) -> Result<Target, RpcError> {
        let name = self.params.text("name")?;
        let catalog = self.core.options.handle.catalog();
        if let Some(component) = catalog.shelf(shelf).get(&*name) {
            return Ok(Target { component: component.clone(), uri: None });
        }
        let visible = catalog
            .shelf(shelf)
            .values()
            .filter(|component| component.admits(self.context.caller()));
        let hint = nearest(&name, visible.map(|component| component.key()))
            .map(|near| format!(" Did you mean `{near}`?"));
        Err(RpcError::invalid_params(format!(
            "Unknown {noun} `{}`.{}",
            excerpt(&name),
            hint.unwrap_or_default()
        )))
    }

    fn invoke(
        &self,
        method: &'static str,
        target: Target,
        supplied: &[Member<'_>],
        source: Source,
    ) -> Result<Step, RpcError> {
        check_scopes(&target.component, self.context.caller())?;
        let drive = Drive::plan(self, method, &target, supplied)?;
        let ticket = self.ticket()?;
        let body = self.prepare(
            &target.component,
            supplied,
            source,
            drive.as_ref().and_then(Drive::inquiry),
        );
        let work = match (drive, body) {
            (None, Ok(Body::Sync(job))) => Work::Sync(target, job),
            (None, Ok(Body::Async(future))) => Work::Async(Polled::Function(target, future)),
            (drive, body) => {
                let component = target.component.clone();
                let driven = drive.unwrap_or_default().run(ticket.clone(), target, body);
                Work::Async(Polled::Other(Some(component), Box::pin(driven)))
            }
        };
        Ok(Step::Later(Call { ticket, work }))
    }

    /// Runs the author's `Deserialize` and defaults, so it may panic.
    fn prepare(
        &self,
        component: &Component,
        supplied: &[Member<'_>],
        source: Source,
        inquiry: Option<&Arc<Inquiry>>,
    ) -> Result<Body> {
        catch(|| {
            let (context, parameters) = (self.context, &component.parameters);
            let mut input = Input {
                context,
                inquiry,
                supplied,
                parameters,
                arguments: parameters.bind(supplied, source),
                taken: 0,
            };
            let body = (component.definition.signature.prepare)(&mut input);
            input.arguments.finish().map_err(Failure::Arguments)?;
            body.ok_or_else(|| Error::new("The server is shutting down."))
        })
    }
}
