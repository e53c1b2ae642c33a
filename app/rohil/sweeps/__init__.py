"""Many runs of rohil's commands, on local cores or on a Ray cluster."""
