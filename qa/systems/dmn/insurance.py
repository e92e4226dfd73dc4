"""A year's premium for a car."""

BASE = {"small": 300, "family": 420, "sports": 800}


def loading_of(age: int, car: str, claims: int, miles: int) -> int:
    percent = 0
    if age < 25:
        percent += 60 if car == "sports" else 30
    elif age > 70:
        percent += 20
    if claims > 2:
        percent += 50
    elif claims:
        percent += 15 * claims
    if miles > 15_000:
        percent += 10
    if claims == 0 and miles <= 5000 and car != "sports":
        percent -= 10
    return percent


def decide(age: int, car: str, claims: int, miles: int) -> dict[str, object]:
    loading = loading_of(age, car, claims, miles)
    premium = min(BASE[car] * (100 + loading) / 100, 1500)
    excess = 500 if age <= 21 or loading >= 50 else 250
    return {"Base": BASE[car], "Loading": loading, "Premium": premium, "Excess": excess}
