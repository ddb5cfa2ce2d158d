//! Just enough of an HTTP client, which sends exactly what a test says and can stop anywhere.

use mcp_runtime::serde_json::{self, Value};
use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::time::{Duration, Instant};

/// Only there to turn a hang into a failure.
pub const PATIENCE: Duration = Duration::from_secs(90);

#[derive(Clone)]
pub struct Request {
    port: u16,
    method: String,
    path: String,
    headers: Vec<(String, String)>,
    pub body: Vec<u8>,
}

impl Request {
    pub fn new(port: u16, method: &str, path: &str) -> Self {
        let headers = vec![("host".into(), format!("127.0.0.1:{port}"))];
        Self { port, method: method.into(), path: path.into(), headers, body: Vec::new() }
    }

    pub fn at(self, path: &str) -> Self {
        Self { path: path.into(), ..self }
    }

    pub fn with(self, name: &str, value: &str) -> Self {
        self.without(name).and(name, value)
    }

    /// Adds a header even if it is there already.
    pub fn and(mut self, name: &str, value: &str) -> Self {
        self.headers.push((name.into(), value.into()));
        self
    }

    pub fn without(mut self, name: &str) -> Self {
        self.headers.retain(|(held, _)| !held.eq_ignore_ascii_case(name));
        self
    }

    pub fn body(self, body: impl Into<Vec<u8>>) -> Self {
        let body = body.into();
        let length = body.len().to_string();
        Self { body, ..self }.with("content-length", &length)
    }

    pub fn head(&self) -> String {
        let headers: String =
            self.headers.iter().map(|(name, value)| format!("{name}: {value}\r\n")).collect();
        format!("{} {} HTTP/1.1\r\n{headers}\r\n", self.method, self.path)
    }

    pub fn bytes(&self) -> Vec<u8> {
        [self.head().as_bytes(), &self.body].concat()
    }

    /// Sends it on a new connection, and does not wait.
    pub fn begin(&self) -> Socket {
        Socket::open(self.port).write(self.bytes())
    }

    pub fn send(&self) -> Response {
        self.begin().response()
    }
}

pub struct Socket(BufReader<TcpStream>);

impl Socket {
    pub fn open(port: u16) -> Self {
        let stream = TcpStream::connect(("127.0.0.1", port)).unwrap();
        stream.set_nodelay(true).unwrap();
        stream.set_read_timeout(Some(PATIENCE)).unwrap();
        stream.set_write_timeout(Some(PATIENCE)).unwrap();
        Self(BufReader::new(stream))
    }

    pub fn write(mut self, bytes: impl AsRef<[u8]>) -> Self {
        self.0.get_mut().write_all(bytes.as_ref()).unwrap();
        self
    }

    pub fn line(&mut self) -> String {
        let mut line = String::new();
        assert_ne!(self.0.read_line(&mut line).unwrap(), 0, "the server hung up");
        line.trim_end().to_owned()
    }

    fn text(&mut self, length: usize) -> String {
        let mut bytes = vec![0; length];
        self.0.read_exact(&mut bytes).unwrap();
        String::from_utf8(bytes).unwrap()
    }

    /// Waits until the server hangs up, and returns what it sent first.
    pub fn rest(mut self) -> String {
        let mut rest = String::new();
        self.0.read_to_string(&mut rest).unwrap();
        rest
    }

    /// Reads a response's head, and its body unless that is a stream.
    pub fn response(mut self) -> Response {
        let status = self.line().split(' ').nth(1).unwrap().parse().unwrap();
        let headers: BTreeMap<_, _> = std::iter::repeat_with(|| self.line())
            .map_while(|line| {
                line.split_once(": ").map(|(name, value)| (name.to_owned(), value.to_owned()))
            })
            .collect();
        let body =
            self.text(headers.get("content-length").map_or(0, |length| length.parse().unwrap()));
        Response { status, headers, body, socket: self }
    }
}

pub struct Response {
    pub status: u16,
    headers: BTreeMap<String, String>,
    /// Of a stream, what has come and has not yet been taken.
    pub body: String,
    pub socket: Socket,
}

/// The fields of a server-sent event. A comment is the field with no name.
pub type Event = BTreeMap<String, String>;

impl Response {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name).map(String::as_str)
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        assert_eq!(self.header("content-type"), Some("application/json"), "status {}", self.status);
        serde_json::from_str(&self.body).unwrap()
    }

    /// The text of a tool's successful result, sent as JSON.
    #[track_caller]
    pub fn text(&self) -> String {
        assert_eq!(self.status, 200, "{}", self.body);
        text_of(&self.json())
    }

    /// The status, and the code of the JSON-RPC error.
    #[track_caller]
    pub fn refusal(&self) -> (u16, i64) {
        (self.status, self.json()["error"]["code"].as_i64().expect(&self.body))
    }

    /// The next event, or `None` if the stream has ended properly.
    #[track_caller]
    pub fn event(&mut self) -> Option<Event> {
        assert_eq!(
            (self.status, self.header("content-type")),
            (200, Some("text/event-stream")),
            "{}",
            self.body
        );
        while !self.body.contains("\n\n") {
            let length = usize::from_str_radix(&self.socket.line(), 16).unwrap();
            self.body += &self.socket.text(length);
            self.socket.line();
            if length == 0 {
                assert_eq!(self.body, "");
                return None;
            }
        }
        let rest = self.body.split_off(self.body.find("\n\n").unwrap() + 2);
        let event = std::mem::replace(&mut self.body, rest);
        let fields = event.lines().filter_map(|line| line.split_once(':'));
        Some(fields.map(|(name, value)| (name.into(), value.trim().into())).collect())
    }

    /// The next event that holds a message, with that message.
    #[track_caller]
    pub fn next_with_event(&mut self) -> Option<(Value, Event)> {
        let started = Instant::now();
        loop {
            let event = self.event()?;
            if let Some(data) = event.get("data").filter(|data| !data.is_empty()) {
                return Some((serde_json::from_str(data).unwrap(), event));
            }
            assert!(started.elapsed() < PATIENCE, "only comments came");
        }
    }

    #[track_caller]
    pub fn message(&mut self) -> Value {
        self.next_with_event().expect("the stream goes on").0
    }

    /// Every message up to the end of the stream.
    pub fn messages(&mut self) -> Vec<Value> {
        std::iter::from_fn(|| Some(self.next_with_event()?.0)).collect()
    }
}

#[track_caller]
pub fn text_of(response: &Value) -> String {
    let result = &response["result"];
    assert!(result["content"].is_array() && result["isError"] != true, "{response}");
    result["content"][0]["text"].as_str().unwrap_or_default().to_owned()
}
