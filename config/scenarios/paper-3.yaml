# The paper's Example 3: the ramp, with set-points at 0.8 of the limits.
method: paper
course: {slope_change: together}
transition: {clip: null, resting_counts: [1, 2, 3, 4, 5, 6, 7, 8, 9]}
