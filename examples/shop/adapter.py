"""Connects `specwalk run` to shop.py."""

import json
import re
import sys
from typing import Any

from shop import Item, Order, Refused, Shop

CUSTOMERS, ITEMS, ORDERS = ["ann", "bob"], ["mug", "lamp"], ["o1", "o2", "o3"]


def reset(given: dict[str, Any]) -> Shop:
    def item(i: str) -> Item:
        return Item(given[f"price({i})"], given[f"stock({i})"], given.get(f"listed({i})", False))

    return Shop({name: item(name) for name in ITEMS})


def step(shop: Shop, action: str, inputs: dict[str, Any]) -> dict[str, Any]:
    method = "list_item" if action == "List" else re.sub("(?<=.)([A-Z])", r"_\1", action).lower()
    try:
        accepted, result = True, getattr(shop, method)(*inputs.values())
    except Refused:
        accepted, result = False, None
    return {"accepted": accepted, "observed": {**observe(shop), "result": result}}


def observe(shop: Shop) -> dict[str, Any]:
    seen: dict[str, Any] = {}
    for c in CUSTOMERS:
        customer = shop.customers.get(c)
        seen[f"member({c})"] = customer is not None
        seen[f"blocked({c})"] = customer.blocked if customer else False
        seen[f"wallet({c})"] = customer.wallet if customer else 0
    for i, item in shop.items.items():
        seen |= {f"{name}({i})": value for name, value in vars(item).items()}
    for o in ORDERS:
        order = shop.orders.get(o, Order("", "unused", {}, 0, 0, 0))
        seen |= {f"{n}({o})": getattr(order, n) for n in ("status", "goods", "due", "refunded")}
        seen |= {f"owns({c}, {o})": order.owner == c for c in CUSTOMERS}
        seen |= {f"quantity({o}, {i})": order.lines.get(i, 0) for i in ITEMS}
    return seen


for line in sys.stdin:
    request = json.loads(line)
    if request["op"] == "reset":
        shop = reset(request["given"])
        print('{"ok": true}', flush=True)
    else:
        print(json.dumps(step(shop, request["action"], request["inputs"])), flush=True)
