"""RoHIL's first stage: recorded frames under other lights."""
