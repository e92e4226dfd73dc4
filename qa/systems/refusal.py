"""How a system says no."""


class Refused(Exception):
    """Its argument is the refusal's name, or None."""


def require(condition: object, name: str | None = None) -> None:
    if not condition:
        raise Refused(name)
