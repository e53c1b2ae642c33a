"""One policy that learns tasks in sequence (SDW, on CLEAR), and the baselines beside it."""
