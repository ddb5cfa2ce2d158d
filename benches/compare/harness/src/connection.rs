//! A blocking MCP client that costs far less than any server that it measures.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::os::fd::OwnedFd;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

#[derive(Clone, Copy, PartialEq)]
pub enum Revision {
    V2025_11_25,
    V2026_07_28,
}

impl Revision {
    fn name(self) -> &'static str {
        match self {
            Self::V2025_11_25 => "2025-11-25",
            Self::V2026_07_28 => "2026-07-28",
        }
    }
}

/// A request that is serialised once and sent many times.
pub struct Request {
    headers: String,
    /// All that follows the id.
    tail: String,
}

pub struct Connection {
    /// What the client says that it can do.
    pub capabilities: Value,
    revision: Revision,
    reader: BufReader<File>,
    writer: File,
    unsent: Vec<u8>,
    message: Vec<u8>,
    last_id: u64,
    http: Option<Http>,
}

#[derive(Default)]
struct Http {
    port: u16,
    /// The request line, and the headers that every request has.
    head: String,
    authorization: String,
    in_stream: bool,
    events: VecDeque<u8>,
}

impl Connection {
    pub(crate) fn new(answers: OwnedFd, requests: OwnedFd, revision: Revision) -> Self {
        Self {
            capabilities: json!({}),
            revision,
            reader: BufReader::with_capacity(1 << 16, answers.into()),
            writer: requests.into(),
            unsent: Vec::new(),
            message: Vec::new(),
            last_id: 0,
            http: None,
        }
    }

    pub(crate) fn http(port: u16, revision: Revision) -> Result<Self> {
        let socket = TcpStream::connect(("127.0.0.1", port))?;
        socket.set_nodelay(true)?;
        let head = format!(
            "POST /mcp HTTP/1.1\r\nhost: 127.0.0.1:{port}\r\ncontent-type: application/json\r\n\
             accept: application/json, text/event-stream\r\nmcp-protocol-version: {}\r\n",
            revision.name()
        );
        Ok(Self {
            http: Some(Http { port, head, ..Http::default() }),
            ..Self::new(socket.try_clone()?.into(), socket.into(), revision)
        })
    }

    /// Sends `token` with the HTTP requests that follow.
    pub fn authorize(&mut self, token: &str) {
        if let Some(http) = &mut self.http {
            http.authorization = format!("authorization: Bearer {token}\r\n");
        }
    }

    /// Starts a new session, leaving any earlier one open.
    pub fn initialize(&mut self) -> Result<()> {
        if let Some(http) = &mut self.http
            && let Some(session) = http.head.find("mcp-session-id")
        {
            http.head.truncate(session);
        }
        let version = self.revision.name();
        let params = json!({
            "protocolVersion": version,
            "capabilities": { "elicitation": { "form": {} } },
            "clientInfo": client_info(),
        });
        let result = self.request("initialize", params)?;
        ensure!(result["protocolVersion"] == version, crate::wrong(&result));
        Ok(())
    }

    pub fn prepare(&self, method: &str, mut params: Value) -> Request {
        let mut headers = String::new();
        if self.revision == Revision::V2026_07_28 {
            let meta = &mut params["_meta"];
            meta["io.modelcontextprotocol/protocolVersion"] = self.revision.name().into();
            meta["io.modelcontextprotocol/clientInfo"] = client_info();
            meta["io.modelcontextprotocol/clientCapabilities"] = self.capabilities.clone();
            headers = format!("mcp-method: {method}\r\n");
            if let Some(name) =
                ["name", "uri", "taskId"].iter().find_map(|key| params[key].as_str())
            {
                headers += &format!("mcp-name: {name}\r\n");
            }
        }
        let tail = format!(r#","method":"{method}","params":{params}}}"#);
        Request { headers, tail }
    }

    /// Sends a request and returns its id. On stdio the write waits for the next read that would
    /// block, or for [`Self::flush`], so that a window of requests goes in one system call.
    pub fn send(&mut self, request: &Request) -> Result<u64> {
        self.last_id += 1;
        let mut digits = itoa::Buffer::new();
        let body = [r#"{"jsonrpc":"2.0","id":"#, digits.format(self.last_id), &request.tail];
        self.write(&request.headers, &body)?;
        Ok(self.last_id)
    }

    /// Sends a request and waits for its result, accepting any question with an empty form.
    pub fn request(&mut self, method: &str, params: Value) -> Result<Value> {
        let id = self.send(&self.prepare(method, params))?;
        loop {
            let mut message = self.receive_json()?;
            if message["method"] == "elicitation/create" {
                let result = json!({ "action": "accept", "content": {} });
                self.reply(json!({ "jsonrpc": "2.0", "id": message["id"], "result": result }))?;
            } else if message["method"].is_null() {
                let right = message["id"] == id && message["result"].is_object();
                ensure!(right, crate::wrong(&message));
                return Ok(message["result"].take());
            }
        }
    }

    pub(crate) fn notify(&mut self, method: &str) -> Result<()> {
        self.post(json!({ "jsonrpc": "2.0", "method": method }))
    }

    /// Over HTTP the question holds this connection, so its answer takes another.
    fn reply(&mut self, message: Value) -> Result<()> {
        let Some(http) = &self.http else {
            return self.post(message);
        };
        let mut other = Self::http(http.port, self.revision)?;
        other.http = Some(Http { head: http.head.clone(), ..Http::default() });
        other.post(message)
    }

    /// Sends a message that has no answer.
    fn post(&mut self, message: Value) -> Result<()> {
        self.write("", &[&message.to_string()])?;
        if self.http.is_some() {
            ensure!(self.receive()?.is_empty(), "{message} was not accepted");
        }
        Ok(())
    }

    fn write(&mut self, headers: &str, body: &[&str]) -> Result<()> {
        let mut push =
            |parts: &[&str]| parts.iter().for_each(|part| self.unsent.extend(part.as_bytes()));
        let Some(http) = &self.http else {
            push(body);
            push(&["\n"]);
            return Ok(());
        };
        let length: usize = body.iter().map(|part| part.len()).sum();
        push(&[&http.head, &http.authorization, headers]);
        push(&["content-length: ", itoa::Buffer::new().format(length), "\r\n\r\n"]);
        push(body);
        self.flush()
    }

    pub fn flush(&mut self) -> Result<()> {
        self.writer.write_all(&self.unsent)?;
        self.unsent.clear();
        Ok(())
    }

    pub fn receive_json(&mut self) -> Result<Value> {
        let message = self.receive()?;
        serde_json::from_slice(message)
            .with_context(|| format!("not JSON: {:.600}", String::from_utf8_lossy(message)))
    }

    /// The next message: a line, a response's body, or an event of a stream.
    pub fn receive(&mut self) -> Result<&[u8]> {
        if let Some(http) = &mut self.http {
            http.receive(&mut self.reader, &mut self.message)?;
        } else {
            if !self.reader.buffer().ends_with(b"\n") {
                self.flush()?;
            }
            read_line(&mut self.reader, &mut self.message)?;
        }
        Ok(&self.message)
    }
}

impl Http {
    fn receive(&mut self, reader: &mut BufReader<File>, message: &mut Vec<u8>) -> Result<()> {
        loop {
            if self.events.contains(&b'\n') {
                read_line(&mut self.events, message)?;
                if message.starts_with(b"data:") && message.contains(&b'{') {
                    message.drain(.."data:".len());
                    return Ok(());
                }
            } else if self.in_stream {
                let size = u64::from_str_radix(read_text(reader, message)?, 16)?;
                std::io::copy(&mut reader.take(size), &mut self.events)?;
                read_line(reader, message)?;
                self.in_stream = size > 0;
            } else {
                let length = self.read_head(reader, message)?;
                if !self.in_stream {
                    message.resize(length, 0);
                    return Ok(reader.read_exact(message)?);
                }
            }
        }
    }

    /// Returns the length of the body.
    fn read_head(&mut self, reader: &mut BufReader<File>, line: &mut Vec<u8>) -> Result<usize> {
        read_line(reader, line)?;
        let mut length = 0;
        // Every server here is hyper, which writes names in lower case.
        while let Some((name, value)) = read_text(reader, line)?.split_once(':') {
            match name {
                "content-length" => length = value.trim().parse()?,
                "transfer-encoding" => self.in_stream = true,
                "mcp-session-id" if !self.head.contains(name) => {
                    self.head += &format!("{name}:{value}\r\n")
                }
                _ => {}
            }
        }
        Ok(length)
    }
}

fn read_line(reader: &mut impl BufRead, line: &mut Vec<u8>) -> Result<()> {
    line.clear();
    reader.read_until(b'\n', line)?;
    ensure!(line.ends_with(b"\n"), "the server closed the connection");
    Ok(())
}

fn read_text<'a>(reader: &mut impl BufRead, line: &'a mut Vec<u8>) -> Result<&'a str> {
    read_line(reader, line)?;
    Ok(str::from_utf8(line.trim_ascii_end())?)
}

fn client_info() -> Value {
    json!({ "name": "compare", "version": "1" })
}
