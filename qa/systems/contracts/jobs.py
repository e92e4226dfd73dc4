"""A job queue with priorities, leases and retries."""

from qa.systems.refusal import require


class Queue:
    def __init__(self) -> None:
        self.clock = 0
        self.accepting = True
        self.priority: dict[str, int] = {}
        self.attempts: dict[str, int] = {}
        self.ready: set[str] = set()
        self.leases: dict[str, tuple[str, int]] = {}
        self.finished: set[str] = set()
        self.dead: set[str] = set()

    def held(self, worker: str, job: str) -> None:
        require(worker in self.leases and self.leases[worker][0] == job)

    def submit(self, job: str, priority: int) -> None:
        require(self.accepting and job not in self.priority)
        self.priority[job] = priority
        self.attempts[job] = 0
        self.ready.add(job)

    def claim(self, worker: str, job: str) -> None:
        require(job in self.ready and worker not in self.leases)
        require(all(self.priority[other] <= self.priority[job] for other in self.ready))
        self.leases[worker] = (job, self.clock + 3)
        self.ready.discard(job)

    def heartbeat(self, worker: str, job: str) -> None:
        self.held(worker, job)
        self.leases[worker] = (job, self.clock + 3)

    def finish(self, worker: str, job: str) -> None:
        self.held(worker, job)
        del self.leases[worker]
        self.finished.add(job)

    def fail(self, worker: str, job: str) -> None:
        self.held(worker, job)
        del self.leases[worker]
        self.attempts[job] += 1
        if self.priority[job] > 1:
            self.priority[job] -= 1
        (self.dead if self.attempts[job] >= 3 else self.ready).add(job)

    def tick(self) -> None:
        self.clock += 1
        for worker, (job, until) in list(self.leases.items()):
            if until <= self.clock:
                del self.leases[worker]
                self.ready.add(job)

    def revive(self, job: str) -> None:
        require(job in self.dead)
        self.attempts[job] = 0
        self.dead.discard(job)
        self.ready.add(job)

    def purge(self, job: str) -> None:
        require(job in self.finished or job in self.dead)
        del self.priority[job]
        self.finished.discard(job)
        self.dead.discard(job)

    def pause(self) -> None:
        require(self.accepting)
        self.accepting = False

    def resume(self) -> None:
        require(not self.accepting)
        self.accepting = True

    def backlog(self) -> int:
        return len(self.ready)
