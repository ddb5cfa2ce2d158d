//! A Redis of the test's own, on a socket in a temporary directory, with persistence on.

use std::process::{Child, Command, Stdio};

use tempfile::TempDir;

use crate::harness::eventually;

pub const PASSWORD: &str = "hunter2";

pub struct Redis {
    child: Child,
    directory: TempDir,
}

impl Redis {
    pub async fn start() -> Self {
        let directory = TempDir::new().unwrap();
        let redis = Self { child: Self::spawn(&directory), directory };
        redis.ready().await;
        redis
    }

    fn spawn(directory: &TempDir) -> Child {
        Command::new("redis-server")
            .args(["--port", "0", "--unixsocket", "socket", "--requirepass", PASSWORD])
            .args(["--appendonly", "yes", "--appendfsync", "no", "--save", ""])
            .current_dir(directory)
            .stdout(Stdio::null())
            .spawn()
            .expect("these tests need redis-server on the PATH")
    }

    async fn ready(&self) {
        eventually("Redis to answer", async || (self.ask(&["PING"]) == "PONG").then_some(())).await;
    }

    pub fn url(&self) -> String {
        format!("unix://{}/socket?pass={PASSWORD}", self.directory.path().display())
    }

    pub fn ask(&self, command: &[&str]) -> String {
        let output = Command::new("redis-cli")
            .args(["-s", "socket"])
            .args(command)
            .env("REDISCLI_AUTH", PASSWORD)
            .current_dir(&self.directory)
            .output()
            .expect("these tests need redis-cli on the PATH");
        String::from_utf8(output.stdout).unwrap().trim().to_owned()
    }

    pub fn kill(&mut self) {
        let _ = self.child.kill();
        self.child.wait().unwrap();
    }

    pub async fn revive(&mut self) {
        self.child = Self::spawn(&self.directory);
        self.ready().await;
    }

    pub fn process_id(&self) -> u32 {
        self.child.id()
    }
}

impl Drop for Redis {
    fn drop(&mut self) {
        self.kill();
    }
}
