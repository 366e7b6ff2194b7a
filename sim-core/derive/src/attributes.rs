//! Reads `#[state(...)]` on a type, a variant or a field.

use proc_macro2::{TokenStream, TokenTree};
use quote::quote;
use syn::meta::ParseNestedMeta;
use syn::{Attribute, LitInt, LitStr, Token};

/// What an attribute stands on, which decides the keys that it may have.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Target {
    Type,
    Variant,
    Field,
}

/// All that the `state` attributes of one item say.
#[derive(Default)]
pub struct Attributes {
    pub version: Option<u32>,
    pub renamed_from: Vec<String>,
    /// The expression for a field's value in a save that lacks it.
    pub default: Option<TokenStream>,
}

impl Attributes {
    pub fn parse(attributes: &[Attribute], target: Target) -> syn::Result<Self> {
        let mut parsed = Self::default();
        for attribute in attributes.iter().filter(|a| a.path().is_ident("state")) {
            attribute.parse_nested_meta(|meta| parsed.parse_key(&meta, target))?;
        }
        Ok(parsed)
    }

    fn parse_key(&mut self, meta: &ParseNestedMeta<'_>, target: Target) -> syn::Result<()> {
        if meta.path.is_ident("renamed_from") {
            let name = meta.value()?.parse::<LitStr>()?;
            self.renamed_from.push(name.value());
        } else if meta.path.is_ident("version") && target == Target::Type {
            self.version = Some(meta.value()?.parse::<LitInt>()?.base10_parse()?);
        } else if meta.path.is_ident("default") && target == Target::Field {
            self.default = Some(default_expression(meta)?);
        } else {
            return Err(meta.error(match target {
                Target::Type => r#"expected `version = N` or `renamed_from = "name"`"#,
                Target::Variant => r#"expected `renamed_from = "Name"`"#,
                Target::Field => r#"expected `default = value` or `renamed_from = "name"`"#,
            }));
        }
        Ok(())
    }
}

/// The tokens up to the next comma. Parsing them as an expression would need all of syn.
fn default_expression(meta: &ParseNestedMeta<'_>) -> syn::Result<TokenStream> {
    if !meta.input.peek(Token![=]) {
        return Ok(quote!(::core::default::Default::default()));
    }
    let input = meta.value()?;
    let mut tokens = TokenStream::new();
    while !input.is_empty() && !input.peek(Token![,]) {
        tokens.extend([input.parse::<TokenTree>()?]);
    }
    Ok(tokens)
}
