# The paper's opening example: three masses whose links follow sines a quarter period apart.
# Its amplitude, phase, frequency and slope are our choice.
method: paper
judge_limits: false  # the paper has set none yet
parts: {gait: sine}
duration: 40
robot: {segments: 3}
course: {length: null, sections: [{start: 0, slope_deg: 30}]}
gait: {frequency: 0.16}
