"""For pip: the library and the `worm` command. colcon builds the nodes, from CMakeLists.txt."""

from setuptools import find_packages, setup

PACKAGE = "worm_bringup"

setup(
    name=PACKAGE,
    version="0.1.0",
    description="A crawling worm, a Jansen leg and a lift planner for ROS 2",
    license="Apache-2.0",
    python_requires=">=3.10",
    packages=find_packages(
        include=["worm_*", "gait_manager*", "jansen_leg*", "lift_planner*"],
        exclude=["worm_bringup.config*"],
    ),
    package_data={PACKAGE: ["config/*.*", "config/*/*.*"]},
    install_requires=[
        "click>=8.1",
        "ezdxf",
        "joblib>=1.3",
        "matplotlib>=3.6",
        "numba",
        "numpy>=1.26",
        "PyYAML",
        "rich",
        "rosbags",
        "scipy>=1.11",
    ],
    extras_require={
        "c3d": ["c3d"],
        "gymnasium": ["gymnasium>=1.0"],
        "mujoco": ["mujoco>=3.3"],
        "robots": ["mujoco>=4.2", "trimesh>=4", "pycollada"],
        "test": ["pytest", "hypothesis"],
    },
    entry_points={"console_scripts": ["worm = worm_bringup.cli.main:main"]},
)
