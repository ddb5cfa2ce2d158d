//! A stdio server as a child process.

use mcp_runtime::serde_json::{self, Value, json};
use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStdin, Command, ExitStatus, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

/// Only there to turn a hang into a failure.
const PATIENCE: Duration = Duration::from_secs(60);

/// It is killed when dropped.
pub struct Process {
    child: Child,
    stdin: Option<ChildStdin>,
    lines: Receiver<String>,
    stderr: Option<JoinHandle<String>>,
    next_id: u64,
}

impl Process {
    /// Starts `command` with all three streams piped.
    pub fn spawn(command: &mut Command) -> Self {
        let mut child = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        let (stdout, mut stderr) = (child.stdout.take().unwrap(), child.stderr.take().unwrap());
        let (sender, lines) = channel();
        thread::spawn(move || {
            BufReader::new(stdout)
                .lines()
                .map_while(Result::ok)
                .try_for_each(|line| sender.send(line))
        });
        let stderr = thread::spawn(move || {
            let mut bytes = Vec::new();
            stderr.read_to_end(&mut bytes).unwrap();
            String::from_utf8_lossy(&bytes).into_owned()
        });
        Self { stdin: child.stdin.take(), child, lines, stderr: Some(stderr), next_id: 1_000_000 }
    }

    /// The process id.
    pub fn id(&self) -> u32 {
        self.child.id()
    }

    /// Writes bytes as they are.
    pub fn write(&mut self, bytes: impl AsRef<[u8]>) {
        self.stdin.as_mut().unwrap().write_all(bytes.as_ref()).unwrap();
    }

    /// Writes one message.
    pub fn send(&mut self, message: Value) {
        self.write(format!("{message}\n"));
    }

    /// The next line of stdout.
    pub fn receive_line(&mut self) -> String {
        self.lines.recv_timeout(PATIENCE).expect("the server sends another line")
    }

    /// The next message.
    pub fn receive(&mut self) -> Value {
        serde_json::from_str(&self.receive_line()).unwrap()
    }

    /// Sends a request, and returns the whole response, which must be the next message.
    pub fn request(&mut self, method: &str, params: Value) -> Value {
        self.next_id += 1;
        self.send(
            json!({"jsonrpc": "2.0", "id": self.next_id, "method": method, "params": params}),
        );
        let response = self.receive();
        assert_eq!(response["id"], self.next_id, "{response}");
        response
    }

    /// Makes the handshake, and returns its result.
    pub fn initialize(&mut self, revision: &str, capabilities: Value) -> Value {
        let info = json!({"name": "test", "version": "1"});
        let params =
            json!({"protocolVersion": revision, "capabilities": capabilities, "clientInfo": info});
        let result = self.request("initialize", params)["result"].take();
        self.send(json!({"jsonrpc": "2.0", "method": "notifications/initialized"}));
        result
    }

    /// Calls a tool, and returns its result.
    pub fn call(&mut self, name: &str, arguments: Value) -> Value {
        let mut response =
            self.request("tools/call", json!({"name": name, "arguments": arguments}));
        assert!(response["error"].is_null(), "{response}");
        response["result"].take()
    }

    /// Closes stdin.
    pub fn close_stdin(&mut self) {
        self.stdin = None;
    }

    /// Waits for the exit. Returns its status, the messages not yet received, and all of stderr.
    pub fn wait(mut self) -> (ExitStatus, Vec<Value>, String) {
        let started = Instant::now();
        while self.child.try_wait().unwrap().is_none() {
            assert!(started.elapsed() < PATIENCE, "the server did not exit");
            thread::sleep(Duration::from_millis(5));
        }
        let messages = self.lines.iter().map(|line| serde_json::from_str(&line).unwrap()).collect();
        (self.child.wait().unwrap(), messages, self.stderr.take().unwrap().join().unwrap())
    }

    /// Closes stdin, and [waits](Self::wait).
    pub fn finish(mut self) -> (ExitStatus, Vec<Value>, String) {
        self.close_stdin();
        self.wait()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}
