//! The part of the `State` derive that describes a type's layout.

use proc_macro2::{Ident, TokenStream};
use quote::quote;
use syn::ext::IdentExt;
use syn::{Data, DeriveInput, Error, Fields};

use crate::attributes::{Attributes, Target};

/// The body of `State::layout`.
pub fn expand(input: &DeriveInput) -> syn::Result<TokenStream> {
    let default = quote!(__sim::state::DefaultOf::<Self>::MAKE);
    let call = match &input.data {
        Data::Struct(data) => {
            let record = record(&input.ident, &[], &data.fields)?;
            quote!(of_struct::<Self>(#default, |__layouts| #record))
        }
        Data::Enum(data) => {
            let name = input.ident.unraw().to_string();
            let mut variants = Vec::new();
            for variant in &data.variants {
                let former = Attributes::parse(&variant.attrs, Target::Variant)?.renamed_from;
                variants.push(record(&variant.ident, &former, &variant.fields)?);
            }
            quote!(of_enum::<Self>(#name, #default, |__layouts| ::std::vec![#(#variants),*]))
        }
        Data::Union(_) => return Err(Error::new_spanned(&input.ident, "a union is no State")),
    };
    Ok(quote! {
        #[allow(unused_imports)]
        use __sim::state::NoDefault as _;
        __layouts.#call
    })
}

fn record(name: &Ident, renamed_from: &[String], fields: &Fields) -> syn::Result<TokenStream> {
    let mut declared = Vec::new();
    for (field, member) in fields.iter().zip(fields.members()) {
        let name = quote!(#member).to_string().replace("r#", "");
        let field_type = &field.ty;
        let attributes = Attributes::parse(&field.attrs, Target::Field)?;
        let renamed_from = attributes.renamed_from;
        let default = match attributes.default {
            Some(value) => quote! {
                ::core::option::Option::Some(|| __sim::state::encode::<#field_type>(&{ #value }))
            },
            None => quote!(::core::option::Option::None),
        };
        declared.push(quote!(__sim::state::DeclaredField {
            name: __sim::reflect::SmolStr::new_static(#name),
            renamed_from: &[#(#renamed_from),*],
            default: #default,
            layout: <#field_type as __sim::State>::layout(__layouts),
        }));
    }
    let name = name.unraw().to_string();
    Ok(quote!(__sim::state::DeclaredRecord {
        name: __sim::reflect::SmolStr::new_static(#name),
        renamed_from: &[#(#renamed_from),*],
        fields: ::std::vec![#(#declared),*],
    }))
}
