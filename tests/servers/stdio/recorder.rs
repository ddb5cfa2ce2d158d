//! A user's own subscriber: it prints each event, and each span as it closes, as a line of JSON.

use mcp_runtime::serde_json::{Map, Value};
use mcp_runtime::tracing::field::{Field, Visit};
use mcp_runtime::tracing::span::{Attributes, Id, Record};
use mcp_runtime::tracing::{Event, Metadata, Subscriber};
use std::sync::Mutex;

/// The fields of each span, and the number of handles on it.
#[derive(Default)]
pub struct Recorder(Mutex<Vec<(Fields, usize)>>);

#[derive(Default)]
struct Fields(Map<String, Value>);

impl Fields {
    fn print(&self, kind: &str) {
        let line = format!("{kind} {}", Value::Object(self.0.clone()));
        eprintln!("{line}");
    }
}

impl Visit for Fields {
    fn record_str(&mut self, field: &Field, value: &str) {
        self.0.insert(field.name().into(), value.into());
    }

    fn record_i64(&mut self, field: &Field, value: i64) {
        self.0.insert(field.name().into(), value.into());
    }

    fn record_debug(&mut self, field: &Field, value: &dyn std::fmt::Debug) {
        self.record_str(field, &format!("{value:?}"));
    }
}

impl Recorder {
    fn edit<T>(&self, id: &Id, edit: impl FnOnce(&mut (Fields, usize)) -> T) -> T {
        edit(&mut self.0.lock().unwrap()[id.into_u64() as usize - 1])
    }
}

impl Subscriber for Recorder {
    fn enabled(&self, _: &Metadata<'_>) -> bool {
        true
    }

    fn new_span(&self, span: &Attributes<'_>) -> Id {
        let (mut fields, mut spans) = (Fields::default(), self.0.lock().unwrap());
        span.record(&mut fields);
        spans.push((fields, 1));
        Id::from_u64(spans.len() as u64)
    }

    fn record(&self, id: &Id, values: &Record<'_>) {
        self.edit(id, |(fields, _)| values.record(fields));
    }

    fn event(&self, event: &Event<'_>) {
        let mut fields = Fields::default();
        event.record(&mut fields);
        fields.print("event");
    }

    fn clone_span(&self, id: &Id) -> Id {
        self.edit(id, |(_, handles)| *handles += 1);
        id.clone()
    }

    fn try_close(&self, id: Id) -> bool {
        self.edit(&id, |(fields, handles)| {
            *handles -= 1;
            if *handles == 0 {
                fields.print("span");
            }
            *handles == 0
        })
    }

    fn record_follows_from(&self, _: &Id, _: &Id) {}
    fn enter(&self, _: &Id) {}
    fn exit(&self, _: &Id) {}
}
