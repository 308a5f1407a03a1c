// RUN: ferrolect-opt %s --verify-diagnostics --image-validate=level=none
// RUN: not ferrolect-opt %s --image-validate=level=4k 2>&1 | FileCheck %s
// CHECK: invalid value '4k' for option 'level': expected 8k or none

func.func @large_scale(%x: tensor<?x?x?x?xf32>) {
  %scale = dims.const [2048, 1, 1, 1]
  %offset = dims.const [0, 0]
  %border = dims.const [0, 0]
  %y = image.resize bilinear %x, %scale, %offset, %border : tensor<?x?x?x?xf32> -> tensor<?x?x?x?xf32>
  return
}

func.func @many_bytes(%x: tensor<?x8192x8192x8xf32>) {
  %scale = dims.const [1, 1, 1, 1]
  %offset = dims.const [0, 0]
  %border = dims.const [0, 0]
  %y = image.resize bilinear %x, %scale, %offset, %border : tensor<?x8192x8192x8xf32> -> tensor<?x?x?x?xf32>
  return
}

func.func @numerator(%x: tensor<?x?x?x?xf32>) {
  %scale = dims.const [2049, 2049, 1, 1]
  %offset = dims.const [0, 0]
  %border = dims.const [0, 0]
  // expected-error @+1 {{n_y = 2049 must be at most 2048}}
  %y = image.resize bilinear %x, %scale, %offset, %border : tensor<?x?x?x?xf32> -> tensor<?x?x?x?xf32>
  return
}
