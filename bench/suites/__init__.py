"""One module per suite, each with `cases() -> list[Case]`."""

# Odd extents, so that no contender is spared its loop tails. The first fits in L2, the second in
# no cache.
SIZES = {"small": (127, 257), "large": (4099, 2053)}
