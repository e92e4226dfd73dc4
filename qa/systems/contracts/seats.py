"""Seats for one show. A seat that is given up goes to the first on the waiting list."""

from collections import deque
from dataclasses import dataclass

from qa.systems.refusal import require

SEATS = ("s1", "s2")
LONGEST_QUEUE = 2
PRICE = 40
LATE_REFUND = 15


@dataclass
class Booking:
    seat: str
    paid: bool = False


class Show:
    def __init__(self) -> None:
        self.bookings: dict[str, Booking] = {}
        self.free = set(SEATS)
        self.queue: deque[str] = deque()
        self.late = False

    def booking(self, person: str) -> Booking:
        require(person in self.bookings, "NoBooking")
        return self.bookings[person]

    def release(self, person: str) -> None:
        seat = self.bookings.pop(person).seat
        if self.queue:
            self.bookings[self.queue.popleft()] = Booking(seat)
        else:
            self.free.add(seat)

    def book(self, person: str, seat: str) -> None:
        require(person not in self.bookings, "Booked")
        require(seat in self.free, "Taken")
        self.free.remove(seat)
        self.bookings[person] = Booking(seat)

    def join(self, person: str) -> int:
        require(person not in self.bookings and person not in self.queue, "Booked")
        require(not self.free, "SeatsLeft")
        require(not self.late and len(self.queue) < LONGEST_QUEUE, "ListClosed")
        self.queue.append(person)
        return len(self.queue)

    def leave(self, person: str) -> None:
        require(person in self.queue, "NotWaiting")
        self.queue.remove(person)

    def pay(self, person: str) -> None:
        booking = self.booking(person)
        require(not booking.paid, "Paid")
        booking.paid = True

    def move(self, person: str, seat: str) -> None:
        booking = self.booking(person)
        require(seat in self.free, "Taken")
        self.free.add(booking.seat)
        self.free.remove(seat)
        booking.seat = seat

    def give(self, giver: str, taker: str) -> None:
        require(self.booking(giver).paid, "Unpaid")
        require(taker not in self.bookings, "Booked")
        self.bookings[taker] = self.bookings.pop(giver)
        if taker in self.queue:
            self.queue.remove(taker)

    def cancel(self, person: str) -> int:
        paid = self.booking(person).paid
        self.release(person)
        if not paid:
            return 0
        return LATE_REFUND if self.late else PRICE

    def last_call(self) -> None:
        require(not self.late, "Late")
        self.late = True

    def ticket(self, person: str) -> dict[str, object]:
        booking = self.booking(person)
        return {"seat": booking.seat, "paid": booking.paid}
