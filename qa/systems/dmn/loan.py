"""Whether to grant a loan, and at what rate."""

BASE_RATES = {"low": 350, "medium": 520, "high": 890}


def risk_of(age: int, score: int, employed: bool) -> str:
    if score < 500 or (not employed and score < 650):
        return "high"
    if score >= 720 and employed and age >= 25:
        return "low"
    return "medium"


def verdict_of(risk: str, age: int, amount: int) -> str:
    if not 18 <= age <= 75:
        return "decline"
    if risk == "high":
        return "refer" if amount <= 5000 else "decline"
    ceiling = 50_000 if risk == "low" else 20_000
    return "approve" if amount <= ceiling else "refer"


def decide(age: int, score: int, employed: bool, amount: int) -> dict[str, object]:
    risk = risk_of(age, score, employed)
    rate = BASE_RATES[risk]
    if risk != "high" and amount >= 10_000:
        rate -= 40
    return {"Risk": risk, "Verdict": verdict_of(risk, age, amount), "Rate": rate}
