# The paper's Example 1: its fastest gait at f_max.
method: paper
judge_limits: false  # this run is how the paper finds its limits
duration: 40
course: {length: null, slope_change: together, sections: [{start: 0, slope_deg: 30}]}
gait: {resting: [1], direction: r}
