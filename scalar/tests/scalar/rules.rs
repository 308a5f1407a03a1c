//! Rule look-up, lowering and its errors.

use ferrolect_scalar::ScalarType::{BF16, F32, F64, I1, I8, I16, I32, I64};
use ferrolect_scalar::{
    CallOperand, Callee, Error, Evaluator, Expr, Node, Op, Program, Rules, Target,
};

use crate::samples::FLOAT_TYPES;

/// Adds a rule for f32 `exp` that gives the constant `marker`.
fn mark(rules: &mut Rules, target: Target, marker: f64) {
    rules.add_mapping(target, Op::Exp, move |it| {
        (it.result_type == F32).then(|| it.operands[0].literal(marker))
    });
}

fn lower<'p>(rules: &Rules, target: Target, root: Expr<'p>) -> Result<Expr<'p>, Error> {
    rules.resolve(target).lower(root)
}

#[test]
fn look_up_goes_from_architecture_to_family_to_default() {
    let mut rules = Rules::empty();
    mark(&mut rules, Target::Avx2, 1.0);
    mark(&mut rules, Target::Llvm, 2.0);
    mark(&mut rules, Target::Default, 3.0);
    let program = Program::new();
    let exp = program.argument(0, F32).exp();
    let marker = |target| lower(&rules, target, exp).unwrap().as_float().unwrap();
    let targets = [Target::Avx2, Target::Avx512, Target::AArch64, Target::Nvvm, Target::Rocdl];
    assert_eq!(targets.map(marker), [1.0, 2.0, 2.0, 3.0, 3.0]);
}

#[test]
fn a_newer_rule_overrides_unless_it_declines() {
    let mut rules = Rules::builtin();
    mark(&mut rules, Target::Default, 7.0);
    let program = Program::new();
    let [single, double] = [F32, F64].map(|ty| program.argument(0, ty).exp());
    assert_eq!(lower(&rules, Target::Avx2, single).unwrap().as_float(), Some(7.0));
    let builtin = lower(&Rules::builtin(), Target::Avx2, double).unwrap();
    assert_eq!(lower(&rules, Target::Avx2, double).unwrap().id(), builtin.id());
}

#[test]
fn mappings_are_final_and_expansions_are_lowered_again() {
    let program = Program::new();
    let x = program.argument(0, F32);
    let mut rules = Rules::empty();
    mark(&mut rules, Target::Default, 7.0);
    rules.add_mapping(Target::Default, Op::Sin, |it| Some(it.operands[0].exp()));
    rules.add_expansion(Target::Default, Op::Cos, |it| Some(it.operands[0].exp()));
    assert_eq!(lower(&rules, Target::Avx2, x.sin()).unwrap().id(), x.exp().id());
    assert_eq!(lower(&rules, Target::Avx2, x.cos()).unwrap().as_float(), Some(7.0));
}

#[test]
fn faulty_rule_sets_are_errors() {
    let mut rules = Rules::empty();
    rules.add_expansion(Target::Default, Op::Sin, |it| Some(it.operands[0].cos()));
    rules.add_expansion(Target::Default, Op::Cos, |it| Some(it.operands[0].sin()));
    rules.add_mapping(Target::Default, Op::Tan, |it| Some(it.operands[0].to_bits()));
    let program = Program::new();
    let x = program.argument(0, F32);
    let message = |root| lower(&rules, Target::Nvvm, root).unwrap_err().to_string();
    assert_eq!(message(x.erf()), "no rule lowers 'math.erf' on f32 for target nvvm");
    assert_eq!(
        message(x.sin()),
        "the expansion of 'math.sin' on f32 for target nvvm does not terminate"
    );
    assert_eq!(message(x.tan()), "a rule for 'math.tan' on f32 gave i32 instead of f32");
}

#[test]
fn an_unknown_call_survives_lowering_but_cannot_be_evaluated() {
    let program = Program::new();
    let operand = CallOperand::Value(program.argument(0, F32));
    let call = program.call(Callee::library("j0f", 1), &[operand], F32);
    assert_eq!(lower(&Rules::builtin(), Target::Avx2, call).unwrap().id(), call.id());
    let expected = Error::NoModel { name: "j0f".into(), result: F32 };
    assert_eq!(Evaluator::new(call).err(), Some(expected));
}

#[test]
fn long_chains_do_not_overflow_the_stack() {
    let program = Program::new();
    let sum = (0..100_000).fold(program.argument(0, I32), |sum, _| sum + 1);
    assert_eq!(Evaluator::new(sum).unwrap().evaluate(&[&[5]]), [100_005]);
}

#[test]
fn constants_fold_through_expansions() {
    let program = Program::new();
    let root = (program.float(BF16, 3.0) + 5.0).log2();
    assert_eq!(lower(&Rules::builtin(), Target::Avx2, root).unwrap().as_float(), Some(3.0));
}

#[test]
fn names_translate_both_ways() {
    for &op in Op::ALL {
        assert_eq!(Op::from_mlir_name(op.mlir_name(), op.predicate()), Some(op));
    }
    assert_eq!(Op::from_mlir_name("arith.cmpi", Some(10)), None);
    assert_eq!(Op::from_mlir_name("arith.cmpf", None), None);
    assert_eq!(Op::from_mlir_name("math.cbrt", None), None);
}

fn works_on_floats(op: Op) -> bool {
    match op.mlir_name().split_once('.').unwrap() {
        ("arith", name) => name.ends_with('f'),
        (_, name) => !["absi", "ipowi", "ctpop", "ctlz"].contains(&name),
    }
}

#[test]
fn every_op_lowers_on_every_target_and_leaves_bf16_only_in_bitcasts() {
    for target in Target::ALL {
        let (program, lowering) = (Program::new(), Rules::builtin().resolve(target));
        for &op in Op::ALL.iter().filter(|op| !op.is_cast()) {
            let floats = works_on_floats(op) || op == Op::Select;
            for ty in if floats { FLOAT_TYPES } else { [I8, I16, I32, I64] } {
                let mut operands: Vec<_> =
                    (0..op.arity()).map(|i| program.argument(i, ty)).collect();
                if op == Op::Select {
                    operands[0] = program.argument(0, I1);
                }
                let root = program.apply(op, &operands, if op.is_test() { I1 } else { ty });
                for expr in program.reachable(&[lowering.lower(root).unwrap()]) {
                    let node = expr.node();
                    let reads_bf16 =
                        node.operands().iter().any(|&id| program.expr(id).ty() == BF16);
                    assert!(!reads_bf16 || matches!(node, Node::Apply(Op::Bitcast, _)), "{op}");
                }
            }
        }
    }
}

/// Guards the speed of the functions that neural networks spend their time in.
#[test]
fn main_paths_stay_short() {
    let budgets = [(Op::Tanh, 20), (Op::Exp, 14), (Op::Log, 16), (Op::Log1p, 18), (Op::Erf, 25)];
    for (op, budget) in budgets {
        let program = Program::new();
        let root =
            lower(&Rules::builtin(), Target::Avx2, program.argument(0, F32).unary(op)).unwrap();
        let roots = match root.node() {
            Node::Rare { condition, fast, .. } => vec![program.expr(condition), program.expr(fast)],
            _ => vec![root],
        };
        // Negations fuse into multiply-adds.
        let costs = |expr: &Expr<'_>| matches!(expr.node(), Node::Apply(op, _) if !matches!(op, Op::Bitcast | Op::NegF));
        let length = program.reachable(&roots).into_iter().filter(costs).count();
        assert!(length <= budget, "{op} takes {length} ops");
    }
}
