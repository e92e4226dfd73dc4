"""Controllers as their engineers would write them. A scale of 10 has ten times the units."""

from collections.abc import Callable


def bakery(scale: int) -> tuple[str, str]:
    """Ovens that are sampled once a second, with timers written as `DUR`."""
    text = "inputs simultaneous\nmonitored Mains : bool = true\n"
    for n in range(1, scale + 1):
        text += f"""
monitored Temp{n} : 0..350 = 20
monitored Target{n} : 50..250 = 180
monitored Door{n} : {{Shut, Open}} = Shut
monitored Start{n} : bool = false
mode Oven{n} : {{Off, Preheat, Bake, Done, Fault}} = Off
controlled Heater{n} : bool
controlled Beep{n} = Oven{n} = Done or DUR(Door{n} = Open) >= 30  [OVEN-7]
controlled Fan{n} = Oven{n} != Off or Temp{n} > 60  [OVEN-8]

transitions Oven{n}
| from | event | to | tag |
| Off | @T(Start{n}) when Mains and Door{n} = Shut | Preheat | OVEN-1 |
| Preheat | @T(Temp{n} >= Target{n}) and Start{n}' and Temp{n}' <= 300 | Bake | OVEN-2 |
| Bake | @T(DUR(Baking{n}) >= 1800) and Start{n}' and Temp{n}' <= 300 | Done | OVEN-3 |
| Preheat, Bake | @T(DUR(Temp{n} > 300) >= 5) and Start{n}' | Fault | OVEN-4 |
| Preheat, Bake, Done | @F(Start{n}) | Off | OVEN-5 |
| Fault | @F(Mains) | Off | OVEN-5 |

term Baking{n} = Start{n} and Door{n} = Shut and Temp{n} >= Target{n} - 10

conditions Heater{n}
| Oven{n} | condition | value | tag |
| Preheat, Bake | Door{n} = Shut and Temp{n} < Target{n} | true | OVEN-6 |
| Preheat, Bake | otherwise | false | OVEN-6 |
| Off, Done, Fault | true | false | OVEN-6 |

invariant Heater{n} implies Door{n} = Shut
"""
    return "bakery.scr", text


def avenue(scale: int) -> tuple[str, str]:
    """Traffic lights along a road, on one clock, with phases that are timed from a stored time."""
    text = """constant MinGreen = 20
constant MaxSide = 45
constant AmberTime = 3
monitored Time : 0..86400 = 0
monitored Night : bool = false
clock Time
assume Time' - Time <= 1
type Light = {Red, Amber, Green, Blink}
"""
    for n in range(1, 2 * scale + 1):
        text += f"""
monitored Car{n}, Button{n} : bool = false
mode Phase{n} : {{Main, MainEnds, Side, SideEnds, Flashing}} = Main
term Began{n} : 0..86400 = 0
term Called{n} : bool = false
controlled MainLight{n}, SideLight{n} : Light
controlled Wait{n} = Called{n}
controlled Stuck{n} = DUR(Button{n}) >= 600

transitions Phase{n}
| from | event | to |
| Main | @C(Time) and Time' - Began{n} >= MinGreen when Called{n} or Car{n} | MainEnds |
| MainEnds | @C(Time) and Time' - Began{n} >= AmberTime | Side |
| Side | @C(Time) and (Time' - Began{n} >= MaxSide or not Car{n}) | SideEnds |
| SideEnds | @C(Time) and Time' - Began{n} >= AmberTime | Main |
| Main | @T(Night) | Flashing |
| Flashing | @F(Night) | Main |

events Began{n}
| event | value |
| @C(Phase{n}) | Time' |

events Called{n}
| Phase{n} | event | value |
| Main, SideEnds | @T(Button{n}) | true |
| Side | @T(Inmode) | false |

conditions MainLight{n}
| Phase{n} | condition | value |
| Main | true | Green |
| MainEnds | true | Amber |
| Side, SideEnds | true | Red |
| Flashing | true | Blink |

conditions SideLight{n}
| Phase{n} | condition | value |
| Side | true | Green |
| SideEnds | true | Amber |
| Main, MainEnds | true | Red |
| Flashing | true | Blink |

invariant MainLight{n} = Green implies SideLight{n} = Red
"""
    return "avenue.scr", text


def infusion(scale: int) -> tuple[str, str]:
    """Pump channels with counters that are written by hand, and one alarm for all."""
    text = "inputs simultaneous\nconstant Lockout = 600\nmonitored Battery : 0..100 = 100\n"
    channels = range(1, scale + 1)
    for n in channels:
        text += f"""
monitored Run{n}, Bolus{n}, Air{n} : bool = false
monitored Pressure{n} : 0..800 = 0
monitored Rate{n} : 0.0..99.9 = 5.0
mode Pump{n} : {{Idle, Infusing, Dosing, Blocked}} = Idle
term Locked{n} : 0..600 = 0
term Dosed{n} : 0..30 = 0
term Doses{n} : 0..4 = 0
controlled Flow{n} : 0.0..200.0

transitions Pump{n}
| from | event | to |
| Idle | @T(Run{n}) when not Air{n} and Battery > 10 | Infusing |
| Infusing | @T(Bolus{n}) and Fine{n}' when Locked{n} = 0 and Doses{n} < 4 | Dosing |
| Dosing | Dosed{n} >= 30 and Fine{n}' | Infusing |
| Infusing, Dosing | Run{n}' and not Fine{n}' | Blocked |
| Infusing, Dosing, Blocked | @F(Run{n}) | Idle |

term Fine{n} = Run{n} and not Air{n} and DUR(Pressure{n} > 500) < 10

events Dosed{n}
| event | value |
| Pump{n} = Dosing and Pump{n}' = Dosing | min(Dosed{n} + 1, 30) |
| Pump{n}' != Dosing | 0 |

events Locked{n}
| event | value |
| @T(Pump{n} = Dosing) | Lockout |
| Pump{n}' != Dosing and Locked{n} > 0 | Locked{n} - 1 |

events Doses{n}
| event | value |
| @T(Pump{n} = Dosing) | Doses{n} + 1 |
| @T(Pump{n} = Idle) | 0 |

conditions Flow{n}
| Pump{n} | condition | value |
| Idle, Blocked | true | 0 |
| Infusing | true | Rate{n} |
| Dosing | true | Rate{n} + 100 |

invariant Air{n} and Flow{n} > 0 implies Pump{n} = Infusing
"""
    blocked = " or ".join(f"Pump{n} = Blocked" for n in channels)
    return "infusion.scr", text + f"\ncontrolled Alarm = Battery <= 10 or {blocked}\n"


def lifts(scale: int) -> tuple[str, str]:
    """The doors of a bank of lifts, on a clock in tenths of a second, with a fire service."""
    text = """monitored Time : 0.0..86400.0 = 0
monitored Fire : bool = false
clock Time
"""
    for n in range(1, 2 * scale + 1):
        text += f"""
monitored Arrived{n}, Beam{n} : bool = false
monitored Gap{n} : 0..900 = 0
monitored Load{n} : 0..1500 = 0
mode Door{n} : {{Closed, Opening, Opened, Closing, Nudging}} = Closed
term Retries{n} : 0..3 = 0
term Clear{n} = Gap{n} = 900 and not Beam{n} and Load{n} <= 1000
controlled Motor{n} : -100..100
controlled Buzzer{n} = Door{n} = Nudging or DUR(Load{n} > 1000) >= 2.0
controlled Jammed{n} = DUR(Door{n} = Closing) > 12.0

transitions Door{n}
| from | event | to |
| Closed | @T(Arrived{n}) when not Fire | Opening |
| Opening | @T(Gap{n} = 900) | Opened |
| Opened | @T(DUR(Clear{n}) >= 5.0) when Retries{n} < 3 | Closing |
| Opened | @T(DUR(Clear{n}) >= 5.0) when Retries{n} = 3 | Nudging |
| Opened | @T(Fire) | Nudging |
| Closing | @T(Beam{n}) | Opening |
| Closing, Nudging | @T(Gap{n} = 0) | Closed |

events Retries{n}
| Door{n} | event | value |
| Closing | @T(Beam{n}) | min(Retries{n} + 1, 3) |
| Closed | @T(Inmode) | 0 |

conditions Motor{n}
| Door{n} | condition | value |
| Closed, Opened | true | 0 |
| Opening | Gap{n} < 800 | 100 |
| Opening | Gap{n} >= 800 | 30 |
| Closing | Gap{n} > 100 | -80 |
| Closing | Gap{n} <= 100 | -30 |
| Nudging | true | -20 |
"""
    return "lifts.scr", text


def greenhouse(scale: int) -> tuple[str, str]:
    """Beds that are watered from one tank, a few times a day at most, and then left to soak."""
    text = """inputs simultaneous
monitored Tank : 0..5000 = 3000
monitored Daylight : bool = true
term Dry = Tank < 200
"""
    for n in range(1, 2 * scale + 1):
        text += f"""
monitored Moisture{n} : 0..100 = 50
monitored Air{n} : -20..60 = 20
mode Bed{n} : {{Resting, Watering, Soaking}} = Resting
term Rounds{n} : 0..4 = 0
term Open{n} = Moisture{n} < 60 and not Dry
controlled Valve{n} = Bed{n} = Watering
controlled Vent{n} : 0..100
controlled Frost{n} = DUR(Air{n} <= 2) >= 120

transitions Bed{n}
| from | event | to |
| Resting | @T(Moisture{n} < 30) and not Dry' when Rounds{n} < 4 and Daylight | Watering |
| Watering | @F(Open{n}) or @T(DUR(Open{n}) >= 300) | Soaking |
| Soaking | @T(DUR(Moisture{n} >= 30) >= 900) or @F(Daylight) | Resting |

events Rounds{n}
| event | value |
| @F(Daylight) | 0 |
| @T(Bed{n} = Watering) and Daylight' | min(Rounds{n} + 1, 4) |

conditions Vent{n}
| condition | value |
| Air{n} <= 24 | 0 |
| 24 < Air{n} <= 34 | 10 * (Air{n} - 24) |
| Air{n} > 34 | 100 |
"""
    return "greenhouse.scr", text


MODELS: dict[str, Callable[[int], tuple[str, str]]] = {
    "bakery": bakery,
    "avenue": avenue,
    "infusion": infusion,
    "lifts": lifts,
    "greenhouse": greenhouse,
}
