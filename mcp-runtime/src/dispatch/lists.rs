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

/// The entries of one page.
#[derive(Default)]
struct Entries {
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

        let mut entries = Entries::default();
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
                entries.components = rest
                    .by_ref()
                    .take(self.core.limits().page_size.max(1))
                    .cloned()
                    .collect();
                entries.next = rest
                    .next()
                    .and(entries.components.last())
                    .map(|last| Cursor::After(last.key().to_owned()));
                (Bound::Unbounded, None)
            }
        };
        let goes_on =
            shelf == Shelf::Resources && entries.next.is_none() && !self.core.options.skip_setup;
        let has_lister = |template: &&Arc<Component>| template.definition.lister.is_some();
        let templates: Vec<_> = visible(Shelf::Templates, first_template)
            .take_while(|_| goes_on)
            .filter(has_lister)
            .cloned()
            .collect();
        if templates.is_empty() {
            return Ok(Step::Now(self.core.page(shelf, &entries, self.context)));
        }
        self.later(|core, context| async move {
            core.enumerate(&templates, next, &mut entries, &context)
                .await?;
            Ok(core.page(shelf, &entries, &context))
        })
    }
}

impl Core {
    /// The page ends where a `list` function's own page ends, or when it is full.
    async fn enumerate(
        &self,
        templates: &[Arc<Component>],
        mut resume: Option<(String, String)>,
        entries: &mut Entries,
        context: &Context,
    ) -> Result<(), RpcError> {
        for (template, lister) in templates
            .iter()
            .filter_map(|it| Some((it, it.definition.lister.as_ref()?)))
        {
            let stop_at = |next| {
                Some(Cursor::Listed {
                    template: template.key().to_owned(),
                    next,
                })
            };
            if entries.components.len() + entries.links.len() >= self.limits().page_size.max(1) {
                entries.next = stop_at(None);
                break;
            }
            let cursor = resume
                .take()
                .filter(|(key, _)| key == template.key())
                .map(|(_, cursor)| cursor);
            let page = lister
                .call(cursor, context)
                .await
                .map_err(|error| self.internal_error(template, error))?;
            entries
                .links
                .extend(page.resources.into_iter().map(|mut link| {
                    link.mime_type = link
                        .mime_type
                        .or_else(|| template.mime_type().map(Into::into));
                    link
                }));
            if page.next.is_some() {
                entries.next = stop_at(page.next);
                break;
            }
        }
        Ok(())
    }

    fn page(&self, shelf: Shelf, entries: &Entries, context: &Context) -> Answer {
        let revision = context.revision();
        let fill = |result: &mut Object<'_>| {
            let all = entries
                .components
                .iter()
                .map(Ok)
                .chain(entries.links.iter().map(Err));
            result.objects(key(shelf), all, |entry, item| match item {
                Ok(component) => entry.merge(component.listing(revision)),
                Err(link) => link.write(entry, revision),
            });
            if let Some(next) = &entries.next {
                result.text(
                    "nextCursor",
                    &self
                        .sealer
                        .seal(&binding(shelf, context), CURSOR_LIFETIME, next),
                );
            }
            self.write_cache_hints(result, self.options.list_ttl, context);
        };
        let mut page = Vec::with_capacity(
            entries
                .components
                .iter()
                .map(|it| it.listing(revision).len() + 1)
                .sum::<usize>()
                + 512,
        );
        crate::json::object(&mut page, fill);
        Answer::Complete(page)
    }
}
