//! Each file in `ui/` is one mistake, and its `.stderr` is all that the compiler says about it.
//! After changing a message, run with `TRYBUILD=overwrite` and read the difference.

use std::fs;

#[test]
fn each_mistake_gets_its_message() {
    trybuild::TestCases::new().compile_fail("tests/ui/*.rs");
}

#[test]
fn one_mistake_is_one_error() {
    let paths = fs::read_dir("tests/ui").unwrap().map(|it| it.unwrap().path());
    for case in paths.filter(|path| path.extension().is_some_and(|it| it == "rs")) {
        let said = fs::read_to_string(case.with_extension("stderr")).unwrap();
        let is_message = |line: &&str| line.starts_with("error") || line.starts_with("warning");
        let expected = if case.ends_with("three_mistakes.rs") { 3 } else { 1 };
        assert_eq!(said.lines().filter(is_message).count(), expected, "{case:?}");
    }
}
