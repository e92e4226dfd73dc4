"""Cruise control, which remembers its target while the driver brakes."""

SLOWEST = 40
FASTEST = 160


class Controller:
    def __init__(self) -> None:
        self.state = "Off"
        self.target = 0
        self.lever = "Rest"
        self.throttle = 0
        self.lamp = False
        self.chime = False

    def step(self, ignition: bool, brake: bool, lever: str, speed: int) -> None:
        pushed = lever if lever != self.lever else None
        self.lever = lever
        if not ignition:
            self.state = "Off"
        elif self.state == "Off":
            self.state = "Idle"
        else:
            self.drive(pushed, brake, speed)

        self.lamp = self.state == "Cruising"
        self.chime = self.lamp and speed - self.target > 10
        self.throttle = 0
        if self.lamp and speed <= self.target:
            self.throttle = min(100, 30 + 4 * (self.target - speed))

    def drive(self, pushed: str | None, brake: bool, speed: int) -> None:
        allowed = SLOWEST <= speed <= FASTEST and not brake
        if pushed == "Set" and allowed:
            self.target = speed
            self.state = "Cruising"
        elif self.state == "Cruising":
            if brake or pushed == "Cancel" or speed < SLOWEST:
                self.state = "Paused"
            elif pushed == "Resume":
                self.target = min(self.target + 5, FASTEST)
        elif self.state == "Paused":
            if pushed == "Resume" and allowed:
                self.state = "Cruising"
            elif pushed == "Cancel":
                self.state = "Idle"
