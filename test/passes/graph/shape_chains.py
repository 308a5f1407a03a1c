# RUN: %python %s
"""One walk of `graph-infer-shapes` settles a chain in which each shape comes from the last tensor.

So such a chain, which is how exporters write reshapes, takes no round for each link.
"""

import harness

LINKS = 300
LINK = """
  %extents{1} = dims.of %x{0} : tensor<?x?xf32> -> !dims.shape<2>
  %numbers{1} = dims.to_tensor %extents{1} : !dims.shape<2> -> tensor<2xi64>
  %picked{1} = graph.take %numbers{1}, %last : (tensor<2xi64>, tensor<1xi64>) -> tensor<1xi64>
  %joined{1} = graph.concat %picked{1}, %rest : (tensor<1xi64>, tensor<1xi64>) -> tensor<2xi64>
  %shape{1} = dims.from_tensor %joined{1} : tensor<2xi64> -> !dims.shape<2>
  %y{1} = graph.reshape %x{0}, %shape{1} : (tensor<?x?xf32>, !dims.shape<2>) -> tensor<?x?xf32>
  %x{1} = graph.exp %y{1} : (tensor<?x?xf32>) -> tensor<?x?xf32>"""

module = f"""func.func @main(%x: tensor<2x3xf32>) -> tensor<?x?xf32> {{
  %last = graph.constant dense<1> : tensor<1xi64>
  %rest = graph.constant dense<-1> : tensor<1xi64>
  %x0 = graph.exp %x : (tensor<2x3xf32>) -> tensor<?x?xf32>
  {"".join(LINK.format(link, link + 1) for link in range(LINKS))}
  return %x{LINKS} : tensor<?x?xf32>
}}"""
inferred = harness.optimize(module, "--graph-infer-shapes")
assert "?" not in inferred and "graph.take" not in inferred
assert inferred.count("(tensor<3x2xf32>) -> tensor<3x2xf32>") == LINKS // 2
