# The paper's Example 2: shifting through all nine gaits.
method: paper
duration: 60
course: {length: null, slope_change: together, sections: [{start: 0, slope_deg: 30}]}
transition: {safety: 1.0, clip: null, resting_counts: [1, 2, 3, 4, 5, 6, 7, 8, 9]}
