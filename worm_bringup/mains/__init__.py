"""Entry points of the nodes: each loads its settings, builds the maths and spins."""
