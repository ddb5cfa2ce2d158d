//! What must be read from a type's spelling: whether the function borrows it.

use proc_macro2::{Group, Ident, TokenStream, TokenTree};
use quote::{ToTokens, quote_spanned};
use syn::spanned::Spanned;
use syn::{GenericArgument, PathArguments, Type};

/// How a decoded value is handed to the function. It is always decoded as an owned value, because
/// text with an escape in it cannot be borrowed from the message.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Passing {
    Moved,
    Lent,
    /// `Option<&T>`.
    OptionLent,
    /// `Option<&str>` and the like.
    OptionDereferenced,
}

pub(crate) fn ungrouped(ty: &Type) -> &Type {
    match ty {
        Type::Group(group) => ungrouped(&group.elem),
        Type::Paren(paren) => ungrouped(&paren.elem),
        _ => ty,
    }
}

/// The type to decode, and how to pass it.
pub(crate) fn owned(ty: &Type) -> (TokenStream, Passing) {
    if let Type::Reference(reference) = ungrouped(ty) {
        let referent = ungrouped(&reference.elem);
        return (
            owner_of_unsized(referent).unwrap_or_else(|| elided(referent)),
            Passing::Lent,
        );
    }
    let Some(Type::Reference(reference)) = inside_option(ty).map(ungrouped) else {
        return (elided(ty), Passing::Moved);
    };
    let (inner, passing) = match owner_of_unsized(ungrouped(&reference.elem)) {
        Some(owner) => (owner, Passing::OptionDereferenced),
        None => (elided(&reference.elem), Passing::OptionLent),
    };
    (
        quote_spanned!(ty.span()=> ::core::option::Option<#inner>),
        passing,
    )
}

fn owner_of_unsized(ty: &Type) -> Option<TokenStream> {
    match ty {
        Type::Slice(slice) => {
            let item = elided(&slice.elem);
            Some(quote_spanned!(ty.span()=> ::std::vec::Vec<#item>))
        }
        Type::Path(path) if path.path.segments.last()?.ident == "str" => {
            Some(quote_spanned!(ty.span()=> ::std::string::String))
        }
        Type::Path(path) if path.path.segments.last()?.ident == "Path" => {
            Some(quote_spanned!(ty.span()=> ::std::path::PathBuf))
        }
        _ => None,
    }
}

fn inside_option(ty: &Type) -> Option<&Type> {
    let Type::Path(path) = ungrouped(ty) else {
        return None;
    };
    let last = path
        .path
        .segments
        .last()
        .filter(|last| last.ident == "Option")?;
    let PathArguments::AngleBracketed(arguments) = &last.arguments else {
        return None;
    };
    if let GenericArgument::Type(inner) = arguments.args.first()? {
        Some(inner)
    } else {
        None
    }
}

/// With the function's own lifetimes as `'_`, so that the type can be named outside it.
pub(crate) fn elided(ty: impl ToTokens) -> TokenStream {
    let mut follows_quote = false;
    let elide = |token| {
        let is_lifetime = std::mem::replace(
            &mut follows_quote,
            matches!(&token, TokenTree::Punct(it) if it.as_char() == '\''),
        );
        match token {
            TokenTree::Ident(name) if is_lifetime && name != "static" => {
                Ident::new("_", name.span()).into()
            }
            TokenTree::Group(group) => {
                let mut copy = Group::new(group.delimiter(), elided(group.stream()));
                copy.set_span(group.span());
                copy.into()
            }
            token => token,
        }
    };
    ty.into_token_stream()
        .into_iter()
        .map::<TokenTree, _>(elide)
        .collect()
}

/// The first token, at any depth, that reads `text`.
pub(crate) fn find(tokens: impl ToTokens, text: &str) -> Option<TokenTree> {
    tokens
        .into_token_stream()
        .into_iter()
        .find_map(|token| match token {
            TokenTree::Group(group) => find(group.stream(), text),
            token => (token.to_string() == text).then_some(token),
        })
}
