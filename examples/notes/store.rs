//! The notes in SQLite. Its calls block, which is why the tools are plain functions, not `async`.

use std::path::Path;
use std::sync::{Mutex, MutexGuard, PoisonError};

use mcp_runtime::prelude::*;
use rusqlite::{Connection, OptionalExtension, Params, Row};

// AUTOINCREMENT never reuses an id, so an old link or confirmation cannot reach a newer note.
const SCHEMA: &str = "
    CREATE TABLE IF NOT EXISTS notes (
        id INTEGER PRIMARY KEY AUTOINCREMENT, title TEXT NOT NULL, body TEXT NOT NULL);
    CREATE VIRTUAL TABLE IF NOT EXISTS words USING fts5 (title, body);
    CREATE TRIGGER IF NOT EXISTS index_added AFTER INSERT ON notes BEGIN
        INSERT INTO words (rowid, title, body) VALUES (new.id, new.title, new.body);
    END;
    CREATE TRIGGER IF NOT EXISTS index_edited AFTER UPDATE ON notes BEGIN
        UPDATE words SET title = new.title, body = new.body WHERE rowid = new.id;
    END;
    CREATE TRIGGER IF NOT EXISTS index_deleted AFTER DELETE ON notes BEGIN
        DELETE FROM words WHERE rowid = old.id;
    END;";
const INSERT: &str = "INSERT INTO notes (title, body) VALUES (?, ?)";

/// A note's content.
#[mcp_type(input)]
pub struct Draft {
    #[schemars(length(min = 1, max = 200))]
    pub title: String,
    /// The text, in Markdown.
    pub body: String,
}

#[mcp_type(output)]
pub struct Hit {
    id: u32,
    title: String,
    /// The part of the text that matches best.
    excerpt: String,
}

pub struct Store(Mutex<Connection>);

impl Store {
    pub fn open(path: &Path) -> Result<Self> {
        let connection = Connection::open(path)
            .and_then(|connection| connection.execute_batch(SCHEMA).map(|()| connection))
            .map_err(|error| Error::new(format!("Cannot use {}: {error}", path.display())))?;
        Ok(Self(Mutex::new(connection)))
    }

    pub fn add(&self, title: &str, body: &str) -> Result<u32> {
        let id = self.connection().prepare(INSERT)?.insert((title, body))?;
        Ok(id.try_into()?)
    }

    /// Saves all the drafts or none. `saved` is told the count so far, and may stop the import.
    pub fn import(&self, drafts: &[Draft], saved: impl Fn(usize) -> Result<()>) -> Result<()> {
        let mut connection = self.connection();
        let transaction = connection.transaction()?;
        for (index, draft) in drafts.iter().enumerate() {
            transaction.execute(INSERT, (&draft.title, &draft.body))?;
            saved(index + 1)?;
        }
        Ok(transaction.commit()?)
    }

    /// Says whether there was such a note.
    pub fn edit(&self, id: u32, title: Option<&str>, body: Option<&str>) -> Result<bool> {
        let sql = "UPDATE notes SET title = ifnull(?, title), body = ifnull(?, body) WHERE id = ?";
        Ok(self.connection().execute(sql, (title, body, id))? > 0)
    }

    /// Says whether there was such a note.
    pub fn delete(&self, id: u32) -> Result<bool> {
        let sql = "DELETE FROM notes WHERE id = ?";
        Ok(self.connection().execute(sql, [id])? > 0)
    }

    pub fn get(&self, id: u32) -> Result<Option<Draft>> {
        let sql = "SELECT title, body FROM notes WHERE id = ?";
        let note = self
            .connection()
            .query_row(sql, [id], |row| Ok(Draft { title: row.get(0)?, body: row.get(1)? }));
        Ok(note.optional()?)
    }

    pub fn titles_after(&self, id: u32, limit: usize) -> Result<Vec<(u32, String)>> {
        let sql = "SELECT id, title FROM notes WHERE id > ? ORDER BY id LIMIT ?";
        self.rows(sql, (id, u32::try_from(limit)?), |row| row.try_into())
    }

    pub fn ids_starting_with(&self, digits: &str) -> Result<Vec<String>> {
        let sql = "SELECT CAST(id AS TEXT) FROM notes WHERE instr(id, ?) = 1 ORDER BY id LIMIT 100";
        self.rows(sql, [digits], |row| row.get(0))
    }

    pub fn search(&self, query: &str, limit: u8) -> Result<Vec<Hit>> {
        // Each word is quoted, so that nothing in it is read as FTS5's query syntax.
        let words: Vec<_> = query
            .split(|letter: char| letter.is_whitespace() || letter.is_control() || letter == '"')
            .map(|word| format!("\"{word}\"*"))
            .collect();
        let sql = "SELECT rowid, title, snippet(words, 1, '', '', '…', 24) FROM words
            WHERE words MATCH ? ORDER BY rank LIMIT ?";
        self.rows(sql, (words.join(" "), limit), |row| {
            let (id, title, excerpt) = row.try_into()?;
            Ok(Hit { id, title, excerpt })
        })
    }

    fn rows<T>(
        &self,
        sql: &str,
        parameters: impl Params,
        read: impl FnMut(&Row<'_>) -> rusqlite::Result<T>,
    ) -> Result<Vec<T>> {
        let connection = self.connection();
        let mut statement = connection.prepare(sql)?;
        let rows = statement.query_map(parameters, read)?;
        Ok(rows.collect::<rusqlite::Result<_>>()?)
    }

    /// A panic rolls its transaction back, so the connection is sound even after one.
    fn connection(&self) -> MutexGuard<'_, Connection> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
