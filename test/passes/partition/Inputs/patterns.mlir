// Tried last, for its low benefit.
pdl.pattern : benefit(1) {
  %f32 = pdl.type : tensor<4xf32>
  %x = pdl.operand : %f32
  %exp = pdl.operation "graph.exp"(%x : !pdl.value) -> (%f32 : !pdl.type)
  pdl.rewrite %exp with "npu.exp"
}

pdl.pattern : benefit(2) {
  %types = pdl.types
  %x = pdl.operand
  %y = pdl.operand
  %exp = pdl.operation "graph.exp"(%x : !pdl.value) -> (%types : !pdl.range<type>)
  %e = pdl.result 0 of %exp
  %add = pdl.operation "graph.add"(%e, %y : !pdl.value, !pdl.value)
  pdl.rewrite %add with "npu.exp_add"
}

pdl.pattern : benefit(2) {
  %x = pdl.operand
  %square = pdl.operation "graph.multiply"(%x, %x : !pdl.value, !pdl.value)
  pdl.rewrite %square with "npu.square"
}

pdl.pattern : benefit(2) {
  %x = pdl.operand
  %constant = pdl.operation "graph.constant"
  %c = pdl.result 0 of %constant
  %scale = pdl.operation "graph.multiply"(%x, %c : !pdl.value, !pdl.value)
  pdl.rewrite %scale with "npu.scale"
}

pdl.pattern : benefit(2) {
  %operands = pdl.operands
  %axes = pdl.attribute = array<i64: 1, 0>
  %permute = pdl.operation "graph.permute_dims"(%operands : !pdl.range<value>) {"axes" = %axes}
  pdl.rewrite %permute with "dsp.transpose"
}

pdl.pattern : benefit(2) {
  %x = pdl.operand
  pdl.apply_native_constraint "has_static_shape"(%x : !pdl.value)
  %sin = pdl.operation "graph.sin"(%x : !pdl.value)
  pdl.rewrite %sin with "dsp.sin"
}
