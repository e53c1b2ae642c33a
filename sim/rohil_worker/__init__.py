"""What runs under another interpreter. It is Python 3.8, and needs NumPy and nothing else of rohil."""
