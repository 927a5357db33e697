"""The worm: its model, estimator, control laws and simulator."""

from worm_common.exports import on_first_use

__all__, __getattr__ = on_first_use(
    __name__,
    {
        "model.settings": ["Joint", "Robot", "Sensors", "Steering", "Tracking"],
        "sim.world": ["Course", "Fault", "Plant", "Section"],
    },
)
