"""Skills: storing them, finding them from text, and learning new ones from old."""
