
; What Intel's manual says of the two AVX-512 instructions that Ferrolect names, in plain LLVM IR.

; vpermd reads the low four bits of each index.
define internal <16 x i32> @model.permvar.si.512(<16 x i32> %values, <16 x i32> %indices) {
  %table = alloca <16 x i32>
  store <16 x i32> %values, ptr %table
  %lanes = and <16 x i32> %indices, splat (i32 15)
  %addresses = getelementptr i32, ptr %table, <16 x i32> %lanes
  %result = call <16 x i32> @llvm.masked.gather.v16i32.v16p0(<16 x ptr> %addresses, i32 4, <16 x i1> splat (i1 true), <16 x i32> poison)
  ret <16 x i32> %result
}

; vscalefps is x * 2^floor(n), rounded once. Doubles hold the product exactly for the n that it gets.
define internal <16 x float> @model.mask.scalef.ps.512(<16 x float> %x, <16 x float> %n, <16 x float> %unused, i16 %mask, i32 %rounding) {
  %floor = call <16 x float> @llvm.floor.v16f32(<16 x float> %n)
  %whole = call <16 x i64> @llvm.fptosi.sat.v16i64.v16f32(<16 x float> %floor)
  %biased = add <16 x i64> %whole, splat (i64 1023)
  %bits = shl <16 x i64> %biased, splat (i64 52)
  %power = bitcast <16 x i64> %bits to <16 x double>
  %wide = fpext <16 x float> %x to <16 x double>
  %product = fmul <16 x double> %wide, %power
  %result = fptrunc <16 x double> %product to <16 x float>
  ret <16 x float> %result
}
