//! Builds a graph with melior, and converts it to linalg with melior's pass manager.

use melior::Context;
use melior::dialect::func;
use melior::ir::attribute::{StringAttribute, TypeAttribute};
use melior::ir::operation::OperationBuilder;
use melior::ir::r#type::{FunctionType, RankedTensorType};
use melior::ir::{Block, BlockLike, Location, Module, Region, RegionLike, Type};
use melior::pass::PassManager;
use melior::utility::parse_pass_pipeline;

ferrolect_framework::link_mlir!();

fn main() -> Result<(), melior::Error> {
    let context = Context::new();
    ferrolect_passes::EXTENSION.register(&context);
    context.get_or_load_dialect("func");
    context.get_or_load_dialect("graph");

    let location = Location::unknown(&context);
    let tensor = RankedTensorType::new(&[4], Type::float32(&context), None).into();
    let block = Block::new(&[(tensor, location)]);
    let tanh = OperationBuilder::new("graph.tanh", location)
        .add_operands(&[block.argument(0)?.into()])
        .add_results(&[tensor])
        .build()?;
    let result = block.append_operation(tanh).result(0)?.into();
    block.append_operation(func::r#return(&[result], location));
    let body = Region::new();
    body.append_block(block);

    let mut module = Module::new(location);
    let name = StringAttribute::new(&context, "main");
    let signature = TypeAttribute::new(FunctionType::new(&context, &[tensor], &[tensor]).into());
    module.body().append_operation(func::func(&context, name, signature, body, &[], location));

    let manager = PassManager::new(&context);
    let pipeline = "builtin.module(ferrolect-to-linalg)";
    parse_pass_pipeline(manager.as_operation_pass_manager(), pipeline)?;
    manager.run(&mut module)?;
    println!("{}", module.as_operation());
    Ok(())
}
