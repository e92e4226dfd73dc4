"""Business rules, whose `decide` is given every input and returns every decision."""
