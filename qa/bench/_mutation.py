"""Makes the mutants of a Python module, with the usual operators."""

import ast
import copy
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType

COMPARISONS: dict[type, list[type[ast.cmpop]]] = {
    ast.Lt: [ast.LtE, ast.GtE, ast.NotEq],
    ast.LtE: [ast.Lt, ast.Gt, ast.Eq],
    ast.Gt: [ast.GtE, ast.LtE, ast.NotEq],
    ast.GtE: [ast.Gt, ast.Lt, ast.Eq],
    ast.Eq: [ast.NotEq],
    ast.NotEq: [ast.Eq],
    ast.In: [ast.NotIn],
    ast.NotIn: [ast.In],
    ast.Is: [ast.IsNot],
    ast.IsNot: [ast.Is],
}
ARITHMETIC: dict[type, type[ast.operator]] = {
    ast.Add: ast.Sub,
    ast.Sub: ast.Add,
    ast.Mult: ast.FloorDiv,
    ast.FloorDiv: ast.Mult,
    ast.Div: ast.FloorDiv,
}
OPPOSITES = {"min": "max", "max": "min", "any": "all", "all": "any"}
DELETABLE = (ast.Expr, ast.Assign, ast.AugAssign, ast.Delete, ast.Return, ast.Raise)
MOST_TURNS = 1000


@dataclass
class Mutant:
    """Puts `new` in the field of a node."""

    node: ast.AST
    field: str
    new: object
    description: str


class Program:
    """A module's syntax tree, and its mutants."""

    def __init__(self, path: Path) -> None:
        self.tree = ast.parse(path.read_text())
        self.mutants = list(mutants_below(self.tree, {}))
        self.has_loops = any(isinstance(node, ast.While) for node in ast.walk(self.tree))

    def load(self, mutant: Mutant | None = None) -> ModuleType:
        if mutant is None:
            return self.execute()
        old = getattr(mutant.node, mutant.field)
        setattr(mutant.node, mutant.field, mutant.new)
        try:
            return self.execute()
        finally:
            setattr(mutant.node, mutant.field, old)

    def execute(self) -> ModuleType:
        tree = BoundLoops().visit(copy.deepcopy(self.tree)) if self.has_loops else self.tree
        # Dataclasses look their module up by name.
        module = sys.modules["mutant"] = ModuleType("mutant")
        exec(compile(tree, "mutant", "exec"), module.__dict__)
        return module


class BoundLoops(ast.NodeTransformer):
    """Makes a `while` that would never end raise an error."""

    def visit_While(self, node: ast.While) -> ast.AST:
        self.generic_visit(node)
        loop = ast.parse(
            f"for _ in range({MOST_TURNS}):\n if not ({ast.unparse(node.test)}): break\n"
            "else: raise TimeoutError"
        ).body[0]
        assert isinstance(loop, ast.For)
        loop.body += node.body
        return loop


def mutants_below(node: ast.AST, parameters: dict[str, str]) -> Iterator[Mutant]:
    """`parameters` has the type of each parameter of the function that holds the node."""
    if isinstance(node, ast.FunctionDef):
        parameters = {a.arg: ast.unparse(a.annotation) for a in node.args.args if a.annotation}
    for field, value in ast.iter_fields(node):
        if field in ("annotation", "returns", "decorator_list"):
            continue
        children = value if isinstance(value, list) else [value]
        for at, child in enumerate(children):
            if not isinstance(child, ast.AST) or is_docstring(child):
                continue
            for new in replacements(child, is_condition(node, field, at), parameters):
                ast.fix_missing_locations(ast.copy_location(new, child))
                put = [*children[:at], new, *children[at + 1 :]] if children is value else new
                change = f"`{first_line(child)}` → `{first_line(new)}`"
                yield Mutant(node, field, put, f"{place(child)}: {change}")
            if at and parameters and order_may_matter(children[at - 1], child, parameters):
                put = [*children[: at - 1], child, children[at - 1], *children[at + 1 :]]
                change = f"`{first_line(child)}` before `{first_line(children[at - 1])}`"
                yield Mutant(node, field, put, f"{place(child)}: {change}")
            yield from mutants_below(child, parameters)


def replacements(node: ast.AST, condition: bool, parameters: dict[str, str]) -> Iterator[ast.AST]:
    if condition:
        yield from (ast.Constant(True), ast.Constant(False))
    if isinstance(node, DELETABLE):
        yield ast.Pass()
    match node:
        case ast.Compare(left, operators, others):
            for at, operator in enumerate(operators):
                for other in COMPARISONS[type(operator)]:
                    yield ast.Compare(
                        left, [*operators[:at], other(), *operators[at + 1 :]], others
                    )
        case ast.Constant(bool(truth)):
            yield ast.Constant(not truth)
        case ast.Constant(int(number) | float(number)):
            yield from (ast.Constant(number + 1), ast.Constant(number - 1))
        case ast.Constant(str(text)):
            yield ast.Constant(text + "X")
        case ast.BinOp(left, sign, right) if type(sign) in ARITHMETIC:
            yield from (ast.BinOp(left, ARITHMETIC[type(sign)](), right), left, right)
        case ast.AugAssign(target, sign, value):
            yield ast.AugAssign(target, ARITHMETIC[type(sign)](), value)
            yield ast.Assign([target], value)
        case ast.UnaryOp(_, operand):
            yield operand
        case ast.BoolOp(joint, terms):
            yield ast.BoolOp(ast.Or() if isinstance(joint, ast.And) else ast.And(), terms)
            for at in range(len(terms)):
                rest = terms[:at] + terms[at + 1 :]
                yield ast.BoolOp(joint, rest) if len(rest) > 1 else rest[0]
        case ast.Call(ast.Name(name), arguments, keywords) if name in OPPOSITES:
            yield ast.Call(ast.Name(OPPOSITES[name], ast.Load()), arguments, keywords)
            if len(arguments) > 1:
                yield from arguments
        case ast.Call(function, arguments, keywords) if not is_require(node):
            for at in range(1, len(arguments)):
                swapped = [*arguments[: at - 1], arguments[at], arguments[at - 1]]
                yield ast.Call(function, swapped + arguments[at + 1 :], keywords)
        case ast.Name(name, ast.Load()) if name in parameters:
            for other_name, kind in parameters.items():
                if other_name != name and kind == parameters[name]:
                    yield ast.Name(other_name, ast.Load())


def order_may_matter(first: object, second: object, parameters: dict[str, str]) -> bool:
    """Whether these are statements of which one may end the call, or which share a name."""
    if not isinstance(first, ast.stmt) or not isinstance(second, ast.stmt):
        return False
    if is_docstring(first) or isinstance(second, ast.Return):
        return False
    names = []
    for statement in (first, second):
        nodes = list(ast.walk(statement))
        if any(is_require(n) or is_own_call(n) or isinstance(n, ast.Return) for n in nodes):
            return True
        names.append({getattr(n, "id", None) or getattr(n, "attr", None) for n in nodes})
    return bool(names[0] & names[1] - {None, "self", *parameters})


def is_condition(parent: ast.AST, field: str, at: int) -> bool:
    return field in ("test", "ifs") or (is_require(parent) and field == "args" and at == 0)


def is_require(node: ast.AST) -> bool:
    return isinstance(node, ast.Call) and getattr(node.func, "id", None) == "require"


def is_own_call(node: ast.AST) -> bool:
    match node:
        case ast.Call(ast.Attribute(ast.Name("self"))):
            return True
    return False


def is_docstring(node: ast.AST) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


def first_line(node: ast.AST) -> str:
    return ast.unparse(node).splitlines()[0]


def place(node: ast.AST) -> str:
    return f"{getattr(node, 'lineno', 0)}:{getattr(node, 'col_offset', 0) + 1}"
