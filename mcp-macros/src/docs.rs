//! Turns doc comments into a description.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{Attribute, Expr, ExprLit, Lit, Meta};

pub(crate) fn is_doc(attribute: &Attribute) -> bool {
    attribute.path().is_ident("doc")
}

/// An expression for the text, or `None` if there is none.
pub(crate) fn description(attributes: &[Attribute]) -> Option<TokenStream> {
    let parts: Vec<&Expr> = attributes
        .iter()
        .filter_map(|attribute| match &attribute.meta {
            Meta::NameValue(doc) if is_doc(attribute) => Some(&doc.value),
            _ => None,
        })
        .collect();
    let Some(texts) = parts.iter().map(|part| literal(part)).collect::<Option<Vec<_>>>() else {
        // Such as `#[doc = include_str!(…)]`, whose text only the compiler knows.
        return Some(quote!(::core::concat!(#(#parts, "\n"),*).trim_ascii()));
    };
    let text =
        unindent(&texts.iter().map(|text| without_stars(text)).collect::<Vec<_>>().join("\n"));
    (!text.is_empty()).then(|| quote!(#text))
}

fn literal(part: &Expr) -> Option<String> {
    match part {
        Expr::Lit(ExprLit { lit: Lit::Str(text), .. }) => Some(text.value()),
        _ => None,
    }
}

/// A `/** … */` comment often has a star before each line after the first.
fn without_stars(text: &str) -> String {
    let Some((first, rest)) = text.split_once('\n') else {
        return text.into();
    };
    let starred = rest.trim_end().lines().map(|line| line.trim_start().strip_prefix('*'));
    starred
        .collect::<Option<Vec<_>>>()
        .map_or_else(|| text.into(), |rest| format!("{first}\n{}", rest.join("\n")))
}

fn unindent(text: &str) -> String {
    let indent = |line: &str| line.len() - line.trim_start_matches([' ', '\t']).len();
    let common = text.lines().filter(|line| !line.trim().is_empty()).map(indent).min().unwrap_or(0);
    let lines: Vec<_> =
        text.lines().map(|line| line[common.min(indent(line))..].trim_end()).collect();
    lines.join("\n").trim().to_owned()
}
