"""Controllers, whose `step` is given every input."""
