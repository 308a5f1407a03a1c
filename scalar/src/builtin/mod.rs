//! The built-in rules.

use crate::{Op, Rules, Target, primitive};

pub(crate) fn register(rules: &mut Rules) {
    for &op in Op::ALL {
        rules.add_mapping(Target::Default, op, |it| {
            primitive::kernel(it.op, it.operand_type(), it.result_type).map(|_| it.unchanged())
        });
    }
}
