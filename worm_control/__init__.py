"""The worm: its model, simulator, gaits, control laws and estimator."""

from worm_control.settings import Course, Fault, Joint, Plant, Robot, Section, Sensors, Tracking

__all__ = ["Course", "Fault", "Joint", "Plant", "Robot", "Section", "Sensors", "Tracking"]
