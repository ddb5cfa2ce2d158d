//! A function that blocks its thread holds up nothing else.

use crate::fixture::Fixture;
use crate::wire::Socket;
use mcp_runtime::serde_json::json;

/// More than the server has event loops, so that each loop is tried.
const CONNECTIONS: u32 = 20;

#[test]
fn blocked_tools_delay_no_other_request() {
    let server = Fixture::start();
    let clients = server.both_eras();
    let mut blocked = Vec::new();
    for count in 1..=CONNECTIONS {
        blocked.push(clients[count as usize % 2].call("block", json!({})).begin());
        server.until("started", count);
    }
    (0..CONNECTIONS).for_each(|_| server.assert_serving());
    server.mark("go");
    for call in blocked {
        assert_eq!(call.response().text(), "unblocked");
    }
}

#[test]
fn blocking_calls_that_arrive_together_all_start() {
    let server = Fixture::start();
    let call = server.stateless().call("block", json!({})).bytes();
    let sockets: Vec<_> = (0..100).map(|_| Socket::open(server.port)).collect();
    let blocked: Vec<_> = sockets.into_iter().map(|socket| socket.write(&call)).collect();
    server.until("started", 100);
    server.mark("go");
    for call in blocked {
        assert_eq!(call.response().text(), "unblocked");
    }
}

/// The pauses straddle the watchdog's tick, so that takeovers race with calls that are just ending.
#[test]
fn every_call_gets_its_own_answer_while_the_loops_change_threads() {
    let server = &Fixture::start();
    std::thread::scope(|scope| {
        for seed in 0..8 {
            scope.spawn(move || {
                let mut random = fastrand::Rng::with_seed(seed);
                let (clients, mut socket) = (server.both_eras(), Socket::open(server.port));
                for number in 0..400 {
                    let text = format!("{seed}-{number}");
                    let micros =
                        if random.u8(..5) == 0 { random.u64(500..3500) } else { random.u64(..2) };
                    let tool = random.choice(["echo", "echo_async"]).unwrap();
                    let call = clients[random.usize(..2)]
                        .call(tool, json!({"text": text, "micros": micros}));
                    if random.u8(..20) == 0 {
                        drop(call.begin());
                    }
                    let response = socket.write(call.bytes()).response();
                    assert_eq!(response.text(), text);
                    socket = response.socket;
                }
            });
        }
    });
}
