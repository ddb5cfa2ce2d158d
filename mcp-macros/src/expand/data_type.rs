//! `#[mcp_type]`.

use crate::attr::Options;
use crate::errors::Errors;
use proc_macro2::{Span, TokenStream};
use quote::quote;
use syn::{Data, DeriveInput};

pub(crate) fn data_type(tokens: TokenStream, item: TokenStream) -> TokenStream {
    let (mut options, mut errors) = (Options::default(), Errors::default());
    options.read(
        tokens,
        &["input", "output", "crate"],
        "#[mcp_type]",
        &mut errors,
    );
    if !syn::parse2::<DeriveInput>(item.clone())
        .is_ok_and(|input| !matches!(input.data, Data::Union(_)))
    {
        let error = syn::Error::new(Span::call_site(), "#[mcp_type] goes on a struct or an enum")
            .into_compile_error();
        return quote!(#error #item);
    }
    let (is_input, is_output) = (
        options.key("input").is_some(),
        options.key("output").is_some(),
    );
    let runtime = options.runtime();
    let serialize = (is_output || !is_input).then(|| quote!(#runtime::serde::Serialize,));
    let deserialize = (is_input || !is_output).then(|| quote!(#runtime::serde::Deserialize,));
    let (serde, schemars) = (
        quote!(#runtime::serde).to_string(),
        quote!(#runtime::schemars).to_string(),
    );
    let errors = errors.into_code();
    quote! {
        #errors
        #[derive(#serialize #deserialize #runtime::schemars::JsonSchema)]
        #[serde(crate = #serde)]
        #[schemars(crate = #schemars)]
        #item
    }
}
