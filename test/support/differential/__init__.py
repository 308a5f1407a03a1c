"""Graphs whose results NumPy computes too, and the ways in which to run and compare them.

| Module | Holds |
|---|---|
| `estimates` | values with a bound on their rounding error |
| `reference` | what each op computes |
| `nodes` | graphs, which compute their expected values as they are built |
| `draws` | valid operands and attributes for each op, at random |
| `themes` | whole graphs, at random |
| `text` | graphs as MLIR |
| `ways` | running them, judging the results and reducing a failure |
"""
