//! Builds the function for a model: its arguments, its body and its results.

use crate::build::{Dim, Graph, SCRATCH, Tensor, known};
use crate::scope::{Import, Scope};
use crate::{FUNCTION, Input, Onnx, element};
use ferrolect_dialects::graph::ElementwiseKind::{IsNan, NotEqual};
use ferrolect_framework::melior::{self, ir::Module};
use ferrolect_framework::prelude::*;
use rustc_hash::FxHashMap;
use std::cell::RefCell;
use std::collections::BTreeSet;

/// Starts over whenever a node turns out to need the values of inputs, and the caller gave them.
pub fn import<'c>(onnx: &Onnx, context: &'c melior::Context) -> Result<Module<'c>> {
    for dialect in ["arith", "cf", "dims", "func", "graph", "image", "scf", "tensor"] {
        Context::from(context).load_dialect(dialect);
    }
    let complaint = RefCell::new(String::new());
    let handler = context.attach_diagnostic_handler(|diagnostic| {
        complaint.replace(diagnostic.to_string());
        true
    });
    let mut fixed = BTreeSet::new();
    let outcome = loop {
        let mut module = Module::new(melior::ir::Location::unknown(context));
        let (count, mut built) = (fixed.len(), Ok(()));
        let edited = Rewriter::edit(&mut module, |module, rewriter| {
            built = build(onnx, &mut fixed, &complaint, module, rewriter);
            Ok(())
        });
        if fixed.len() == count {
            break edited.map_err(|_| complaint.take().into()).and(built).map(|()| module);
        }
    };
    context.detach_diagnostic_handler(handler);
    outcome
}

fn build<'a>(
    onnx: &Onnx,
    fixed: &mut BTreeSet<usize>,
    complaint: &RefCell<String>,
    module: Op<'a>,
    rewriter: &Rewriter<'a>,
) -> Result {
    let context = module.context();
    let types = onnx.inputs.iter().map(|input| argument_type(input, context));
    let types = types.collect::<Result<Vec<_>>>()?;
    let names = |names: Vec<&String>| {
        let named =
            |name: &String| context.dictionary_attr(&[("graph.name", context.string_attr(name))]);
        (!names.is_empty())
            .then(|| context.array_attr(&names.into_iter().map(named).collect::<Vec<_>>()))
    };
    let builder = rewriter.at_end(module.body().expect("a module has a body"));
    let function = (builder.op("func.func").regions(1))
        .attribute("sym_name", context.string_attr(FUNCTION))
        .attribute("function_type", context.function(&types, &[]))
        .optional_attribute("arg_attrs", names(onnx.inputs.iter().map(|own| &own.name).collect()))
        .optional_attribute(
            "res_attrs",
            names(onnx.graph.outputs.iter().map(|own| &own.name).collect()),
        )
        .build();
    let body = builder.add_block(function.region(0), &types);

    let graph = Graph::new(body, &onnx.inputs, complaint);
    let import = Import::new(onnx, &graph);
    let converted = convert(&import, body.block(), fixed);
    fixed.extend(graph.wanted_inputs());
    converted?;
    graph.define_carrier(&rewriter.before(function))?;

    let returned = body.block().terminator().map(Op::operands).unwrap_or_default();
    let results: Vec<_> = returned.into_iter().map(Value::ty).collect();
    rewriter.set_attribute(function, "function_type", context.function(&types, &results));
    for scratch in function.descendants().into_iter().rev().filter(|op| op.name() == SCRATCH) {
        rewriter.erase(scratch);
    }
    rewriter.erase_dead_ops(function);
    Ok(())
}

fn argument_type<'a>(input: &Input, context: Context<'a>) -> Result<Type<'a>> {
    let name = input.name.escape_debug();
    let Some(shape) = &input.shape else {
        bail!("the rank of input '{name}' is not declared; give it with --shape");
    };
    crate::build::check_shape(shape).map_err(|error| format!("input '{name}': {error}"))?;
    Ok(element::to_type(input.element, context).tensor(shape))
}

fn convert<'a>(import: &'a Import<'a>, body: Block<'a>, fixed: &BTreeSet<usize>) -> Result {
    let (onnx, graph) = (import.onnx, import.graph);
    let scope = Scope::root(import);
    let arguments: Vec<_> = body.arguments().into_iter().map(|value| graph.adopt(value)).collect();
    let extents = shared_extents(&onnx.inputs, &arguments);
    for (index, (input, argument)) in onnx.inputs.iter().zip(arguments).enumerate() {
        graph.locate(&input.name);
        let tensor = match input.values.as_ref().filter(|_| fixed.contains(&index)) {
            Some((shape, bytes)) => specialize(argument.with_shape(&known(shape))?, bytes)?,
            None => with_shared_extents(argument, input, &extents)?,
        };
        scope.define(&input.name, tensor);
    }
    let results = scope.run(&onnx.graph);
    import.report()?;
    let results = results?;
    for (result, output) in results.iter().zip(&onnx.graph.outputs) {
        let declared =
            output.tensor_type().and_then(|own| element::from_number(own.data_type).ok());
        if let Some(declared) = declared.filter(|&declared| declared != result.element()) {
            let [declared, given] = [declared, result.element()].map(element::name);
            bail!("output '{}' is declared {declared}, but is {given}", output.name.escape_debug());
        }
    }
    graph.builder().op("func.return").operands(results.iter().map(|own| own.value)).build();
    Ok(())
}

/// The name of a dimension, unless it only says that the extent is unknown.
fn symbol(input: &Input, axis: usize) -> Option<&str> {
    let symbol = input.symbols.get(axis)?.as_str();
    (symbol.starts_with(char::is_alphabetic) && symbol != "None").then_some(symbol)
}

/// One extent for each name: the first that is static, or else the first.
fn shared_extents<'a>(
    inputs: &'a [Input],
    arguments: &[Tensor<'a>],
) -> FxHashMap<&'a str, Dim<'a>> {
    let mut extents = FxHashMap::default();
    for (input, argument) in inputs.iter().zip(arguments) {
        for (axis, extent) in argument.shape().into_iter().enumerate() {
            let Some(symbol) = symbol(input, axis) else { continue };
            let shared = extents.entry(symbol).or_insert(extent);
            if let (Dim::Symbolic(_), Dim::Known(_)) = (*shared, extent) {
                *shared = extent;
            }
        }
    }
    extents
}

/// The argument with the shared extents in place of its own dynamic ones, so that later passes can
/// see that they are equal, and with checks that they are.
fn with_shared_extents<'a>(
    argument: Tensor<'a>,
    input: &Input,
    extents: &FxHashMap<&str, Dim<'a>>,
) -> Result<Tensor<'a>> {
    let mut shape = argument.shape();
    for (axis, extent) in shape.iter_mut().enumerate().filter(|(_, own)| own.known().is_none()) {
        let Some(symbol) = symbol(input, axis) else { continue };
        let name = symbol.replace(['{', '}'], "");
        let message = format!("'{}' is {{}} here, but {{}} in another input", name.escape_debug());
        argument.graph.require_equal(*extent, extents[symbol], &message)?;
        *extent = extents[symbol];
    }
    argument.reshape(&shape)
}

/// The constant that an argument is taken to be, with a check that it is.
fn specialize<'a>(argument: Tensor<'a>, bytes: &[u8]) -> Result<Tensor<'a>> {
    let values = element::from_bytes(argument.element(), bytes);
    let constant =
        argument.graph.constant(argument.element(), &argument.static_shape()?, &values)?;
    let is_same = argument
        .eq(constant)?
        .or(argument.map(IsNan)?.and(constant.zip(NotEqual, constant)?)?)?;
    is_same.require("this input holds other values than the model was specialized to")?;
    Ok(constant)
}
