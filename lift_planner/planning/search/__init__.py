"""Where to grip and which way to go: the searches that give the solver its guesses."""
