import csv
import dataclasses
import itertools
import json
from xml.etree import ElementTree

import numpy as np
import pytest
from leg import walks
from leg.walks import EXAMPLE, MIRRORED
from scipy.spatial.transform import Rotation

from jansen_leg import Machine, load_design
from jansen_leg.export.cutting import lay_out, write_dxf, write_svg
from jansen_leg.export.parts_list import write_parts_list
from jansen_leg.export.pieces import pieces
from jansen_leg.export.urdf import joint_angles, robot_description
from jansen_leg.fitting.nearest import nearest
from jansen_leg.linkage.dimensions import BARS
from jansen_leg.linkage.parts import PARTS
from jansen_leg.machine.outline import distances
from worm_common.errors import InputError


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


def test_the_left_leg_is_the_right_one_mirrored_across_the_person():
    design = dataclasses.replace(EXAMPLE, drive="two-motors")
    angles = {"crank": 1.0} | joint_angles(
        design, design.linkage.positions(1.0, design.placement)[:, 0]
    )
    description = robot_description(design)
    poses = link_poses(description, angles | {f"{name}_left": at for name, at in angles.items()})
    np.testing.assert_allclose(poses["foot_left"][1] - poses["foot"][1], (0, 0.18, 0), atol=1e-7)
    robot = ElementTree.fromstring(description)
    right, left = (
        float(robot.find(f"link[@name='{name}']/visual/origin").get("xyz").split()[1])
        for name in ("plate_efg", "plate_efg_left")
    )
    assert left == -right > 0.15


@pytest.fixture(scope="module")
def machine():
    return Machine([EXAMPLE])


def test_svg_is_full_size_and_allows_for_the_kerf(machine, tmp_path):
    write_svg(lay_out(pieces(machine), kerf=0.4), tmp_path / "parts.svg")
    svg = ElementTree.parse(tmp_path / "parts.svg").getroot()
    sizes = [f"{size}mm" for size in svg.get("viewBox").split()[2:]]
    assert sizes == [svg.get("width"), svg.get("height")]
    lengths = {frozenset(pins): getattr(EXAMPLE.linkage, name) for name, pins in BARS.items()}
    for part in PARTS[2:]:
        circles = svg.findall(f".//{{*}}g[@id='{part.name}']/{{*}}circle")
        for pin, circle in zip(part.pins, circles, strict=True):
            assert 2 * float(circle.get("r")) + 0.4 == pytest.approx(1e3 * machine.sizes.hole(pin))
        places = [complex(float(circle.get("cx")), float(circle.get("cy"))) for circle in circles]
        for (a, at), (b, other) in itertools.combinations(zip(part.pins, places, strict=True), 2):
            assert abs(at - other) == pytest.approx(1e3 * lengths[frozenset(a + b)], abs=1e-3)
    assert f"link_k: AE {1e3 * EXAMPLE.linkage.k:.2f} mm" in "".join(svg.itertext())


def test_dxf_pieces_have_their_widths_and_neither_they_nor_their_holes_overlap(machine, tmp_path):
    ezdxf = pytest.importorskip("ezdxf")
    from ezdxf.path import make_path

    sheet = lay_out(pieces(machine), kerf=0.4)
    write_dxf(sheet, tmp_path / "parts.dxf")
    document = ezdxf.readfile(tmp_path / "parts.dxf")
    space, edges = document.modelspace(), []
    assert document.units == ezdxf.units.MM
    for line, piece in zip(space.query("LWPOLYLINE"), sheet.pieces, strict=True):
        edges.append(np.array([complex(*at.vec2) for at in make_path(line).flattening(0.01)]))
        if width := machine.sizes.widths.get(piece.name):
            from_middle = edges[-1] - nearest(edges[-1][None], piece.outline.points[None])[1]
            np.testing.assert_allclose(np.abs(from_middle), 500 * width + 0.2, atol=0.03)
    for one, other in itertools.permutations(edges, 2):
        assert distances(one, other[:-1, None]).min() > 5.0
    holes = [(complex(*hole.dxf.center.vec2), hole.dxf.radius) for hole in space.query("CIRCLE")]
    assert len(holes) == sum(len(piece.holes) for piece in sheet.pieces)
    for (at, radius), (other, other_radius) in itertools.combinations(holes, 2):
        assert abs(at - other) > radius + other_radius + 4.0
    for at, radius in holes:
        assert (
            min(abs(at - nearest(np.array([[at]]), edge[None])[1]) for edge in edges) > radius + 4
        )


def test_the_parts_list_fills_every_pin_and_counts_both_legs(tmp_path):
    machine = Machine([dataclasses.replace(EXAMPLE, drive="two-motors")])
    write_parts_list(machine, tmp_path / "parts.csv")
    rows = list(csv.DictReader((tmp_path / "parts.csv").read_text().splitlines()))
    counts = {row["item"]: int(row["quantity"]) for row in rows}
    assert counts["frame"] == counts["sole"] == counts["geared servo motor"] == 2

    def length(item):
        return sum(float(row["size"].split()[-2]) for row in rows if row["item"] == item)

    for pin, parts in {"A": 3, "C": 2, "D": 2, "E": 3, "F": 2, "G": 2}.items():
        stacked = length(f"spacer on {pin}") + parts * 1e3 * machine.sizes.thickness
        assert length(f"pin {pin}") - stacked == pytest.approx(8.0, abs=0.2)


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
