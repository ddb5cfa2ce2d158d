//! The registration of a tool, a resource or a prompt. Options become calls on the public builders.

use super::parameter::{self, Code};
use crate::attr::{Kind, Value};
use crate::model::Function;
use crate::types;
use proc_macro2::{Ident, TokenStream};
use quote::{quote, quote_spanned};
use syn::spanned::Spanned;

pub(crate) fn component(function: &Function) -> TokenStream {
    let (ident, name, uri) = (&function.ident, function.name(), &function.uri);
    let runtime = function.options.runtime();
    let parameters: Vec<_> = function
        .parameters
        .iter()
        .enumerate()
        .map(|(index, it)| parameter::code(function, index, it))
        .collect();
    let probes = parameters.iter().map(|code| &code.probe);
    let descriptions = parameters.iter().map(|code| &code.describe);
    let returns = returns(function);
    let prepare = prepare(function, &parameters, &returns);
    let builder = match function.kind {
        Kind::Tool => quote!(#runtime::Tool::from_signature(#name, __signature)),
        Kind::Resource => quote!(#runtime::Resource::from_signature(#name, #uri, __signature)),
        Kind::Prompt => quote!(#runtime::Prompt::from_signature(#name, __signature)),
    };
    let description = function.description.iter();
    let options = function
        .options
        .0
        .iter()
        .map(|(key, value)| option(key, value, &runtime));
    let line = quote_spanned!(ident.span()=> ::core::line!());
    quote! {
        #[allow(clippy::all, clippy::pedantic, deprecated, non_snake_case, unreachable_code, unused_imports, unused_mut)]
        const _: () = {
            use #runtime::__private as __p;
            use __p::rungs::*;

            fn __define() -> ::std::boxed::Box<__p::Definition> {
                // A parameter may have the function's own name.
                let __function = #ident;
                #(#probes)*
                let mut __signature = __p::Signature::new(#returns.shape, ::std::boxed::Box::new(#prepare));
                #(#descriptions)*
                ::core::convert::Into::into(#builder #(.description(#description))* #(#options)*)
            }

            __p::inventory::submit! {
                __p::Registration {
                    module: #runtime::__this_module!(),
                    file: ::core::file!(),
                    line: #line,
                    function: || __p::type_id_of(#ident),
                    define: __define,
                }
            }
        };
    }
}

/// An expression for what is known of the return type. It stands twice, because a result that
/// borrows can only be converted inside the call; the compiler reports the two as one error.
fn returns(function: &Function) -> TokenStream {
    let at = function
        .returns
        .as_ref()
        .map_or(function.ident.span(), Spanned::span);
    let ty = function
        .returns
        .as_ref()
        .map_or_else(|| quote_spanned!(at=> ()), types::elided);
    let kind = Ident::new(["tool", "resource", "prompt"][function.kind as usize], at);
    quote_spanned!(at=> (&&&(&&&__p::Probe::<#ty>::NEW).peel()).#kind())
}

/// The closure that decodes the arguments and gives the call.
fn prepare(function: &Function, parameters: &[Code], returns: &TokenStream) -> TokenStream {
    let passed = parameters.iter().map(|code| &code.pass);
    let at = function.ident.span();
    let mut body = if function.is_async {
        quote_spanned!(at=> __p::Body::Async(::std::boxed::Box::pin(async move {
            let __returned = __function(#(#passed),*).await;
            #returns.convert(__returned)
        })))
    } else {
        quote_spanned!(at=> __p::Body::Sync(::std::boxed::Box::new(move || #returns.convert(__function(#(#passed),*)))))
    };
    let questions: Vec<_> = parameters
        .iter()
        .filter_map(|code| code.ask.as_ref())
        .collect();
    if !questions.is_empty() {
        body = quote!({
            let __ask = __input.ask()?;
            __p::Body::Asking(::std::boxed::Box::pin(async move {
                #(#questions)*
                ::core::result::Result::Ok(#body)
            }))
        });
    }
    // All are taken before any is unwrapped, so that every bad argument is reported.
    let (bindings, takes): (Vec<_>, Vec<_>) = parameters
        .iter()
        .filter_map(|code| Some((&code.binding, code.take.as_ref()?)))
        .unzip();
    quote! {
        move |__input: &mut __p::Input<'_>| {
            #(let #bindings = #takes;)*
            #(let #bindings = #bindings?;)*
            ::core::option::Option::Some(#body)
        }
    }
}

fn option(key: &Ident, value: &Value, runtime: &TokenStream) -> Option<TokenStream> {
    let argument = match value {
        Value::Text(task) if key == "task" && task.value() == "required" => {
            quote!(#runtime::TaskUse::Required)
        }
        _ if key == "task" => quote!(#runtime::TaskUse::Optional),
        Value::Text(text) if key != "name" => quote!(#text),
        Value::Flag(flag) => quote!(#flag),
        Value::Texts(texts) => quote!([#(#texts),*]),
        Value::Code(function) => quote!(#function),
        Value::Time(time) => {
            let (seconds, nanoseconds) = (time.as_secs(), time.subsec_nanos());
            quote!(::core::time::Duration::new(#seconds, #nanoseconds))
        }
        _ => return None,
    };
    Some(quote!(.#key(#argument)))
}
