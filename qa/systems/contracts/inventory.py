"""A warehouse in which orders reserve stock, and are then shipped and perhaps returned."""

from collections import Counter

from qa.systems.refusal import require

PRODUCTS = ("nut", "bolt")
LARGEST_ORDER = 12
LOW = 3


class Warehouse:
    def __init__(self) -> None:
        self.shelf: Counter[str] = Counter()
        self.carts: dict[str, Counter[str]] = {}
        self.parcels: dict[str, Counter[str]] = {}

    def available(self, product: str) -> int:
        return self.shelf[product] - sum(cart[product] for cart in self.carts.values())

    def receive(self, product: str, quantity: int) -> None:
        self.shelf[product] += quantity

    def write_off(self, product: str, quantity: int) -> None:
        require(quantity <= self.available(product), "Short")
        self.shelf[product] -= quantity

    def reserve(self, order: str, product: str, quantity: int) -> None:
        require(order not in self.parcels, "Shipped")
        require(quantity <= self.available(product), "Short")
        cart = self.carts.get(order, Counter())
        require(cart.total() + quantity <= LARGEST_ORDER, "TooLarge")
        cart[product] += quantity
        self.carts[order] = cart

    def cancel(self, order: str) -> None:
        require(order in self.carts, "NotOpen")
        del self.carts[order]

    def ship(self, order: str) -> int:
        require(order in self.carts, "NotOpen")
        cart = self.carts.pop(order)
        self.shelf.subtract(cart)
        self.parcels[order] = cart
        return cart.total()

    def take_back(self, order: str, product: str, quantity: int) -> None:
        require(order in self.parcels, "NotShipped")
        parcel = self.parcels[order]
        require(quantity <= parcel[product], "TooMany")
        parcel[product] -= quantity
        self.shelf[product] += quantity

    def archive(self, order: str) -> None:
        require(order in self.parcels, "NotShipped")
        del self.parcels[order]

    def to_reorder(self) -> set[str]:
        return {product for product in PRODUCTS if self.available(product) < LOW}
