"""Lifelong runs: sequence files, their environments, the run folder, its report, and its skills."""
