"""Teach a Franka Panda a task in minutes."""
