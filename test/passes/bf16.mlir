// RUN: ferrolect-opt %s --ferrolect-bf16-to-bits | FileCheck %s

llvm.func @other(bf16) -> bf16

// CHECK-LABEL: @moves
llvm.func @moves(%p: !llvm.ptr, %c: i1) {
  // CHECK-NEXT: llvm.mlir.constant(dense<[16256, -32768]> : vector<2xi16>) : vector<2xi16>
  // CHECK-NEXT: llvm.load %arg0 : !llvm.ptr -> vector<2xi16>
  // CHECK-NEXT: llvm.select {{.*}} : i1, vector<2xi16>
  // CHECK-NEXT: llvm.br ^bb1(%{{.*}} : vector<2xi16>)
  // CHECK-NOT: bf16
  // CHECK: llvm.return
  %0 = llvm.mlir.constant(dense<[1.0, -0.0]> : vector<2xbf16>) : vector<2xbf16>
  %1 = llvm.load %p : !llvm.ptr -> vector<2xbf16>
  %2 = llvm.select %c, %0, %1 : i1, vector<2xbf16>
  llvm.br ^next(%2 : vector<2xbf16>)
^next(%3: vector<2xbf16>):
  llvm.store %3, %p : vector<2xbf16>, !llvm.ptr
  llvm.return
}

// CHECK-LABEL: @calls_keep_their_types
llvm.func @calls_keep_their_types(%p: !llvm.ptr) {
  // CHECK-NEXT: %[[BITS:.*]] = llvm.mlir.constant(16384 : i16) : i16
  // CHECK-NEXT: %[[X:.*]] = llvm.bitcast %[[BITS]] : i16 to bf16
  // CHECK-NEXT: %[[Y:.*]] = llvm.call @other(%[[X]])
  // CHECK-NEXT: %[[STORED:.*]] = llvm.bitcast %[[Y]] : bf16 to i16
  // CHECK-NEXT: llvm.store %[[STORED]]
  %0 = llvm.mlir.constant(2.0 : bf16) : bf16
  %1 = llvm.call @other(%0) : (bf16) -> bf16
  llvm.store %1, %p : bf16, !llvm.ptr
  llvm.return
}
