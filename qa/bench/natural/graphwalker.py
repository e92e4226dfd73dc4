"""GraphWalker models from two fields, with counters in their guards."""

import json
from collections.abc import Callable
from typing import Any

#: A name, a source, a target, a guard and an action.
Edge = tuple[str, str, str, str, str]


def model(name: str, start: str, actions: str, edges: list[Edge]) -> str:
    vertices = dict.fromkeys(end for edge in edges for end in edge[1:3])
    drawn: dict[str, Any] = {
        "name": name,
        "generator": "random(edge_coverage(100))",
        "startElementId": start,
        "actions": [actions],
        "vertices": [{"id": vertex, "name": f"v_{vertex}"} for vertex in vertices],
        "edges": [
            {
                "id": f"e{index}",
                "name": f"e_{label}",
                "sourceVertexId": source,
                "targetVertexId": target,
                "guard": guard,
                "actions": [action] if action else [],
            }
            for index, (label, source, target, guard, action) in enumerate(edges)
        ],
    }
    return json.dumps({"models": [drawn]}, indent=1)


def course(scale: int) -> tuple[str, str]:
    """An online course: lessons with quizzes, three tries at each, and credits for an exam."""
    edges: list[Edge] = [
        ("SignIn", "Gate", "Home", "", "refusals = 0;"),
        ("WrongPassword", "Gate", "Gate", "refusals < 2", "refusals++;"),
        ("LastWrongPassword", "Gate", "Locked", "refusals == 2", ""),
        ("ResetPassword", "Locked", "Gate", "", "refusals = 0;"),
        ("SignOut", "Home", "Gate", "", ""),
        ("EnterExam", "Home", "Exam", "credits >= 5", "credits -= 5;"),
        ("PassExam", "Exam", "Certificate", "", ""),
        ("FailExam", "Exam", "Home", "", ""),
        ("Download", "Certificate", "Home", "", ""),
    ]
    for n in range(1, 6 * scale + 1):
        lesson, video, quiz, review = (
            f"{part}{n}" for part in ["Lesson", "Video", "Quiz", "Review"]
        )
        edges += [
            (f"Open{n}", "Home", lesson, "", ""),
            (f"Watch{n}", lesson, video, "", ""),
            (f"Finish{n}", video, lesson, "", ""),
            (f"StartQuiz{n}", lesson, quiz, "", "tries = 0;"),
            (f"Miss{n}", quiz, quiz, "tries < 2", "tries++;"),
            (f"MissLast{n}", quiz, review, "tries == 2", ""),
            (f"Reread{n}", review, lesson, "", ""),
            (f"Pass{n}", quiz, "Home", "", "credits++;"),
        ]
    return "course.json", model("Course", "Gate", "refusals = 0; tries = 0; credits = 0;", edges)


def vending(scale: int) -> tuple[str, str]:
    """A drinks machine: coins add up to a price, cups run out, and it needs cleaning."""
    edges: list[Edge] = [
        *((f"Insert{c}", "Idle", "Idle", "paid < 300", f"paid += {c};") for c in [10, 50, 100]),
        ("Refund", "Idle", "Idle", "paid > 0", "paid = 0;"),
        ("RunOut", "Idle", "Empty", "cups == 0", ""),
        ("Refill", "Empty", "Idle", "", "cups = 12;"),
        ("Clean", "Idle", "Cleaning", "served >= 20", ""),
        ("Rinse", "Cleaning", "Idle", "", "served = 0;"),
    ]
    for n in range(1, 8 * scale + 1):
        price, chosen, pouring = 80 + 10 * (n % 15), f"Chosen{n}", f"Pouring{n}"
        edges += [
            (f"Choose{n}", "Idle", chosen, "cups > 0", ""),
            (f"TooLittle{n}", chosen, "Idle", f"paid < {price}", ""),
            (f"Pour{n}", chosen, pouring, f"paid >= {price}", f"paid -= {price}; cups--;"),
            (f"Take{n}", pouring, "Idle", "", "served++;"),
        ]
    return "vending.json", model("Vending", "Idle", "paid = 0; cups = 12; served = 0;", edges)


def airline(scale: int) -> tuple[str, str]:
    """Booking flights: bags up to an allowance, a hold that runs out, and miles for an upgrade."""
    edges: list[Edge] = [
        ("AddBag", "Basket", "Basket", "kilos < 60", "kilos += 20; fare += 35;"),
        ("Wait", "Basket", "Basket", "minutes < 15", "minutes += 5;"),
        ("Expire", "Basket", "Search", "minutes >= 15", "fare = 0;"),
        ("Pay", "Basket", "Booked", "minutes < 15 && fare <= 600", "miles += fare;"),
        ("Verify", "Basket", "Bank", "minutes < 15 && fare > 600", ""),
        ("Approve", "Bank", "Booked", "", "miles += fare;"),
        ("Decline", "Bank", "Search", "", "fare = 0;"),
        ("Upgrade", "Booked", "Business", "miles >= 2500", "miles -= 2500;"),
        ("Leave", "Business", "Search", "", "fare = 0;"),
        ("Again", "Booked", "Search", "", "fare = 0;"),
    ]
    for n in range(1, 8 * scale + 1):
        flight, seats, price = f"Flight{n}", f"Seats{n}", 90 + 65 * (n % 9)
        edges += [
            (f"Show{n}", "Search", flight, "", ""),
            (f"Back{n}", flight, "Search", "", ""),
            (f"Pick{n}", flight, seats, "", f"fare = {price}; kilos = 0; minutes = 0;"),
            (f"Window{n}", seats, "Basket", "", "fare += 12;"),
            (f"Lounge{n}", seats, "Basket", "miles >= 1000", "miles -= 300;"),
        ]
    first = "fare = 0; kilos = 0; minutes = 0; miles = 0;"
    return "airline.json", model("Airline", "Search", first, edges)


MODELS: dict[str, Callable[[int], tuple[str, str]]] = {
    "course": course,
    "vending": vending,
    "airline": airline,
}
