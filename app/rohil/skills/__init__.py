"""Reusing skills: finding, learning and running them, from a shell or for the skill server."""
