# REQUIRES: x86-64
# RUN: %python %s
"""Every op on every type gives the oracle's values under the AVX2 rules, whatever the host has."""

import graphs
import oracle

cases = oracle.cases()
graphs.check_alone(cases, graphs.alone(cases).run("--cpu", "x86-64-v3"))
