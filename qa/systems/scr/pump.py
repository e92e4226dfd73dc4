"""A sump pump with a door check, and hysteresis on the level and on the motor's heat."""

START_LEVEL = 700
STOP_LEVEL = 300
FLOOD = 900


class Controller:
    def __init__(self) -> None:
        self.state = "Off"
        self.hot = False
        self.level = 400
        self.enable = False
        self.reset = False
        self.speed = 0
        self.alarm = False
        self.ready = False

    def step(self, level: int, heat: int, door: str, enable: bool, reset: bool) -> None:
        if heat > 110:
            self.hot = True
        elif heat < 80:
            self.hot = False
        shut = door == "Shut"

        if self.state == "Off":
            if enable and not self.enable and shut:
                self.state = "Standby"
        elif self.state == "Tripped":
            if reset and not self.reset and shut and not self.hot and not enable:
                self.state = "Off"
        elif not enable:
            self.state = "Off"
        elif self.state == "Standby":
            if not shut:
                self.state = "Off"
            elif level != self.level and level >= START_LEVEL and not self.hot:
                self.state = "Pumping"
        elif not shut or self.hot:
            self.state = "Tripped"
        elif level <= STOP_LEVEL:
            self.state = "Standby"

        self.level = level
        self.enable = enable
        self.reset = reset
        self.speed = 0
        if self.state == "Pumping":
            self.speed = 100 if level >= FLOOD else 20 + (level - STOP_LEVEL) // 10
        self.alarm = self.state == "Tripped" or level >= FLOOD
        self.ready = self.state == "Standby" and not self.hot
