//! A function's parameters and result, with the closure that calls it.

use super::body::Body;
use super::callback::{Callback, Completer, Erased, Partial};
use super::options::{Bound, to_value};
use super::parameter::{Input, Need, Source};
use super::returns::Shape;
use crate::ask::Question;
use crate::schema::{Constraints, ParameterSpec};
use serde_json::Value;
use std::borrow::Cow;

/// Decodes the arguments. `None` means that the input holds the reason why it could not.
type Prepare = Box<dyn Fn(&mut Input<'_>) -> Option<Body> + Send + Sync>;

/// What the macros learn from a function. The methods after [`parameter`](Self::parameter) apply to
/// the argument that was added last.
pub struct Signature {
    pub(crate) prepare: Prepare,
    pub(crate) shape: Shape,
    pub(crate) arguments: Vec<ParameterSpec>,
    pub(crate) needs: Vec<Need>,
    pub(crate) completers: Vec<(Cow<'static, str>, Completer)>,
    pub(crate) unchecked_paths: Vec<Cow<'static, str>>,
    pub(crate) fault: Option<String>,
}

impl Signature {
    /// A function with no parameters yet.
    pub fn new(shape: Shape, prepare: Prepare) -> Self {
        let (arguments, needs, completers, unchecked_paths) = Default::default();
        Self { prepare, shape, arguments, needs, completers, unchecked_paths, fault: None }
    }

    /// Adds a parameter.
    pub fn parameter(
        &mut self,
        name: &'static str,
        description: Option<&'static str>,
        source: Source,
    ) {
        self.add(name.into(), description.map(Into::into), source);
    }

    pub(crate) fn add(
        &mut self,
        name: Cow<'static, str>,
        description: Option<Cow<'static, str>>,
        source: Source,
    ) {
        match source {
            Source::Server(need) => self.needs.push(need),
            Source::Client(ty) => self.arguments.push(ParameterSpec {
                name,
                description,
                ty,
                constraints: Constraints::default(),
                has_default: false,
                default: None,
                header: None,
            }),
        }
    }

    /// Adds an `#[arg(ask)]` parameter.
    pub fn question<T>(&mut self, name: &str, question: Question<T>) {
        self.needs.push(Need::Questions);
        if let Err(why) = (question.form)() {
            self.fault =
                Some(format!("`{name}` cannot be asked: {why}; for a yes or no, take `Confirm`"));
        }
    }

    fn last(&mut self) -> &mut ParameterSpec {
        self.arguments.last_mut().expect("the macros put options only on arguments")
    }

    /// `default = …`
    pub fn default(&mut self, shown: Option<Value>) {
        (self.last().has_default, self.last().default) = (true, shown);
    }

    /// `range(min = …)`
    pub fn minimum(&mut self, bound: impl Bound) {
        self.last().constraints.minimum = Some(to_value(bound).unwrap_or_default());
    }

    /// `range(max = …)`
    pub fn maximum(&mut self, bound: impl Bound) {
        self.last().constraints.maximum = Some(to_value(bound).unwrap_or_default());
    }

    /// `length(min = …)`
    pub fn min_length(&mut self, length: usize) {
        self.last().constraints.min_length = Some(length as u64);
    }

    /// `length(max = …)`
    pub fn max_length(&mut self, length: usize) {
        self.last().constraints.max_length = Some(length as u64);
    }

    /// `pattern = …`
    pub fn pattern(&mut self, pattern: &'static str) {
        self.last().constraints.pattern = Some(pattern);
    }

    /// `header`
    pub fn header(&mut self, name: &'static str) {
        self.last().header = Some(name);
    }

    /// `unchecked_path`
    pub fn unchecked_path(&mut self) {
        let name = self.last().name.clone();
        self.unchecked_paths.push(name);
    }

    /// `complete = …`
    pub fn complete<M>(&mut self, function: impl Callback<Partial, Vec<String>, M>) {
        let name = self.last().name.clone();
        self.completers.push((name, Erased::new(function, &mut self.needs)));
    }
}
