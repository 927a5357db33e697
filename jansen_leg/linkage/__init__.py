"""The ideal linkage: its dimensions, motion, statics and sensitivity."""
