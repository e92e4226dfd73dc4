"""Contracts as users write them, with no invariant to help. Scale multiplies all entities."""

from collections.abc import Callable

HOTEL = """
type St = { free, booked, occupied, dirty }
var st(ROOM) : St
var nights(ROOM) : 0..14
var bill(GUEST) : 0..5000
var points(GUEST) : 0..100
UC Register(g : GUEST)
pre not known(g)
post known(g)
UC Book(g : GUEST; r : ROOM; n : 1..14)
pre known(g) and st(r) = free and bill(g) <= 1000 and count(x : ROOM) { has(g, x) } < 2
post has(g, r) and st(r) := booked and nights(r) := n
UC Cancel(g : GUEST; r : ROOM)
pre has(g, r) and st(r) = booked
post not has(g, r) and st(r) := free and nights(r) := 0
     and { nights(r) > 7 } implies { bill(g) := min(bill(g) + 50, 5000) }
UC CheckIn(g : GUEST; r : ROOM)
pre has(g, r) and st(r) = booked
post st(r) := occupied
UC CheckOut(g : GUEST; r : ROOM)
pre has(g, r) and st(r) = occupied
post not has(g, r) and st(r) := dirty and bill(g) := min(bill(g) + 80 * nights(r), 5000)
     and points(g) := min(points(g) + nights(r), 100) and nights(r) := 0
UC Clean(r : ROOM)
pre st(r) = dirty
post st(r) := free
UC Pay(g : GUEST; a : 1..5000)
pre a <= bill(g)
post bill(g) := bill(g) - a
UC Redeem(g : GUEST)
pre points(g) >= 20 and bill(g) >= 80
post points(g) := points(g) - 20 and bill(g) := bill(g) - 80
invariant forall(r : ROOM) { count(g : GUEST) { has(g, r) } <= 1 }
"""

PARKING = """
const Grace = 15
var minutes(CAR) : 0..1440
var paid(CAR)    : 0.00..30.00
var till         : 0.00..5000.00

def fee(c : CAR) = if minutes(c) <= Grace then 0.00 else min(2.50 * (minutes(c) / 60 + 1), 30.00)

UC Enter(c : CAR; s : SPOT)
pre  not inside(c)                       else AlreadyInside
pre  not exists(x : CAR) { at(x, s) }    else Taken
post inside(c) and at(c, s)

UC Wait(m : 1..240)
post forall(c : CAR) { if inside(c) then minutes(c) := min(minutes(c) + m, 1440) }

UC Pay(c : CAR; amount : 0.50..30.00)
assume  till + amount <= 5000
pre     inside(c)                   else NoTicket
pre     paid(c) + amount <= fee(c)  else TooMuch
post    paid(c) := paid(c) + amount and till := till + amount
returns { due: fee(c) - paid'(c) }

UC Leave(c : CAR; s : SPOT)
pre  at(c, s)           else NotThere
pre  paid(c) >= fee(c)  else Unpaid
post not inside(c) and not at(c, s) and minutes(c) := 0 and paid(c) := 0

UC EmptyTill()
pre     till >= 50 else TooLittle
post    till := 0
returns till

UC Occupancy()
returns count(c : CAR) { inside(c) }
"""

WALLET = """
const DailyLimit = 1000
type Amount = 0.01..600.00
var balance(USER) : 0.00..10000.00
var spent(USER)   : 0.00..1000.00
var failures(USER) : 0..3
var fees          : 0.00..100000.00

def fee(n : Amount) = if n > 100 then 1.50 else 0.00

UC SignUp(u : USER)
pre  not member(u) else Exists
post member(u)

UC TopUp(u : USER; n : Amount)
assume balance(u) + n <= 10000
pre    member(u) else NotFound
post   balance(u) := balance(u) + n

UC Send(a : USER; b : USER; n : Amount)
assume  balance(b) + n <= 10000 and fees + 1.50 <= 100000
pre     member(a) and member(b)     else NotFound
pre     a /= b                      else SameUser
pre     failures(a) < 3             else Locked
pre     spent(a) + n <= DailyLimit  else OverLimit
pre     n + fee(n) <= balance(a)    else Short
post    balance(a) := balance(a) - n - fee(n) and balance(b) := balance(b) + n
        and spent(a) := spent(a) + n and fees := fees + fee(n) and failures(a) := 0
returns balance'(a)

UC WrongPin(u : USER)
pre  member(u) and failures(u) < 3
post failures(u) := failures(u) + 1

UC Unlock(u : USER)
pre  failures(u) = 3 else NotLocked
post failures(u) := 0

UC Midnight()
post forall(u : USER) { spent(u) := 0 }

UC Close(u : USER)
pre  member(u)       else NotFound
pre  balance(u) = 0  else NotEmpty
post not member(u) and spent(u) := 0 and failures(u) := 0

UC Revenue()
returns fees
"""

LIBRARY = """
const LoanDays = 21
var borrower(BOOK) : MEMBER?
var age(BOOK)      : 0..90
var renewals(BOOK) : 0..2
var loans(MEMBER)  : 0..3
var fine(MEMBER)   : 0.00..100.00

def late(b : BOOK) = max(age(b) - LoanDays, 0)

UC Borrow(m : MEMBER; b : BOOK)
pre  borrower(b) = null  else OnLoan
pre  loans(m) < 3        else TooMany
pre  fine(m) < 10        else Blocked
post borrower(b) := m and loans(m) := loans(m) + 1

UC Renew(m : MEMBER; b : BOOK)
pre  borrower(b) = m     else NotYours
pre  age(b) <= LoanDays  else Overdue
pre  renewals(b) < 2     else NoMoreRenewals
post age(b) := 0 and renewals(b) := renewals(b) + 1

UC Return(m : MEMBER; b : BOOK)
pre     borrower(b) = m else NotYours
post    borrower(b) := null and age(b) := 0 and renewals(b) := 0 and loans(m) := loans(m) - 1
        and fine(m) := min(fine(m) + 0.25 * late(b), 100.00)
returns fine'(m)

UC PayFine(m : MEMBER; n : 0.25..50.00)
pre  n <= fine(m) else TooMuch
post fine(m) := fine(m) - n

UC Days(d : 1..14)
post forall(b : BOOK) { if borrower(b) /= null then age(b) := min(age(b) + d, 90) }

UC Overdue()
returns set(b : BOOK) { age(b) > LoanDays }
"""

WAREHOUSE = """
const Shelf = 200
var stock(ITEM)        : 0..Shelf
var reserved(ITEM)     : 0..Shelf
var line(ORDER, ITEM)  : 0..20
var status(ORDER)      : { draft, placed, shipped }
var revenue            : 0..1000000

def units(o : ORDER) = sum(i : ITEM) { line(o, i) }

UC Restock(i : ITEM; n : 1..50)
pre  stock(i) + n <= Shelf else Full
post stock(i) := stock(i) + n

UC Add(o : ORDER; i : ITEM; n : 1..10)
pre  status(o) = draft             else Closed
pre  reserved(i) + n <= stock(i)   else OutOfStock
pre  units(o) + n <= 20            else TooLarge
post line(o, i) := line(o, i) + n and reserved(i) := reserved(i) + n

UC Place(o : ORDER)
pre  status(o) = draft  else Closed
pre  units(o) > 0       else Empty
post status(o) := placed

UC Cancel(o : ORDER)
pre  status(o) /= shipped else Shipped
post status(o) := draft
     and forall(i : ITEM) { reserved(i) := reserved(i) - line(o, i) and line(o, i) := 0 }

UC Ship(o : ORDER)
assume  revenue + 500 <= 1000000
pre     status(o) = placed else NotPlaced
post    status(o) := shipped
        and revenue := revenue + 12 * units(o) + (if units(o) < 5 then 4 else 0)
        and forall(i : ITEM) {
          stock(i) := stock(i) - line(o, i) and reserved(i) := reserved(i) - line(o, i)
          and line(o, i) := 0
        }
returns revenue'

UC Available(i : ITEM)
returns stock(i) - reserved(i)
"""

BILLING = """
type Plan = { none, trial, basic, pro }
var plan(CUSTOMER)   : Plan
var days(CUSTOMER)   : 0..30
var calls(CUSTOMER)  : 0..5000
var owed(CUSTOMER)   : 0.00..500.00
var missed(CUSTOMER) : 0..3

def quota(c : CUSTOMER) = if plan(c) = pro then 5000 else if plan(c) = basic then 1000 else 100
def price(c : CUSTOMER) = if plan(c) = pro then 49.00 else 9.90

UC StartTrial(c : CUSTOMER)
pre  plan(c) = none  else Subscribed
pre  not tried(c)    else TrialUsed
post plan(c) := trial and tried(c) and days(c) := 14

UC Subscribe(c : CUSTOMER; p : Plan)
pre  p in { basic, pro }         else BadPlan
pre  plan(c) in { none, trial }  else Subscribed
pre  owed(c) = 0                 else InArrears
post plan(c) := p and days(c) := 30 and calls(c) := 0

UC Use(c : CUSTOMER; n : 1..500)
pre     plan(c) /= none and days(c) > 0  else Inactive
pre     calls(c) + n <= quota(c)         else 429
post    calls(c) := calls(c) + n
returns quota(c) - calls'(c)

UC Days(d : 1..7)
post forall(c : CUSTOMER) { days(c) := max(days(c) - d, 0) }

UC Invoice(c : CUSTOMER)
pre     plan(c) in { basic, pro } and days(c) = 0  else NotDue
pre     missed(c) < 3                              else Suspended
post    owed(c) := owed(c) + price(c) and days(c) := 30 and calls(c) := 0
        and missed(c) := missed(c) + 1
returns owed'(c)

UC Settle(c : CUSTOMER)
pre  owed(c) > 0 else NothingOwed
post owed(c) := 0 and missed(c) := 0

UC Quit(c : CUSTOMER)
pre  plan(c) /= none else Inactive
post plan(c) := none and days(c) := 0 and calls(c) := 0
"""

COURSES = """
const Seats = 3
var credits(COURSE)  : 0..10
var taken(COURSE)    : 0..Seats
var earned(STUDENT)  : 0..180
var due(STUDENT)     : 0..4000

def load(s : STUDENT) = sum(c : COURSE) { if enrolled(s, c) then credits(c) else 0 }

UC Offer(c : COURSE; n : 3..10)
pre  not offered(c) else Exists
post offered(c) and credits(c) := n

UC Enrol(s : STUDENT; c : COURSE)
assume due(s) + 400 <= 4000
pre    offered(c)                               else NotFound
pre    not enrolled(s, c) and not passed(s, c)  else Duplicate
pre    taken(c) < Seats                         else Full
pre    load(s) + credits(c) <= 18               else Overload
post   enrolled(s, c) and taken(c) := taken(c) + 1 and due(s) := due(s) + 40 * credits(c)

UC Drop(s : STUDENT; c : COURSE)
pre  enrolled(s, c) else NotEnrolled
post not enrolled(s, c) and taken(c) := taken(c) - 1

UC Pay(s : STUDENT; n : 1..1000)
pre     n <= due(s) else TooMuch
post    due(s) := due(s) - n
returns due'(s)

UC Grade(s : STUDENT; c : COURSE; mark : 0..100)
pre  enrolled(s, c)  else NotEnrolled
pre  due(s) = 0      else Unpaid
post not enrolled(s, c) and taken(c) := taken(c) - 1
     and if mark >= 50 then { passed(s, c) and earned(s) := min(earned(s) + credits(c), 180) }

UC Certify(s : STUDENT)
pre     earned(s) >= 20 else TooFew
returns earned(s)

UC Withdraw(c : COURSE)
pre  offered(c)    else NotFound
pre  taken(c) = 0  else NotEmpty
post not offered(c) and credits(c) := 0
"""

CHARGING = """
const GridLimit = 150
var power(CHARGER)   : 0..50
var driver(CHARGER)  : DRIVER?
var energy(CHARGER)  : 0..120
var credit(DRIVER)   : -60.00..200.00

UC Plug(d : DRIVER; c : CHARGER; kw : 7..50)
pre  driver(c) = null                                 else Busy
pre  not exists(x : CHARGER) { driver(x) = d }        else AlreadyCharging
pre  credit(d) >= 5                                   else NoCredit
pre  sum(x : CHARGER) { power(x) } + kw <= GridLimit  else GridFull
post driver(c) := d and power(c) := kw

UC Hour()
post forall(c : CHARGER) { energy(c) := min(energy(c) + power(c), 120) }

UC Unplug(d : DRIVER; c : CHARGER)
pre     driver(c) = d else NotYours
post    driver(c) := null and power(c) := 0 and energy(c) := 0
        and credit(d) := credit(d) - 0.45 * energy(c)
returns credit'(d)

UC TopUp(d : DRIVER; n : 5.00..100.00)
pre  credit(d) + n <= 200 else TooMuch
post credit(d) := credit(d) + n

UC Load()
returns sum(c : CHARGER) { power(c) }
"""

LEAVE = """
type Status = { unused, pending, approved }
var left(EMPLOYEE)   : 0..40 = 25
var status(REQUEST)  : Status
var owner(REQUEST)   : EMPLOYEE?
var length(REQUEST)  : 0..15
var waited(REQUEST)  : 0..10

def asked(e : EMPLOYEE) =
  sum(r : REQUEST) { if owner(r) = e and status(r) = pending then length(r) else 0 }
def clear(r : REQUEST) = status(r) := unused and owner(r) := null and length(r) := 0

UC Ask(e : EMPLOYEE; r : REQUEST; days : 1..15)
pre  status(r) = unused          else Exists
pre  asked(e) + days <= left(e)  else NotEnough
post status(r) := pending and owner(r) := e and length(r) := days and waited(r) := 0

UC Approve(e : EMPLOYEE; r : REQUEST)
pre     status(r) = pending and owner(r) = e  else NotFound
pre     waited(r) < 10                        else Expired
post    status(r) := approved and left(e) := left(e) - length(r)
returns left'(e)

UC Reject(r : REQUEST)
pre  status(r) = pending else NotFound
post clear(r)

UC Take(r : REQUEST)
pre  status(r) = approved else NotFound
post clear(r)

UC Day()
post forall(r : REQUEST) { if status(r) = pending then waited(r) := min(waited(r) + 1, 10) }

UC Month()
post forall(e : EMPLOYEE) { left(e) := min(left(e) + 2, 40) }
"""

CROWDFUNDING = """
type Phase = { draft, live, funded, failed }
var phase(PROJECT)          : Phase
var target(PROJECT)         : 0..5000
var days(PROJECT)           : 0..30
var pledge(BACKER, PROJECT) : 0..1000
var spent(BACKER)           : 0..10000

def raised(p : PROJECT) = sum(b : BACKER) { pledge(b, p) }

UC Launch(p : PROJECT; amount : 500..5000)
pre  phase(p) = draft else Launched
post phase(p) := live and target(p) := amount and days(p) := 30

UC Pledge(b : BACKER; p : PROJECT; amount : 10..1000)
pre     phase(p) = live                else NotLive
pre     pledge(b, p) + amount <= 1000  else TooMuch
pre     spent(b) + amount <= 10000     else CardLimit
post    pledge(b, p) := pledge(b, p) + amount and spent(b) := spent(b) + amount
returns raised(p) + amount

UC Cancel(b : BACKER; p : PROJECT)
pre  pledge(b, p) > 0                 else NotFound
pre  phase(p) = live and days(p) > 2  else TooLate
post spent(b) := max(spent(b) - pledge(b, p), 0) and pledge(b, p) := 0

UC Day()
post forall(p : PROJECT) { if phase(p) = live then days(p) := max(days(p) - 1, 0) }

UC Close(p : PROJECT)
pre     phase(p) = live and days(p) = 0 else NotDue
post    if raised(p) >= target(p) then phase(p) := funded else phase(p) := failed
returns phase'(p)
"""

RENTAL = """
var renter(VAN)     : CUSTOMER?
var hours(VAN)      : 0..48
var mileage(VAN)    : 0..2000
var owed(CUSTOMER)  : 0..900
var trips(CUSTOMER) : 0..10

UC Rent(c : CUSTOMER; v : VAN)
pre  renter(v) = null                          else Taken
pre  mileage(v) < 1500                         else NeedsService
pre  owed(c) < 200                             else InDebt
pre  not exists(w : VAN) { renter(w) = c }     else OneAtATime
post renter(v) := c and hours(v) := 0

UC Hour()
post forall(v : VAN) { if renter(v) /= null then hours(v) := min(hours(v) + 1, 48) }

UC Return(c : CUSTOMER; v : VAN; km : 1..500)
pre     renter(v) = c else NotYours
post    renter(v) := null and mileage(v) := mileage(v) + km
        and owed(c) := owed(c) + (if trips(c) >= 10 then 8 else 10) * hours(v)
                       + (if hours(v) > 24 then 50 else 0)
        and trips(c) := min(trips(c) + 1, 10)
returns owed'(c)

UC Pay(c : CUSTOMER; amount : 1..900)
pre  amount <= owed(c) else TooMuch
post owed(c) := owed(c) - amount

UC Service(v : VAN)
pre  renter(v) = null else Taken
post mileage(v) := 0
"""


def sized(name: str, text: str, **entities: int) -> Callable[[int], tuple[str, str]]:
    def write(scale: int) -> tuple[str, str]:
        each = [f"{t[0].lower()}1..{t[0].lower()}{n * scale} : {t}" for t, n in entities.items()]
        return f"{name}.contracts", f"{{ {'  '.join(each)} }}{text}"

    return write


MODELS: dict[str, Callable[[int], tuple[str, str]]] = {
    "hotel": sized("hotel", HOTEL, GUEST=10, ROOM=10),
    "parking": sized("parking", PARKING, CAR=5, SPOT=4),
    "wallet": sized("wallet", WALLET, USER=4),
    "library": sized("library", LIBRARY, MEMBER=4, BOOK=6),
    "warehouse": sized("warehouse", WAREHOUSE, ORDER=3, ITEM=4),
    "billing": sized("billing", BILLING, CUSTOMER=5),
    "courses": sized("courses", COURSES, STUDENT=5, COURSE=4),
    "charging": sized("charging", CHARGING, DRIVER=5, CHARGER=4),
    "leave": sized("leave", LEAVE, EMPLOYEE=3, REQUEST=4),
    "crowdfunding": sized("crowdfunding", CROWDFUNDING, BACKER=5, PROJECT=2),
    "rental": sized("rental", RENTAL, CUSTOMER=4, VAN=3),
}
