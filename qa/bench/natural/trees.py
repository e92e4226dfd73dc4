"""Classification trees from three fields, with ranges, constraints and computed results."""

from collections.abc import Callable


def insurance(scale: int) -> tuple[str, str]:
    """A motor policy for a fleet, in which each car has its driver."""
    cars = range(1, 3 * scale + 1)
    text = """Region: city, suburb, rural
Term: 6, 12
Payment: yearly, monthly
Excess: 0, 150..1000
"""
    for n in cars:
        text += f"""
Age {n}: ..16 (fault), 17..24, 25..69, 70..99
Licence years {n}: 0..2, 3..60
Claims {n}: 0, 1..3
Value {n}: 500.00..19999.99, 20000.00..150000.00
Use {n}: private, commuting, courier
Cover {n}:
  liability
  comprehensive
    Glass {n}: yes, no

if Age {n} >= 17 then Licence years {n} <= Age {n} - 17
if Age {n} < 21 then Value {n} <= 30000 and Use {n} != courier
if Claims {n} >= 2 and Cover {n} = comprehensive then Excess >= 500
expect Premium {n} = refused if fault
expect Premium {n} = round(Value {n} * 0.062 * Term / 12, 2) if Age {n} < 25 or Claims {n} > 1
expect Premium {n} = round((Value {n} * 0.031 + 90) * Term / 12, 2)
"""
    return "insurance.tree", text + "\nforbid monthly and Term = 6\n"


def freight(scale: int) -> tuple[str, str]:
    """An air waybill, whose pieces share one limit of weight."""
    pieces = range(1, 4 * scale + 1)
    text = """Route: domestic, continental, overseas
Service: economy, priority, same day
Aircraft: passenger, cargo
"""
    for n in pieces:
        text += f"""
Weight {n}: 0.0 (fault), 0.1..30.0, 30.1..300.0
Length {n}: 10..120, 121..300
Width {n}: 10..120
Height {n}: 5..160
Goods {n}: general, perishable, batteries, animals

require Length {n} + 2 * (Width {n} + Height {n}) <= 600
if Goods {n} = batteries and Weight {n} > 5 then cargo
forbid Goods {n} = animals and economy
expect Charged {n} = refused if fault
expect Charged {n} = Weight {n} if Weight {n} * 6000 >= Length {n} * Width {n} * Height {n}
expect Charged {n} = round(Length {n} * Width {n} * Height {n} / 6000, 1)
"""
    total = " + ".join(f"Weight {n}" for n in pieces)
    text += f"""
if passenger then {total} <= {400 * scale}
forbid same day and overseas
expect Total = {total}
"""
    return "freight.tree", text


def infusion(scale: int) -> tuple[str, str]:
    """The programming of an infusion pump with several channels."""
    text = """Patient:
  child: 2.0..39.9
  adult: 40.0..200.0
Ward: general, intensive care, theatre
Power: mains, battery
"""
    for n in range(1, 4 * scale + 1):
        text += f"""
Drug {n}: saline, heparin, morphine, insulin
Rate {n}: 0.0 (fault), 0.1..99.9, 100.0..999.0
Volume {n}: 1..60, 61..1000
Line {n}: central, peripheral
Mode {n}:
  continuous
  with bolus
    Lockout {n}: 5..60

if Drug {n} = morphine then Rate {n} <= Patient / 10
if Drug {n} = insulin and Ward = general then Rate {n} <= 20
if Line {n} = peripheral then Rate {n} <= 500
if Mode {n} = with bolus then Drug {n} in {{morphine, heparin}}
expect Minutes {n} = refused if fault
expect Minutes {n} = round(Volume {n} * 60 / Rate {n})
expect Warning {n} = battery too short if battery and Volume {n} > Rate {n} * 6
expect Warning {n} = none
"""
    return "infusion.tree", text


def mortgage(scale: int) -> tuple[str, str]:
    """An application for a mortgage, with the household's other loans."""
    text = """Price: 0 (fault), 50000..400000, 400001..2000000
Deposit: 0..19999, 20000..500000
Income: 10000..59999, 60000..300000
Term: 5..25, 26..40
Age: 18..54, 55..75
Use: home, to let

require Deposit <= Price
require Age + Term <= 85
if to let then 4 * Deposit >= Price
expect Offer = refused if fault
expect Offer = declined if Price - Deposit > 4.5 * Income
expect Offer = accepted
"""
    loans = range(1, 3 * scale + 1)
    for n in loans:
        text += f"""
Loan {n}:
  none
  card
    Balance {n}: 0..5000, 5001..30000
  car
    Monthly {n}: 50..900
    Months {n}: 1..6, 7..72
Arrears {n}: never, cleared, current

if Loan {n} = none then Arrears {n} = never
expect Counted {n} = Monthly {n} if Loan {n} = car and Months {n} > 6
expect Counted {n} = round(Balance {n} * 0.03) if Loan {n} = card and 10 * Balance {n} > Income
expect Counted {n} = 0
"""
    return "mortgage.tree", text


MODELS: dict[str, Callable[[int], tuple[str, str]]] = {
    "insurance": insurance,
    "freight": freight,
    "infusion": infusion,
    "mortgage": mortgage,
}
