"""Each link's geometry as convex hulls, which is how a physics engine sees it too."""

import itertools
import os
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import NamedTuple
from xml.etree.ElementTree import Element

import numpy as np
from scipy.optimize import nnls

from lift_planner.body.urdf.tree import Tree, moved
from worm_common.arrays import Floats
from worm_common.extras import import_extra

DIRECTIONS = 400
"""A hull keeps its farthest point in so many directions. It is then true to about a millimetre."""
SUM_WEIGHT = 100.0
TOUCH, NESTED = 1e-5, 0.003
"""[m]. Hulls that are within the second at the URDF's zero nest by design, and never count."""


class Hull(NamedTuple):
    """Corner points (k, 3) in the frame of `link`."""

    link: str
    points: Floats


def shape_elements(link: Element) -> list[Element]:
    """Return a link's collision shapes, or what it looks like if it has none."""
    for tag in ("collision", "visual"):
        if found := [each for each in link.findall(tag) if each.find("geometry/*") is not None]:
            return found
    return []


def hulls(tree: Tree, packages: Sequence[str]) -> list[Hull]:
    return [
        Hull(name, moved(tree.origin(element), _corners(_points(tree, element, packages))))
        for name, link in tree.links.items()
        for element in shape_elements(link)
    ]


def mesh_file(tree: Tree, filename: str, packages: Sequence[str]) -> Path:
    """Find a mesh: in `packages`, in the folders above the URDF, or where ROS keeps packages."""
    scheme, _, name = filename.rpartition("://")
    folders = [*map(Path, packages), *tree.path.parents]
    if scheme in ("package", "model"):
        for variable, under in (("AMENT_PREFIX_PATH", "share"), ("ROS_PACKAGE_PATH", "")):
            folders += [Path(p, under) for p in os.environ.get(variable, "").split(os.pathsep) if p]
    # A package's folder is often renamed, so it is also tried without its name.
    for tail in (name, name.partition("/")[2]) if scheme in ("package", "model") else (name,):
        for folder in folders:
            if (folder / tail).is_file():
                return (folder / tail).absolute()
    raise tree.error(f"cannot find the mesh {filename}. Give its folder with --package-path.")


def mesh_points(tree: Tree, mesh: Element, packages: Sequence[str]) -> Floats:
    """Return every vertex [m] of a <mesh>, scaled."""
    path = mesh_file(tree, mesh.get("filename", ""), packages)
    trimesh = import_extra("trimesh", "Reading a URDF's meshes")
    if path.suffix.lower() == ".dae":
        import_extra("collada", "Reading COLLADA meshes", "pycollada")
    try:
        scene = trimesh.load(path, force="scene", process=False, skip_materials=True)
        if path.suffix.lower() == ".dae" and scene.units:
            scene = scene.convert_units("meters")
        points = np.vstack([part.vertices for part in scene.dump()])
    except Exception as error:  # each format's parser has errors of its own
        raise tree.error(f"cannot read the mesh {path}: {error}.") from None
    return np.asarray(points, float) * tree.numbers(mesh, "scale", (1.0, 1.0, 1.0))


def strangers(
    tree: Tree, shapes: list[Hull], some: Collection[str], others: Collection[str]
) -> list[tuple[Hull, Hull]]:
    """Return the pairs, from two sets of links, that ought never to meet.

    Parts on the two sides of a single joint are left to that joint's range.
    """
    zero = tree.frames({})
    pairs = itertools.product(*([h for h in shapes if h.link in links] for links in (some, others)))
    return [
        (one, other)
        for one, other in pairs
        if sum(joint.moves for joint, _ in tree.between(one.link, other.link)) > 1
        and not meet([(one, other)], zero, NESTED)
    ]


def meet(pairs: list[tuple[Hull, Hull]], frames: dict[str, Floats], within: float = TOUCH) -> bool:
    """Say whether any pair is `within` [m], with the links in these poses."""
    placed = {id(hull): hull for pair in pairs for hull in pair}
    points = {key: moved(frames[hull.link], hull.points) for key, hull in placed.items()}
    boxes = {key: (each.min(axis=0), each.max(axis=0)) for key, each in points.items()}
    for one, other in ((id(a), id(b)) for a, b in pairs):
        apart = np.maximum(boxes[one][0] - boxes[other][1], boxes[other][0] - boxes[one][1]).max()
        if apart < within and distance(points[one], points[other]) < within:
            return True
    return False


def distance(one: Floats, other: Floats) -> float:
    """Return the distance between the hulls of two sets of points, 0 if they meet.

    It is the least difference between two weighted means, whose weights are not negative.
    """
    sums = np.repeat(SUM_WEIGHT * np.eye(2), [len(one), len(other)], axis=1)
    system = np.vstack([np.vstack([one - one[0], one[0] - other]).T, sums])
    return float(nnls(system, [0.0, 0.0, 0.0, SUM_WEIGHT, SUM_WEIGHT])[1])


def _points(tree: Tree, element: Element, packages: Sequence[str]) -> Floats:
    shape = element.findall("geometry/*")[0]
    radius, length = tree.number(shape, "radius"), tree.number(shape, "length")
    if shape.tag == "mesh":
        return mesh_points(tree, shape, packages)
    if shape.tag == "box":
        corners = np.array(list(itertools.product((-0.5, 0.5), repeat=3)))
        return corners * tree.numbers(shape, "size", (0.0, 0.0, 0.0))
    if shape.tag == "cylinder":
        rim = radius * np.exp(2j * np.pi * np.arange(32) / 32)
        return np.array([(p.real, p.imag, end * length) for p in rim for end in (-0.5, 0.5)])
    if shape.tag in ("sphere", "capsule"):
        return np.vstack([radius * _sphere() + [0.0, 0.0, end * length] for end in (-0.5, 0.5)])
    raise tree.error(f"<{shape.tag}> is no shape that a URDF can have.")


def _corners(points: Floats) -> Floats:
    size = np.maximum(np.ptp(points, axis=0), 1e-6)  # a long part needs its directions stretched
    columns = np.ascontiguousarray(points.T)
    return points[np.unique([(way @ columns).argmax() for way in _sphere() / size])]


def _sphere() -> Floats:
    """Return the six axes, and evenly spread directions on a Fibonacci spiral."""
    z = np.linspace(-1.0, 1.0, DIRECTIONS)
    ring = np.sqrt(1.0 - z**2) * np.exp(1j * np.pi * (3.0 - 5.0**0.5) * np.arange(DIRECTIONS))
    return np.vstack([np.eye(3), -np.eye(3), np.column_stack([ring.real, ring.imag, z])])
