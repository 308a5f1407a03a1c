//! Shape rules, from which an op gets its verifier, its shape inference and its run-time checks.

use crate::Checks;
use crate::dims::known_entries;
use crate::inference::refine;
use ferrolect_framework::prelude::*;
use ferrolect_scalar::{Expr, Program};
use rustc_hash::FxHashMap;

/// The extents of an op's tensor operands, and the entries of its `!dims.shape` operands.
pub struct Shapes<'a, 'p>(FxHashMap<Value<'a>, Vec<Expr<'p>>>);

impl<'a, 'p> Shapes<'a, 'p> {
    /// Asks `find` about each operand.
    pub fn new(op: Op<'a>, find: impl Fn(Value<'a>) -> Result<Vec<Expr<'p>>>) -> Result<Self> {
        let shapes = op.operands().into_iter().map(|operand| Ok((operand, find(operand)?)));
        shapes.collect::<Result<_>>().map(Self)
    }

    /// What the IR says of them; `None` if a rank is unknown.
    pub fn known(op: Op<'a>, checks: &Checks<'p>) -> Option<Self> {
        let find = |operand: Value<'a>| match operand.ty().shape() {
            Some(shape) => Ok(checks.inputs(&shape)),
            None if operand.ty().is_tensor() => bail!("is unranked"),
            None => Ok(checks.inputs(&known_entries(operand))),
        };
        Self::new(op, find).ok()
    }

    /// Those of one operand.
    pub fn of(&self, operand: Value<'a>) -> &[Expr<'p>] {
        &self.0[&operand]
    }
}

/// An op whose results' extents follow from those of its operands.
pub trait ShapeRule<'a>: OpView<'a> {
    /// The extents of the first result. What they require goes in `checks`.
    fn extents<'p>(self, checks: &Checks<'p>, shapes: &Shapes<'a, 'p>) -> Result<Vec<Expr<'p>>>;

    /// The extents of every result.
    fn all_extents<'p>(
        self,
        checks: &Checks<'p>,
        shapes: &Shapes<'a, 'p>,
    ) -> Result<Vec<Vec<Expr<'p>>>> {
        Ok(vec![self.extents(checks, shapes)?; self.result_count()])
    }

    /// The tensors that share an element type: some operands, and some results.
    fn data(self) -> [Vec<Value<'a>>; 2] {
        let tensors = self.operands().into_iter().filter(|operand| operand.ty().is_tensor());
        [tensors.collect(), self.results()]
    }

    /// The most that the operands and the declared types say together. Fails if they disagree.
    fn refined_types(self) -> Result<Vec<Type<'a>>> {
        let [operands, results] = self.data();
        require_one_element_type(&operands, &results)?;
        let declared = self.results().into_iter().map(Value::ty);
        let program = Program::new();
        let checks = Checks::new(&program);
        let Some(shapes) = Shapes::known(*self, &checks) else { return Ok(declared.collect()) };
        let extents = self.all_extents(&checks, &shapes)?;
        checks.undecided()?;
        let known = |extents: Vec<_>| extents.into_iter().map(|it| checks.known(it)).collect();
        declared.zip(extents).map(|(r#type, extents)| refine(r#type, known(extents))).collect()
    }
}

/// Fails unless all of these tensors have the element type of the first operand.
pub(crate) fn require_one_element_type(operands: &[Value], results: &[Value]) -> Result {
    let element_of = |value: &Value<'_>| value.ty().element().to_string();
    let Some(first) = operands.first() else { return Ok(()) };
    let differs = |value: &&Value| value.ty().element() != first.ty().element();
    if let Some(other) = operands.iter().find(differs).map(element_of) {
        bail!("mixes {} and {other}; convert one with graph.astype", element_of(first));
    }
    if let Some(result) = results.iter().find(differs).map(element_of) {
        bail!("result has element type {result}, but the operands give {}", element_of(first));
    }
    Ok(())
}
