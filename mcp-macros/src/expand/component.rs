//! The registration of a tool, a resource or a prompt. Options become calls on the public builders.

use super::local;
use super::parameter::{self, Code};
use crate::attr::Value;
use crate::model::Function;
use crate::types;
use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;

pub(crate) fn component(function: &Function) -> TokenStream {
    let (ident, runtime) = (&function.ident, function.options.runtime());
    let kind = format_ident!("{}", ["Tool", "Resource", "Prompt"][function.kind as usize]);
    let (define, definition) = (
        format_ident!("__define_{}", ident.unraw().to_string()),
        definition(function, &quote!(#runtime::#kind)),
    );
    let line = quote_spanned!(ident.span()=> ::core::line!());
    let block = quote_spanned!(ident.span()=> impl #runtime::__private::Module {});
    quote! {
        #[#runtime::__private::free_function(
            #[allow(clippy::all, clippy::pedantic, clippy::nursery, clippy::restriction, deprecated)]
            const _: () = {
                use #runtime::__private as __p;
                use __p::rungs::*;

                fn #define() -> ::std::boxed::Box<__p::Definition> {
                    #definition
                }

                __p::inventory::submit! {
                    __p::Registration {
                        module: #runtime::__this_module!(),
                        file: ::core::file!(),
                        line: #line,
                        function: || __p::identify::<#runtime::#kind, _>(&#ident),
                        define: #define,
                    }
                }
            };
        )]
        #block
    }
}

fn definition(function: &Function, builder: &TokenStream) -> TokenStream {
    let parameters: Vec<_> =
        (0..function.parameters.len()).map(|index| parameter::code(function, index)).collect();
    let probes = parameters.iter().map(|code| &code.probe);
    let descriptions = parameters.iter().map(|code| &code.describe);
    let (signature, returns) = (local("signature"), returns(function));
    let prepare = prepare(function, &parameters, &returns);
    let name = match function.options.get("name") {
        Some(Value::Computed(name)) => quote!(#name),
        _ => function.name().into_token_stream(),
    };
    let (uri, description) = (function.uri.iter(), function.description.iter());
    let runtime = function.options.runtime();
    let options = function.options.0.iter().map(|(key, value)| option(key, value, &runtime));
    quote! {
        #(#probes)*
        let mut #signature = __p::Signature::new(#returns.shape, ::std::boxed::Box::new(#prepare));
        #(#descriptions)*
        ::core::convert::Into::into(
            #builder::from_signature(#name, #(#uri,)* #signature) #(.description(#description))* #(#options)*
        )
    }
}

/// An expression for what is known of the return type. It stands twice, because a result that
/// borrows can only be converted inside the call; the compiler reports the two as one error.
fn returns(function: &Function) -> TokenStream {
    let at = function.returns.as_ref().map_or(function.ident.span(), Spanned::span);
    let ty = function.returns.as_ref().map_or_else(|| quote_spanned!(at=> ()), types::elided);
    let kind = Ident::new(["tool", "resource", "prompt"][function.kind as usize], at);
    quote_spanned!(at=> (&&&(&&&&__p::Probe::<#ty>::NEW).peel()).#kind())
}

/// The closure that decodes the arguments and gives the call.
fn prepare(function: &Function, parameters: &[Code], returns: &TokenStream) -> TokenStream {
    let (ident, passed) = (&function.ident, parameters.iter().map(|code| &code.pass));
    let (input, returned) = (local("input"), local("returned"));
    let call = quote_spanned!(ident.span()=> #ident(#(#passed),*));
    let mut body = if function.is_async {
        quote_spanned!(ident.span()=> __p::Body::Async(::std::boxed::Box::pin(async move {
            let #returned = #call.await;
            #returns.convert(#returned)
        })))
    } else {
        quote_spanned!(ident.span()=> __p::Body::Sync(::std::boxed::Box::new(move || #returns.convert(#call))))
    };
    let questions: Vec<_> = parameters.iter().filter_map(|code| code.ask.as_ref()).collect();
    if !questions.is_empty() {
        body = quote! {
            __p::Body::Asking(::std::boxed::Box::pin(async move {
                #(#questions)*
                ::core::result::Result::Ok(#body)
            }))
        };
    }
    // All are taken before any is unwrapped, so that every bad argument is reported.
    let takes = parameters.iter().map(|code| &code.take);
    let unwraps = parameters.iter().map(|code| &code.unwrap);
    quote! {
        move |#input: &mut __p::Input<'_>| {
            #(#takes)*
            #(#unwraps)*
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
        Value::Computed(text) if key != "name" => {
            quote!(::core::convert::identity::<&'static str>(#text))
        }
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
