"""What HIL-SERL and RoHIL are compared with: BC, HG-DAgger, IBRL and ACT."""
