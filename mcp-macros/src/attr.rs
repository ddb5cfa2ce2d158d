//! Reads the options of the macros and of `#[arg]`.

use crate::errors::Errors;
use proc_macro2::{Ident, TokenStream, TokenTree};
use quote::ToTokens;
use std::collections::HashSet;
use std::time::Duration;
use syn::ext::IdentExt;
use syn::parse::{Parse, ParseStream, Parser};
use syn::punctuated::Punctuated;
use syn::{Expr, LitBool, LitStr, Path, Token, parenthesized};

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Kind {
    Tool,
    Resource,
    Prompt,
}

impl Kind {
    pub(crate) const ALL: [Self; 3] = [Self::Tool, Self::Resource, Self::Prompt];

    pub(crate) fn attribute(self) -> &'static str {
        ["mcp_tool", "mcp_resource", "mcp_prompt"][self as usize]
    }

    pub(crate) fn options(self) -> Vec<&'static str> {
        let own: &[_] = match self {
            Self::Tool => &[
                "read_only",
                "destructive",
                "idempotent",
                "open_world",
                "timeout",
                "allow_unknown",
                "task",
                "ui",
            ],
            Self::Resource => &["mime_type", "ttl", "list"],
            Self::Prompt => &[],
        };
        [&["name", "title", "description", "icon", "scopes", "expose_errors", "crate"], own]
            .concat()
    }

    pub(crate) fn argument_options(self) -> Vec<&'static str> {
        let own: &[_] = match self {
            Self::Tool => &["header"],
            Self::Resource => &["complete", "unchecked_path"],
            Self::Prompt => &["complete"],
        };
        [&["default", "rename", "range", "length", "pattern", "ask"], own].concat()
    }
}

/// An option's value. Which kind it is follows from the option's name.
pub(crate) enum Value {
    Bare,
    Flag(bool),
    Text(LitStr),
    /// A constant or a macro that gives a `&'static str`.
    Computed(Expr),
    Texts(Vec<LitStr>),
    Time(Duration),
    Code(Expr),
    Crate(Path),
    Bounds(Vec<(Ident, Expr)>),
}

#[derive(Default)]
pub(crate) struct Options(pub(crate) Vec<(Ident, Value)>);

impl Options {
    /// Reads each option alone, so that a mistake in one hides none in the next.
    pub(crate) fn read(
        &mut self,
        tokens: TokenStream,
        allowed: &[&str],
        owner: &str,
        errors: &mut Errors,
    ) {
        let all = |input: ParseStream<'_>| {
            while !input.is_empty() {
                if errors.keep(self.read_one(input, allowed, owner)).is_none() {
                    while !input.is_empty() && !input.peek(Token![,]) {
                        input.parse::<TokenTree>()?;
                    }
                }
                input.parse::<Option<Token![,]>>()?;
            }
            Ok(())
        };
        let result = all.parse2(tokens);
        errors.keep(result);
    }

    fn read_one(
        &mut self,
        input: ParseStream<'_>,
        allowed: &[&str],
        owner: &str,
    ) -> syn::Result<()> {
        let unknown = |at, what: &str| {
            syn::Error::new(at, format!("{what}; {owner} takes {}", allowed.join(", ")))
        };
        let key = input
            .call(Ident::parse_any)
            .map_err(|error| unknown(error.span(), "expected an option"))?;
        if !allowed.iter().any(|name| key == name) {
            if key == "description" {
                return Err(syn::Error::new(
                    key.span(),
                    "write the description as a `///` comment above it",
                ));
            }
            return Err(unknown(key.span(), &format!("unknown option `{key}`")));
        }
        if self.key(&key.to_string()).is_some() {
            return Err(syn::Error::new(key.span(), format!("`{key}` is given twice: remove one")));
        }
        let value = read_value(&key, input)?;
        if !input.is_empty() && !input.peek(Token![,]) {
            return Err(input.error(format!("expected a comma after the option `{key}`")));
        }
        self.0.push((key, value));
        Ok(())
    }

    pub(crate) fn key(&self, name: &str) -> Option<&Ident> {
        self.0.iter().map(|(key, _)| key).find(|key| *key == name)
    }

    pub(crate) fn get(&self, name: &str) -> Option<&Value> {
        self.0.iter().find(|(key, _)| key == name).map(|(_, value)| value)
    }

    pub(crate) fn text(&self, name: &str) -> Option<&LitStr> {
        if let Value::Text(text) = self.get(name)? { Some(text) } else { None }
    }

    /// The path of `mcp_runtime`.
    pub(crate) fn runtime(&self) -> TokenStream {
        if let Some(Value::Crate(path)) = self.get("crate") {
            path.to_token_stream()
        } else {
            quote::quote!(::mcp_runtime)
        }
    }
}

fn read_value(key: &Ident, input: ParseStream<'_>) -> syn::Result<Value> {
    let is_bare = input.is_empty() || input.peek(Token![,]);
    let at = if is_bare {
        key.span()
    } else {
        input
            .cursor()
            .token_tree()
            .filter(|(_, rest)| input.peek(Token![=]) && !rest.eof())
            .map_or(key.span(), |(_, rest)| rest.span())
    };
    let write = |example: &str| syn::Error::new(at, format!("write it as `{key}{example}`"));
    let name = key.to_string();
    Ok(match name.as_str() {
        "default" | "task" | "header" | "unchecked_path" | "input" | "output" if is_bare => {
            Value::Bare
        }
        "unchecked_path" | "input" | "output" => return Err(write("")),
        "expose_errors" | "read_only" | "destructive" | "idempotent" | "open_world"
        | "allow_unknown" => Value::Flag(
            is_bare || assigned::<LitBool>(input).ok_or_else(|| write(" = true"))?.value,
        ),
        "default" => Value::Code(assigned(input).ok_or_else(|| write(" = value"))?),
        "list" | "complete" => {
            let function = assigned(input).filter(|function| !matches!(function, Expr::Lit(_)));
            Value::Code(function.ok_or_else(|| write(" = function_name"))?)
        }
        "timeout" | "ttl" => {
            let time = assigned::<LitStr>(input)
                .and_then(|text| humantime::parse_duration(&text.value()).ok());
            Value::Time(
                time.filter(|time| name == "ttl" || !time.is_zero())
                    .ok_or_else(|| write(" = \"20s\"`, `\"500ms\"` or `\"2m\""))?,
            )
        }
        "crate" => {
            let path = if input.peek2(LitStr) {
                assigned::<LitStr>(input).and_then(|text| text.parse().ok())
            } else {
                assigned(input)
            };
            Value::Crate(path.ok_or_else(|| write(" = \"path::to::mcp_runtime\""))?)
        }
        "task" => {
            let is_known = |text: &LitStr| ["required", "optional"].contains(&&*text.value());
            Value::Text(
                assigned(input)
                    .filter(is_known)
                    .ok_or_else(|| write("` or `task = \"required\""))?,
            )
        }
        "name" | "title" | "description" | "icon" | "mime_type" | "ui" | "pattern"
            if !input.peek2(LitStr) =>
        {
            Value::Computed(assigned(input).filter(is_computed).ok_or_else(|| write(" = \"…\""))?)
        }
        "scopes" => Value::Texts(
            listed(input, <LitStr as Parse>::parse).ok_or_else(|| write("(\"notes:read\")"))?,
        ),
        "range" | "length" => {
            let bound = |input: ParseStream<'_>| {
                Ok((
                    input.parse::<Ident>()?,
                    input.parse::<Token![=]>().and_then(|_| input.parse())?,
                ))
            };
            let is_known = |(side, _): &(Ident, Expr)| {
                side == "min" || side == "max" || (side == "equal" && name == "length")
            };
            let bounds = listed(input, bound).filter(|bounds| {
                let sides: HashSet<_> = bounds.iter().map(|(side, _)| side).collect();
                sides.len() == bounds.len() && bounds.iter().all(is_known)
            });
            Value::Bounds(bounds.ok_or_else(|| write("(min = 1, max = 10)"))?)
        }
        _ => Value::Text(assigned(input).ok_or_else(|| write(" = \"…\""))?),
    })
}

/// A name in lower case is more likely a text without its quotes than a constant.
fn is_computed(text: &Expr) -> bool {
    match text {
        Expr::Group(group) => is_computed(&group.expr),
        Expr::Path(name) => name
            .path
            .segments
            .last()
            .is_some_and(|last| !last.ident.to_string().contains(char::is_lowercase)),
        _ => matches!(text, Expr::Macro(_)),
    }
}

fn assigned<T: Parse>(input: ParseStream<'_>) -> Option<T> {
    input.parse::<Token![=]>().and_then(|_| input.parse()).ok()
}

/// A list in parentheses that is not empty.
fn listed<T>(
    input: ParseStream<'_>,
    item: fn(ParseStream<'_>) -> syn::Result<T>,
) -> Option<Vec<T>> {
    let inside = |input: ParseStream<'_>| {
        let inside;
        parenthesized!(inside in input);
        inside.parse::<TokenStream>()
    };
    let items =
        |input: ParseStream<'_>| Punctuated::<T, Token![,]>::parse_terminated_with(input, item);
    Some(items.parse2(inside(input).ok()?).ok()?.into_iter().collect::<Vec<_>>())
        .filter(|items| !items.is_empty())
}
