"""Checks and benchmarks that need other programs, or other people's files."""
