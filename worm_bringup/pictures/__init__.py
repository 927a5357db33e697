"""Plots and animations of the worm. Import these only where a picture is drawn."""
