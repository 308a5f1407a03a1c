//! Rust views and builders of a dialect's ops.

use super::{doc, ident, snake_ident, variable};
use crate::model::{Arity, Attribute, Dialect, Group, Kind, Op, OpHook, ResultTypes};
use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};
use std::collections::BTreeMap;

pub fn views(dialect: &Dialect) -> TokenStream {
    let mut families = BTreeMap::<_, Vec<_>>::new();
    for op in &dialect.ops {
        if let Some(family) = &op.family {
            families.entry(family).or_default().push(op);
        }
    }
    let ops = dialect.ops.iter().map(op_view);
    let families = families.iter().map(|(name, members)| family_view(name, members));
    quote!(#(#ops)* #(#families)*)
}

fn op_view(op: &Op) -> TokenStream {
    let (class, name) = (ident(&op.class), &op.name);
    let view = view(&class, &doc(&format!("`{name}`"), &op.summary), &[op]);
    let builder = builder(op);
    quote! {
        #view
        impl<'a> #class<'a> {
            /// The op's name.
            pub const NAME: &'static str = #name;
            #builder
        }
    }
}

fn family_view(family: &str, members: &[&Op]) -> TokenStream {
    let (class, kind) = (format_ident!("{family}Op"), format_ident!("{family}Kind"));
    let view = view(&class, &doc(&format!("Any op of the `{family}` family"), ""), members);
    let kind_doc = doc(&format!("Which op a [`{class}`] is"), "");
    let variants: Vec<_> = members.iter().map(|op| ident(op.class.trim_suffix("Op"))).collect();
    let names: Vec<_> = members.iter().map(|op| &op.name).collect();
    let docs = members.iter().map(|op| doc(&format!("`{}`", op.name), &op.summary));
    let arguments = members.iter().any(|op| op.hooks.contains(&OpHook::InferTypes)).then(|| {
        let arguments = format_ident!("{class}Arguments");
        quote! {
            impl #arguments<'_> {
                /// Which op is being inferred.
                pub fn kind(self) -> #kind { #kind::from_name(self.0.name()).expect("a member of the family") }
            }
        }
    });
    quote! {
        #view
        #kind_doc
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum #kind { #(#docs #variants),* }

        impl #kind {
            /// Every member of the family.
            pub const ALL: &'static [Self] = &[#(Self::#variants),*];
            /// The op's name.
            pub fn name(self) -> &'static str { match self { #(Self::#variants => #names),* } }
            /// The member with this op name.
            pub fn from_name(name: &str) -> Option<Self> {
                match name { #(#names => Some(Self::#variants),)* _ => None }
            }
        }

        impl #class<'_> {
            /// Which op this is.
            pub fn kind(self) -> #kind { #kind::from_name(self.0.name()).expect("a member of the family") }
        }
        #arguments
    }
}

/// A view with the accessors that all of `ops` have in common.
fn view(class: &Ident, class_doc: &TokenStream, ops: &[&Op]) -> TokenStream {
    let first = ops[0];
    let shared = |same: &dyn Fn(&Op) -> bool| ops.iter().all(|op| same(op));
    let operands = shared(&|op| op.operands == first.operands)
        .then(|| group_accessors(&first.operands, "operand", "Value", first.sized_operands));
    let results = shared(&|op| op.results == first.results)
        .then(|| group_accessors(&first.results, "result", "Value", first.sized_results));
    let successors = shared(&|op| op.successors == first.successors)
        .then(|| group_accessors(&first.successors, "successor", "Block", false));
    let attributes =
        first.attributes.iter().filter(|attribute| shared(&|op| op.attributes.contains(attribute)));
    let attributes: TokenStream = attributes.map(attribute_accessor).collect();
    let regions =
        first.regions.iter().enumerate().filter(|_| shared(&|op| op.regions == first.regions)).map(
            |(index, name)| {
                let (method, doc) = (snake_ident(name), doc(&format!("The `{name}` region"), ""));
                quote!(#doc pub fn #method(self) -> __f::Region<'a> { self.0.region(#index) })
            },
        );
    let implements_inference =
        |op: &&Op| op.hooks.contains(&OpHook::InferTypes) && *class == op.implementor();
    let arguments = ops.iter().any(implements_inference).then(|| {
        let arguments = format_ident!("{class}Arguments");
        let doc = doc(
            &format!("The operands and attributes of a [`{class}`] that has no result types yet"),
            "",
        );
        quote! {
            #doc
            #[derive(Clone, Copy)]
            pub struct #arguments<'a>(__f::Arguments<'a>);
            impl<'a> #arguments<'a> { #operands #attributes }
            impl<'a> ::std::ops::Deref for #arguments<'a> {
                type Target = __f::Arguments<'a>;
                fn deref(&self) -> &Self::Target { &self.0 }
            }
            impl<'a> __f::Inferred<'a> for #class<'a> { type Arguments = #arguments<'a>; }
        }
    });
    let names: Vec<_> = ops.iter().map(|op| &op.name).collect();
    quote! {
        #class_doc
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub struct #class<'a>(__f::Op<'a>);

        impl<'a> __f::OpView<'a> for #class<'a> {
            const NAMES: &'static [&'static str] = &[#(#names),*];
            fn cast(op: __f::Op<'a>) -> Option<Self> { matches!(op.name(), #(#names)|*).then_some(Self(op)) }
        }

        impl<'a> ::std::ops::Deref for #class<'a> {
            type Target = __f::Op<'a>;
            fn deref(&self) -> &Self::Target { &self.0 }
        }

        impl<'a> #class<'a> { #operands #attributes #results #successors #(#regions)* }
        #arguments
    }
}

fn group_accessors(groups: &[Group], what: &str, handle: &str, sized: bool) -> TokenStream {
    let (all, handle) = (format_ident!("{what}s"), ident(handle));
    let is_single: Vec<_> = groups.iter().map(|group| group.arity == Arity::One).collect();
    let accessors = groups.iter().enumerate().map(|(index, group)| {
        let (method, doc) = (snake_ident(&group.name), doc(&format!("The `{}` {what}", group.name), ""));
        if is_single[..=index].iter().all(|&single| single) {
            let one = ident(what);
            return quote!(#doc pub fn #method(self) -> __f::#handle<'a> { self.0.#one(#index) });
        }
        let values = if sized {
            let sizes = format!("{what}SegmentSizes");
            quote!(__f::sized_group(self.0.#all(), self.0.attribute(#sizes), #index))
        } else {
            quote!(__f::even_group(self.0.#all(), &[#(#is_single),*], #index))
        };
        match group.arity {
            Arity::One => quote!(#doc pub fn #method(self) -> __f::#handle<'a> { #values[0] }),
            Arity::Optional => quote!(#doc pub fn #method(self) -> Option<__f::#handle<'a>> { #values.first().copied() }),
            Arity::Variadic => quote!(#doc pub fn #method(self) -> Vec<__f::#handle<'a>> { #values }),
        }
    });
    accessors.collect()
}

fn attribute_accessor(attribute: &Attribute) -> TokenStream {
    let Attribute { name, kind, optional } = attribute;
    let (method, doc) = (snake_ident(name), doc(&format!("The `{name}` attribute"), ""));
    let (rust_type, decoded) = (kind.rust_type(), kind.decode());
    if *kind == Kind::Unit {
        quote!(#doc pub fn #method(self) -> bool { self.0.attribute(#name).is_some() })
    } else if *optional {
        quote!(#doc pub fn #method(self) -> Option<#rust_type> { self.0.attribute(#name).and_then(|attribute| #decoded) })
    } else {
        quote!(#doc pub fn #method(self) -> #rust_type { __f::decode(self.0.attribute(#name), |attribute| #decoded) })
    }
}

/// `build(builder, result types…, operands…, successors…, attributes…)`; the types are left out when inferred.
fn builder(op: &Op) -> TokenStream {
    let mut parameters = Vec::new();
    let mut steps = Vec::new();
    let mut add_groups =
        |groups: &[Group], what: &str, item: TokenStream, suffix: &str, sized: bool| {
            let (method, mut sizes) = (format_ident!("{what}s"), Vec::new());
            for group in groups {
                let name = variable(&format!("{}{suffix}", group.name));
                let (rust_type, items, size) = match group.arity {
                    Arity::One => (item.clone(), quote!([#name]), quote!(1)),
                    Arity::Optional => {
                        (quote!(Option<#item>), quote!(#name), quote!(usize::from(#name.is_some())))
                    }
                    Arity::Variadic => {
                        (quote!(&[#item]), quote!(#name.iter().copied()), quote!(#name.len()))
                    }
                };
                parameters.push(quote!(#name: #rust_type));
                steps.push(quote!(.#method(#items)));
                sizes.push(size);
            }
            if sized {
                let name = format!("{what}SegmentSizes");
                steps.push(quote!(.attribute(#name, context.segment_sizes_attr(&[#(#sizes),*]))));
            }
        };
    if op.result_types == ResultTypes::Given {
        add_groups(&op.results, "result", quote!(__f::Type<'a>), "_type", op.sized_results);
    }
    add_groups(&op.operands, "operand", quote!(__f::Value<'a>), "", op.sized_operands);
    add_groups(&op.successors, "successor", quote!(__f::Block<'a>), "", false);
    for Attribute { name, kind, optional } in &op.attributes {
        let value = variable(name);
        let (rust_type, encoded) = (kind.argument_type(), kind.encode(&value));
        parameters.push(if *optional {
            quote!(#value: Option<#rust_type>)
        } else {
            quote!(#value: #rust_type)
        });
        steps.push(if *kind == Kind::Unit {
            quote!(.optional_attribute(#name, #value.then(|| #encoded)))
        } else if *optional {
            quote!(.optional_attribute(#name, #value.map(|#value| #encoded)))
        } else {
            quote!(.attribute(#name, #encoded))
        });
    }
    let regions = op.regions.len();
    steps.extend((regions > 0).then(|| quote!(.regions(#regions))));
    match op.result_types {
        ResultTypes::Given => {}
        ResultTypes::Inferred => steps.push(quote!(.infer_results())),
        ResultTypes::OfFirstOperand => {
            let (first, count) = (variable(&op.operands[0].name), op.results.len());
            steps.push(quote!(.results([#first.ty(); #count])));
        }
    }
    quote! {
        /// Builds the op at the builder's position. Regions start empty.
        pub fn build(builder: &__f::Builder<'a>, #(#parameters),*) -> Self {
            let context = builder.context();
            Self(builder.op(Self::NAME) #(#steps)* .build())
        }
    }
}
