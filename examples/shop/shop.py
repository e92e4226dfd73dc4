"""A small web shop, as its developers might write it. It knows nothing of specwalk."""

import secrets
from dataclasses import dataclass, field
from decimal import Decimal
from http import HTTPStatus

SHELF = 20
WALLET_LIMIT = 300
FREE_POSTAGE = 50
POSTAGE = Decimal("4.95")
OPEN_ORDERS = 2


class Refused(Exception):
    def __init__(self, status: HTTPStatus) -> None:
        self.status = status


def require(condition: object, status: HTTPStatus = HTTPStatus.CONFLICT) -> None:
    if not condition:
        raise Refused(status)


@dataclass
class Customer:
    wallet: Decimal = Decimal(0)
    blocked: bool = False


@dataclass
class Item:
    price: Decimal
    stock: int
    listed: bool


@dataclass
class Order:
    owner: str
    status: str = "open"
    lines: dict[str, int] = field(default_factory=dict)
    goods: Decimal = Decimal(0)
    due: Decimal = Decimal(0)
    refunded: Decimal = Decimal(0)


class Shop:
    def __init__(self, items: dict[str, Item]) -> None:
        self.items = items
        self.customers: dict[str, Customer] = {}
        self.orders: dict[str, Order] = {}

    def customer(self, name: str) -> Customer:
        require(name in self.customers, HTTPStatus.NOT_FOUND)
        return self.customers[name]

    def listed(self, name: str) -> Item:
        require(self.items[name].listed, HTTPStatus.NOT_FOUND)
        return self.items[name]

    def order(self, number: str, *statuses: str) -> Order:
        require(number in self.orders and self.orders[number].status in statuses)
        return self.orders[number]

    def owner(self, name: str, number: str) -> Customer:
        require(number in self.orders and self.orders[number].owner == name, HTTPStatus.FORBIDDEN)
        return self.customers[name]

    def baskets(self) -> list[Order]:
        return [order for order in self.orders.values() if order.status == "open"]

    def reshelve(self, order: Order) -> None:
        for name, quantity in order.lines.items():
            self.items[name].stock = min(SHELF, self.items[name].stock + quantity)

    def sign_up(self, name: str) -> None:
        require(name not in self.customers)
        self.customers[name] = Customer()

    def block(self, name: str) -> None:
        require(not self.customer(name).blocked)
        self.customer(name).blocked = True

    def unblock(self, name: str) -> None:
        require(self.customer(name).blocked)
        self.customer(name).blocked = False

    def top_up(self, name: str, amount: Decimal) -> Decimal:
        customer = self.customer(name)
        require(customer.wallet + amount <= WALLET_LIMIT, HTTPStatus.UNPROCESSABLE_ENTITY)
        customer.wallet += amount
        return customer.wallet

    def list_item(self, name: str, price: Decimal) -> None:
        item = self.items[name]
        require(not item.listed)
        item.listed = True
        item.price = price

    def delist(self, name: str) -> None:
        item = self.listed(name)
        require(not any(name in order.lines for order in self.baskets()))
        item.listed = False

    def restock(self, name: str, quantity: int) -> None:
        item = self.listed(name)
        require(item.stock + quantity <= SHELF, HTTPStatus.UNPROCESSABLE_ENTITY)
        item.stock += quantity

    def open(self, name: str) -> str:
        require(name in self.customers and not self.customers[name].blocked, HTTPStatus.FORBIDDEN)
        baskets = sum(order.owner == name for order in self.baskets())
        require(baskets < OPEN_ORDERS, HTTPStatus.TOO_MANY_REQUESTS)
        number = secrets.token_hex(6)
        self.orders[number] = Order(name)
        return number

    def add(self, number: str, name: str, quantity: int) -> None:
        require(number in self.orders, HTTPStatus.NOT_FOUND)
        item, order = self.listed(name), self.order(number, "open")
        require(name not in order.lines and quantity <= item.stock)
        order.lines[name] = quantity
        order.goods += quantity * item.price
        item.stock -= quantity

    def empty(self, number: str) -> None:
        order = self.order(number, "open")
        require(order.goods > 0)
        self.reshelve(order)
        order.lines = {}
        order.goods = Decimal(0)

    def checkout(self, number: str) -> None:
        order = self.order(number, "open")
        require(order.goods > 0)
        order.due = order.goods + (0 if order.goods >= FREE_POSTAGE else POSTAGE)
        order.status = "placed"

    def pay(self, name: str, number: str) -> dict[str, Decimal]:
        customer = self.owner(name, number)
        require(not customer.blocked, HTTPStatus.FORBIDDEN)
        order = self.order(number, "placed")
        require(order.due <= customer.wallet, HTTPStatus.PAYMENT_REQUIRED)
        customer.wallet -= order.due
        order.status = "paid"
        return {"paid": order.due, "wallet": customer.wallet}

    def cancel(self, name: str, number: str) -> None:
        self.owner(name, number)
        order = self.order(number, "placed", "paid")
        if order.status == "paid":
            order.refunded = order.due
        self.reshelve(order)
        order.status = "cancelled"

    def ship(self, number: str) -> None:
        self.order(number, "paid").status = "shipped"

    def deliver(self, number: str) -> None:
        self.order(number, "shipped").status = "delivered"

    def refund(self, number: str, amount: Decimal) -> Decimal:
        order = self.order(number, "delivered")
        require(order.refunded + amount <= order.due, HTTPStatus.UNPROCESSABLE_ENTITY)
        order.refunded += amount
        return order.due - order.refunded

    def archive(self, number: str) -> None:
        self.order(number, "delivered", "cancelled")
        del self.orders[number]
