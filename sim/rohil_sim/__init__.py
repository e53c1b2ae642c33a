"""The workcell devices, simulated."""
