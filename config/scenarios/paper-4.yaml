# The paper's Example 4: as Example 3, with the actuator forces clipped.
method: paper
course: {slope_change: together}
transition: {resting_counts: [1, 2, 3, 4, 5, 6, 7, 8, 9]}
