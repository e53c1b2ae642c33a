"""From what each clause asks for to every step that must run."""

from dataclasses import dataclass, field

from rohil_policies.skills.card import Skill
from rohil_policies.skills.retrieval.assembly import ACTIONS, Request
from rohil_policies.skills.retrieval.clause import Clause


@dataclass(frozen=True)
class Step:
    text: str
    """The clause that names or implies it."""
    scene: str | None = None
    action: str = ""
    skill: Skill | None = None
    """Set when the clause is this very skill's name or description."""


@dataclass
class _Run:
    """What is done to one part, or to each of two."""

    scene: str
    named: dict[int, Step] = field(default_factory=dict)
    parts: int = 1
    latest: int = -1
    qualities: frozenset[str] = frozenset()

    def steps(self) -> list[Step]:
        first, actions = min(self.named), ACTIONS[self.scene]
        implied = self.named[max(self.named)].text
        span = range(first, max(self.named) + 1)
        return [self.named.get(at) or Step(implied, self.scene, actions[at]) for at in span] * self.parts


class Plan:
    def __init__(self) -> None:
        self._items: list[_Run | list[Step]] = []

    def steps(self) -> list[Step]:
        """Empty if a part was named and nothing is done to it."""
        if any(isinstance(item, _Run) and not item.named for item in self._items):
            return []
        return [step for item in self._items for step in (item.steps() if isinstance(item, _Run) else item)]

    def add_skill(self, skill: Skill, clause: Clause) -> None:
        actions = ACTIONS.get(skill.scene or "", ())
        if skill.scene and len(skill.actions) == 1 and skill.kind in actions and not clause.name:
            self.add_request(Request(skill.scene, (actions.index(skill.kind),)), clause, skill)
        else:
            text = clause.text or skill.description
            self._items.append([Step(text, skill.scene, action, skill) for action in skill.actions or ("",)])

    def repeat(self, scene: str | None = None) -> bool:
        run = self._items[-1] if self._items else None
        if not isinstance(run, _Run) or run.parts == 2 or scene not in (None, run.scene):
            return False
        run.parts = 2
        return True

    def add_request(self, request: Request, clause: Clause, skill: Skill | None = None) -> bool:
        """False for an order that cannot be, such as inserting a peg and then picking it up."""
        run = self._run_for(request, clause)
        if len(request.steps) == 1:
            if request.steps[0] < run.latest and clause.ordered:
                return False
            run.latest = request.steps[0]
        for at in request.steps:
            run.named[at] = Step(clause.text, request.scene, ACTIONS[request.scene][at], skill)
        run.parts, run.qualities = max(run.parts, request.parts), run.qualities | request.qualities
        return clause.verb != "release" or run.latest > 0

    def _run_for(self, request: Request, clause: Clause) -> _Run:
        earlier = [item for item in self._items if isinstance(item, _Run) and item.scene == request.scene]
        run = _Run(request.scene)
        if earlier:
            last = earlier[-1]
            differs = bool(last.qualities and request.qualities and last.qualities.isdisjoint(request.qualities))
            again = len(request.steps) == 1 and request.steps[0] in last.named and not clause.inherited
            starts_over = again and (differs or (request.steps[0] < last.latest and len(last.named) > 1))
            if not (request.another and last.named) and not starts_over:
                if last is self._items[-1]:
                    return last
                if request.steps and last.named and max(last.named) == 0 < request.steps[0]:
                    run.named[1] = Step(clause.text, request.scene, ACTIONS[request.scene][1])
        self._items.append(run)
        return run
