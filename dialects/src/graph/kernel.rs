//! `graph.call_kernel`.

use super::CallKernelOp;
use crate::Element;
use crate::dims::known_entries;
use ferrolect_framework::prelude::*;

impl<'a> CallKernelOp<'a> {
    /// The tensors that the kernel reads.
    pub fn inputs(self) -> Vec<Value<'a>> {
        self.arguments().into_iter().take_while(|argument| argument.ty().is_tensor()).collect()
    }

    /// Each result, and for one with a dynamic extent the operand that gives its shape.
    pub fn shaped_outputs(self) -> Vec<(Value<'a>, Option<Value<'a>>)> {
        let mut shapes = self.arguments().into_iter().skip(self.inputs().len());
        let with_shape =
            |output: Value<'a>| (output, is_dynamic(output).then(|| shapes.next()).flatten());
        self.outputs().into_iter().map(with_shape).collect()
    }
}

fn is_dynamic(tensor: Value) -> bool {
    tensor.ty().static_shape().is_none()
}

fn can_agree(a: &[Extent], b: &[Extent]) -> bool {
    a.len() == b.len() && a.iter().zip(b).all(|(a, b)| a.is_none() || b.is_none() || a == b)
}

impl<'a> Verify<'a> for CallKernelOp<'a> {
    fn verify(self) -> Result {
        let shapes = self.arguments().split_off(self.inputs().len());
        ensure!(
            shapes.iter().all(|shape| !shape.ty().is_tensor()),
            "takes its tensors first and its shapes last"
        );
        let needed = self.outputs().into_iter().filter(|&output| is_dynamic(output)).count();
        ensure!(
            shapes.len() == needed,
            "needs a !dims.shape operand for each of its {needed} results with dynamic extents, but has {}",
            shapes.len()
        );
        for (index, (output, shape)) in self.shaped_outputs().into_iter().enumerate() {
            let (r#type, Some(entries)) = (output.ty(), shape.map(known_entries)) else { continue };
            let declared = r#type.shape().ok_or_else(|| format!("result {index} has no rank"))?;
            if let Some(extent) = entries.iter().flatten().find(|&&extent| extent < 0) {
                bail!("cannot make an extent of {extent}");
            }
            ensure!(
                can_agree(&entries, &declared),
                "result {index} is {type}, but its shape operand gives {}",
                r#type.element().tensor(&entries)
            );
        }
        Ok(())
    }
}

impl<'a> VerifySymbolUses<'a> for CallKernelOp<'a> {
    fn verify_symbol_uses(self, symbols: Symbols<'a>) -> Result {
        let name = self.callee();
        let callee = symbols.get(name).ok_or_else(|| format!("callee @{name} does not exist"))?;
        let (parameters, results) = Some(callee)
            .filter(|callee| callee.name() == "func.func")
            .and_then(|callee| callee.attribute("function_type")?.as_type()?.as_function())
            .ok_or_else(|| format!("callee @{name} is not a func.func"))?;
        ensure!(results.is_empty(), "callee @{name} must write its outputs, not return them");
        let (inputs, outputs) = (self.inputs(), self.outputs());
        ensure!(
            parameters.len() == inputs.len() + outputs.len(),
            "callee @{name} takes {} arguments, but is given {} inputs and {} outputs",
            parameters.len(),
            inputs.len(),
            outputs.len()
        );
        let tensors = inputs.into_iter().chain(outputs).map(Value::ty);
        for (index, (tensor, parameter)) in tensors.zip(parameters).enumerate() {
            let element = Element::of(tensor).expect("ODS has checked the element type");
            let fits = parameter.shape().is_some_and(|shape| {
                parameter == element.signless(self.context()).memref(&shape)
                    && tensor.shape().is_none_or(|own| can_agree(&own, &shape))
            });
            ensure!(
                fits,
                "argument {index} of callee @{name} is {parameter}, not a row-major, signless memref for {tensor}"
            );
        }
        Ok(())
    }
}
