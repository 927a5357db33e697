"""A user's `<ros2_control>` block reaches the URDF whole, or is refused before anything starts."""

from xml.etree.ElementTree import fromstring

import pytest

from worm_bringup.drives import ros2_control
from worm_bringup.drives.own_block import read_blocks
from worm_common.errors import InputError
from worm_common.safety.drives import DrivenJoint, Drives

MODEL = '<robot name="r"><joint name="crank"/><joint name="knee"/></robot>'
DRIVES = Drives((DrivenJoint("crank", 0.0, 1.0, 1.0),))
TOPIC = ros2_control.PLUGINS["topic"]
BLOCK = """<ros2_control name="mine" type="system">
  <hardware><plugin> a/B </plugin></hardware>
  <joint name="crank"><command_interface name="position"/><state_interface name="position"/></joint>
  <gpio name="motor"><param name="Größe">1 &amp; 2</param></gpio>
</ros2_control>"""


def described(folder, text, encoding="utf-8"):
    (path := folder / "block.xml").write_text(text, encoding=encoding)
    return ros2_control.with_blocks(MODEL, read_blocks(str(path), MODEL, DRIVES, {"a/B", TOPIC}))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("frame", ["{}", '<robot name="x"><link name="theirs"/>{}</robot>'])
def test_the_block_alone_is_taken_whole(tmp_path, frame, encoding):
    model = fromstring(described(tmp_path, frame.format(BLOCK), encoding))
    assert model.findtext("ros2_control/gpio/param[@name='Größe']") == "1 & 2"
    assert model.find("link") is None


def test_a_block_over_topics_is_waited_for_on_its_own_topic(tmp_path):
    """Or that plugin would send NaN to the drives."""
    own = f'{TOPIC}</plugin><param name="joint_states_topic">/mine</param>'
    block = BLOCK.replace("a/B </plugin>", own)
    with pytest.raises(InputError, match="velocity"):  # on which the plugin would shut down
        described(tmp_path, block)
    states = '<state_interface name="velocity"/><state_interface name="effort"/></joint>'
    model = described(tmp_path, block.replace("</joint>", states))
    assert ros2_control.states_topic(model) == "/mine"
    assert ros2_control.states_topic(described(tmp_path, BLOCK)) == ""


@pytest.mark.parametrize(
    ("old", "new", "advice"),
    [
        ("a/B", "a/C", "a/C is no installed plugin"),
        ('"crank"', '"Crank"', "no joint `Crank`. The driven joints are crank"),
        ('"crank"', '"knee"', "crank is there 0 times"),
        ('<state_interface name="position"/>', "", "needs <state_interface"),
        ('command_interface name="position"', 'command_interface name="effort"', "needs <command"),
        ("1 &amp; 2", "${id}", "xacro"),
        ("</gpio>", "", "not XML: mismatched tag: line 5"),
        (' type="system"', "", "needs a name, a type"),
        ("ros2_control", "robot", "no <ros2_control> block"),
    ],
)
def test_a_block_that_could_not_drive_the_machine_is_refused(tmp_path, old, new, advice):
    with pytest.raises(InputError, match=advice):
        described(tmp_path, BLOCK.replace(old, new))
