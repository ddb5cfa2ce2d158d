//! A server as a child process.

use std::ffi::OsString;
use std::fs::File;
use std::io::{Read, Seek};
use std::net::TcpStream;
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;

use crate::{Connection, Revision, system};

/// A server is killed after this long, so that a missing answer is an error and not a hang.
const LONGEST_LIFE: Duration = Duration::from_secs(120);

#[derive(Clone, Copy, PartialEq)]
pub enum Transport {
    Pipes,
    /// What Node gives a child for its standard streams.
    SocketPair,
    Http,
}

/// A command that can be started many times.
#[derive(Clone)]
pub struct Program {
    pub words: Vec<OsString>,
    pub env: Vec<(&'static str, String)>,
}

impl Program {
    /// The environment is emptied, so that `RUST_LOG` and the like change no figure.
    pub fn command(&self) -> Command {
        let mut command = Command::new(&self.words[0]);
        command.args(&self.words[1..]).env_clear();
        command.envs(std::env::var_os("PATH").map(|path| ("PATH", path)));
        command.envs(self.env.iter().cloned()).stdin(Stdio::null());
        command
    }
}

/// Stopped when dropped.
pub struct Process {
    child: Child,
    log: File,
    port: Option<u16>,
    streams: Option<(OwnedFd, OwnedFd)>,
    _watchdog: mpsc::Sender<()>,
}

impl Process {
    pub fn start(program: &Program, transport: Transport) -> Result<Self> {
        let mut command = program.command();
        let channel = || -> Result<(OwnedFd, OwnedFd)> {
            Ok(match transport {
                Transport::SocketPair => UnixStream::pair().map(|(a, b)| (a.into(), b.into()))?,
                _ => std::io::pipe().map(|(reader, writer)| (reader.into(), writer.into()))?,
            })
        };
        if transport == Transport::Http {
            let port = system::free_port()?;
            command.args(["--http", &port.to_string()]);
            return Self::listening(command, port);
        }
        let ((stdin, requests), (answers, stdout)) = (channel()?, channel()?);
        command.stdin(stdin).stdout(stdout);
        let mut process = Self::spawn(command)?;
        process.streams = Some((answers, requests));
        Ok(process)
    }

    /// Starts `command`, and waits until it listens on a loopback port.
    pub fn listening(mut command: Command, port: u16) -> Result<Self> {
        command.stdout(Stdio::null());
        let mut process = Self::spawn(command)?;
        process.port = Some(port);
        while TcpStream::connect(("127.0.0.1", port)).is_err() {
            let running = process.child.try_wait()?.is_none();
            ensure!(running, "the server did not start: {}", process.log());
            std::thread::sleep(Duration::from_millis(2));
        }
        Ok(process)
    }

    fn spawn(mut command: Command) -> Result<Self> {
        let log = tempfile::tempfile()?;
        let child = command.stderr(log.try_clone()?).spawn();
        let child = child.with_context(|| format!("cannot start {:?}", command.get_program()))?;
        let pid = Pid::from_raw(child.id().try_into()?);
        let (_watchdog, dropped) = mpsc::channel();
        std::thread::spawn(move || {
            if dropped.recv_timeout(LONGEST_LIFE) == Err(RecvTimeoutError::Timeout) {
                eprintln!("killing a server that is still needed after {LONGEST_LIFE:?}");
                _ = kill(pid, Signal::SIGKILL);
            }
        });
        Ok(Self { child, log, port: None, streams: None, _watchdog })
    }

    /// Opens a connection and shakes hands. A stdio server has only one to give.
    pub fn connect(&mut self, revision: Revision) -> Result<Connection> {
        let mut connection = match self.port {
            Some(port) => Connection::http(port, revision)?,
            None => {
                let (answers, requests) = self.streams.take().context("already connected")?;
                Connection::new(answers, requests, revision)
            }
        };
        if revision == Revision::V2025_11_25 {
            connection.initialize()?;
            connection.notify("notifications/initialized")?;
        }
        Ok(connection)
    }

    pub fn cpu(&self) -> Result<Duration> {
        system::cpu(self.child.id())
    }

    /// Resident bytes now.
    pub fn memory(&self) -> Result<f64> {
        system::memory(self.child.id(), "VmRSS")
    }

    /// The most resident bytes so far.
    pub fn peak_memory(&self) -> Result<f64> {
        system::memory(self.child.id(), "VmHWM")
    }

    /// Runs `work`, and adds the server's stderr to its error.
    pub fn with<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        work(self).map_err(|error| anyhow::anyhow!("{error:#}\n{:.2000}", self.log()))
    }

    fn log(&mut self) -> String {
        let mut text = String::new();
        _ = self.log.rewind().and_then(|()| self.log.read_to_string(&mut text));
        text
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        // SIGTERM lets a profiler write its file.
        if let Ok(None) = self.child.try_wait() {
            _ = kill(Pid::from_raw(self.child.id().cast_signed()), Signal::SIGTERM);
            _ = self.child.wait();
        }
    }
}
