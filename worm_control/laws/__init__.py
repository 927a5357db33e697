"""Control laws: from the estimate and the reference to a command."""
