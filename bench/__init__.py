"""Times Ferrolect beside other compilers and runtimes; see docs/benchmarks.md."""
