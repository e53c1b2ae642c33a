"""Functions that a language model writes: the client, and the grammar that its code is held to."""
