"""Connects `specwalk run` to shop.py."""

import json
import re
import sys
from decimal import Decimal
from typing import Any

from shop import Item, Refused, Shop

CUSTOMERS, ITEMS = ["ann", "bob"], ["mug", "lamp"]


def reset(given: dict[str, Any]) -> Shop:
    def item(i: str) -> Item:
        return Item(given[f"price({i})"], given[f"stock({i})"], given.get(f"listed({i})", False))

    return Shop({name: item(name) for name in ITEMS})


def step(shop: Shop, action: str, inputs: dict[str, Any]) -> dict[str, Any]:
    method = "list_item" if action == "List" else re.sub("(?<=.)([A-Z])", r"_\1", action).lower()
    try:
        result = getattr(shop, method)(*inputs.values())
    except Refused as refusal:
        return {"accepted": False, "refusal": refusal.status, "observed": observe(shop)}
    if action == "Open":
        return {"accepted": True, "chosen": {"o": result}, "observed": observe(shop)}
    return {"accepted": True, "observed": {**observe(shop), "result": result}}


def observe(shop: Shop) -> dict[str, Any]:
    seen: dict[str, Any] = {}
    for c in CUSTOMERS:
        customer = shop.customers.get(c)
        seen[f"member({c})"] = customer is not None
        seen[f"blocked({c})"] = customer.blocked if customer else False
        seen[f"wallet({c})"] = customer.wallet if customer else 0
    for i, item in shop.items.items():
        seen |= {f"{name}({i})": value for name, value in vars(item).items()}
    for o, order in shop.orders.items():
        seen |= {f"{n}({o})": getattr(order, n) for n in ("status", "goods", "due", "refunded")}
        seen |= {f"owns({c}, {o})": order.owner == c for c in CUSTOMERS}
        seen |= {f"quantity({o}, {i})": order.lines.get(i, 0) for i in ITEMS}
    return seen


for line in sys.stdin:
    request = json.loads(line, parse_float=Decimal)
    if request["op"] == "reset":
        shop = reset(request["given"])
        print('{"ok": true}', flush=True)
    else:
        reply = step(shop, request["action"], request["inputs"])
        print(json.dumps(reply, default=float), flush=True)
