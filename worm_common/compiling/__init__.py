"""Hot code as machine code or as plain Python: which of the two, and where the code is kept."""
