// RUN: ferrolect-opt %s --ferrolect-to-gpu --ferrolect-gpu-to-llvm | FileCheck %s --check-prefix=NVVM
// RUN: ferrolect-opt %s --ferrolect-to-gpu --ferrolect-gpu-to-llvm=target=rocdl \
// RUN:   | FileCheck %s --check-prefix=ROCDL
// RUN: ferrolect compile %s --emit ptx | FileCheck %s --check-prefix=PTX

// NVVM:      llvm.func @main(%{{.+}}: !llvm.ptr) -> i32
// NVVM:      llvm.func @kernel0(%{{[^:]+}}: !llvm.ptr<1>, %{{[^:]+}}: !llvm.ptr<1>) {{.*}}nvvm.kernel
// NVVM:        nvvm.read.ptx.sreg.ctaid.x
// NVVM-NOT:    llvm.call @

// ROCDL:     llvm.func @kernel0({{.*}}rocdl.kernel
// ROCDL:       rocdl.workgroup.id.x
// ROCDL-NOT:   llvm.call @

// PTX:       .target sm_90
// PTX:       ld.global.v4.b32
// PTX-NOT:   ld.global
// PTX:       st.global.v4.b32
func.func @main(%x: tensor<4096xf32>) -> tensor<4096xf32> {
  %y = graph.exp %x : (tensor<4096xf32>) -> tensor<4096xf32>
  return %y : tensor<4096xf32>
}
