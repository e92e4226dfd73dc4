"""Auctions with a reserve, in which the house bids for each bidder up to their maximum."""

from dataclasses import dataclass, field

from qa.systems.refusal import require

OPENING = 10
INCREMENT = 5
DURATION = 4
GRACE = 2


@dataclass
class Lot:
    seller: str
    reserve: int
    ends: int
    bids: list[tuple[str, int]] = field(default_factory=list)

    def ranked(self) -> list[tuple[str, int]]:
        return sorted(self.bids, key=lambda bid: -bid[1])

    def leader(self) -> str | None:
        return self.ranked()[0][0] if self.bids else None

    def price(self) -> int:
        ranked = self.ranked()
        if len(ranked) < 2:
            return OPENING
        return min(ranked[0][1], ranked[1][1] + INCREMENT)


class House:
    def __init__(self) -> None:
        self.day = 0
        self.lots: dict[str, Lot] = {}

    def find(self, item: str) -> Lot:
        require(item in self.lots, "NotFound")
        return self.lots[item]

    def offer(self, user: str, item: str, reserve: int) -> None:
        require(item not in self.lots, "Listed")
        self.lots[item] = Lot(user, reserve, self.day + DURATION)

    def bid(self, user: str, item: str, most: int) -> bool:
        lot = self.find(item)
        require(self.day < lot.ends, "Ended")
        require(user != lot.seller and user != lot.leader(), "Forbidden")
        least = lot.price() + INCREMENT if lot.bids else OPENING
        require(most >= least, "TooLow")
        lot.bids.append((user, most))
        lot.ends = max(lot.ends, self.day + GRACE)
        return lot.leader() == user

    def withdraw(self, user: str, item: str) -> None:
        lot = self.find(item)
        require(user == lot.seller, "Forbidden")
        require(not lot.bids, "HasBids")
        del self.lots[item]

    def settle(self, item: str) -> dict[str, object] | None:
        lot = self.find(item)
        require(self.day >= lot.ends, "Running")
        del self.lots[item]
        if not lot.bids or lot.ranked()[0][1] < lot.reserve:
            return None
        return {"winner": lot.leader(), "price": max(lot.price(), lot.reserve)}

    def next_day(self) -> None:
        self.day += 1

    def view(self, item: str) -> dict[str, object]:
        lot = self.find(item)
        return {"price": lot.price(), "leader": lot.leader()}
