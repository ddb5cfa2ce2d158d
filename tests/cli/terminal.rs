//! What a person sees and types at a real terminal.

use std::fs::File;
use std::io::{Read, Write};

use rustix::fs::{Mode, OFlags};
use rustix::pty::{OpenptFlags, grantpt, openpt, ptsname, unlockpt};

use crate::home::{FIXTURE, Home, assert_has};

/// Whether the command succeeded, and all that it put on the screen.
fn at_terminal(home: &Home, arguments: &[&str], typed: &str) -> (bool, String) {
    let mut screen = File::from(openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY).unwrap());
    grantpt(&screen).and_then(|()| unlockpt(&screen)).unwrap();
    let path = ptsname(&screen, []).unwrap();
    let flags = OFlags::RDWR | OFlags::NOCTTY | OFlags::CLOEXEC;
    let end = || rustix::fs::open(&path, flags, Mode::empty()).unwrap();
    let mut program =
        home.command(FIXTURE, arguments).stdin(end()).stdout(end()).stderr(end()).spawn().unwrap();
    screen.write_all(typed.as_bytes()).unwrap();
    let mut shown = String::new();
    // Linux reports a terminal that has closed as an error.
    _ = screen.read_to_string(&mut shown);
    (program.wait().unwrap().success(), shown)
}

#[test]
fn a_confirmation_is_asked_and_obeyed() {
    for (typed, is_yes) in [("y\n", true), ("n\n", false), ("\x04", false)] {
        let home = Home::new();
        home.write("a\x1b[2J", "");
        let (succeeded, shown) = at_terminal(&home, &["call", "delete", "path=a\x1b[2J"], typed);
        assert_has(&shown, "[y/N] ");
        assert!(!shown.contains('\x1b'), "{shown:?}");
        assert_eq!((succeeded, home.names().is_empty()), (is_yes, is_yes));
    }
}

#[test]
fn a_form_is_filled_in() {
    let (succeeded, shown) = at_terminal(&Home::new(), &["call", "book"], "12\nmetric\n\n");
    assert!(succeeded, "{shown}");
    assert_has(&shown, "Which seat?");
    assert_has(&shown, r#"{"row":12,"units":"metric","note":null}"#);
}

#[test]
fn progress_is_redrawn_in_place_and_then_erased() {
    let (_, shown) = at_terminal(&Home::new(), &["call", "count"], "");
    assert_has(&shown, " 25% step 1\x1b[K\r[");
    assert!(shown.ends_with("step 4\x1b[K\r\x1b[Kcounted\r\n"), "{shown:?}");
}

#[test]
fn a_result_cannot_drive_the_terminal() {
    let (_, shown) = at_terminal(&Home::new(), &["call", "echo", "text=\x1b]0;title\x07"], "");
    assert_has(&shown, "\\u001b]0;title\\u0007");
}
