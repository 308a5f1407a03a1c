// RUN: ferrolect-opt %s --ferrolect-plan-buffers | FileCheck %s

!m = memref<4xf32>
func.func private @use(!m, !m)
func.func private @use_address(index)

// CHECK-LABEL: @chain
// CHECK:         memref.alloc() {ferrolect.slot = 0
// CHECK:         memref.alloc() {ferrolect.slot = 1
// CHECK:         memref.alloc() {ferrolect.slot = 0
// CHECK:         memref.alloc() {ferrolect.result = 0 : i64}
// CHECK:         memref.alloc() {ferrolect.persistent, ferrolect.slot = 2
func.func @chain() {
  %a = memref.alloc() : !m
  %b = memref.alloc() : !m
  call @use(%a, %b) : (!m, !m) -> ()
  %c = memref.alloc() : !m
  call @use(%b, %c) : (!m, !m) -> ()
  %result = memref.alloc() {ferrolect.result = 0} : !m
  %table = memref.alloc() {ferrolect.persistent} : !m
  return
}

// A view, an address and a use inside a loop each keep a buffer alive.
// CHECK-LABEL: @alive
// CHECK:         ferrolect.slot = 0
// CHECK:         ferrolect.slot = 1
// CHECK:         ferrolect.slot = 2
// CHECK:         scf.for
// CHECK:           ferrolect.slot = 3
func.func @alive(%n: index) {
  %a = memref.alloc(%n) : memref<?xf32>
  %view = memref.cast %a : memref<?xf32> to !m
  %b = memref.alloc() : !m
  %address = memref.extract_aligned_pointer_as_index %b : !m -> index
  %further = arith.addi %address, %n : index
  %c = memref.alloc() : !m
  scf.for %i = %n to %n step %n {
    func.call @use(%view, %c) : (!m, !m) -> ()
    %d = memref.alloc() : !m
  }
  call @use_address(%further) : (index) -> ()
  return
}

// CHECK-LABEL: @yielded
// CHECK:         ferrolect.slot = 0
// CHECK:         ferrolect.slot = 1
func.func @yielded(%flag: i1, %other: !m) {
  %chosen = scf.if %flag -> !m {
    %a = memref.alloc() : !m
    scf.yield %a : !m
  } else {
    scf.yield %other : !m
  }
  %b = memref.alloc() : !m
  call @use(%chosen, %b) : (!m, !m) -> ()
  return
}
