import dataclasses
import itertools
import json
from xml.etree import ElementTree

import numpy as np
import pytest
from jansen_leg.export.outlines import lay_out, write_dxf, write_svg
from leg import walks
from scipy.spatial.transform import Rotation

from jansen_leg import Placement, load_design
from jansen_leg.export.urdf import joint_angles, robot_description
from jansen_leg.fitting.nearest import nearest
from jansen_leg.linkage.dimensions import BARS
from jansen_leg.linkage.parts import PARTS
from worm_common.errors import InputError

EXAMPLE = load_design(walks.EXAMPLE_DESIGN)
MIRRORED = dataclasses.replace(load_design("report"), placement=Placement(0.1, 0.2, 25.0, True))


def link_poses(description, angles):
    poses = {"base_link": (Rotation.identity(), np.zeros(3))}
    for joint in ElementTree.fromstring(description).findall("joint"):

        def vector(tag, name, joint=joint):
            return np.array(joint.find(tag).get(name).split(), float)

        turn, origin = poses[joint.find("parent").get("link")]
        origin = origin + turn.apply(vector("origin", "xyz"))
        turn = turn * Rotation.from_euler("xyz", vector("origin", "rpy"))
        if joint.get("type") != "fixed":
            turn = turn * Rotation.from_rotvec(angles[joint.get("name")] * vector("axis", "xyz"))
        poses[joint.find("child").get("link")] = turn, origin
    return poses


@pytest.mark.parametrize("design", [EXAMPLE, MIRRORED])
@pytest.mark.parametrize("crank", [0.0, 2.0, -40.0])
def test_the_urdf_closes_every_loop(design, crank):
    joints = design.linkage.positions(crank, design.placement)[:, 0]
    poses = link_poses(robot_description(design), {"crank": crank} | joint_angles(design, joints))

    def at(link, offset=(0, 0, 0)):
        x, _, z = poses[link][1] + poses[link][0].apply(offset)
        return pytest.approx(complex(x, z), abs=1e-7)

    for part in PARTS:
        start, end = part.holes(joints)[:2]
        assert (start, end) == (at(part.name), at(part.name, (abs(end - start), 0, 0)))
    assert joints[-1] == at("foot")
    if design.leg:
        assert joints[-1] == at("shank", (0, 0, -design.leg.shank))


def assert_holes_are_to_scale(holes):
    lengths = {frozenset(pins): getattr(EXAMPLE.linkage, name) for name, pins in BARS.items()}
    lengths[frozenset("OB")] = np.hypot(EXAMPLE.linkage.a, EXAMPLE.linkage.b)
    holes = iter(holes)
    for part in reversed(PARTS):
        placed = {pin: next(holes) for pin in part.pins}
        for a, b in itertools.combinations(placed, 2):
            assert abs(placed[a] - placed[b]) == pytest.approx(
                1e3 * lengths[frozenset(a + b)], abs=1e-3
            )


def test_svg_is_full_size(tmp_path):
    write_svg(lay_out(EXAMPLE, pin=10.0), tmp_path / "parts.svg")
    svg = ElementTree.parse(tmp_path / "parts.svg").getroot()
    assert [f"{size}mm" for size in svg.get("viewBox").split()[2:]] == [
        svg.get("width"),
        svg.get("height"),
    ]
    circles = svg.findall(".//{*}circle")
    assert {circle.get("r") for circle in circles} == {"5"}
    assert_holes_are_to_scale(complex(float(c.get("cx")), float(c.get("cy"))) for c in circles)


def test_dxf_outlines_keep_half_a_width_round_their_holes(tmp_path):
    ezdxf = pytest.importorskip("ezdxf")
    from ezdxf.path import make_path

    sheet = lay_out(EXAMPLE, pin=10.0, width=30.0)
    write_dxf(sheet, tmp_path / "parts.dxf")
    document = ezdxf.readfile(tmp_path / "parts.dxf")
    space, top = document.modelspace(), 0.0
    assert document.units == ezdxf.units.MM
    assert_holes_are_to_scale(complex(*c.dxf.center.vec2) for c in space.query("CIRCLE"))
    for line, outline in zip(space.query("LWPOLYLINE"), sheet.outlines, strict=True):
        edge = np.array([[complex(*point.vec2) for point in make_path(line).flattening(0.01)]])
        np.testing.assert_allclose(
            np.abs(edge - nearest(edge, outline.holes[None])[1]), 15.0, atol=0.02
        )
        assert edge.imag.min() > top, "parts overlap"
        top = edge.imag.max()


def test_a_pin_wider_than_its_link_is_refused():
    with pytest.raises(InputError, match="30 mm pin does not fit"):
        lay_out(EXAMPLE, pin=30.0, width=20.0)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"format": 2}, "reads format 1"),
        ({"miror": True}, "Did you mean `mirror`"),
        ({"direction": 0}, "direction: expected one of"),
        ({"x": float("nan")}, "x: expected a finite number"),
        ({"branches": {"C": -1}}, "branches.c"),
        ({"dimensions": {"a": 1}}, "dimensions.b: this key is required"),
        ({"crank_profile": {"cosines_deg": [90], "sines_deg": [0]}}, "turns it back"),
        ({"target": [[0, 1]]}, "too few points"),
    ],
)
def test_a_bad_design_file_names_the_key(tmp_path, change, cause):
    file = tmp_path / "design.json"
    file.write_text(json.dumps(json.loads(walks.EXAMPLE_DESIGN.read_text()) | change))
    with pytest.raises(InputError, match=f"design.json: .*{cause}"):
        load_design(file)


def test_a_typed_design_needs_only_its_dimensions(tmp_path):
    file = tmp_path / "design.json"
    sizes = {name.upper(): size for name, size in EXAMPLE.linkage.dimensions.items()}
    file.write_text(
        json.dumps({"Dimensions": sizes, "direction": 1.0}, indent="\t"), encoding="utf-8-sig"
    )
    assert load_design(file).linkage == EXAMPLE.linkage
