//! The `State` derive.

use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};
use syn::{Data, DataEnum, DeriveInput, Error, Fields, parse_quote};

use crate::attributes::{Attributes, Target};
use crate::layout;

/// The code of the functions that walk a value. `rewrite` is the arms of a match on `self`.
struct Bodies {
    visit: TokenStream,
    read: TokenStream,
    rewrite: TokenStream,
}

pub fn expand(mut input: DeriveInput, engine: &TokenStream) -> syn::Result<TokenStream> {
    let Bodies {
        visit,
        read,
        rewrite,
    } = match &input.data {
        Data::Struct(data) => of_struct(&data.fields),
        Data::Enum(data) if (1..=256).contains(&data.variants.len()) => of_enum(data),
        _ => {
            let message = "State needs a struct, or an enum of 1 to 256 variants";
            return Err(Error::new_spanned(&input.ident, message));
        }
    };
    let attributes = Attributes::parse(&input.attrs, Target::Type)?;
    let version = attributes.version.unwrap_or(1);
    let renamed_from = attributes.renamed_from;
    let layout = layout::expand(&input)?;
    for parameter in input.generics.type_params_mut() {
        parameter.bounds.push(parse_quote!(__sim::State));
    }
    let name = &input.ident;
    let (generics, arguments, bounds) = input.generics.split_for_impl();
    let implementation = quote! {
        #[automatically_derived]
        impl #generics __sim::State for #name #arguments #bounds {
            const VERSION: u32 = #version;
            const RENAMED_FROM: &'static [&'static str] = &[#(#renamed_from),*];

            #[inline(always)]
            fn visit<Visitor: __sim::state::Visitor>(&self, visitor: &mut Visitor) {
                #visit
            }

            fn read(
                reader: &mut __sim::state::Reader<'_>,
            ) -> ::core::result::Result<Self, __sim::state::DecodeError> {
                #read
            }

            #[inline]
            fn rewrite(&mut self, map: &mut dyn FnMut(__sim::Entity) -> __sim::Entity) {
                match self { #rewrite }
            }

            fn layout(__layouts: &mut __sim::state::Layouts) -> __sim::state::LayoutId {
                #layout
            }
        }
    };
    Ok(quote!(const _: () = { use #engine as __sim; #implementation };))
}

/// The code for the fields of a struct or a variant. Here `visit` is a match arm too.
fn of_fields(path: &TokenStream, fields: &Fields) -> Bodies {
    let members: Vec<_> = fields.members().collect();
    let bindings: Vec<Ident> = (0..members.len())
        .map(|i| format_ident!("field_{i}"))
        .collect();
    let names = members
        .iter()
        .map(|member| quote!(#member).to_string().replace("r#", ""));
    let visit = match fields {
        _ if members.is_empty() => quote!(),
        // A newtype looks like what it wraps.
        Fields::Unnamed(_) if members.len() == 1 => {
            quote!(__sim::State::visit(field_0, visitor);)
        }
        _ => quote! {
            visitor.record();
            #(visitor.field(#names); __sim::State::visit(#bindings, visitor);)*
            visitor.end();
        },
    };
    let pattern = quote!(#path { #(#members: #bindings,)* });
    Bodies {
        visit: quote!(#pattern => { #visit }),
        read: quote!(::core::result::Result::Ok(#path { #(#members: __sim::State::read(reader)?,)* })),
        rewrite: quote!(#pattern => { #(__sim::State::rewrite(#bindings, map);)* }),
    }
}

fn of_struct(fields: &Fields) -> Bodies {
    let mut bodies = of_fields(&quote!(Self), fields);
    let arm = bodies.visit;
    bodies.visit = quote!(match self { #arm });
    // A marker shows as `true`. It takes a byte, so that a list's length is bounded by its bytes.
    if fields.is_empty() {
        bodies.visit = quote!(visitor.boolean(true););
        bodies.read = quote!(match <bool as __sim::State>::read(reader)? {
            true => ::core::result::Result::Ok(Self {}),
            false => ::core::result::Result::Err(reader.error("a false marker")),
        });
    }
    bodies
}

fn of_enum(data: &DataEnum) -> Bodies {
    let mut tags = vec![];
    let mut visits = vec![];
    let mut reads = vec![];
    let mut rewrites = vec![];
    for (index, variant) in (0..=u8::MAX).zip(&data.variants) {
        let ident = &variant.ident;
        let name = variant.ident.to_string();
        let bodies = of_fields(&quote!(Self::#ident), &variant.fields);
        let read = bodies.read;
        tags.push(quote!(Self::#ident { .. } => (#index, #name),));
        visits.push(bodies.visit);
        reads.push(quote!(#index => #read,));
        rewrites.push(bodies.rewrite);
    }
    Bodies {
        // The tag comes from a match of its own, which compiles to a load and no branch.
        visit: quote! {
            let (index, name) = match self { #(#tags)* };
            visitor.variant(index, name);
            match self { #(#visits)* }
            visitor.end();
        },
        read: quote! {
            match <u8 as __sim::State>::read(reader)? {
                #(#reads)*
                _ => ::core::result::Result::Err(reader.error("an unknown variant")),
            }
        },
        rewrite: quote!(#(#rewrites)*),
    }
}
