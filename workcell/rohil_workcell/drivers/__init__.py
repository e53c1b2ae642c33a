"""Real hardware behind the device protocols. Each module needs the `hardware` extra."""
