"""In which order the clauses of a command are to run."""

from dataclasses import dataclass, field

from rohil_policies.skills.retrieval.wording import DETERMINERS

EARLIER = frozenset({"after", "once", "when"})
FIRST = frozenset({"first", "beforehand", "initially"})
LAST = frozenset({"finally", "final", "lastly", "last", "afterwards", "afterward"})


@dataclass
class Segment:
    links: set[str] = field(default_factory=set)
    """The joining words before it."""
    words: list[str] = field(default_factory=list)

    def says(self, adverbs: frozenset[str]) -> bool:
        loose = (word for before, word in zip(["", *self.words], self.words, strict=False) if before not in DETERMINERS)
        return not adverbs.isdisjoint((*self.links, *loose))


def execution_order(segments: list[Segment]) -> list[tuple[int, bool]]:
    """The segments' indices as they are to run, each with whether the command says so outright."""
    groups: list[list[int]] = []
    for at, segment in enumerate(segments):
        # "after picking it up and placing it" moves as one.
        if groups and segment.links in ({"and"}, {"by"}, {"to"}) and not segment.says(LAST):
            groups[-1].append(at)
        else:
            groups.append([at])
    done: list[list[int]] = []
    waiting: list[list[int]] = []
    last: list[list[int]] = []
    outright = {at for at, segment in enumerate(segments) if "then" in segment.links}
    for group in groups:
        head = segments[group[0]]
        leads = not done or bool(head.links & {".", "and", "then"}) or ("but" in head.links and group is not groups[-1])
        if "before" in head.links and leads and group is not groups[-1]:
            waiting.append(group)
            outright.add(group[0])
        elif head.links & EARLIER and not leads:
            outright.add(done[-1][0])
            done.insert(-1, group)
        elif any(segments[at].says(FIRST) for at in group) and not waiting:
            done.insert(0, group)
        elif head.says(LAST):
            last.append(group)
        else:
            outright.update(group[:1] if "before" in head.links else ())
            done += [group, *waiting]
            waiting = []
    # With more parts, what `after` or `first` spans is a guess.
    sure = len(groups) == 2 or not any(
        segment.links & (EARLIER | {"before"}) or segment.says(FIRST) for segment in segments
    )
    return [(at, sure and at in outright) for group in done + waiting + last for at in group]
