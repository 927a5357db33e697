from glob import glob

from setuptools import find_packages, setup

PACKAGE = "worm_bringup"
SHARE = f"share/{PACKAGE}"
NODES = {
    "simulator": "worm:simulator",
    "reference_generator": "worm:reference_generator",
    "adaptive_controller": "worm:adaptive_controller",
    "gait_manager": "worm:gait_manager",
    "odometry": "worm:odometry",
    "drive_check": "worm:drive_check",
    "servo": "servo:servo",
    "servo_bus": "dynamixel:servo_bus",
    "servo_watch": "dynamixel:servo_watch",
    "safety": "safety:safety",
    "wait_for_drives": "safety:wait_for_drives",
    "leg_kinematics": "leg:leg_kinematics",
    "lift_planner": "lift:lift_planner",
}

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
    data_files=[
        ("share/ament_index/resource_index/packages", [f"resource/{PACKAGE}"]),
        (SHARE, ["package.xml", "resource/path.dsv"]),
        (f"{SHARE}/launch", glob("launch/*.launch.py")),
    ],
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
    entry_points={
        "console_scripts": [
            "worm = worm_bringup.cli.main:main",
            *(f"worm_{name} = worm_bringup.mains.{main}" for name, main in NODES.items()),
        ]
    },
)
