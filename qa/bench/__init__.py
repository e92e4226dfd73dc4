"""Benchmarks: each module measures specwalk beside a peer, in the same run."""
