//! The four lists, a page at a time.

use super::Core;
use super::answer::Answer;
use super::connection::{Routed, Step};
use crate::catalog::Shelf;
use crate::component::Component;
use crate::context::Context;
use crate::json::Object;
use crate::protocol::{ResourceLink, RpcError};
use serde::{Deserialize, Serialize};
use std::ops::Bound;
use std::sync::Arc;
use std::time::Duration;

const CURSOR_LIFETIME: Duration = Duration::from_secs(24 * 3600);

/// Names a place and not an index, so that paging survives additions and removals.
#[derive(Serialize, Deserialize)]
enum Cursor {
    After(String),
    /// Within what a template's `list` function gives.
    Listed {
        template: String,
        next: Option<String>,
    },
}

pub(super) struct Page {
    shelf: Shelf,
    components: Vec<Arc<Component>>,
    links: Vec<ResourceLink>,
    next: Option<Cursor>,
}

fn key(shelf: Shelf) -> &'static str {
    ["tools", "prompts", "resources", "resourceTemplates"][shelf as usize]
}

fn binding(shelf: Shelf, context: &Context) -> [&str; 3] {
    ["cursor", key(shelf), context.subject()]
}

impl Routed<'_> {
    pub(super) fn list(&self, shelf: Shelf) -> Result<Step, RpcError> {
        let token: Option<String> = self.params.optional("cursor")?;
        let cursor = token
            .map(|token| self.core.sealer.open(&binding(shelf, self.context), &token))
            .transpose();
        let cursor = cursor.map_err(|_| {
            RpcError::invalid_params(
                "The cursor has expired or is not from this list. Start again without one.",
            )
        })?;
        let catalog = self.core.options.handle.catalog();
        let visible = |shelf, from| {
            let components = catalog
                .shelf(shelf)
                .range::<str, _>((from, Bound::Unbounded))
                .map(|(_, component)| component);
            components.filter(|component| component.admits(self.context.caller()))
        };

        let mut page =
            Box::new(Page { shelf, components: Vec::new(), links: Vec::new(), next: None });
        let (first_template, next) = match &cursor {
            Some(Cursor::Listed { template, next }) => (
                Bound::Included(template.as_str()),
                next.clone().map(|next| (template.clone(), next)),
            ),
            Some(Cursor::After(_)) | None => {
                let after = if let Some(Cursor::After(key)) = &cursor {
                    Bound::Excluded(key.as_str())
                } else {
                    Bound::Unbounded
                };
                let mut rest = visible(shelf, after);
                page.components =
                    rest.by_ref().take(self.core.limits().page_size.max(1)).cloned().collect();
                page.next = rest
                    .next()
                    .and(page.components.last())
                    .map(|last| Cursor::After(last.key().to_owned()));
                (Bound::Unbounded, None)
            }
        };
        let goes_on =
            shelf == Shelf::Resources && page.next.is_none() && !self.core.options.skip_setup;
        let has_lister = |template: &&Arc<Component>| template.definition.lister.is_some();
        let templates: Vec<_> = visible(Shelf::Templates, first_template)
            .take_while(|_| goes_on)
            .filter(has_lister)
            .cloned()
            .collect();
        if templates.is_empty() {
            return Ok(Step::Now(Answer::Page(page)));
        }
        self.later(|core, context| async move {
            core.enumerate(&templates, next, &mut page, &context).await?;
            Ok(Answer::Page(page))
        })
    }
}

impl Core {
    /// The page ends where a `list` function's own page ends, or when it is full.
    async fn enumerate(
        &self,
        templates: &[Arc<Component>],
        mut resume: Option<(String, String)>,
        page: &mut Page,
        context: &Context,
    ) -> Result<(), RpcError> {
        for (template, lister) in
            templates.iter().filter_map(|it| Some((it, it.definition.lister.as_ref()?)))
        {
            let stop_at = |next| Some(Cursor::Listed { template: template.key().to_owned(), next });
            if page.components.len() + page.links.len() >= self.limits().page_size.max(1) {
                page.next = stop_at(None);
                break;
            }
            let cursor =
                resume.take().filter(|(key, _)| key == template.key()).map(|(_, cursor)| cursor);
            let listed = lister
                .call(cursor, context)
                .await
                .map_err(|error| self.internal_error(template, error))?;
            page.links.extend(listed.resources.into_iter().map(|mut link| {
                link.mime_type = link.mime_type.or_else(|| template.mime_type().map(Into::into));
                link
            }));
            if listed.next.is_some() {
                page.next = stop_at(listed.next);
                break;
            }
        }
        Ok(())
    }

    pub(super) fn write_page(&self, result: &mut Object<'_>, page: &Page, context: &Context) {
        let revision = context.revision();
        result.reserve(
            page.components.iter().map(|it| it.listing(revision).len() + 1).sum::<usize>() + 1024,
        );
        let entries = page.components.iter().map(Ok).chain(page.links.iter().map(Err));
        result.objects(key(page.shelf), entries, |entry, item| match item {
            Ok(component) => entry.merge(component.listing(revision)),
            Err(link) => link.write(entry, revision),
        });
        if let Some(next) = &page.next {
            result.text(
                "nextCursor",
                &self.sealer.seal(&binding(page.shelf, context), CURSOR_LIFETIME, next),
            );
        }
        self.write_cache_hints(result, self.options.list_ttl, context);
    }
}
