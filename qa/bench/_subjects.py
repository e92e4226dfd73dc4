"""The systems that have contracts: the calls that each takes, and how to make one."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any

from qa.harness import ROOT
from qa.systems.refusal import Refused

#: An action, and its inputs in the model's order.
Call = tuple[str, Sequence[Any]]


@dataclass(frozen=True)
class Numbers:
    low: int
    high: int
    #: How many of them there are from one whole number to the next.
    per_unit: int = 1

    def value(self, count: int) -> float:
        return count if self.per_unit == 1 else count / self.per_unit


Domain = Sequence[str] | Numbers


@dataclass
class Subject:
    name: str
    class_name: str
    actions: dict[str, dict[str, Domain]]
    #: The model's `assume`s, asked of the original system before a call.
    assumes: Callable[["Session", str, Sequence[Any]], bool] = lambda *_: True
    #: The actions whose one parameter is `new`, and whose method returns the id.
    creators: set[str] = field(default_factory=set)
    #: Its survivors are not printed, so that nobody tunes to them.
    held_out: bool = False

    @property
    def source(self) -> Path:
        return ROOT / "qa/systems/contracts" / f"{self.name}.py"

    @property
    def model(self) -> Path:
        return self.source.with_suffix(".contracts")

    def play(self, module: ModuleType, test: Sequence[Call]) -> Iterator[object]:
        call = Session(self, module).call
        for action, inputs in test:
            yield call(action, inputs)


class Session:
    """One test's system, called with the model's names for entities."""

    def __init__(self, subject: Subject, module: ModuleType) -> None:
        self.creators = subject.creators
        self.system = getattr(module, subject.class_name)()
        self.ids: dict[str, str] = {}

    def call(self, action: str, inputs: Sequence[Any]) -> tuple[bool, Any]:
        """Whether the call was accepted, and its result or the name of its refusal."""
        method = getattr(self.system, method_name(action))
        try:
            if action in self.creators:
                # Any id will do, if it is one and is not in use.
                new = method()
                fresh = new is not None and new not in self.ids.values()
                self.ids[inputs[0]] = new
                return True, fresh
            if self.ids:
                inputs = [self.ids.get(value, value) for value in inputs]
            return True, method(*inputs)
        except Refused as refusal:
            return False, refusal.args[0]


@cache
def method_name(action: str) -> str:
    return re.sub(r"(?<=.)(?=[A-Z])", "_", action).lower()


def bank_assumes(session: Session, action: str, inputs: Sequence[Any]) -> bool:
    if action == "Open":
        return inputs[0] not in session.ids
    if action in ("Deposit", "Transfer"):
        ledger = session.system.ledgers.get(session.ids.get(inputs[-2]), [])
        return bool(sum(entry.cents for entry in ledger) + round(inputs[-1] * 100) <= 200_000)
    return True


def inventory_assumes(session: Session, action: str, inputs: Sequence[Any]) -> bool:
    return action != "Receive" or session.system.available(inputs[0]) + inputs[1] <= 30


def names(prefix: str, count: int) -> list[str]:
    return [f"{prefix}{number + 1}" for number in range(count)]


JOB, WORKER = names("j", 3), names("w", 2)
ACCOUNT, MONEY = names("a", 3), Numbers(0, 50_000, per_unit=100)
KEY, COLOUR, SECONDS = names("k", 4), ["red", "blue"], Numbers(1, 10)
PERSON, SEAT = names("p", 5), names("s", 2)
USER, FOLDER, ROLE = ["ann", "bob"], ["root", *names("f", 3)], ["none", "reader", "editor"]
CLIENT = names("c", 2)
BIDDER, ITEM, AMOUNT = names("u", 3), ["vase", "lamp"], Numbers(0, 100)
ORDER, PRODUCT, QUANTITY = names("o", 2), ["nut", "bolt"], Numbers(1, 10)


def each(actions: str, **parameters: Domain) -> dict[str, dict[str, Domain]]:
    return dict.fromkeys(actions.split(), parameters)


SUBJECTS = [
    Subject(
        "jobs",
        "Queue",
        each("Submit", j=JOB, p=Numbers(1, 3))
        | each("Claim Heartbeat Finish Fail", w=WORKER, j=JOB)
        | each("Revive Purge", j=JOB)
        | each("Tick Pause Resume Backlog"),
    ),
    Subject(
        "bank",
        "Bank",
        each("Open Freeze Unfreeze Close Statement", a=ACCOUNT)
        | each("Deposit Withdraw", a=ACCOUNT, n=MONEY)
        | each("Transfer", a=ACCOUNT, b=ACCOUNT, n=MONEY)
        | each("EndDay"),
        assumes=bank_assumes,
        creators={"Open"},
    ),
    Subject(
        "cache",
        "Cache",
        each("Put Add", k=KEY, v=COLOUR, ttl=SECONDS)
        | each("Get Delete", k=KEY)
        | each("Extend", k=KEY, ttl=SECONDS)
        | each("Wait", seconds=SECONDS)
        | each("Size"),
    ),
    Subject(
        "seats",
        "Show",
        each("Book Move", p=PERSON, s=SEAT)
        | each("Join Leave Pay Cancel Ticket", p=PERSON)
        | each("Give", p=PERSON, q=PERSON)
        | each("LastCall"),
    ),
    Subject(
        "folders",
        "Drive",
        each("Create Move", u=USER, f=FOLDER, p=FOLDER)
        | each("Remove Browse", u=USER, f=FOLDER)
        | each("Share", u=USER, f=FOLDER, v=USER, r=ROLE),
    ),
    Subject(
        "limiter",
        "Limiter",
        each("Request", c=CLIENT, cost=Numbers(1, 30))
        | each("Upgrade Pardon", c=CLIENT)
        | each("Wait", seconds=SECONDS),
    ),
    Subject(
        "auction",
        "House",
        each("Offer", u=BIDDER, i=ITEM, r=AMOUNT)
        | each("Bid", u=BIDDER, i=ITEM, most=AMOUNT)
        | each("Withdraw", u=BIDDER, i=ITEM)
        | each("Settle View", i=ITEM)
        | each("NextDay"),
        held_out=True,
    ),
    Subject(
        "inventory",
        "Warehouse",
        each("Receive WriteOff", p=PRODUCT, n=QUANTITY)
        | each("Reserve TakeBack", o=ORDER, p=PRODUCT, n=QUANTITY)
        | each("Cancel Ship Archive", o=ORDER)
        | each("Available", p=PRODUCT)
        | each("ToReorder"),
        assumes=inventory_assumes,
        held_out=True,
    ),
]


def subject_named(name: str) -> Subject:
    return next(subject for subject in SUBJECTS if subject.name == name)
