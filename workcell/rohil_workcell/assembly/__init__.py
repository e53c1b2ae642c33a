"""Assembly from object poses: what the parts are, what a skill sees and does, and when it has succeeded."""
