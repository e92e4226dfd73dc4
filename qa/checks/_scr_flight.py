"""Writes an SCR specification as large as the flight guidance system in Blackburn's paper.

That system is not public, so only its size is copied: 78 tables, 423 rows, about 7,300
constraints, 12 levels. Each table reads the level below it, other lower tables and inputs. The
conditions of a row are chosen to hold at one moment of a random run, so that the row can fire, and
rows are disjoint and complete by the way that they are built.
"""

import operator
import random
from collections.abc import Callable
from dataclasses import dataclass, field

TOP = 50_000
MOMENTS = 500
LEVELS = 12
MODES = ["M0", "M1", "M2", "M3"]
#: Conditions beside a row's modes, band or trigger.
CONDITIONS = 15


@dataclass
class Signal:
    """A variable, with its value at each moment of the run."""

    name: str
    kind: str
    level: int
    #: Tables read variables near their own position, so that a larger model has subsystems.
    position: float
    values: list[int]


@dataclass
class Condition:
    text: str
    holds: list[bool]


@dataclass
class Builder:
    rng: random.Random
    signals: list[Signal] = field(default_factory=list)
    lines: list[str] = field(default_factory=list)

    def declare(self, role: str, signal: Signal) -> None:
        kinds = {"bool": "bool", "mode": "Modes", "number": f"0..{TOP}"}
        first = spell(signal.kind, signal.values[0])
        self.lines.append(f"{role} {signal.name} : {kinds[signal.kind]} = {first}")
        self.signals.append(signal)

    def inputs(self, scale: int) -> None:
        kinds = ["number", "bool", "number", "bool", "mode"] * 8
        for group in range(scale):
            sizes = [{"bool": 2, "mode": 4, "number": TOP + 1}[kind] for kind in kinds]
            columns = [[self.rng.randrange(size)] for size in sizes]
            # Groups take turns, so one moment here is a step of each group.
            for _ in range(MOMENTS - 1):
                for column in columns:
                    column.append(column[-1])
                moved = self.rng.randrange(len(kinds))
                shift = self.rng.randrange(1, sizes[moved])
                columns[moved][-1] = (columns[moved][-1] + shift) % sizes[moved]
            for index, (kind, column) in enumerate(zip(kinds, columns, strict=True)):
                position = group + index / len(kinds)
                self.declare(
                    "monitored", Signal(f"m{len(self.signals)}", kind, 0, position, column)
                )

    def near(self, position: float, level: int) -> list[Signal]:
        return [s for s in self.signals if s.level < level and abs(s.position - position) <= 0.6]

    def condition(self, signal: Signal, numbers: list[Signal], moment: int) -> Condition:
        """One that holds at `moment`, and for a number at most other times too."""
        now, name = signal.values[moment], signal.name
        if signal.kind == "bool":
            return Condition(name if now else f"not {name}", [v == now for v in signal.values])
        if signal.kind == "mode":
            other = self.rng.choice([mode for mode in range(4) if mode != now])
            return Condition(f"{name} != {MODES[other]}", [v != other for v in signal.values])
        values = signal.values
        partner = self.rng.choice(numbers)
        if partner is not signal and self.rng.random() < 0.15:
            values = [a - b for a, b in zip(values, partner.values, strict=True)]
            name, now = f"{name} - {partner.name}", values[moment]
        margin = self.rng.randrange(TOP // 12)
        if self.rng.random() < 0.5:
            limit = min(now, sorted(values)[MOMENTS // 10] + margin)
            return Condition(f"{name} >= {limit}", [v >= limit for v in values])
        limit = max(now + 1, sorted(values)[-MOMENTS // 10] - margin)
        return Condition(f"{name} < {limit}", [v < limit for v in values])

    def conjunction(self, reads: list[Signal], moment: int) -> Condition:
        """The first of `reads` is always among its conditions."""
        numbers = [s for s in reads if s.kind == "number"]
        weights = [1 if s.kind == "bool" else 4 for s in reads[1:]]
        chosen = {reads[0].name: reads[0]}
        while len(chosen) < CONDITIONS + self.rng.randrange(2):
            signal = self.rng.choices(reads[1:], weights)[0]
            chosen[signal.name] = signal
        parts = [self.condition(signal, numbers, moment) for signal in chosen.values()]
        text = " and ".join(part.text for part in parts)
        return Condition(text, [all(at) for at in zip(*(p.holds for p in parts), strict=True)])

    def reads(self, position: float, level: int) -> list[Signal]:
        near = self.near(position, level)
        below = self.rng.choice([s for s in near if s.level == level - 1])
        tables = [s for s in near if s.level > 0 and s is not below]
        inputs = [s for s in near if s.level == 0 and s is not below]
        tables = self.rng.sample(tables, min(len(tables), 7))
        return [below, *tables, *self.rng.sample(inputs, min(len(inputs), 21 - len(tables)))]

    def result(self, kind: str, reads: list[Signal], row: int) -> tuple[str, list[int]]:
        if kind != "number":
            value = row % (2 if kind == "bool" else 4)
            return spell(kind, value), [value] * MOMENTS
        a, b = self.rng.sample([s for s in reads if s.kind == "number"], 2)
        step = self.rng.randrange(100, 3000)
        forms: list[tuple[str, Callable[[int, int], int]]] = [
            (f"({a.name} + {b.name}) / 2", lambda x, y: (x + y) // 2),
            (f"min({a.name} + {step}, {TOP})", lambda x, _: min(x + step, TOP)),
            (f"max({a.name}, {b.name})", max),
            (a.name, lambda x, _: x),
        ]
        text, apply = self.rng.choice(forms)
        return text, list(map(apply, a.values, b.values))

    def conditions(self, signal: Signal, rows: int, role: str) -> None:
        """Bands of one input, each split by a conjunction."""
        reads = self.reads(signal.position, signal.level)
        selector = self.rng.choice([s for s in reads[1:] if s.kind == "number" and s.level == 0])
        seen = sorted(set(selector.values))
        count = (rows + 1) // 2
        edges = [0, *(seen[len(seen) * n // count] for n in range(1, count)), TOP + 1]
        lines = [f"conditions {signal.name}", "| condition | value |"]
        for low, high in zip(edges, edges[1:], strict=False):
            band = f"{low} <= {selector.name} <= {high - 1}"
            moments = [t for t, value in enumerate(selector.values) if low <= value < high]
            split = self.conjunction(
                [s for s in reads if s is not selector], self.rng.choice(moments)
            )
            halves = [(f"{band} and {split.text}", True), (f"{band} and not ({split.text})", False)]
            for text, side in halves if len(lines) - 2 + 1 < rows else [(band, None)]:
                value, values = self.result(signal.kind, reads, len(lines))
                lines.append(f"| {text} | {value} |")
                for t in moments:
                    if side in (None, split.holds[t]):
                        signal.values[t] = values[t]
        self.declare(role, signal)
        self.lines += lines

    def transitions(self, signal: Signal, rows: int) -> None:
        """A ring of modes and some shortcuts. The rows from one mode wait for different inputs."""
        reads = self.reads(signal.position, signal.level)
        inputs = [s for s in self.near(signal.position, 1) if s.kind != "mode"]
        triggers = self.rng.sample(inputs, rows)
        lines, moment = [f"transitions {signal.name}", "| from | event | to |"], 0
        planted: list[tuple[int, list[bool], int]] = []
        for row, trigger in enumerate(triggers):
            source, target = row % 4, (row + 1 + row // 4) % 4
            moves = [t for t in range(1, MOMENTS) if trigger.values[t] != trigger.values[t - 1]]
            fitting = [t for t in moves if t > moment and signal.values[t - 1] == source]
            moment = (fitting or moves)[0]
            before, after = trigger.values[moment - 1 : moment + 1]
            limit = (before + after + 1) // 2
            text = trigger.name if trigger.kind == "bool" else f"{trigger.name} >= {limit}"
            high = [value >= limit for value in trigger.values]
            edge = operator.lt if after > before else operator.gt
            when = self.conjunction(
                [s for s in reads if s is not trigger or s is reads[0]], moment - 1
            )
            # The level below is read in the new state too, which is what makes it a level.
            below = self.condition(reads[0], [reads[0]], moment)
            primed = below.text.replace(reads[0].name, reads[0].name + "'")
            event = f"{'@T' if after > before else '@F'}({text}) and {primed} when {when.text}"
            lines.append(f"| {MODES[source]} | {event} | {MODES[target]} |")
            fires = [
                t > 0 and edge(high[t - 1], high[t]) and below.holds[t] and when.holds[t - 1]
                for t in range(MOMENTS)
            ]
            planted.append((source, fires, target))
            for t in range(1, MOMENTS):
                old = signal.values[t - 1]
                signal.values[t] = next((to for at, on, to in planted if at == old and on[t]), old)
        self.declare("mode", signal)
        self.lines += lines


def spell(kind: str, value: int) -> str:
    if kind == "bool":
        return "true" if value else "false"
    return MODES[value] if kind == "mode" else str(value)


def flight_guidance(scale: int = 1, seed: int = 1, levels: int = LEVELS) -> str:
    """`scale` times the tables and inputs, at the same depth. Fewer `levels` cut off the top."""
    builder = Builder(random.Random(seed), lines=["type Modes = {" + ", ".join(MODES) + "}"])
    builder.inputs(scale)
    number = 0
    for level in range(1, levels + 1):
        width = (7 if level <= 6 else 6) * scale
        for index in range(width):
            kind = ["bool", "number", "class", "mode", "number", "class"][number % 6]
            position = scale * (index + 0.5) / width
            signal = Signal(
                f"t{number}", kind.replace("class", "mode"), level, position, [0] * MOMENTS
            )
            if kind == "class":
                builder.transitions(signal, 4 + (number // 3 % 26 < 7))
            else:
                builder.conditions(signal, 6, "controlled" if level == levels else "term")
            number += 1
    return "\n".join(builder.lines) + "\n"
