# RUN: %python %s
"""Two tables that pick columns, which unlike a resize's may lie far apart or run backwards."""

import numpy as np
from harness import run

MODULE = """
#column = affine_map<(i, j) -> (j)>
func.func @main(%x: tensor<?x?xELEMENT>, %low: tensor<?xi32>, %high: tensor<?xi32>)
    -> tensor<?x?xELEMENT> {
  %zero = arith.constant 0 : index
  %rows = tensor.dim %x, %zero : tensor<?x?xELEMENT>
  %columns = tensor.dim %low, %zero : tensor<?xi32>
  %empty = tensor.empty(%rows, %columns) : tensor<?x?xELEMENT>
  %y = linalg.generic {indexing_maps = [#column, #column, affine_map<(i, j) -> (i, j)>],
                       iterator_types = ["parallel", "parallel"]}
      ins(%low, %high : tensor<?xi32>, tensor<?xi32>) outs(%empty : tensor<?x?xELEMENT>) {
  ^bb0(%l: i32, %h: i32, %unused: ELEMENT):
    %i = linalg.index 0 : index
    %j = arith.index_cast %l : i32 to index
    %k = arith.index_cast %h : i32 to index
    %a = tensor.extract %x[%i, %j] : tensor<?x?xELEMENT>
    %b = tensor.extract %x[%i, %k] : tensor<?x?xELEMENT>
    %d = arith.subi %a, %b : ELEMENT
    linalg.yield %d : ELEMENT
  } -> tensor<?x?xELEMENT>
  return %y : tensor<?x?xELEMENT>
}
"""

random = np.random.default_rng(0)
low = np.arange(0, 400, 3, dtype=np.int32)
one_far = np.where(low == 99, 480, low + 1).astype(np.int32)
for element, dtype in [("i32", np.int32), ("i8", np.int8)]:
    x = random.integers(-60, 60, (9, 500), dtype)
    pairs = [(low, low + 2), (low[::-1] + 20, low[::-1]), (low, one_far)]
    for tables in [*pairs, *((a[:37], b[:37]) for a, b in pairs)]:
        [y] = run(MODULE.replace("ELEMENT", element), [x, *tables], "--no-specialize")
        np.testing.assert_array_equal(y, x[:, tables[0]] - x[:, tables[1]])
