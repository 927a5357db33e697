"""What `worm leg` prints for a person."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import click

from worm_bringup.cli.output import print_table

if TYPE_CHECKING:
    from jansen_leg.fitting.fit import Fit

_FIGURES = {
    "shape_rms_mm": ("Shape error", "{:.2f} mm RMS"),
    "area_percent": ("Area between the paths", "{:.1f}%"),
    "profile_rms_mm": ("Timed error, as driven", "{:.2f} mm RMS"),
    "timed_rms_mm": ("Timed error, crank at constant speed", "{:.1f} mm RMS"),
    "hip_rms_deg": ("Hip error", "{:.1f} deg RMS"),
    "knee_rms_deg": ("Knee error", "{:.1f} deg RMS"),
    "reach_margin_mm": ("Margin to the leg's reach", "{:.2f} mm"),
    "worst_reach_margin_mm": ("  in the worst build", "{:.2f} mm"),
    "knee_acceleration_ratio": ("Knee's peak acceleration", "{:.2f} x recorded"),
    "worst_knee_acceleration_ratio": ("  in the worst build", "{:.2f} x recorded"),
    "target_out_of_reach_mm": ("The target is out of the leg's reach by", "{:.1f} mm"),
    "min_transmission_deg": ("Least transmission angle", "{:.1f} deg"),
    "min_crank_speed": ("Slowest crank speed", "{:.2f} of the mean"),
    "max_crank_speed": ("Fastest crank speed", "{:.2f} of the mean"),
    "seconds": ("Time to fit", "{:.2f} s"),
}
_MACHINE = {
    "Parts": "{thickness_mm:g} mm {material}, {pin_mm:g} mm pins, a {shaft_mm:g} mm shaft;"
    " {moving_mass_kg:.1f} kg moves",
    "Layers, from outside": "{order}",
    "Most loaded part": "{hardest}",
    "Sideways sway": "{sway_mm:.1f} mm",
    "Loads are for": "{body_mass:g} kg at {cadence:g} steps a minute, {drive}",
    "Motor torque": "{peak_torque_nm:.1f} N m peak, {rms_torque_nm:.1f} RMS;"
    " friction adds about {friction_torque_nm:.1f}",
    "Motor speed": "{peak_crank_speed_rad_s:.2f} rad/s peak, {mean_crank_speed_rad_s:.2f} mean",
    "Driving power": "{peak_driving_power_w:.0f} W peak, {mean_driving_power_w:.0f} mean",
    "Braking power": "{peak_braking_power_w:.0f} W peak, {mean_braking_power_w:.0f} mean",
    "Motor to order": "{order_peak_torque_nm:.0f} N m peak, {order_continuous_torque_nm:.0f}"
    " continuous, {order_speed_rpm:.0f} rpm",
    "Peak pin forces": "{forces} N",
    "Foot shift from the tolerance": "{worst_drift_mm:.2f} mm worst, {rms_drift_mm:.2f} RMS;"
    " most from {most_sensitive_length}",
}
NO_MEDICAL_DEVICE = ("Warning", "This is no medical device.")


def print_fits(fits: Sequence[Fit], measurements: Sequence[Mapping[str, Any]], saved: bool) -> None:
    """Print a column for each person."""
    from jansen_leg.gait.formats.angles import USUAL_LEG
    from jansen_leg.linkage.dimensions import BARS

    first, several = fits[0], len(fits) > 1
    people = [f"{at + 1}: {each['file']}" for at, each in enumerate(measurements)]
    header = ["Dimension", "Pins", *(people if several else ["mm"])]
    rows = []
    for name in first.design.linkage.dimensions:
        sizes = [f"{1e3 * getattr(fit.design.linkage, name):.2f}" for fit in fits]
        shared = [sizes[0], *["same"] * (len(fits) - 1)]
        rows.append([name, BARS.get(name, "OB"), *(sizes if len(set(sizes)) > 1 else shared)])
    if first.start and not several:
        header, changes = [*header, "Start, mm", "Change"], first.changes_percent()
        for row, (name, size) in zip(rows, first.start.dimensions.items(), strict=True):
            row += [f"{1e3 * size:.2f}", f"{changes[name]:+.1f}%" if name in changes else ""]
    print_table(rows, header)
    click.echo()
    places = [fit.design.placement for fit in fits]
    print_table(
        [
            ("Crank axle ahead of the hip", *(f"{1e3 * place.x:.1f} mm" for place in places)),
            ("Crank axle above the hip", *(f"{1e3 * place.y:.1f} mm" for place in places)),
            (
                "Frame turned",
                *(f"{p.rotation_deg:.2f} deg" + ", mirrored" * p.mirror for p in places),
            ),
            *figure_rows(measurements),
        ]
    )
    notes = [("Not buildable", breach) for breach in first.breaches]
    if not all(fit.design.leg for fit in fits):
        notes.append(
            ("Knee not checked", "the leg's lengths are not known: give --thigh and --shank")
        )
    if any(fit.design.leg is USUAL_LEG for fit in fits):
        guess = f"{USUAL_LEG.thigh:g} m is a guess at thigh and shank, and a shorter leg would be"
        notes.append(
            ("Not for this person yet", f"{guess} pulled straight: give --thigh and --shank")
        )
    if not saved:
        notes.append(("Design", "add --out DIR to save it, with its parts and drawings"))
    print_table([*notes, NO_MEDICAL_DEVICE])


def figure_rows(columns: Sequence[Mapping[str, Any]]) -> list[tuple[str, ...]]:
    return [
        (label, *(form.format(figures[key]) if key in figures else "" for figures in columns))
        for key, (label, form) in _FIGURES.items()
        if any(key in figures for figures in columns)
    ]


def machine_rows(figures: Mapping[str, Any]) -> list[tuple[str, ...]]:
    layers, used = figures["layers"], figures["strength_used"]
    hardest = max(used, key=used.get)
    texts = {
        "order": " | ".join(
            " + ".join(name for name in layers if layers[name] == layer)
            for layer in sorted(set(layers.values()))
        ),
        "hardest": f"{hardest}, at {used[hardest]:.0%} of what is allowed",
        "forces": ", ".join(f"{pin} {n:.0f}" for pin, n in figures["peak_pin_forces_n"].items()),
    }
    return [
        *((label, form.format(**figures, **texts)) for label, form in _MACHINE.items()),
        *(("Not safe for a leg", f"{danger}: fit again") for danger in figures["dangers"]),
    ]
