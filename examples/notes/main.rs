//! A notebook on SQLite: state, structured output, paged resources with subscriptions,
//! completion, a confirmed delete, and progress.

mod store;
#[cfg(test)]
mod tests;

use std::path::PathBuf;

use mcp_runtime::Setting;
use mcp_runtime::prelude::*;

use store::{Draft, Hit, Store};

const DATABASE: &str = "NOTES_DB";
const PAGE_SIZE: usize = 50;

/// Where a note is kept.
#[mcp_type(output)]
struct Saved {
    id: u32,
    uri: String,
}

/// The notes that match, the best first.
#[mcp_type(output)]
struct Found {
    hits: Vec<Hit>,
}

fn uri(id: u32) -> String {
    format!("notes://{id}")
}

fn no_such_note(id: u32) -> Error {
    Error::new(format!("There is no note {id}. Find ids with search_notes."))
}

/// Save a new note.
#[mcp_tool(destructive = false, open_world = false)]
fn add_note(
    #[arg(length(min = 1, max = 200))] title: &str,
    /// The text, in Markdown.
    body: &str,
    store: State<Store>,
    server: ServerHandle,
) -> Result<Saved> {
    let id = store.add(title, body)?;
    server.resources_changed();
    Ok(Saved { id, uri: uri(id) })
}

/// Replace a note's title, its text, or both.
#[mcp_tool(idempotent, open_world = false)]
fn edit_note(
    id: u32,
    #[arg(length(min = 1, max = 200))] title: Option<&str>,
    body: Option<&str>,
    store: State<Store>,
    server: ServerHandle,
) -> Result<Saved> {
    if !store.edit(id, title, body)? {
        return Err(no_such_note(id));
    }
    server.resource_updated(uri(id));
    if title.is_some() {
        server.resources_changed();
    }
    Ok(Saved { id, uri: uri(id) })
}

/// Find the notes that hold all of some words. Read one in full at notes://{id}.
#[mcp_tool(read_only, open_world = false)]
fn search_notes(
    /// Words, or their beginnings. Case and accents are ignored.
    #[arg(length(min = 1, max = 500))]
    query: &str,
    #[arg(default = 10, range(min = 1, max = 100))] limit: u8,
    store: State<Store>,
) -> Result<Found> {
    let hits = store.search(query, limit)?;
    Ok(Found { hits })
}

/// Delete a note for good, once the user has agreed.
#[mcp_tool(destructive, open_world = false)]
fn delete_note(
    id: u32,
    #[arg(ask = "Delete note {id} for good?")] _sure: Confirm,
    store: State<Store>,
    server: ServerHandle,
) -> Result<String> {
    if !store.delete(id)? {
        return Err(no_such_note(id));
    }
    server.resource_updated(uri(id));
    server.resources_changed();
    Ok(format!("Deleted note {id}."))
}

/// Save many notes: all of them, or none if the call is cancelled.
#[mcp_tool(destructive = false, open_world = false)]
fn import_notes(
    #[arg(length(min = 1, max = 10_000))] notes: Vec<Draft>,
    store: State<Store>,
    server: ServerHandle,
    ctx: Context,
) -> Result<String> {
    let total = notes.len();
    let step = total.div_ceil(100);
    store.import(&notes, |done| {
        if ctx.is_cancelled() {
            return Err(Error::new("The import was cancelled: nothing was saved."));
        }
        if done % step == 0 || done == total {
            ctx.progress(done, total);
        }
        Ok(())
    })?;
    server.resources_changed();
    Ok(format!("Imported {total} notes."))
}

/// One note.
#[mcp_resource("notes://{id}", mime_type = "text/markdown", list = list_notes)]
fn note(#[arg(complete = complete_id)] id: u32, store: State<Store>) -> Result<Option<String>> {
    let note = store.get(id)?;
    Ok(note.map(|note| format!("# {}\n\n{}", note.title, note.body)))
}

/// The cursor is the last id shown, so a note deleted meanwhile makes the list skip no other.
fn list_notes(cursor: Option<String>, store: State<Store>) -> Result<Page> {
    let after = cursor.map_or(Ok(0), |cursor| cursor.parse());
    let after = after.explain("That cursor is not from this list.")?;
    let mut titles = store.titles_after(after, PAGE_SIZE + 1)?;
    let next = (titles.len() > PAGE_SIZE).then(|| titles[PAGE_SIZE - 1].0.to_string());
    titles.truncate(PAGE_SIZE);
    let link = |(id, title)| ResourceLink::new(uri(id), title).mime_type("text/markdown");
    let resources = titles.into_iter().map(link).collect();
    Ok(Page { resources, next })
}

fn complete_id(typed: Partial, store: State<Store>) -> Result<Vec<String>> {
    store.ids_starting_with(&typed)
}

/// Hosts start a server in any directory, so the default does not depend on the current one.
fn database_path() -> Result<PathBuf> {
    let chosen = std::env::var_os(DATABASE).filter(|path| !path.is_empty());
    let default = || Some(std::env::home_dir()?.join("mcp-notes.db"));
    let path = chosen.map(PathBuf::from).or_else(default);
    path.explain(format!("There is no home directory: set {DATABASE}."))
}

fn notebook() -> Server {
    server!("notes")
        .description("A searchable notebook")
        .setting(Setting::new(DATABASE, "The SQLite file (default: ~/mcp-notes.db)"))
}

fn main() -> ExitCode {
    notebook().state_with(|| async { Store::open(&database_path()?) }).run()
}
