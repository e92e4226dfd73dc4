"""A cache that drops its least recently used entry, and whose entries expire."""

from collections import OrderedDict

from qa.systems.refusal import require

CAPACITY = 3


class Cache:
    def __init__(self) -> None:
        self.now = 0
        self.entries: OrderedDict[str, tuple[str, int]] = OrderedDict()

    def sweep(self) -> None:
        for key, (_, deadline) in list(self.entries.items()):
            if deadline <= self.now:
                del self.entries[key]

    def put(self, key: str, value: str, ttl: int) -> None:
        self.sweep()
        if key not in self.entries and len(self.entries) >= CAPACITY:
            self.entries.popitem(last=False)
        self.entries[key] = (value, self.now + ttl)
        self.entries.move_to_end(key)

    def add(self, key: str, value: str, ttl: int) -> None:
        self.sweep()
        require(key not in self.entries, "Exists")
        self.put(key, value, ttl)

    def get(self, key: str) -> str | None:
        self.sweep()
        if key not in self.entries:
            return None
        self.entries.move_to_end(key)
        return self.entries[key][0]

    def extend(self, key: str, ttl: int) -> None:
        self.sweep()
        require(key in self.entries, "Missing")
        value, deadline = self.entries[key]
        self.entries[key] = (value, max(deadline, self.now + ttl))

    def delete(self, key: str) -> None:
        self.sweep()
        require(key in self.entries, "Missing")
        del self.entries[key]

    def wait(self, seconds: int) -> None:
        self.now += seconds

    def size(self) -> int:
        return sum(deadline > self.now for _, deadline in self.entries.values())
