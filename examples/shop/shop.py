"""A small web shop, as its developers might write it. It knows nothing of specwalk."""

from dataclasses import dataclass, field

SHELF = 20
WALLET_LIMIT = 300
FREE_POSTAGE = 50
POSTAGE = 5
OPEN_ORDERS = 2


class Refused(Exception):
    pass


def require(condition: object) -> None:
    if not condition:
        raise Refused


@dataclass
class Customer:
    wallet: int = 0
    blocked: bool = False


@dataclass
class Item:
    price: int
    stock: int
    listed: bool


@dataclass
class Order:
    owner: str
    status: str = "open"
    lines: dict[str, int] = field(default_factory=dict)
    goods: int = 0
    due: int = 0
    refunded: int = 0


class Shop:
    def __init__(self, items: dict[str, Item]) -> None:
        self.items = items
        self.customers: dict[str, Customer] = {}
        self.orders: dict[str, Order] = {}

    def customer(self, name: str) -> Customer:
        require(name in self.customers)
        return self.customers[name]

    def listed(self, name: str) -> Item:
        require(self.items[name].listed)
        return self.items[name]

    def order(self, number: str, *statuses: str) -> Order:
        require(number in self.orders and self.orders[number].status in statuses)
        return self.orders[number]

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

    def top_up(self, name: str, amount: int) -> int:
        customer = self.customer(name)
        require(customer.wallet + amount <= WALLET_LIMIT)
        customer.wallet += amount
        return customer.wallet

    def list_item(self, name: str, price: int) -> None:
        item = self.items[name]
        require(not item.listed)
        item.listed = True
        item.price = price

    def delist(self, name: str) -> None:
        require(not any(name in order.lines for order in self.baskets()))
        self.listed(name).listed = False

    def restock(self, name: str, quantity: int) -> None:
        item = self.listed(name)
        require(item.stock + quantity <= SHELF)
        item.stock += quantity

    def open(self, name: str, number: str) -> None:
        require(not self.customer(name).blocked and number not in self.orders)
        require(sum(order.owner == name for order in self.baskets()) < OPEN_ORDERS)
        self.orders[number] = Order(name)

    def add(self, number: str, name: str, quantity: int) -> None:
        order, item = self.order(number, "open"), self.listed(name)
        require(name not in order.lines and quantity <= item.stock)
        order.lines[name] = quantity
        order.goods += quantity * item.price
        item.stock -= quantity

    def empty(self, number: str) -> None:
        order = self.order(number, "open")
        require(order.goods > 0)
        self.reshelve(order)
        order.lines = {}
        order.goods = 0

    def checkout(self, number: str) -> None:
        order = self.order(number, "open")
        require(order.goods > 0)
        order.due = order.goods + (0 if order.goods >= FREE_POSTAGE else POSTAGE)
        order.status = "placed"

    def pay(self, name: str, number: str) -> int:
        customer, order = self.customer(name), self.order(number, "placed")
        require(order.owner == name and not customer.blocked and order.due <= customer.wallet)
        customer.wallet -= order.due
        order.status = "paid"
        return customer.wallet

    def cancel(self, name: str, number: str) -> None:
        order = self.order(number, "placed", "paid")
        require(order.owner == name)
        if order.status == "paid":
            order.refunded = order.due
        self.reshelve(order)
        order.status = "cancelled"

    def ship(self, number: str) -> None:
        self.order(number, "paid").status = "shipped"

    def deliver(self, number: str) -> None:
        self.order(number, "shipped").status = "delivered"

    def refund(self, number: str, amount: int) -> int:
        order = self.order(number, "delivered")
        require(order.refunded + amount <= order.due)
        order.refunded += amount
        return order.due - order.refunded

    def archive(self, number: str) -> None:
        self.order(number, "delivered", "cancelled")
        del self.orders[number]
