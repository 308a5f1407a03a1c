# RUN: %python %s
"""linalg that another front end might write: transposes, gathers, indices and reductions."""

import numpy as np
from harness import run

MODULE = """
#all = affine_map<(i, j) -> (i, j)>
func.func @main(%x: tensor<37x53xf32>, %at: tensor<37x53xi32>, %columns: tensor<100xi32>)
    -> (tensor<53x37xf32>, tensor<37x53xf32>, tensor<37x100xf32>, tensor<37x53xi32>,
        tensor<37xf32>, tensor<37xf32>) {
  %e0 = tensor.empty() : tensor<53x37xf32>
  %transposed = linalg.transpose ins(%x : tensor<37x53xf32>) outs(%e0 : tensor<53x37xf32>)
      permutation = [1, 0]

  %e1 = tensor.empty() : tensor<37x53xf32>
  %gathered = linalg.map ins(%at : tensor<37x53xi32>) outs(%e1 : tensor<37x53xf32>)
      (%k: i32, %unused: f32) {
    %i = linalg.index 0 : index
    %j = arith.index_cast %k : i32 to index
    %v = tensor.extract %x[%i, %j] : tensor<37x53xf32>
    linalg.yield %v : f32
  }

  %e2 = tensor.empty() : tensor<37x100xf32>
  %taken = linalg.generic {indexing_maps = [affine_map<(i, j) -> (j)>, #all],
                           iterator_types = ["parallel", "parallel"]}
      ins(%columns : tensor<100xi32>) outs(%e2 : tensor<37x100xf32>) {
  ^bb0(%k: i32, %unused: f32):
    %i = linalg.index 0 : index
    %j = arith.index_cast %k : i32 to index
    %v = tensor.extract %x[%i, %j] : tensor<37x53xf32>
    %r = math.exp %v : f32
    linalg.yield %r : f32
  } -> tensor<37x100xf32>

  %e3 = tensor.empty() : tensor<37x53xi32>
  %table = linalg.generic {indexing_maps = [#all], iterator_types = ["parallel", "parallel"]}
      outs(%e3 : tensor<37x53xi32>) {
  ^bb0(%unused: i32):
    %i = linalg.index 0 : index
    %j = linalg.index 1 : index
    %p = arith.muli %i, %j : index
    %v = arith.index_cast %p : index to i32
    linalg.yield %v : i32
  } -> tensor<37x53xi32>

  %ones = arith.constant dense<1.0> : tensor<37xf32>
  %sums = linalg.reduce { arith.addf } ins(%x : tensor<37x53xf32>) outs(%ones : tensor<37xf32>)
      dimensions = [1]
  %maxima = linalg.reduce { arith.maximumf } ins(%x : tensor<37x53xf32>)
      outs(%ones : tensor<37xf32>) dimensions = [1]
  return %transposed, %gathered, %taken, %table, %sums, %maxima : tensor<53x37xf32>,
      tensor<37x53xf32>, tensor<37x100xf32>, tensor<37x53xi32>, tensor<37xf32>, tensor<37xf32>
}
"""

random = np.random.default_rng(0)
x = random.integers(-50, 50, (37, 53)).astype(np.float32)
at = random.integers(0, 53, (37, 53), np.int32)
columns = random.integers(0, 53, 100, np.int32)
transposed, gathered, taken, table, sums, maxima = run(MODULE, [x, at, columns], results=6)
np.testing.assert_array_equal(transposed, x.T)
np.testing.assert_array_equal(gathered, np.take_along_axis(x, at, 1))
np.testing.assert_allclose(taken, np.exp(x[:, columns].astype(np.float64)), rtol=2e-7)
np.testing.assert_array_equal(table, np.outer(np.arange(37), np.arange(53)))
np.testing.assert_array_equal(sums, 1 + x.sum(1))
np.testing.assert_array_equal(maxima, np.maximum(1, x.max(1)))
