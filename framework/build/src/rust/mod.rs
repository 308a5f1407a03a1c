//! Writes a dialect's Rust side: typed views, builders and the hook table.

mod definitions;
mod ops;

use crate::model::{Dialect, Hook, Kind, OpHook};
use anyhow::Result;
use heck::ToSnakeCase;
use proc_macro2::{Ident, Span, TokenStream};
use quote::{format_ident, quote};

pub fn module(dialect: &Dialect) -> Result<String> {
    let (name, class, entry) =
        (&dialect.name, ident(&dialect.class), ident(&dialect.entry_symbol()));
    let handle = format_ident!("mlirGetDialectHandle__{name}__");
    let doc = doc(&format!("The `{name}` dialect"), &dialect.summary);
    let hooks = dialect.hooks().into_iter().map(|hook| hook_entry(dialect, &hook));
    let ops = ops::views(dialect);
    let enums = dialect.enums.iter().map(definitions::enumeration);
    let definitions = dialect
        .definitions
        .iter()
        .enumerate()
        .map(|(index, definition)| definitions::view(index, definition));
    let tokens = quote! {
        use ::ferrolect_framework::generated as __f;

        #doc
        #[derive(Clone, Copy, Debug)]
        pub struct #class;

        /// What an `Extension` lists to register this dialect.
        pub static DIALECT: __f::Dialect = __f::Dialect::new(
            #name,
            &HOOKS,
            __f::link_dialect!(#entry),
        );
        __f::export_dialect_handle!(#handle, DIALECT);

        #ops
        #(#enums)*
        #(#definitions)*
    };
    let count = hooks.len();
    let table = quote! { static HOOKS: [__f::Hook; #count] = [#(#hooks),*]; };
    Ok(prettyplease::unparse(&syn::parse2(quote! { #tokens #table })?))
}

/// Each entry is a closure over any lifetime, so a hook cannot keep what it is lent.
fn hook_entry(dialect: &Dialect, hook: &Hook) -> TokenStream {
    let class = ident(&dialect.class);
    let call = match *hook {
        Hook::Op(op, hook) => {
            let view = ident(&op.implementor());
            let function = match hook {
                OpHook::Verify => quote!(verify),
                OpHook::VerifyRegions => quote!(verify_regions),
                OpHook::VerifySymbolUses => quote!(verify_symbol_uses),
                OpHook::Fold if op.has_one_result() => quote!(fold),
                OpHook::Fold => quote!(fold_all),
                OpHook::CanonicalizeMethod | OpHook::CanonicalizePatterns => quote!(canonicalize),
                OpHook::Effects => quote!(effects),
                OpHook::InferTypes => {
                    let (arguments, name) = (format_ident!("{view}Arguments"), &op.name);
                    return quote!(|call| __f::infer_types::<#view>(call, #arguments(call.arguments(#name))));
                }
            };
            quote!(#function::<#view>)
        }
        Hook::VerifyParameters(definition) => {
            let view = ident(&definition.class);
            let parameters = format_ident!("{view}Parameters");
            return quote!(|call| __f::verify_parameters::<#view>(#parameters::decode(&call.attributes())));
        }
        Hook::MaterializeConstant => quote!(materialize_constant::<#class>),
        Hook::Inline => quote!(may_inline::<#class>),
    };
    quote!(|call| __f::#call(call))
}

fn ident(name: &str) -> Ident {
    syn::parse_str(name).unwrap_or_else(|_| Ident::new_raw(name, Span::call_site()))
}

fn snake_ident(name: &str) -> Ident {
    ident(&name.to_snake_case())
}

/// The name of a builder's parameter, which must not hide the builder's own variables.
fn variable(name: &str) -> Ident {
    let is_taken = ["builder", "context", "location"].contains(&name);
    if is_taken { format_ident!("{name}_") } else { snake_ident(name) }
}

fn doc(subject: &str, summary: &str) -> TokenStream {
    let separator = if summary.is_empty() { "" } else { ": " };
    let text = format!(" {subject}{separator}{}.", summary.trim_end_matches('.'));
    quote!(#[doc = #text])
}

impl Kind {
    fn rust_type(&self) -> TokenStream {
        match self {
            Kind::Bool | Kind::Unit => quote!(bool),
            Kind::Integer { .. } => quote!(i64),
            Kind::Float { .. } => quote!(f64),
            Kind::String | Kind::Symbol => quote!(&'a str),
            Kind::Type => quote!(__f::Type<'a>),
            Kind::DenseIntegers => quote!(&'a [i64]),
            Kind::List(element) => {
                let element = element.rust_type();
                quote!(Vec<#element>)
            }
            Kind::Enum { name, .. } | Kind::EnumAttribute { name, .. } => {
                let name = ident(name);
                quote!(#name)
            }
            Kind::Defined(name) => {
                let name = ident(name);
                quote!(#name<'a>)
            }
            Kind::Any => quote!(__f::Attr<'a>),
        }
    }

    /// The type that a builder takes, which need not outlive the call.
    fn argument_type(&self) -> TokenStream {
        match self {
            Kind::String | Kind::Symbol => quote!(&str),
            Kind::DenseIntegers => quote!(&[i64]),
            _ => self.rust_type(),
        }
    }

    /// An expression that turns `attribute` into an `Option` of the Rust type.
    fn decode(&self) -> TokenStream {
        match self {
            Kind::Bool => quote!(attribute.as_bool()),
            Kind::Unit => quote!(Some(true)),
            Kind::Integer { .. } => quote!(attribute.as_integer()),
            Kind::Float { .. } => quote!(attribute.as_float()),
            Kind::String => quote!(attribute.as_str()),
            Kind::Symbol => quote!(attribute.as_symbol()),
            Kind::Type => quote!(attribute.as_type()),
            Kind::DenseIntegers => quote!(attribute.as_integers()),
            Kind::List(element) => {
                let element = element.decode();
                quote!(attribute.as_array()?.into_iter().map(|attribute| #element).collect::<Option<Vec<_>>>())
            }
            Kind::Enum { name, .. } => {
                let name = ident(name);
                quote!(attribute.as_integer().and_then(#name::from_value))
            }
            Kind::EnumAttribute { wrapper, .. } => {
                let wrapper = ident(wrapper);
                quote!(#wrapper::cast(attribute).map(#wrapper::value))
            }
            Kind::Defined(name) => {
                let name = ident(name);
                quote!(#name::cast(attribute))
            }
            Kind::Any => quote!(Some(attribute)),
        }
    }

    /// An expression that turns `value` into an attribute, given `context`.
    fn encode(&self, value: &Ident) -> TokenStream {
        match self {
            Kind::Bool => quote!(context.bool_attr(#value)),
            Kind::Unit => quote!(context.unit_attr()),
            Kind::Integer { bits } => quote!(context.integer(#bits).integer_attr(#value)),
            Kind::Float { bits: 32 } => quote!(context.f32().float_attr(#value)),
            Kind::Float { .. } => quote!(context.f64().float_attr(#value)),
            Kind::String => quote!(context.string_attr(#value)),
            Kind::Symbol => quote!(context.symbol_attr(#value)),
            Kind::Type | Kind::Defined(_) | Kind::Any => quote!(__f::Attr::from(#value)),
            Kind::DenseIntegers => quote!(context.integers_attr(#value)),
            Kind::List(element) => {
                let element = element.encode(&ident("item"));
                quote!(context.array_attr(&#value.into_iter().map(|item| #element).collect::<Vec<_>>()))
            }
            Kind::Enum { bits, .. } => quote!(context.integer(#bits).integer_attr(#value as i64)),
            Kind::EnumAttribute { wrapper, .. } => {
                let wrapper = ident(wrapper);
                quote!(__f::Attr::from(#wrapper::new(context, #value)))
            }
        }
    }
}
