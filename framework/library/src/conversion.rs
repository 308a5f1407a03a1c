//! Dialect conversion: rewrites illegal ops, and the types that flow between them.
//!
//! This is one pass over the IR with no rollback, so its cost is linear. Where a converted value
//! meets an op that is left alone, an `unrealized_conversion_cast` bridges the two, as upstream.

use crate::ir::{Builder, Op, OpView, Rewriter, Type, UNREALIZED_CAST, Value};
use crate::{Result, ensure, unwind};
use rustc_hash::FxHashMap;
use std::cell::RefCell;
use std::ops::Deref;

/// How often a pattern's output may need converting again before it counts as a cycle.
const MAX_DEPTH: usize = 64;

type Pattern<'a, 'p> = dyn Fn(Op<'a>, &Converter<'a, '_>) -> Result<Vec<Value<'a>>> + 'p;
type Predicate<'a, 'p> = Box<dyn Fn(Op<'a>) -> bool + 'p>;

/// A legality target, a type converter and the patterns that reach the target.
pub struct Conversion<'a, 'p> {
    types: TypeConverter<'a, 'p>,
    patterns: Vec<Box<Pattern<'a, 'p>>>,
    pattern_for: FxHashMap<&'p str, usize>,
    is_illegal: Predicate<'a, 'p>,
    is_structural: Predicate<'a, 'p>,
    is_disposable: Predicate<'a, 'p>,
}

struct TypeConverter<'a, 'p> {
    convert: Box<dyn Fn(Type<'a>) -> Type<'a> + 'p>,
    cache: RefCell<FxHashMap<Type<'a>, Type<'a>>>,
}

impl<'a> TypeConverter<'a, '_> {
    fn convert(&self, r#type: Type<'a>) -> Type<'a> {
        *self.cache.borrow_mut().entry(r#type).or_insert_with(|| (self.convert)(r#type))
    }
}

/// What a pattern works with: a builder just before the op, and the type converter.
pub struct Converter<'a, 'c> {
    builder: Builder<'a>,
    types: &'c TypeConverter<'a, 'c>,
}

impl<'a> Deref for Converter<'a, '_> {
    type Target = Builder<'a>;

    fn deref(&self) -> &Builder<'a> {
        &self.builder
    }
}

impl<'a> Converter<'a, '_> {
    /// What a type becomes.
    pub fn convert_type(&self, r#type: Type<'a>) -> Type<'a> {
        self.types.convert(r#type)
    }

    /// A value in its converted type.
    pub fn convert(&self, value: Value<'a>) -> Value<'a> {
        self.cast(value, self.convert_type(value.ty()))
    }

    /// This converter at another position, such as inside a region that the pattern has built.
    pub fn moved_to(&self, builder: Builder<'a>) -> Self {
        Self { builder, types: self.types }
    }
}

impl<'a, 'p> Conversion<'a, 'p> {
    /// A conversion that must leave no op for which `is_illegal` holds.
    pub fn new(is_illegal: impl Fn(Op<'a>) -> bool + 'p) -> Self {
        Self {
            types: TypeConverter { convert: Box::new(|r#type| r#type), cache: RefCell::default() },
            patterns: Vec::new(),
            pattern_for: FxHashMap::default(),
            is_illegal: Box::new(is_illegal),
            is_structural: Box::new(|_| false),
            is_disposable: Box::new(|_| false),
        }
    }

    /// Makes ops with this name illegal too.
    pub fn also_illegal(self, name: &'p str) -> Self
    where
        'a: 'p,
    {
        let is_illegal = self.is_illegal;
        Self { is_illegal: Box::new(move |op| op.name() == name || is_illegal(op)), ..self }
    }

    /// Says what each type becomes. A type that stays is returned as it is.
    pub fn types(mut self, convert: impl Fn(Type<'a>) -> Type<'a> + 'p) -> Self {
        self.types.convert = Box::new(convert);
        self
    }

    /// Names the ops that only pass values along, such as those of `func` and `scf`. They stay, and
    /// their operands, results, block arguments and `function_type` take the converted types.
    pub fn structural(mut self, is_structural: impl Fn(Op<'a>) -> bool + 'p) -> Self {
        self.is_structural = Box::new(is_structural);
        self
    }

    /// Names the ops, such as constants, to erase if they end up with neither uses nor effects.
    pub fn disposable(mut self, is_disposable: impl Fn(Op<'a>) -> bool + 'p) -> Self {
        self.is_disposable = Box::new(is_disposable);
        self
    }

    /// Adds the pattern for an op or a family. It returns values that replace the op's results.
    pub fn pattern<View: OpView<'a>>(
        self,
        pattern: impl Fn(View, &Converter<'a, '_>) -> Result<Vec<Value<'a>>> + 'p,
    ) -> Self {
        self.pattern_by_name(View::NAMES, move |op, converter| {
            pattern(op.cast().expect("found by its name"), converter)
        })
    }

    /// Adds the pattern for ops with these names, in place of any that they had.
    pub fn pattern_by_name(
        mut self,
        names: &[&'p str],
        pattern: impl Fn(Op<'a>, &Converter<'a, '_>) -> Result<Vec<Value<'a>>> + 'p,
    ) -> Self {
        self.pattern_for.extend(names.iter().map(|&name| (name, self.patterns.len())));
        self.patterns.push(Box::new(pattern));
        self
    }

    /// Whether ops with this name have a pattern.
    pub fn has_pattern(&self, name: &str) -> bool {
        self.pattern_for.contains_key(name)
    }

    /// Converts everything inside `root`. An illegal op with no pattern is an error at that op.
    pub fn apply(&self, root: Op<'a>, rewriter: &Rewriter<'a>) -> Result {
        self.convert_regions(root, rewriter, 0)?;
        self.clean_up(root, rewriter);
        Ok(())
    }

    /// Cancels casts that undo each other, and erases what is left unused.
    fn clean_up(&self, root: Op<'a>, rewriter: &Rewriter<'a>) {
        let is_cast = |op: Op| op.name() == UNREALIZED_CAST;
        let mut leftovers = root.descendants_where(|op| {
            op.result_count() > 0 && (!op.result(0).is_used() || is_cast(op))
        });
        for cast in leftovers.iter().filter(|&&op| is_cast(op)) {
            if let (&[operand], &[result]) = (&cast.operands()[..], &cast.results()[..]) {
                rewriter.replace_uses(result, operand.before_casts(result.ty()).unwrap_or(result));
            }
        }
        while let Some(op) = leftovers.pop() {
            let may_go = root.contains(op) && (is_cast(op) || (self.is_disposable)(op));
            if may_go && op.is_trivially_dead() {
                leftovers.extend(op.operands().into_iter().filter_map(Value::definer));
                rewriter.erase(op);
            }
        }
    }

    fn convert_regions(&self, op: Op<'a>, rewriter: &Rewriter<'a>, depth: usize) -> Result {
        // A pattern may have erased an op further on, such as one that it merged with its own.
        let blocks = op.regions().into_iter().flat_map(|region| region.blocks());
        blocks
            .flat_map(|block| block.ops())
            .filter(|inner| inner.block().is_some())
            .try_for_each(|inner| self.convert_op(inner, rewriter, depth))
    }

    fn convert_op(&self, op: Op<'a>, rewriter: &Rewriter<'a>, depth: usize) -> Result {
        if !(self.is_illegal)(op) {
            if (self.is_structural)(op) {
                self.retype(op, rewriter);
            }
            return self.convert_regions(op, rewriter, depth);
        }
        let previous = op.previous();
        let converter = Converter { builder: rewriter.before(op), types: &self.types };
        let values = op.blame(unwind::contain(|| {
            ensure!(depth < MAX_DEPTH, "is still illegal after {MAX_DEPTH} conversions");
            let &pattern = self.pattern_for.get(op.name()).ok_or("has no conversion")?;
            let values = self.patterns[pattern](op, &converter)?;
            ensure!(values.len() == op.result_count(), "was converted to {} values", values.len());
            Ok(values)
        }))?;
        let first = previous.map_or_else(|| converter.block().first(), Op::next);
        let built: Vec<_> = std::iter::successors(first, |built| built.next())
            .take_while(|&built| built != op)
            .collect();
        let values: Vec<_> = values
            .into_iter()
            .zip(op.results())
            .map(|(value, result)| converter.cast(value, result.ty()))
            .collect();
        rewriter.replace(op, &values);
        built.into_iter().try_for_each(|built| self.convert_op(built, rewriter, depth + 1))
    }

    fn retype(&self, op: Op<'a>, rewriter: &Rewriter<'a>) {
        let converter = Converter { builder: rewriter.before(op), types: &self.types };
        rewriter.set_operands(
            op,
            &op.operands()
                .into_iter()
                .map(|operand| converter.convert(operand))
                .collect::<Vec<_>>(),
        );
        let arguments = op
            .regions()
            .into_iter()
            .flat_map(|region| region.blocks())
            .flat_map(|block| block.arguments());
        for value in arguments.chain(op.results()) {
            rewriter.retype_with(value, self.types.convert(value.ty()), |builder, old| {
                builder.value(UNREALIZED_CAST, &[value], old)
            });
        }
        if let Some((inputs, results)) =
            op.attribute("function_type").and_then(|signature| signature.as_type()?.as_function())
        {
            let [inputs, results] = [inputs, results].map(|types| {
                types.into_iter().map(|r#type| self.types.convert(r#type)).collect::<Vec<_>>()
            });
            rewriter.set_attribute(op, "function_type", op.context().function(&inputs, &results));
        }
    }
}
