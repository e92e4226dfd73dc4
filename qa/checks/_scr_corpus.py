"""The specifications that the corpus describes in prose, in specwalk's notation."""

RIGHT_VALVE = "255-((Max_Temp-Temp)*255/(Max_Temp-Low))"


def regulator(valve: str = RIGHT_VALVE, first: str = "@T(Temp >= Low) and Temp' < High") -> str:
    return f"""
constant Low = 120
constant High = 180
constant Max_Temp = 300
monitored Temp : -100..300 = 20
mode Sensor : {{LOW, READY, HIGH}} = LOW
controlled Valve : 0..255 = 0
transitions Sensor
| from | event | to |
| LOW | {first} | READY |
| READY | @T(Temp >= High) | HIGH |
| READY | @T(Temp < Low) | LOW |
| HIGH | @T(Temp < Low) | LOW |
conditions Valve
| Sensor | condition | value |
| LOW, READY | true | 0 |
| HIGH | true | {valve} |
"""


INJECTION_PROPERTIES = {
    "P1": "Reset = On and Pressure != High implies not Overridden",
    "P2": "Reset = On and Pressure = TooLow implies SafetyInjection = On",
    "P3": "Block = Off and Pressure = TooLow implies SafetyInjection = On",
    "P4": "@T(Pressure = TooLow) WHEN Block = Off implies SafetyInjection' = On",
    "P5": "(Pressure = TooLow) = (WaterPres < Low) and (Pressure = High) = (WaterPres >= Permit)",
}


def injection(
    step: int | None, low: int = 900, permit: int = 1000, top: int = 2000, start: int = 14
) -> str:
    invariants = "\n".join(f"invariant {n}: {text}" for n, text in INJECTION_PROPERTIES.items())
    return f"""
constant Low = {low}
constant Permit = {permit}
type Switch = {{On, Off}}
monitored WaterPres : 0..{top} = {start}
monitored Block : Switch = Off
monitored Reset : Switch = On
mode Pressure : {{TooLow, Permitted, High}} = TooLow
term Overridden : bool = false
controlled SafetyInjection : Switch = On
{f"assume abs(WaterPres' - WaterPres) <= {step}" if step else ""}
{invariants}
transitions Pressure
| from | event | to |
| TooLow | @T(WaterPres >= Low) | Permitted |
| Permitted | @T(WaterPres >= Permit) | High |
| Permitted | @T(WaterPres < Low) | TooLow |
| High | @T(WaterPres < Permit) | Permitted |
events Overridden
| Pressure | event | value |
| High | @T(Inmode) | false |
| TooLow, Permitted | @T(Block = On) WHEN Reset = Off | true |
| TooLow, Permitted | @T(Inmode) or @T(Reset = On) | false |
conditions SafetyInjection
| Pressure | condition | value |
| High, Permitted | true | Off |
| TooLow | Overridden | Off |
| TooLow | not Overridden | On |
"""


def cruise(more_ready: str = "") -> str:
    return f"""
monitored IgnOn, EngRunning, TooFast, Brake : bool = false
monitored Lever : {{off, const, resume, release}} = off
mode M : {{Off, Inactive, Cruise, Override}} = Off
term Ready = IgnOn and EngRunning and not Brake {more_ready}
invariant Ignition: (M = Off) = (not IgnOn)
invariant Cruising: M = Cruise implies IgnOn and EngRunning and not Brake and Lever != off
invariant Overriding: M = Override implies IgnOn and EngRunning
invariant Speed: M = Cruise implies not TooFast
transitions M
| row | from | event | to |
| 1 | Off | @T(IgnOn) | Inactive |
| 2 | Inactive | @F(IgnOn) | Off |
| 3 | Inactive | @T(Lever = const) WHEN Ready | Cruise |
| 4 | Cruise | @F(IgnOn) | Off |
| 5 | Cruise | @T(TooFast) or @F(EngRunning) | Inactive |
| 6 | Cruise | @T(Brake) or @T(Lever = off) | Override |
| 7 | Override | @F(IgnOn) | Off |
| 8 | Override | @F(EngRunning) | Inactive |
| 9 | Override | (@T(Lever = resume) or @T(Lever = const)) WHEN Ready | Cruise |
"""


def published_injection() -> str:
    """With the values along the bottom."""
    ours = injection(10)
    return (
        ours[: ours.index("events Overridden")]
        + """
Event table for Overridden
| Mode | Events | |
| High | False | @T(Inmode) |
| TooLow, Permitted | @T(Block = On) WHEN Reset = Off | @T(Inmode) OR @T(Reset = On) |
| Overridden | True | False |
Condition table for SafetyInjection
| Mode | Conditions | |
| High, Permitted | True | False |
| TooLow | Overridden | NOT Overridden |
| SafetyInjection | Off | On |
"""
    )


def published_cruise() -> str:
    """With a column for each condition."""
    ours = cruise()
    levers = "Lever = const | Lever = off | Lever = resume"
    return (
        ours[: ours.index("transitions M")]
        + f"""
Mode class M
| Current mode | IgnOn | EngRunning | TooFast | Brake | {levers} | New mode |
| Off          | @T | -  | -  | -  | -  | -  | -  | Inactive |
| Inactive     | @F | -  | -  | -  | -  | -  | -  | Off      |
|              | t  | t  | -  | f  | @T | -  | -  | Cruise   |
| Cruise       | @F | -  | -  | -  | -  | -  | -  | Off      |
|              | -  | -  | @T | -  | -  | -  | -  | Inactive |
|              | -  | @F | -  | -  | -  | -  | -  | Inactive |
|              | -  | -  | -  | @T | -  | -  | -  | Override |
|              | -  | -  | -  | -  | -  | @T | -  | Override |
| Override     | @F | -  | -  | -  | -  | -  | -  | Off      |
|              | -  | @F | -  | -  | -  | -  | -  | Inactive |
|              | t  | t  | -  | f  | -  | -  | @T | Cruise   |
|              | t  | t  | -  | f  | @T | -  | -  | Cruise   |
"""
    )


AUTOPILOT = """
inputs simultaneous
monitored standby, good, supported, apfail, limits, request : bool = false
mode Autopilot : {transition, nominal, maneuver, standby} = transition
mode Sensor : {nominal, transition, fault} = nominal
controlled pullup : bool
transitions Autopilot
| id | from | guard | to |
| 002 | transition | standby' | standby |
| 003 | transition | good' and supported' | nominal |
| 004 | nominal | not good' | maneuver |
| 005 | nominal | standby' | standby |
| 006 | maneuver | standby' and good' | standby |
| 007 | maneuver | supported' and good' | transition |
| 008 | standby | not standby' | transition |
| 009 | standby | apfail' | maneuver |
transitions Sensor
| id | from | guard | to |
| 010 | nominal | limits' | fault |
| 011 | nominal | not request' | transition |
| 012 | fault | not request' and not limits' | transition |
| 013 | transition | request' | nominal |
conditions pullup
| id | guard | value |
| 001 | limits and not standby and not apfail and supported | true |
"""

TCAS_INPUTS = """
monitored VerticalSep, OwnAlt, OwnRate, OtherAlt, UpSep, DownSep : int = 0
monitored HighConfidence, ReportsValid, ClimbInhibit : bool = false
monitored Layer : 0..3 = 0
monitored OtherIntent : {none, do_not_climb, do_not_descend} = none
monitored OtherCapability : {tcas, other} = tcas
term Limit : 400..740
conditions Limit
| condition | value |
| Layer = 0 | 400 |
| Layer = 1 | 500 |
| Layer = 2 | 640 |
| Layer = 3 | 740 |
term Below = OwnAlt < OtherAlt
term Above = OtherAlt < OwnAlt
term PreferUp = UpSep + (if ClimbInhibit then 100 else 0) > DownSep
term Enabled = HighConfidence and OwnRate <= 600 and VerticalSep > 600
term Active = Enabled and (OtherCapability = other or (ReportsValid and OtherIntent = none))
"""


def tcas_advisory(copy: str = "", minsep: str = "300") -> str:
    """The tables that depend on MINSEP, with `copy` after each of their names."""
    return f"""
term Climb{copy}, Descend{copy} : bool
conditions Climb{copy}
| condition | value |
| PreferUp | not Below or DownSep < Limit |
| not PreferUp | Above and VerticalSep >= {minsep} and UpSep >= Limit |
conditions Descend{copy}
| condition | value |
| PreferUp | Below and VerticalSep >= {minsep} and DownSep >= Limit |
| not PreferUp | not Above or UpSep >= Limit |
term NeedUp{copy} = Climb{copy} and Below
term NeedDown{copy} = Descend{copy} and Above
controlled Advisory{copy} : {{unresolved, upward, downward}}
conditions Advisory{copy}
| row | condition | value |
| 1 | not Active | unresolved |
| 2 | Active and NeedUp{copy} and NeedDown{copy} | unresolved |
| 3 | Active and NeedUp{copy} and not NeedDown{copy} | upward |
| 4 | Active and not NeedUp{copy} and NeedDown{copy} | downward |
| 5 | Active and not NeedUp{copy} and not NeedDown{copy} | unresolved |
"""
