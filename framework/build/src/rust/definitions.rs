//! Rust views of a dialect's types, attributes and enums.

use super::{doc, ident, snake_ident, variable};
use crate::model::{Definition, Enum};
use heck::ToUpperCamelCase;
use proc_macro2::TokenStream;
use quote::{format_ident, quote};

pub fn enumeration(enumeration: &Enum) -> TokenStream {
    let name = ident(&enumeration.name);
    let type_doc = doc(&format!("`{name}`"), &enumeration.summary);
    let variants: Vec<_> =
        enumeration.cases.iter().map(|case| ident(&case.symbol.to_upper_camel_case())).collect();
    let values: Vec<_> = enumeration.cases.iter().map(|case| case.value).collect();
    let texts: Vec<_> = enumeration.cases.iter().map(|case| &case.text).collect();
    let docs = texts.iter().map(|text| doc(&format!("`{text}`"), ""));
    quote! {
        #type_doc
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[repr(i64)]
        pub enum #name { #(#docs #variants = #values),* }

        impl #name {
            /// The case with this integer value.
            pub fn from_value(value: i64) -> Option<Self> {
                match value { #(#values => Some(Self::#variants),)* _ => None }
            }
        }

        impl ::std::fmt::Display for #name {
            fn fmt(&self, formatter: &mut ::std::fmt::Formatter) -> ::std::fmt::Result {
                formatter.write_str(match self { #(Self::#variants => #texts),* })
            }
        }
    }
}

pub fn view(index: usize, definition: &Definition) -> TokenStream {
    let name = ident(&definition.class);
    let parameters = format_ident!("{name}Parameters");
    let (type_doc, parameters_doc) = (
        doc(&format!("`{name}`"), &definition.summary),
        doc(&format!("The parameters of a [`{name}`]"), ""),
    );
    let (handle, unwrap) = if definition.is_type {
        (quote!(__f::Type<'a>), quote!(.and_then(__f::Attr::as_type)))
    } else {
        (quote!(__f::Attr<'a>), quote!())
    };
    let fields: Vec<_> =
        definition.parameters.iter().map(|parameter| snake_ident(&parameter.name)).collect();
    let variables: Vec<_> =
        definition.parameters.iter().map(|parameter| variable(&parameter.name)).collect();
    let docs: Vec<_> = definition
        .parameters
        .iter()
        .map(|parameter| doc(&format!("The `{}` parameter", parameter.name), ""))
        .collect();
    let types: Vec<_> =
        definition.parameters.iter().map(|parameter| parameter.kind.rust_type()).collect();
    let arguments: Vec<_> =
        definition.parameters.iter().map(|parameter| parameter.kind.argument_type()).collect();
    let decoded = definition.parameters.iter().map(|parameter| parameter.kind.decode());
    let encoded = definition
        .parameters
        .iter()
        .zip(&variables)
        .map(|(parameter, field)| parameter.kind.encode(field));
    let positions = 0..fields.len();
    quote! {
        #type_doc
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub struct #name<'a>(#handle);

        #parameters_doc
        pub struct #parameters<'a> {
            #(#docs pub #fields: #types,)*
            lifetime: ::std::marker::PhantomData<#handle>,
        }

        impl<'a> #parameters<'a> {
            fn decode(attributes: &[__f::Attr<'a>]) -> Self {
                Self {
                    #(#fields: __f::decode(attributes.get(#positions).copied(), |attribute| #decoded),)*
                    lifetime: ::std::marker::PhantomData,
                }
            }
        }

        impl<'a> #name<'a> {
            /// Builds one. Panics if its verifier refuses the parameters.
            pub fn new(context: __f::Context<'a>, #(#variables: #arguments),*) -> Self {
                Self::checked(context.unknown_location(), #(#variables),*).expect("invalid parameters")
            }

            /// Builds one, or reports at `location` why its verifier refuses the parameters.
            pub fn checked(location: __f::Location<'a>, #(#variables: #arguments),*) -> __f::Result<Self> {
                let context = location.context();
                let built = __f::build_definition!(DIALECT, #index, location, &[#(#encoded),*]);
                built #unwrap.map(Self).ok_or(__f::Error::Reported)
            }

            /// This view of `value`, if it is one.
            pub fn cast(value: #handle) -> Option<Self> {
                __f::read_definition!(DIALECT, #index, value.into()).map(|_| Self(value))
            }

            /// All its parameters.
            pub fn parameters(self) -> #parameters<'a> {
                #parameters::decode(&__f::read_definition!(DIALECT, #index, self.0.into()).unwrap_or_default())
            }

            #(#docs pub fn #fields(self) -> #types { self.parameters().#fields })*
        }

        impl<'a> __f::Parameterized<'a> for #name<'a> {
            type Parameters = #parameters<'a>;
        }

        impl ::std::fmt::Display for #name<'_> {
            fn fmt(&self, formatter: &mut ::std::fmt::Formatter) -> ::std::fmt::Result {
                ::std::fmt::Display::fmt(&self.0, formatter)
            }
        }

        impl<'a> From<#name<'a>> for #handle {
            fn from(view: #name<'a>) -> Self { view.0 }
        }
    }
}
