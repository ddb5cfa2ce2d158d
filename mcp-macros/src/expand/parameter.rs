//! The code for one parameter, in each of the places where it appears.

use crate::attr::{Kind, Value};
use crate::model::{Function, Parameter};
use crate::types::Passing;
use proc_macro2::{Ident, Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Expr, ExprLit, Lit};

pub(super) struct Code {
    /// Before the closure: finds out what kind of parameter it is.
    pub(super) probe: TokenStream,
    /// In the closure: an `Option` of the value. `None` for a question.
    pub(super) take: Option<TokenStream>,
    /// Before the body: puts the question.
    pub(super) ask: Option<TokenStream>,
    pub(super) binding: Ident,
    /// As the function's argument.
    pub(super) pass: TokenStream,
    /// After the closure: adds it to `__signature`.
    pub(super) describe: TokenStream,
}

pub(super) fn code(function: &Function, index: usize, parameter: &Parameter) -> Code {
    let (at, owned) = (parameter.ty.span(), &parameter.owned);
    // The author's own name, so that a question's text can use it.
    let binding = parameter
        .ident
        .clone()
        .unwrap_or_else(|| format_ident!("__value{index}"));
    let name = parameter.name().unwrap_or_else(|| "confirm".into());
    let pass = match parameter.passing {
        Passing::Moved => quote!(#binding),
        Passing::Lent => quote_spanned!(at=> &#binding),
        Passing::OptionLent => quote_spanned!(at=> #binding.as_ref()),
        Passing::OptionDereferenced => quote_spanned!(at=> #binding.as_deref()),
    };
    let slot = format_ident!("__slot{index}");
    if let Some(question) = parameter.question() {
        return Code {
            probe: quote_spanned!(at=> let #slot = __p::Question::<#owned>::of();),
            take: None,
            ask: Some(
                quote!(let #binding = #slot.put(&__ask, #name, ::std::format!(#question)).await?;),
            ),
            describe: quote!(__signature.question(#name, #slot);),
            binding,
            pass,
        };
    }

    let is_unlisted = function.kind == Kind::Resource && !function.has_variable(&name);
    let flavour = if function.is_async {
        quote!(__p::AsyncFn)
    } else {
        quote!(__p::SyncFn)
    };
    let flavour: TokenStream = flavour
        .into_iter()
        .map(|mut token| {
            token.set_span(at);
            token
        })
        .collect();
    let found = match (
        is_unlisted,
        function.kind == Kind::Resource || !parameter.options.0.is_empty(),
    ) {
        (true, _) if parameter.options.0.is_empty() => {
            quote_spanned!(at=> (&&&__p::Probe::<#owned>::NEW).unlisted::<#flavour>())
        }
        (true, _) => quote_spanned!(at=> <#owned as __p::InUri>::slot()),
        (false, true) => quote_spanned!(at=> <#owned as __p::Argument>::slot()),
        (false, false) => quote_spanned!(at=> (&&&__p::Probe::<#owned>::NEW).slot::<#flavour>()),
    };
    let mut probe = quote!(let #slot = #found;);
    let mut take = quote!((#slot.take)(__input));
    let description = parameter.description.as_ref().map_or(
        quote!(::core::option::Option::None),
        |text| quote!(::core::option::Option::Some(#text)),
    );
    let mut describe = quote!(__signature.parameter(#name, #description, #slot.source););
    for (key, value) in &parameter.options.0 {
        describe.extend(match (key.to_string().as_str(), value) {
            ("default", _) => {
                let (default, value) = (
                    format_ident!("__default{index}"),
                    default_value(value, parameter.passing, key.span()),
                );
                probe.extend(quote!(let #default: fn() -> #owned = || #value;));
                take = quote!(__p::Slot::take_or(#slot.take, __input, #default));
                quote!(__signature.default((&&__p::Probe::<#owned>::NEW).show(#default));)
            }
            (_, Value::Bounds(bounds)) => bounds
                .iter()
                .map(|(side, bound)| constraint(key, side, bound))
                .collect(),
            ("header", Value::Bare) => quote!(__signature.#key(#name);),
            ("header" | "pattern", Value::Text(text)) => quote!(__signature.#key(#text);),
            (_, Value::Code(function)) => quote!(__signature.#key(#function);),
            (_, Value::Bare) => quote!(__signature.#key();),
            _ => continue,
        });
    }
    Code {
        probe,
        take: Some(take),
        ask: None,
        binding,
        pass,
        describe,
    }
}

fn default_value(value: &Value, passing: Passing, at: Span) -> TokenStream {
    match value {
        // `&str` and `&[T]` are decoded as what owns them.
        Value::Code(value)
            if passing == Passing::Lent
                || matches!(
                    value,
                    Expr::Lit(ExprLit {
                        lit: Lit::Str(_),
                        ..
                    })
                ) =>
        {
            quote_spanned!(value.span()=> ::core::convert::Into::into(#value))
        }
        Value::Code(value) => quote!(#value),
        _ => quote_spanned!(at=> ::core::default::Default::default()),
    }
}

fn constraint(key: &Ident, side: &Ident, bound: &Expr) -> TokenStream {
    // Without a type, a literal that does not fit an `i32` would not compile.
    let is_integer = |expr: &Expr| matches!(expr, Expr::Lit(ExprLit { lit: Lit::Int(number), .. }) if number.suffix().is_empty());
    let is_untyped =
        is_integer(bound) || matches!(bound, Expr::Unary(negated) if is_integer(&negated.expr));
    let number = if is_untyped {
        quote!(::core::convert::identity::<i128>(#bound))
    } else {
        quote!(#bound)
    };
    match (key == "range", side.to_string().as_str()) {
        (true, "min") => quote!(__signature.minimum(#number);),
        (true, _) => quote!(__signature.maximum(#number);),
        (false, "min") => quote!(__signature.min_length(#bound);),
        (false, "max") => quote!(__signature.max_length(#bound);),
        (false, _) => quote!(__signature.min_length(#bound); __signature.max_length(#bound);),
    }
}
