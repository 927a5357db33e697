"""Failed parts. What is seen at speed makes a suspect, and a test at rest names or clears it."""
