"""Systems with a method for each use case. A call that raises `Refused` is refused."""
