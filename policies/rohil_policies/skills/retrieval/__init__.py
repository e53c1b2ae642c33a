"""From a command to the stored skills that carry it out (ITS, section 3.2). docs/architecture.md has the method."""

from rohil_policies.skills.retrieval.retriever import Match, Retriever

__all__ = ["Match", "Retriever"]
