//! Builds ops of MLIR's own dialects.

mod expression;
mod index;
mod module;
mod reshape;
mod vector;

pub use expression::{Emitter, scalar_op};
pub use index::{Index, IndexOps};
pub use module::{Names, callee, functions, is_public, signature, update_signature};
pub use reshape::ReshapeOps;
pub use vector::{VectorOps, lanes_of, with_lanes};

use ferrolect_framework::prelude::*;

/// Shorthands for `arith`, `scf`, `memref`, `func` and `linalg` ops.
pub trait Emit<'a> {
    /// The builder that they use.
    fn builder(&self) -> &Builder<'a>;

    /// A scalar or a splat with these bits.
    fn constant(&self, r#type: Type<'a>, bits: i64) -> Value<'a> {
        self.builder()
            .op("arith.constant")
            .attribute("value", r#type.attr_from_bits(bits as u64))
            .value(r#type)
    }

    /// A float, or a splat of one.
    fn number(&self, r#type: Type<'a>, value: f64) -> Value<'a> {
        let bits = r#type.element().float_attr(value).as_bits().expect("it is a number");
        self.constant(r#type, bits as i64)
    }

    /// An op whose result has the type of its operands.
    fn binary(&self, name: &str, lhs: Value<'a>, rhs: Value<'a>) -> Value<'a> {
        self.builder().value(name, &[lhs, rhs], lhs.ty())
    }

    /// `arith.cmpi`.
    fn compare(
        &self,
        predicate: ferrolect_scalar::IntPredicate,
        lhs: Value<'a>,
        rhs: Value<'a>,
    ) -> Value<'a> {
        let context = self.builder().context();
        let compare = self.builder().op("arith.cmpi").operands([lhs, rhs]);
        compare
            .attribute("predicate", context.integer(64).integer_attr(predicate.number()))
            .value(lhs.ty().with_element(context.integer(1)))
    }

    /// `arith.select`.
    fn select(&self, condition: Value<'a>, if_true: Value<'a>, if_false: Value<'a>) -> Value<'a> {
        self.builder().value("arith.select", &[condition, if_true, if_false], if_true.ty())
    }

    /// Changes the element type among integers and `index`, extending with zeros.
    fn resize_integer(&self, value: Value<'a>, element: Type<'a>) -> Value<'a> {
        let from = value.ty().element();
        let name = match from.bits().cmp(&element.bits()) {
            _ if from == element => return value,
            _ if from.is_index() || element.is_index() => "arith.index_castui",
            std::cmp::Ordering::Less => "arith.extui",
            _ => "arith.trunci",
        };
        self.builder().value(name, &[value], value.ty().with_element(element))
    }

    /// `scf.if`. Both branches return values of the same types.
    fn branch(
        &self,
        condition: Value<'a>,
        types: &[Type<'a>],
        if_true: impl FnOnce(&Builder<'a>) -> Vec<Value<'a>>,
        if_false: impl FnOnce(&Builder<'a>) -> Vec<Value<'a>>,
    ) -> Vec<Value<'a>> {
        let op = self
            .builder()
            .op("scf.if")
            .operands([condition])
            .results(types.iter().copied())
            .regions(2)
            .build();
        let [then, otherwise] = [0, 1].map(|index| self.builder().add_block(op.region(index), &[]));
        then.op("scf.yield").operands(if_true(&then)).build();
        otherwise.op("scf.yield").operands(if_false(&otherwise)).build();
        op.results()
    }

    /// `scf.if` with no results.
    fn either(
        &self,
        condition: Value<'a>,
        if_true: impl FnOnce(&Builder<'a>),
        if_false: impl FnOnce(&Builder<'a>),
    ) {
        let op = self.builder().op("scf.if").operands([condition]).regions(2).build();
        let [then, otherwise] = [0, 1].map(|index| self.builder().add_block(op.region(index), &[]));
        if_true(&then);
        if_false(&otherwise);
        for branch in [then, otherwise] {
            branch.op("scf.yield").build();
        }
    }

    /// `scf.if` with no results and no `else`.
    fn when(&self, condition: Value<'a>, body: impl FnOnce(&Builder<'a>)) {
        let op = self.builder().op("scf.if").operands([condition]).regions(2).build();
        let then = self.builder().add_block(op.region(0), &[]);
        body(&then);
        then.op("scf.yield").build();
    }

    /// `scf.for` that carries values from one iteration to the next.
    fn fold_loop(
        &self,
        [start, end, step]: [Index<'a>; 3],
        initial: &[Value<'a>],
        body: impl FnOnce(&Builder<'a>, Index<'a>, &[Value<'a>]) -> Vec<Value<'a>>,
    ) -> Vec<Value<'a>> {
        let builder = self.builder();
        let types: Vec<_> = initial.iter().map(|value| value.ty()).collect();
        let bounds = [start, end, step].map(|bound| builder.materialize(bound));
        let op = builder
            .op("scf.for")
            .operands(bounds)
            .operands(initial.iter().copied())
            .results(types.clone())
            .regions(1)
            .build();
        let inner =
            builder.add_block(op.region(0), &[&[builder.context().index()], &types[..]].concat());
        let arguments = inner.block().arguments();
        inner.op("scf.yield").operands(body(&inner, arguments[0].into(), &arguments[1..])).build();
        op.results()
    }

    /// `scf.for`.
    fn for_loop(&self, bounds: [Index<'a>; 3], body: impl FnOnce(&Builder<'a>, Index<'a>)) {
        self.fold_loop(bounds, &[], |builder, index, _| {
            body(builder, index);
            Vec::new()
        });
    }

    /// `scf.parallel` from 0 to each of `extents`, or just `body` if there is none.
    fn parallel_loops(&self, extents: &[Index<'a>], body: impl FnOnce(&Builder<'a>, &[Index<'a>])) {
        let (builder, rank) = (self.builder(), extents.len());
        if rank == 0 {
            return body(builder, &[]);
        }
        let [starts, steps] = [0, 1].map(|bound| vec![builder.materialize(bound); rank]);
        let ends: Vec<_> = extents.iter().map(|&extent| builder.materialize(extent)).collect();
        let op = builder.op("scf.parallel").operand_groups(&[&starts, &ends, &steps, &[]]);
        let inner = builder.add_block(op.regions(1).build().region(0), &vec![starts[0].ty(); rank]);
        body(
            &inner,
            &inner.block().arguments().into_iter().map(Index::Dynamic).collect::<Vec<_>>(),
        );
        inner.op("scf.reduce").build();
    }

    /// `scf.while`. Returns the carried values once `continues` is false.
    fn while_loop(
        &self,
        initial: &[Value<'a>],
        continues: impl FnOnce(&Builder<'a>, &[Value<'a>]) -> Value<'a>,
        body: impl FnOnce(&Builder<'a>, &[Value<'a>]) -> Vec<Value<'a>>,
    ) -> Vec<Value<'a>> {
        let types: Vec<_> = initial.iter().map(|value| value.ty()).collect();
        let op = self
            .builder()
            .op("scf.while")
            .operands(initial.iter().copied())
            .results(types.clone())
            .regions(2)
            .build();
        let [before, after] =
            [0, 1].map(|index| self.builder().add_block(op.region(index), &types));
        let carried = before.block().arguments();
        before
            .op("scf.condition")
            .operands([continues(&before, &carried)])
            .operands(carried)
            .build();
        after.op("scf.yield").operands(body(&after, &after.block().arguments())).build();
        op.results()
    }

    /// One element of a tensor or memref.
    fn read(&self, source: Value<'a>, indices: &[Index<'a>]) -> Value<'a> {
        let builder = self.builder();
        let name = if source.ty().is_tensor() { "tensor.extract" } else { "memref.load" };
        builder
            .op(name)
            .operands([source])
            .operands(indices.iter().map(|&index| builder.materialize(index)))
            .value(source.ty().element())
    }

    /// `memref.store`.
    fn write(&self, value: Value<'a>, buffer: Value<'a>, indices: &[Index<'a>]) {
        let builder = self.builder();
        builder
            .op("memref.store")
            .operands([value, buffer])
            .operands(indices.iter().map(|&index| builder.materialize(index)))
            .build();
    }

    /// `tensor.empty`.
    fn empty(&self, element: Type<'a>, extents: &[Index<'a>]) -> Value<'a> {
        let dynamic: Vec<_> = extents.iter().filter_map(|extent| extent.as_value()).collect();
        self.builder().value("tensor.empty", &dynamic, element.tensor(&Index::shape(extents)))
    }

    /// `memref.alloc`.
    fn allocate(&self, element: Type<'a>, extents: &[Index<'a>]) -> Value<'a> {
        let dynamic: Vec<_> = extents.iter().filter_map(|extent| extent.as_value()).collect();
        self.builder()
            .op("memref.alloc")
            .operand_groups(&[&dynamic, &[]])
            .value(element.memref(&Index::shape(extents)))
    }

    /// `memref.reinterpret_cast` of a row-major buffer to other extents.
    fn reshape_buffer(&self, buffer: Value<'a>, extents: &[Index<'a>]) -> Value<'a> {
        let (builder, context) = (self.builder(), self.builder().context());
        let strides: Vec<_> =
            (1..=extents.len()).map(|next| builder.product(&extents[next..])).collect();
        let [(static_sizes, sizes), (static_strides, strides)] =
            [extents, &strides].map(|own| Index::mixed(own, context));
        (builder.op("memref.reinterpret_cast").operand_groups(&[&[buffer], &[], &sizes, &strides]))
            .attribute("static_offsets", context.integers_attr(&[0]))
            .attribute("static_sizes", static_sizes)
            .attribute("static_strides", static_strides)
            .value(buffer.ty().element().memref(&Index::shape(extents)))
    }

    /// `bufferization.to_buffer`, for reading only.
    fn lend_buffer(&self, tensor: Value<'a>) -> Value<'a> {
        let shape = tensor.ty().shape().expect("a buffer is ranked");
        (self.builder().op("bufferization.to_buffer").operands([tensor]))
            .attribute("read_only", self.builder().context().unit_attr())
            .value(tensor.ty().element().memref(&shape))
    }

    /// `bufferization.to_tensor`, of a memref that nothing else will use.
    fn adopt_buffer(&self, buffer: Value<'a>) -> Value<'a> {
        let (shape, unit) = (buffer.ty().shape(), self.builder().context().unit_attr());
        (self.builder().op("bufferization.to_tensor").operands([buffer]))
            .attribute("restrict", unit)
            .attribute("writable", unit)
            .value(buffer.ty().element().tensor(&shape.expect("a buffer is ranked")))
    }

    /// `tensor.pad`, with so many copies of `fill` before each dimension and after it.
    fn pad(
        &self,
        source: Value<'a>,
        added: [&[Index<'a>]; 2],
        fill: Value<'a>,
        r#type: Type<'a>,
    ) -> Value<'a> {
        let (builder, context) = (self.builder(), self.builder().context());
        let [(static_low, low), (static_high, high)] = added.map(|own| Index::mixed(own, context));
        let op = (builder.op("tensor.pad").operand_groups(&[&[source], &low, &high]))
            .attribute("static_low", static_low)
            .attribute("static_high", static_high)
            .results([r#type])
            .regions(1)
            .build();
        let border = builder.add_block(op.region(0), &vec![context.index(); added[0].len()]);
        border.op("tensor.yield").operands([fill]).build();
        op.result(0)
    }

    /// A tensor or memref as a type with more or fewer static extents.
    fn cast_shape(&self, value: Value<'a>, to: Type<'a>) -> Value<'a> {
        let name = if to.is_tensor() { "tensor.cast" } else { "memref.cast" };
        if value.ty() == to { value } else { self.builder().value(name, &[value], to) }
    }

    /// `func.call`.
    fn call(&self, callee: &str, arguments: &[Value<'a>], results: &[Type<'a>]) -> Op<'a> {
        let call = self
            .builder()
            .op("func.call")
            .attribute("callee", self.builder().context().symbol_attr(callee));
        call.operands(arguments.iter().copied()).results(results.iter().copied()).build()
    }

    /// A private `func.func`, with no body yet.
    fn function(&self, name: &str, inputs: &[Type<'a>], results: &[Type<'a>]) -> Op<'a> {
        let context = self.builder().context();
        let function =
            self.builder().op("func.func").attribute("sym_name", context.string_attr(name));
        let function = function.attribute("sym_visibility", context.string_attr("private"));
        function.attribute("function_type", context.function(inputs, results)).regions(1).build()
    }

    /// `llvm.call_intrinsic`.
    fn intrinsic(&self, name: &str, arguments: &[Value<'a>], result: Type<'a>) -> Value<'a> {
        let context = self.builder().context();
        let call = self.builder().op("llvm.call_intrinsic").operand_groups(&[arguments, &[]]);
        call.attribute("intrin", context.string_attr(name))
            .attribute("op_bundle_sizes", context.segment_sizes_attr(&[]))
            .value(result)
    }

    /// A `linalg.generic` whose loops are all parallel and cover `outputs`, which it overwrites.
    ///
    /// Each input comes with the loop that indexes each of its dimensions, or `None` for index 0.
    fn generic(
        &self,
        inputs: &[(Value<'a>, Vec<Option<usize>>)],
        outputs: &[Value<'a>],
        body: impl FnOnce(&Builder<'a>, &[Value<'a>]) -> Vec<Value<'a>>,
    ) -> Op<'a> {
        self.reduction(inputs, outputs, 0, |inner, elements| body(inner, &elements[..inputs.len()]))
    }

    /// The same with `combined` reduction loops at the end. `body` gets the outputs' elements too.
    fn reduction(
        &self,
        inputs: &[(Value<'a>, Vec<Option<usize>>)],
        outputs: &[Value<'a>],
        combined: usize,
        body: impl FnOnce(&Builder<'a>, &[Value<'a>]) -> Vec<Value<'a>>,
    ) -> Op<'a> {
        let (builder, context) = (self.builder(), self.builder().context());
        let kept = outputs[0].ty().rank().expect("a generic's outputs are ranked");
        let rank = kept + combined;
        let identity = context.projection_attr(rank, &(0..kept).map(Some).collect::<Vec<_>>());
        let mut iterators = vec![parallel(context); kept];
        iterators.resize_with(rank, || context.parse_attr("#linalg.iterator_type<reduction>"));
        let maps = inputs
            .iter()
            .map(|(_, loops)| context.projection_attr(rank, loops))
            .chain(outputs.iter().map(|_| identity));
        let values: Vec<_> = inputs.iter().map(|input| input.0).collect();
        let op = (builder.op("linalg.generic").operand_groups(&[&values, outputs]))
            .attribute("indexing_maps", context.array_attr(&maps.collect::<Vec<_>>()))
            .attribute("iterator_types", context.array_attr(&iterators))
            .results(outputs.iter().map(|output| output.ty()).filter(|r#type| r#type.is_tensor()))
            .regions(1)
            .build();
        let inner = builder.add_block(
            op.region(0),
            &values.iter().chain(outputs).map(|value| value.ty().element()).collect::<Vec<_>>(),
        );
        inner.op("linalg.yield").operands(body(&inner, &inner.block().arguments())).build();
        op
    }

    /// `linalg.index`.
    fn loop_index(&self, axis: usize) -> Value<'a> {
        let context = self.builder().context();
        self.builder()
            .op("linalg.index")
            .attribute("dim", context.integer(64).integer_attr(axis as i64))
            .value(context.index())
    }
}

impl<'a> Emit<'a> for Builder<'a> {
    fn builder(&self) -> &Builder<'a> {
        self
    }
}

/// linalg's `parallel` iterator type.
pub fn parallel(context: Context<'_>) -> Attr<'_> {
    context.parse_attr("#linalg.iterator_type<parallel>")
}
