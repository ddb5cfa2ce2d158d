//! A loopback stand-in for the three weather services.

use std::collections::HashMap;
use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;

use reqwest::Url;

pub const ALERTS: &str = "/alerts/active";
pub const POINTS: &str = "/points/38.58,-121.49";
pub const FORECAST: &str = "/gridpoints/STO/41,68/forecast";
pub const PLACES: &str = "/v1/search";
pub const CURRENT: &str = "/v1/forecast";

#[derive(Clone)]
pub enum Reply {
    Body(u16, String),
    Redirect(String),
    HangUp,
    Silence,
}

impl Reply {
    pub fn ok(body: impl ToString) -> Self {
        Self::Body(200, body.to_string())
    }
}

#[derive(Clone)]
pub struct Request {
    pub path: String,
    pub query: HashMap<String, String>,
    pub user_agent: Option<String>,
}

#[derive(Clone)]
pub struct Mock {
    pub url: String,
    scripted: Arc<Mutex<Vec<(String, Reply)>>>,
    requests: Arc<Mutex<Vec<Request>>>,
}

impl Mock {
    /// Serves the fixtures until told otherwise.
    pub fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let mock = Self {
            url: format!("http://{}", listener.local_addr().unwrap()),
            scripted: Arc::default(),
            requests: Arc::default(),
        };
        let serving = mock.clone();
        thread::spawn(move || {
            for stream in listener.incoming() {
                serving.answer(&stream.unwrap());
            }
        });
        mock
    }

    /// Sets the reply to one coming request for `path`.
    pub fn once(&self, path: &str, reply: Reply) {
        self.scripted.lock().unwrap().push((path.into(), reply));
    }

    /// The requests since this was last called.
    pub fn requests(&self) -> Vec<Request> {
        std::mem::take(&mut self.requests.lock().unwrap())
    }

    fn answer(&self, mut stream: &TcpStream) {
        let mut lines = BufReader::new(stream).lines().map_while(Result::ok);
        let head: Vec<_> = lines.by_ref().take_while(|line| !line.is_empty()).collect();
        let request = self.parse(&head);
        let reply = self.reply_to(&request.path);
        self.requests.lock().unwrap().push(request);
        let (status, header, body) = match reply {
            Reply::Body(status, body) => (status, String::new(), body),
            Reply::Redirect(to) => (301, format!("location: {to}\r\n"), String::new()),
            Reply::HangUp => return,
            Reply::Silence => return lines.for_each(drop),
        };
        // The server hangs up on a body that is too long.
        let _ = write!(stream, "HTTP/1.1 {status} \r\n{header}connection: close\r\n\r\n{body}");
    }

    fn parse(&self, head: &[String]) -> Request {
        let target = head[0].split(' ').nth(1).unwrap();
        let url = Url::parse(&format!("{}{target}", self.url)).unwrap();
        let user_agent = head.iter().find_map(|line| line.strip_prefix("user-agent: "));
        Request {
            path: url.path().into(),
            query: url.query_pairs().into_owned().collect(),
            user_agent: user_agent.map(String::from),
        }
    }

    fn reply_to(&self, path: &str) -> Reply {
        let mut scripted = self.scripted.lock().unwrap();
        if let Some(index) = scripted.iter().position(|(wanted, _)| wanted == path) {
            return scripted.remove(index).1;
        }
        match path {
            ALERTS => Reply::ok(include_str!("fixtures/alerts.json")),
            POINTS => Reply::ok(include_str!("fixtures/points.json")),
            FORECAST => Reply::ok(include_str!("fixtures/forecast.json")),
            PLACES => Reply::ok(include_str!("fixtures/places.json")),
            CURRENT => Reply::ok(include_str!("fixtures/current.json")),
            _ => Reply::Body(404, r#"{"title": "Not Found"}"#.into()),
        }
    }
}
