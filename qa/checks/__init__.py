"""Checks of the built binary against other programs and published results."""
