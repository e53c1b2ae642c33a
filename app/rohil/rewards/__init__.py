"""Generated rewards on the assembly scenes."""
