# RUN: %python %s static:host dynamic:host folded:host
"""Every op that is not elementwise gives NumPy's values on the types that it takes.

Each op gets f32, and a turn of the other types. With `--all` it gets every type.
"""

import sys

from differential import themes, ways

graphs = themes.every_op(thorough="--all" in sys.argv)
ways.check(graphs, [way for way in sys.argv[1:] if way != "--all"])
