"""The method of Liu, Kamiya, Seki and Hikizu (2010)."""
