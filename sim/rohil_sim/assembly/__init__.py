"""The NutBolt and PegHole scenes: many at once for learning, and one behind the safety layer for judging."""
