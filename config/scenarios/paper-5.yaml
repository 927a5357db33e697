# The paper's Example 5: as Example 4, with three gaits.
method: paper
course: {slope_change: together}
transition: {resting_counts: [2, 5, 8]}
