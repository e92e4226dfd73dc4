"""A bank that keeps a ledger in cents, with an overdraft and a daily limit."""

from dataclasses import dataclass

from qa.systems.refusal import require

OVERDRAFT = 10_000
DAILY_LIMIT = 60_000


@dataclass
class Entry:
    cents: int
    day: int


def to_cents(amount: float) -> int:
    require(amount > 0, "Invalid")
    return round(amount * 100)


class Bank:
    def __init__(self) -> None:
        self.today = 0
        self.issued = 0
        self.ledgers: dict[str, list[Entry]] = {}
        self.frozen: set[str] = set()

    def ledger(self, account: str) -> list[Entry]:
        require(account in self.ledgers, "NotFound")
        return self.ledgers[account]

    def total(self, account: str) -> int:
        return sum(entry.cents for entry in self.ledger(account))

    def debit(self, account: str, cents: int) -> None:
        ledger = self.ledger(account)
        require(account not in self.frozen, "Frozen")
        require(self.total(account) - cents >= -OVERDRAFT, "Funds")
        spent = -sum(e.cents for e in ledger if e.day == self.today and e.cents < 0)
        require(spent + cents <= DAILY_LIMIT, "Limit")
        ledger.append(Entry(-cents, self.today))

    def open(self) -> str:
        self.issued += 1
        account = f"GB{self.issued}"
        self.ledgers[account] = []
        return account

    def deposit(self, account: str, amount: float) -> None:
        cents = to_cents(amount)
        self.ledger(account).append(Entry(cents, self.today))

    def withdraw(self, account: str, amount: float) -> float:
        self.debit(account, to_cents(amount))
        return self.total(account) / 100

    def transfer(self, source: str, target: str, amount: float) -> None:
        cents = to_cents(amount)
        require(source != target, "Invalid")
        credited = self.ledger(target)
        self.debit(source, cents)
        credited.append(Entry(cents, self.today))

    def freeze(self, account: str) -> None:
        self.ledger(account)
        self.frozen.add(account)

    def unfreeze(self, account: str) -> None:
        self.ledger(account)
        require(account in self.frozen, "NotFrozen")
        self.frozen.remove(account)

    def close(self, account: str) -> None:
        require(self.total(account) == 0, "NotEmpty")
        require(account not in self.frozen, "Frozen")
        del self.ledgers[account]

    def end_day(self) -> None:
        self.today += 1

    def statement(self, account: str) -> dict[str, object]:
        recent = [entry.cents / 100 for entry in reversed(self.ledger(account)[-3:])]
        return {"balance": self.total(account) / 100, "recent": recent}
