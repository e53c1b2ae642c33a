"""Rewards from language (ITS, section 3.1)."""
