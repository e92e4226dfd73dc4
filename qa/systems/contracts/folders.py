"""A tree of shared folders. A right on a folder holds for all that is inside it."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from qa.systems.refusal import require

RANKS = {"none": 0, "reader": 1, "editor": 2}


@dataclass
class Folder:
    parent: str | None
    grants: dict[str, int] = field(default_factory=dict)
    children: set[str] = field(default_factory=set)


class Drive:
    def __init__(self) -> None:
        self.folders = {"root": Folder(None, {"ann": RANKS["editor"]})}

    def lineage(self, name: str) -> Iterator[str]:
        at: str | None = name
        while at is not None:
            yield at
            at = self.folders[at].parent

    def find(self, user: str, name: str, role: str) -> Folder:
        require(name in self.folders, "NotFound")
        rank = max(self.folders[above].grants.get(user, 0) for above in self.lineage(name))
        require(rank >= RANKS[role], "Denied")
        return self.folders[name]

    def detach(self, name: str) -> None:
        parent = self.folders[name].parent
        if parent is not None:
            self.folders[parent].children.remove(name)

    def create(self, user: str, name: str, parent: str) -> None:
        above = self.find(user, parent, "editor")
        require(name not in self.folders, "Exists")
        self.folders[name] = Folder(parent)
        above.children.add(name)

    def move(self, user: str, name: str, parent: str) -> None:
        folder = self.find(user, name, "editor")
        above = self.find(user, parent, "editor")
        require(name not in self.lineage(parent), "Cycle")
        self.detach(name)
        folder.parent = parent
        above.children.add(name)

    def remove(self, user: str, name: str) -> None:
        folder = self.find(user, name, "editor")
        require(folder.parent is not None, "Root")
        require(not folder.children, "NotEmpty")
        self.detach(name)
        del self.folders[name]

    def share(self, user: str, name: str, other: str, role: str) -> None:
        folder = self.find(user, name, "editor")
        require(other != user, "Self")
        if role == "none":
            folder.grants.pop(other, None)
        else:
            folder.grants[other] = RANKS[role]

    def browse(self, user: str, name: str) -> set[str]:
        return set(self.find(user, name, "reader").children)
