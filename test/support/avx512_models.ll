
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

; vpermi2d reads the low five.
define internal <16 x i32> @model.vpermi2var.d.512(<16 x i32> %front, <16 x i32> %indices, <16 x i32> %back) {
  %of_front = call <16 x i32> @model.permvar.si.512(<16 x i32> %front, <16 x i32> %indices)
  %of_back = call <16 x i32> @model.permvar.si.512(<16 x i32> %back, <16 x i32> %indices)
  %fifth = and <16 x i32> %indices, splat (i32 16)
  %in_front = icmp eq <16 x i32> %fifth, zeroinitializer
  %result = select <16 x i1> %in_front, <16 x i32> %of_front, <16 x i32> %of_back
  ret <16 x i32> %result
}

; vpshufb picks within its own 16 bytes by the low four bits, or gives 0 for a negative index.
define internal <64 x i8> @model.pshuf.b.512(<64 x i8> %values, <64 x i8> %indices) {
  %table = alloca <64 x i8>
  store <64 x i8> %values, ptr %table
  %own = call <64 x i8> @llvm.stepvector.v64i8()
  %quarter = and <64 x i8> %own, splat (i8 48)
  %within = and <64 x i8> %indices, splat (i8 15)
  %lanes = or <64 x i8> %quarter, %within
  %addresses = getelementptr i8, ptr %table, <64 x i8> %lanes
  %picked = call <64 x i8> @llvm.masked.gather.v64i8.v64p0(<64 x ptr> %addresses, i32 1, <64 x i1> splat (i1 true), <64 x i8> poison)
  %clears = icmp slt <64 x i8> %indices, zeroinitializer
  %result = select <64 x i1> %clears, <64 x i8> zeroinitializer, <64 x i8> %picked
  ret <64 x i8> %result
}

; The conversions and packs do to each half what their AVX2 forms do.
define internal <16 x i32> @model.mask.cvtps2dq.512(<16 x float> %x, <16 x i32> %unused, i16 %mask, i32 %rounding) {
  %x0 = call <8 x float> @llvm.vector.extract.v8f32(<16 x float> %x, i64 0)
  %x1 = call <8 x float> @llvm.vector.extract.v8f32(<16 x float> %x, i64 8)
  %y0 = call <8 x i32> @llvm.x86.avx.cvt.ps2dq.256(<8 x float> %x0)
  %y1 = call <8 x i32> @llvm.x86.avx.cvt.ps2dq.256(<8 x float> %x1)
  %half = call <16 x i32> @llvm.vector.insert.v16i32(<16 x i32> poison, <8 x i32> %y0, i64 0)
  %y = call <16 x i32> @llvm.vector.insert.v16i32(<16 x i32> %half, <8 x i32> %y1, i64 8)
  ret <16 x i32> %y
}

define internal <16 x i32> @model.mask.cvttps2dq.512(<16 x float> %x, <16 x i32> %unused, i16 %mask, i32 %rounding) {
  %x0 = call <8 x float> @llvm.vector.extract.v8f32(<16 x float> %x, i64 0)
  %x1 = call <8 x float> @llvm.vector.extract.v8f32(<16 x float> %x, i64 8)
  %y0 = call <8 x i32> @llvm.x86.avx.cvtt.ps2dq.256(<8 x float> %x0)
  %y1 = call <8 x i32> @llvm.x86.avx.cvtt.ps2dq.256(<8 x float> %x1)
  %half = call <16 x i32> @llvm.vector.insert.v16i32(<16 x i32> poison, <8 x i32> %y0, i64 0)
  %y = call <16 x i32> @llvm.vector.insert.v16i32(<16 x i32> %half, <8 x i32> %y1, i64 8)
  ret <16 x i32> %y
}

define internal <32 x i16> @model.packssdw.512(<16 x i32> %a, <16 x i32> %b) {
  %a0 = call <8 x i32> @llvm.vector.extract.v8i32(<16 x i32> %a, i64 0)
  %a1 = call <8 x i32> @llvm.vector.extract.v8i32(<16 x i32> %a, i64 8)
  %b0 = call <8 x i32> @llvm.vector.extract.v8i32(<16 x i32> %b, i64 0)
  %b1 = call <8 x i32> @llvm.vector.extract.v8i32(<16 x i32> %b, i64 8)
  %y0 = call <16 x i16> @llvm.x86.avx2.packssdw(<8 x i32> %a0, <8 x i32> %b0)
  %y1 = call <16 x i16> @llvm.x86.avx2.packssdw(<8 x i32> %a1, <8 x i32> %b1)
  %half = call <32 x i16> @llvm.vector.insert.v32i16(<32 x i16> poison, <16 x i16> %y0, i64 0)
  %y = call <32 x i16> @llvm.vector.insert.v32i16(<32 x i16> %half, <16 x i16> %y1, i64 16)
  ret <32 x i16> %y
}

define internal <64 x i8> @model.packuswb.512(<32 x i16> %a, <32 x i16> %b) {
  %a0 = call <16 x i16> @llvm.vector.extract.v16i16(<32 x i16> %a, i64 0)
  %a1 = call <16 x i16> @llvm.vector.extract.v16i16(<32 x i16> %a, i64 16)
  %b0 = call <16 x i16> @llvm.vector.extract.v16i16(<32 x i16> %b, i64 0)
  %b1 = call <16 x i16> @llvm.vector.extract.v16i16(<32 x i16> %b, i64 16)
  %y0 = call <32 x i8> @llvm.x86.avx2.packuswb(<16 x i16> %a0, <16 x i16> %b0)
  %y1 = call <32 x i8> @llvm.x86.avx2.packuswb(<16 x i16> %a1, <16 x i16> %b1)
  %half = call <64 x i8> @llvm.vector.insert.v64i8(<64 x i8> poison, <32 x i8> %y0, i64 0)
  %y = call <64 x i8> @llvm.vector.insert.v64i8(<64 x i8> %half, <32 x i8> %y1, i64 32)
  ret <64 x i8> %y
}

; vgetexpps is logb. Every f32 is normal as an f64.
define internal <16 x float> @model.mask.getexp.ps.512(<16 x float> %x, <16 x float> %unused, i16 %mask, i32 %rounding) {
  %magnitude = call <16 x float> @llvm.fabs.v16f32(<16 x float> %x)
  %wide = fpext <16 x float> %magnitude to <16 x double>
  %bits = bitcast <16 x double> %wide to <16 x i64>
  %field = lshr <16 x i64> %bits, splat (i64 52)
  %biased = trunc <16 x i64> %field to <16 x i32>
  %whole = sub <16 x i32> %biased, splat (i32 1023)
  %exponent = sitofp <16 x i32> %whole to <16 x float>
  %is_zero = fcmp oeq <16 x float> %x, zeroinitializer
  %of_finite = select <16 x i1> %is_zero, <16 x float> splat (float 0xFFF0000000000000), <16 x float> %exponent
  %is_finite = icmp ne <16 x i32> %biased, splat (i32 2047)
  %result = select <16 x i1> %is_finite, <16 x float> %of_finite, <16 x float> %magnitude
  ret <16 x float> %result
}

; vgetmantps with the control 15: in [0.75, 1.5), 1 for zeros and infinity, a NaN for negative numbers.
define internal <16 x float> @model.mask.getmant.ps.512(<16 x float> %x, i32 %control, <16 x float> %unused, i16 %mask, i32 %rounding) {
  %wide = fpext <16 x float> %x to <16 x double>
  %bits = bitcast <16 x double> %wide to <16 x i64>
  %fraction = and <16 x i64> %bits, splat (i64 u0x000FFFFFFFFFFFFF)
  %is_small = icmp ult <16 x i64> %fraction, splat (i64 u0x0008000000000000)
  %field = select <16 x i1> %is_small, <16 x i64> splat (i64 u0x3FF0000000000000), <16 x i64> splat (i64 u0x3FE0000000000000)
  %joined = or <16 x i64> %field, %fraction
  %wide_result = bitcast <16 x i64> %joined to <16 x double>
  %significand = fptrunc <16 x double> %wide_result to <16 x float>
  %has_none = fcmp ult <16 x float> %x, zeroinitializer
  %result = select <16 x i1> %has_none, <16 x float> splat (float 0x7FF8000000000000), <16 x float> %significand
  ret <16 x float> %result
}
