"""Episodes to and from other tools' formats."""
