"""A rate limiter: a token bucket for each client, and a ban for those who keep on asking."""

from dataclasses import dataclass

from qa.systems.refusal import require

STRIKES = 3
BAN_SECONDS = 8


@dataclass
class Bucket:
    size: int = 10
    rate: int = 1
    used: int = 0
    stamp: int = 0
    strikes: int = 0
    banned_until: int = 0


class Limiter:
    def __init__(self) -> None:
        self.now = 0
        self.buckets: dict[str, Bucket] = {}

    def refilled(self, client: str) -> Bucket:
        bucket = self.buckets.setdefault(client, Bucket())
        bucket.used = max(0, bucket.used - (self.now - bucket.stamp) * bucket.rate)
        bucket.stamp = self.now
        return bucket

    def request(self, client: str, cost: int) -> dict[str, object]:
        bucket = self.refilled(client)
        require(self.now >= bucket.banned_until, "Banned")
        require(cost <= bucket.size, "TooLarge")
        allowed = bucket.used + cost <= bucket.size
        if allowed:
            bucket.used += cost
            bucket.strikes = 0
        else:
            bucket.strikes += 1
            if bucket.strikes == STRIKES:
                bucket.banned_until = self.now + BAN_SECONDS
                bucket.strikes = 0
        return {"allowed": allowed, "remaining": bucket.size - bucket.used}

    def upgrade(self, client: str) -> None:
        bucket = self.refilled(client)
        require(bucket.rate == 1, "Upgraded")
        bucket.size = 25
        bucket.rate = 3

    def pardon(self, client: str) -> None:
        bucket = self.refilled(client)
        require(bucket.banned_until > self.now, "NotBanned")
        bucket.banned_until = self.now

    def wait(self, seconds: int) -> None:
        self.now += seconds
