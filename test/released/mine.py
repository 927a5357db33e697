import numpy as np


def ripple(robot):
    lags = np.arange(1, robot.segments) / robot.segments
    return lambda phase: robot.rest_length * (1 + 0.2 * np.sin(2 * np.pi * (phase - lags)))


def stiff(robot):
    return lambda now, aim: 900 * (now.lengths - aim.lengths) + 15 * (now.rates - aim.rates)
