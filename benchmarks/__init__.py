"""The papers' experiments and the speed benchmarks."""
