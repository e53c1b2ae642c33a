"""The lighting bench: other light than the one that a policy was taught under."""
