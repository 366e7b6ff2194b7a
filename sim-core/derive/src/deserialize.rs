//! The `Deserialize` derive.
//!
//! Serde's own derive needs serde among the crate's dependencies, or `#[serde(crate = …)]` on the
//! type. A derive can't add an attribute to its input. So this one hands serde a copy of the type
//! that has the attribute, and has it build the original from that, as for a remote type.

use proc_macro2::{TokenStream, TokenTree};
use quote::{format_ident, quote};
use syn::ext::IdentExt;
use syn::{Attribute, Data, DeriveInput, Fields, Meta, parse_quote};

pub fn expand(mut copy: DeriveInput, engine: &TokenStream) -> TokenStream {
    let name = std::mem::replace(&mut copy.ident, format_ident!("__Copy"));
    strip_foreign_attributes(&mut copy);
    let serde = quote!(#engine::reflect::serde);
    let serde_path = serde.to_string();
    let remote = name.to_string();
    let text_name = name.unraw().to_string();
    let rename = (!copy.attrs.iter().any(renames)).then(|| quote!(rename = #text_name));

    let mut bounded = copy.generics.clone();
    for parameter in bounded.type_params_mut() {
        parameter
            .bounds
            .push(parse_quote!(#serde::Deserialize<'de>));
    }
    bounded.params.insert(0, parse_quote!('de));
    let (generics, _, bounds) = bounded.split_for_impl();
    let (_, arguments, _) = copy.generics.split_for_impl();
    quote! {
        const _: () = {
            #[allow(dead_code)]
            #[derive(#serde::Deserialize)]
            #[serde(crate = #serde_path, remote = #remote, #rename)]
            #copy

            #[automatically_derived]
            impl #generics #serde::Deserialize<'de> for #name #arguments #bounds {
                fn deserialize<__D>(from: __D) -> ::core::result::Result<Self, __D::Error>
                where
                    __D: #serde::Deserializer<'de>,
                {
                    <__Copy #arguments>::deserialize(from)
                }
            }
        };
    }
}

/// Removes the attributes of other derives, which the copy doesn't have.
fn strip_foreign_attributes(copy: &mut DeriveInput) {
    let strip = |attributes: &mut Vec<Attribute>| {
        attributes.retain(|attribute| attribute.path().is_ident("serde"));
    };
    let strip_fields = |fields: &mut Fields| {
        fields.iter_mut().for_each(|field| strip(&mut field.attrs));
    };
    strip(&mut copy.attrs);
    match &mut copy.data {
        Data::Struct(data) => strip_fields(&mut data.fields),
        Data::Enum(data) => {
            for variant in &mut data.variants {
                strip(&mut variant.attrs);
                strip_fields(&mut variant.fields);
            }
        }
        Data::Union(_) => {}
    }
}

fn renames(attribute: &Attribute) -> bool {
    let is_rename = |token| matches!(token, TokenTree::Ident(word) if word == "rename");
    matches!(&attribute.meta, Meta::List(list) if list.tokens.clone().into_iter().any(is_rename))
}
