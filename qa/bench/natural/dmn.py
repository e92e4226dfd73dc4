"""DMN models from different fields, with money, sums, dates and chains of decisions."""

import random
from collections.abc import Callable, Iterable, Sequence
from datetime import date, timedelta
from xml.sax.saxutils import escape

Row = Sequence[object]


def text(tag: str, feel: object) -> str:
    return f"<{tag}><text>{escape(str(feel))}</text></{tag}>"


def table(policy: str, columns: Sequence[str], rules: Iterable[Row]) -> str:
    """Each rule has a cell for each column, and then its output."""
    policy, _, aggregation = policy.partition("/")
    xml = f'<decisionTable hitPolicy="{policy}" aggregation="{aggregation}">'
    xml += "".join(f"<input>{text('inputExpression', own)}</input>" for own in columns)
    xml += "<output/>\n"
    for *cells, output in rules:
        entries = "".join(text("inputEntry", cell) for cell in cells)
        xml += f"<rule>{entries}{text('outputEntry', output)}</rule>\n"
    return xml + "</decisionTable>"


def literal(feel: str) -> str:
    return text("literalExpression", feel)


def model(inputs: dict[str, str], decisions: dict[str, str]) -> str:
    """An input's type may be followed by its allowed values. A decision requires those it names."""
    xml = '<definitions xmlns="https://www.omg.org/spec/DMN/20230324/MODEL/" name="m">\n'
    for number, (name, declared) in enumerate(inputs.items()):
        kind, _, allowed = declared.partition(" ")
        xml += f'<itemDefinition name="t{number}"><typeRef>{kind}</typeRef>'
        xml += f"{text('allowedValues', allowed)}</itemDefinition>"
        xml += f'<inputData name="{name}"><variable typeRef="t{number}"/></inputData>\n'
    names = list(decisions)
    for number, (name, logic) in enumerate(decisions.items()):
        xml += f'<decision id="d{number}" name="{name}">'
        for required in (at for at in range(number) if names[at] in logic):
            xml += f'<informationRequirement><requiredDecision href="#d{required}"/>'
            xml += "</informationRequirement>"
        xml += f"{logic}</decision>\n"
    return xml + "</definitions>\n"


def strings(values: Iterable[str]) -> str:
    return ", ".join(f'"{value}"' for value in values)


def bands(edges: Sequence[object]) -> list[str]:
    """Cells that divide all values at the edges."""
    inner = [f"[{low}..{high})" for low, high in zip(edges, edges[1:], strict=False)]
    return [f"< {edges[0]}", *inner, f">= {edges[-1]}"]


def payroll(scale: int) -> tuple[str, str]:
    """Income tax by state, filing status and bracket, rounded to cents."""
    rng = random.Random(1)
    states = [f"S{n:02}" for n in range(5 * scale)]
    statuses = ["single", "joint", "head"]
    brackets: list[Row] = []
    for state in states:
        for status in statuses:
            edges = sorted(rng.sample(range(5_000, 200_000, 500), 5))
            owed, low = 0, 0
            for step, (cell, high) in enumerate(zip(bands(edges), [*edges, 0], strict=True)):
                percent = 2 * step + rng.randint(1, 2)
                tax = f"{owed} + (Taxable - {low}) * {percent / 100}"
                brackets.append([f'"{state}"', f'"{status}"', cell, tax])
                owed, low = owed + (high - low) * percent // 100, high
    allowances: list[Row] = [
        ["> 0", "-", "Children * 1200"],
        ["-", ">= 65", 1750],
        ["-", "-", 4300],
    ]
    inputs = {
        "State": f"string {strings(states)}",
        "Status": f"string {strings(statuses)}",
        "Salary": "number [0..1000000]",
        "Children": "integer [0..12]",
        "Age": "integer [16..99]",
    }
    decisions = {
        "Allowance": table("COLLECT/SUM", ["Children", "Age"], allowances),
        "Taxable": literal("max(0, Salary - Allowance)"),
        "Owed": table("UNIQUE", ["State", "Status", "Taxable"], brackets),
        "Net": literal("decimal(Salary - Owed, 2)"),
    }
    return "payroll.dmn", model(inputs, decisions)


def scorecard(scale: int) -> tuple[str, str]:
    """Points for each attribute of an applicant, a grade from their sum, and a credit limit."""
    rng = random.Random(2)
    inputs, decisions = {"Income": "number >= 0"}, {}
    for n in range(8 * scale):
        inputs[f"Attribute {n:02}"] = "integer [0..100]"
        cells = bands(sorted(rng.sample(range(5, 95), 5)))
        points = sorted(rng.sample(range(40), len(cells)))
        decisions[f"Points {n:02}"] = table(
            "UNIQUE", [f"Attribute {n:02}"], zip(cells, points, strict=True)
        )
    decisions["Score"] = literal(" + ".join(decisions))
    cuts = [edge * scale for edge in (110, 140, 170, 200)]
    grades = [f'"{grade}"' for grade in "EDCBA"]
    decisions["Grade"] = table("UNIQUE", ["Score"], zip(bands(cuts), grades, strict=True))
    limits = [
        [grade, cell, 500 * rank * (step + 1)]
        for rank, grade in enumerate(grades)
        for step, cell in enumerate(bands([20_000, 50_000, 90_000]))
    ]
    decisions["Limit"] = table("UNIQUE", ["Grade", "Income"], limits)
    return "scorecard.dmn", model(inputs, decisions)


def hotel(scale: int) -> tuple[str, str]:
    """Room rates by season, a weekend supplement, and a fee by how early a stay is cancelled."""
    rng = random.Random(3)
    rooms = ["single", "double", "family", "suite"]
    days = [date(2026, 1, 1) + timedelta(30 * n + rng.randrange(9)) for n in range(12 * scale)]
    rates = [
        [cell, f'"{room}"', f"{rng.randrange(60, 120) * (size + 1)}.50"]
        for cell in bands([f'date("{day}")' for day in days])
        for size, room in enumerate(rooms)
    ]
    weekend: list[Row] = [['"Friday", "Saturday"', '< duration("P3D")', 25], ["-", "-", 0]]
    notice = bands([f'duration("P{n}D")' for n in (2, 7, 30)])
    shares = [["false", *rule] for rule in zip(notice, [1, 0.5, 0.25, 0], strict=True)]
    inputs = {
        "Arrival": "date",
        "Departure": "date",
        "Cancelled": "date",
        "Room": f"string {strings(rooms)}",
        "Flexible": "boolean",
    }
    decisions = {
        "Rate": table("UNIQUE", ["Arrival", "Room"], rates),
        "Supplement": table("FIRST", ["day of week(Arrival)", "Departure - Arrival"], weekend),
        "Total": literal("(Rate + Supplement) * (Departure - Arrival).days"),
        "Share": table("UNIQUE", ["Flexible", "Arrival - Cancelled"], [*shares, ["true", "-", 0]]),
        "Fee": literal("decimal(Total * Share, 2)"),
    }
    return "hotel.dmn", model(inputs, decisions)


def claims(scale: int) -> tuple[str, str]:
    """An insurance claim passes one check after another, and each may change its status."""
    rng = random.Random(4)
    inputs = {"Amount": "number [0..100000]", "Status 00": 'string "clear", "review", "reject"'}
    decisions = {}
    for n in range(1, 6 * scale + 1):
        inputs |= {f"Flag {n:02}": "boolean", f"Measure {n:02}": "integer [0..1000]"}
        low, high = sorted(rng.sample(range(50, 950, 10), 2))
        amount = rng.randrange(1_000, 50_000, 250)
        rules: list[Row] = [
            ['"reject"', "true", f"< {low}", "-", '"review"'],
            ['"reject"', "-", "-", "-", '"reject"'],
            ["-", "false", f">= {high}", f"> {amount}", '"reject"'],
            ["-", "-", f">= {high}", "-", '"review"'],
            ['"review"', "true", f"[{low}..{high})", f"<= {amount}", '"clear"'],
            ['"review"', "-", f"< {low}", "-", '"clear"'],
            ['"review"', "-", "-", "-", '"review"'],
            ["-", "-", "-", "-", '"clear"'],
        ]
        columns = [f"Status {n - 1:02}", f"Flag {n:02}", f"Measure {n:02}", "Amount"]
        decisions[f"Status {n:02}"] = table("FIRST", columns, rules)
    return "claims.dmn", model(inputs, decisions)


def tariff(scale: int) -> tuple[str, str]:
    """A large table of premiums, a sum of surcharges that reads it, and an offer from both."""
    rng = random.Random(6)
    premiums = [
        [age, f'"R{region}"', claims, rng.randint(100, 900)]
        for age in bands([25, 35, 50, 65])
        for region in range(40 * scale)
        for claims in ["0", "[1..2]", "> 2"]
    ]
    surcharges = [
        [
            f"> {rng.randint(1, 50) * 1000}",
            f">= {rng.randint(1, 99) * 1000}",
            rng.choice(["true", "false"]),
            rng.choice(["-", f"> {rng.randint(1, 8) * 100}"]),
            rng.randint(1, 50),
        ]
        for _ in range(80 * scale)
    ]
    offers = [[f"< {200 + 4 * n}", f"> {rng.randint(10, 60) * 1000}", n] for n in range(80 * scale)]
    inputs = dict.fromkeys(["Age", "Claims", "Distance"], "integer")
    inputs |= {"Region": "string", "Garage": "boolean", "Worth": "number", "Income": "number"}
    decisions = {
        "Base": table("UNIQUE", ["Age", "Region", "Claims"], premiums),
        "Extra": table("COLLECT/SUM", ["Distance", "Worth", "Garage", "Base"], surcharges),
        "Offer": table("FIRST", ["Base + Extra", "Income"], [*offers, ["-", "-", -1]]),
    }
    return "tariff.dmn", model(inputs, decisions)


def freight(scale: int) -> tuple[str, str]:
    """A zone by postcode, a price by zone and weight, and surcharges."""
    rng = random.Random(5)
    zones = [f'"Z{n}"' for n in range(6 * scale)]
    prefixes = rng.sample(range(100, 1000), 20 * scale)
    areas = [[f'starts with(?, "{prefix}")', rng.choice(zones)] for prefix in prefixes]
    prices = [
        [zone, cell, f"{rng.randrange(4, 9) * (step + 1)}.90"]
        for zone in zones
        for step, cell in enumerate(bands([2, 5, 10, 31.5]))
    ]
    goods = [f'"G{n}"' for n in range(8 * scale)]
    fees = [[own, f"> {rng.randrange(1, 30) * 100}", rng.randrange(2, 40)] for own in goods]
    inputs = {
        "Postcode": "string",
        "Kilos": "number (0..1000]",
        "Litres": "number (0..5000]",
        "Goods": f"string {', '.join(goods)}",
        "Worth": "number >= 0",
    }
    decisions = {
        "Zone": table("FIRST", ["Postcode"], [*areas, ["-", zones[0]]]),
        "Billed": literal("ceiling(max(Kilos, Litres / 5), 1)"),
        "Carriage": table("UNIQUE", ["Zone", "Billed"], prices),
        "Extras": table("COLLECT/SUM", ["Goods", "Worth"], [*fees, ["-", "-", 1.5]]),
        "Total": literal("decimal((Carriage + Extras) * 1.19, 2)"),
    }
    return "freight.dmn", model(inputs, decisions)


def energy(scale: int) -> tuple[str, str]:
    """An electricity bill: rates by network and plan, a standing charge by the day, and rebates."""
    rng = random.Random(7)
    networks, plans = [f"N{n}" for n in range(6 * scale)], ["flat", "night", "green"]
    rates: list[Row] = [
        [f'"{network}"', f'"{plan}"', cell, rng.randrange(180, 420) / 1000]
        for network in networks
        for plan in plans
        for cell in bands([150, 600])
    ]
    standing: list[Row] = [[f'"{network}"', rng.randrange(20, 70) / 100] for network in networks]
    rebates: list[Row] = [
        [f'"{rng.choice(networks)}"', f">= {rng.randrange(60, 80)}", "-", rng.randrange(5, 30)]
        for _ in range(4 * scale)
    ]
    rebates.append(["-", "-", "> 250", 10])
    inputs = {
        "Network": f"string {strings(networks)}",
        "Plan": f"string {strings(plans)}",
        "Opening": "integer [0..99999]",
        "Closing": "integer [0..99999]",
        "Days": "integer [1..92]",
        "Age": "integer [18..110]",
    }
    decisions = {
        "Used": literal("if Closing >= Opening then Closing - Opening else 0"),
        "Rate": table("UNIQUE", ["Network", "Plan", "Used"], rates),
        "Daily": table("UNIQUE", ["Network"], standing),
        "Gross": literal("Used * Rate + Days * Daily"),
        "Rebate": table("COLLECT/MAX", ["Network", "Age", "Gross"], [*rebates, ["-", "-", "-", 0]]),
        "Due": literal("decimal(max(Gross - Rebate, 0) * 1.05, 2)"),
    }
    return "energy.dmn", model(inputs, decisions)


MODELS: dict[str, Callable[[int], tuple[str, str]]] = {
    "payroll": payroll,
    "scorecard": scorecard,
    "hotel rates": hotel,
    "claims": claims,
    "tariff": tariff,
    "freight": freight,
    "energy": energy,
}
