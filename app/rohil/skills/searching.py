"""Retrieval in this process."""

from rohil.skills.choosing import Found, Search
from rohil_policies.skills.retrieval import Retriever
from rohil_policies.skills.space import SkillSpace


def searcher(space: SkillSpace) -> Search:
    retriever = Retriever(space)

    def search(text: str) -> Found:
        matches = retriever.find(text)
        return Found([match.skill for match in matches], [match.score for match in matches], retriever.whole(text))

    return search
