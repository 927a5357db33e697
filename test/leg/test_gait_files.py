import io
import re
import sys
import warnings

import numpy as np
import pytest
from leg import walks
from scipy.spatial.transform import Rotation

from jansen_leg import GaitOptions, read_gait, read_strides
from jansen_leg.fitting.metrics import shape_rms
from worm_common.errors import InputError

POINTS = np.loadtxt(walks.EXAMPLE_PATH, delimiter=",", skiprows=1)
PATH = POINTS @ [1, 1j]


@pytest.fixture
def read(tmp_path):
    def write_and_read(content, **options):
        file = tmp_path / "gait.dat"
        file.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_gait(file, GaitOptions(**options))

    return write_and_read


def readable(file):
    if file.suffix == ".c3d":
        pytest.importorskip("c3d")
    return file


def rows(form="{},{}\n", scale=1.0, points=POINTS):
    return "".join(form.format(f"{x:.6f}", f"{y:.6f}") for x, y in scale * points)


def assert_is_the_walk(gait):
    assert shape_rms(gait.path, PATH) < 5e-4
    assert gait.path.real.argmax() in (99, 0, 1)
    assert gait.path[25].imag < gait.path[75].imag, "stance comes before swing"


def test_the_example_is_the_invented_walk():
    percent, *angles = np.loadtxt(walks.EXAMPLE_ANGLES, delimiter=",", skiprows=2).T
    np.testing.assert_allclose(angles, np.degrees(walks.joint_angles(percent / 100)), atol=1e-3)
    assert np.abs(read_gait(walks.EXAMPLE_ANGLES).path - PATH).max() < 1e-6


SAVED_AS = {
    "semicolons and decimal commas": "x;y\n" + rows("{};{}\n").replace(".", ","),
    "quoted decimal commas": "x,y\n" + rows('"{}","{}"\n').replace(".", ","),
    "tabs": "X\tY\n" + rows("{}\t{}\n"),
    "spaces": "x (m)  y (m)\n" + rows("  {}   {}\n"),
    "title, BOM, CRLF": ("\ufeffAnkle, right; trial 3\n\nx,y\n" + rows()).replace("\n", "\r\n"),
    "millimetres": "X (mm),Y (mm)\n" + rows(scale=1e3),
    "centimetres": "x_cm,y [cm]\n" + rows(scale=1e2),
    "a row of units": "x,y\nmm,mm\n" + rows(scale=1e3),
    "closing point": "x,y\n" + rows() + rows(points=POINTS[:1]),
    "empty rows and comments": "x,y\n# by hand\n" + rows("{},{}\n,\n\n"),
    "other columns": "note,y,x,\n" + rows("ok,{1},{0},\n"),
    "a longer column": "x,y,note\n" + rows("{},{},\n") + ",,checked\n",
    "no header": rows(),
    "minus signs": "x,y\n" + rows().replace("-", "\N{MINUS SIGN}"),
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_a_path_as_people_save_it(read, form):
    np.testing.assert_allclose(read(SAVED_AS[form]).path, PATH, atol=1e-9)


def test_units_and_leg_from_the_user(read):
    gait = read("x,y\n" + rows(scale=1e3), units="mm", thigh=0.44, shank=0.45)
    np.testing.assert_allclose(gait.path, PATH)
    assert (gait.leg.thigh, gait.leg.shank) == (0.44, 0.45)
    assert read(rows()).leg is None


def test_a_path_of_several_strides_gives_one(read):
    assert_is_the_walk(read("x,y\n" + 4 * rows()))


def scaled(tracks, factor):
    return {label: factor * track for label, track in tracks.items()}


def tilted(tracks, degrees):
    turn = Rotation.from_euler("z", degrees, degrees=True)
    return {label: turn.apply(track) for label, track in tracks.items()}


def on_a_treadmill():
    """The hip rides so that the standing ankle stays on the belt."""
    tracks = walks.marker_tracks(speed=0.0)
    height = tracks["RANKLE"][:, 1:2] * [0.0, 1.0, 0.0]
    return {label: track - height for label, track in tracks.items()}


def angle_text(hip=1.0, knee=1.0, tilt=0.0):
    """A clinic's table: the hip is measured from a pelvis whose forward tilt is positive."""
    time = np.arange(300) / 100.0
    thigh, bend = np.degrees(walks.joint_angles(0.3 + time / 1.1))
    table = np.transpose([time, tilt + 0.0 * time, hip * (thigh + tilt), knee * bend])
    return "Time,Pelvic Tilt,Hip Flexion,Knee Flexion\n" + joined(table)


def joined(table, separator=","):
    return "".join(separator.join(f"{value:.5f}" for value in row) + "\n" for row in table)


REFUSED = {
    "the file is empty": "\n \n",
    "too few points: 7": "x,y\n" + rows(points=POINTS[::15]),
    "too few points: 0": "x,y\n",
    "straight line": "x,y\n" + "".join(f"{i / 50},{i / 70:.4f}\n" for i in range(40)),
    "line 102: missing value": "x,y\n" + rows() + "0.1,\n",
    "line 2: `abc` is not a number": "x,y\n0.1,abc\n" + rows(),
    "line 2: missing value": "x,y\nnan,nan\n" + rows(),
    "line 102: `#DIV/0!`": "x,y\n" + rows() + "#DIV/0!,1\n",
    "units cannot be told": "x,y\n" + rows(scale=1e3),
    "unknown units `in`": "x (in),y (in)\n" + rows(scale=39.4),
    "Check its units": "x (mm),y (mm)\n" + rows(),
    "less than one stride": "x,y\n" + rows(points=POINTS[:60]),
    "With decimal commas": "x,y\n" + rows().replace(".", ","),
    "no header": "hello\nworld\n",
    "save it as CSV UTF-8": ("x,y\n" + rows()).encode("utf-16"),
    "over the limit of 1000000 lines": "x,y\n" * 1_000_001,
    "missing marker for the right ankle": walks.trc_text(walks.marker_tracks(side="L")),
    "does not come full circle": walks.trc_text(walks.marker_tracks(frames=70)),
    "leg is 0.343 m long": walks.trc_text(scaled(walks.marker_tracks(), 0.4)),
    "walking backward": walks.trc_text({k: v[::-1] for k, v in walks.marker_tracks().items()}),
    "--hip-positive extension": angle_text(hip=-1.0, knee=-1.0),
    "no joint angles": angle_text(hip=6.0, knee=6.0),
    "sign of the pelvis's tilt is ambiguous": angle_text(tilt=1.5),
    "ahead of the hip": angle_text(tilt=14.0).replace("Pelvic Tilt", "Trunk"),
    "floor slopes by 8 deg": walks.trc_text(tilted(walks.marker_tracks(), 8.0)),
    "floor slopes by -": walks.trc_text(tilted(on_a_treadmill(), -9.0)),
    "several subjects": walks.trc_text(
        walks.marker_tracks(side="Ann:R") | walks.marker_tracks(side="Bob:R")
    ),
    "missing column": walks.mot_text().replace("hip_flexion_r", "hip_adduction_r"),
    "covers 58% of the cycle": "\n".join(walks.EXAMPLE_ANGLES.read_text().splitlines()[:32]),
}


@pytest.mark.parametrize("cause", REFUSED)
def test_unusable_files_name_the_cause(read, cause):
    with pytest.raises(InputError, match=f"gait.dat: .*{cause}"):
        read(REFUSED[cause])


@pytest.mark.parametrize(
    "walk",
    [{}, {"heading_deg": 180, "up": "z"}, {"heading_deg": 55}, {"speed": 0.0, "heading_deg": -90}],
)
def test_markers_in_any_direction(read, walk):
    gait = read(walks.trc_text(walks.marker_tracks(**walk)))
    assert_is_the_walk(gait)
    assert (gait.leg.thigh, gait.leg.shank) == pytest.approx((0.43, 0.43), abs=1e-3)


def test_the_user_chooses_side_markers_and_stride(read):
    assert_is_the_walk(read(walks.trc_text(walks.marker_tracks(side="Sam:L.")), side="left"))
    text = walks.trc_text(walks.marker_tracks(side="my"), "m")
    assert_is_the_walk(read(text, ankle="my ankle", hip="MYHIP", stride=2))
    with pytest.raises(InputError, match="no stride 3: the recording has 2"):
        read(text, ankle="myankle", hip="myhip", stride=3)


def test_the_hip_is_found_from_the_pelvis(read):
    tracks = walks.marker_tracks()
    tracks["RASI"] = tracks.pop("RHIP") + 0.24 * np.array([0.19, 0.30, 0.0])
    tracks["LASI"] = tracks["RASI"] - [0.0, 0.0, 0.24]
    assert_is_the_walk(read(walks.trc_text(tracks)))


def test_gaps_in_a_marker(read):
    tracks = walks.marker_tracks()
    tracks["RANKLE"][:20] = 0.0
    tracks["RANKLE"][100:130] = tracks["RANKLE"][220:222] = np.nan
    assert_is_the_walk(read(walks.trc_text(tracks)))
    tracks["RANKLE"][200:230] = tracks["RANKLE"][300:330] = np.nan
    with pytest.raises(InputError, match=r"missing values of RANKLE .* frame 101"):
        read(walks.trc_text(tracks))


def test_a_stride_is_not_cut_at_a_front_that_a_gap_hides(read):
    tracks = walks.marker_tracks(frames=450)
    tracks["RANKLE"][160:210] = np.nan
    assert_is_the_walk(read(walks.trc_text(tracks)))


def test_winters_table(read):
    values = 100 * np.hstack([track[:, :2] for track in walks.marker_tracks().values()])
    text = "'FRAME' 'TIME' 'RIGHT HIP' 'RIGHT KNEE' 'RIGHT ANKLE'\n 'N' 'S'" + " 'X' 'Y'" * 3 + "\n"
    text += "".join(f"{n} {n / 100} {' '.join(map(str, row))}\n" for n, row in enumerate(values))
    assert_is_the_walk(read(text))


def c3d_bytes(tracks):
    c3d = pytest.importorskip("c3d")
    writer, file = c3d.Writer(point_rate=100.0), io.BytesIO()
    points = np.pad(1e3 * np.stack(list(tracks.values()), axis=1), ((0, 0), (0, 0), (0, 2)))
    points[:10, :, 3] = -1.0
    writer.add_frames([(frame.astype(np.float32), np.zeros((0, 0))) for frame in points])
    writer.set_point_labels(list(tracks))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        writer.write(file)
    return file.getvalue()


def test_a_c3d_is_read_and_one_that_is_cut_off_is_refused(read):
    content = c3d_bytes(walks.marker_tracks(up="z"))
    assert_is_the_walk(read(content))
    with pytest.raises(InputError, match="cut off"):
        read(content[:8000])


def test_a_c3d_with_more_frames_than_its_header_counts_and_an_odd_analog_rate(read):
    content = bytearray(c3d_bytes(walks.marker_tracks(frames=440)))
    start, frame = 512 * (int.from_bytes(content[16:18], "little") - 1), 3 * 16
    content[8:10], content[18:20] = b"\xff\xff", b"\x07\x00"
    frames = content[start + 110 * frame : start + 220 * frame] * 640
    assert len(read(bytes(content[:start] + frames), stride=630).path) == 100


def test_a_c3d_without_its_library_says_what_to_install(read, monkeypatch):
    monkeypatch.setitem(sys.modules, "c3d", None)
    with pytest.raises(InputError, match="pip install c3d"):
        read(b"\x02\x50" + bytes(2000))


def exports():
    tracks = walks.marker_tracks(up="z", heading_deg=30.0)
    values, frames = np.hstack(list(tracks.values())), np.arange(1.0, 401.0)
    vicon = ",," + "".join(f"Sam:{label},,," for label in tracks) + "\nFrame,Sub Frame"
    vicon += ",X,Y,Z" * 3 + "\n," + ",mm" * 9 + "\n"
    vicon += joined(np.column_stack([frames, 0 * frames, 1e3 * values]))
    forces = "Devices\n1000\n,,Force\nFrame,Sub Frame,Fx,Fy,Fz\n" + "1,0,2,3,4\n" * 500
    names = "FREQUENCY\t100\nMARKER_NAMES\t" + "\t".join(tracks) + "\n"
    wide = ["Time", *(f"{label}_{axis}" for label in tracks for axis in "XYZ")]
    motive = "Format Version,1.23,Length Units,Meters\n\n,Name" + ",Pelvis" * 4
    motive += "".join(f",Sam_{label}" * 3 for label in tracks) + "\n," + ",Rotation" * 4
    motive += ",Position" * 9 + "\nFrame,Time (Seconds),X,Y,Z,W" + ",X,Y,Z" * 3 + "\n"
    trc = walks.trc_text(tracks).splitlines()
    return {
        "Vicon, between other sections": f"{forces}\nTrajectories\n100\n{vicon}\n{forces}",
        "Qualisys with no headings": names + joined(1e3 * values, "\t"),
        "a column for each axis": ",".join(wide) + "\n" + joined(np.c_[frames / 100, values]),
        "Motive with a rigid body": motive
        + joined(np.column_stack([frames, frames / 100, np.ones((400, 4)), values])),
        "trc with no row of axes": "\n".join(trc[:4] + trc[5:]),
        "trc with no units": walks.trc_text(tracks, units=""),
    }


@pytest.mark.parametrize("form", exports())
def test_markers_as_systems_export_them(read, form):
    assert_is_the_walk(read(exports()[form]))


@pytest.mark.parametrize("first", range(0, 110, 9))
def test_one_cycle_from_anywhere_in_the_stride(read, first):
    tracks = {label: track[first : first + 114] for label, track in walks.marker_tracks().items()}
    assert_is_the_walk(read(walks.trc_text(tracks)))


def test_each_stride_has_its_own_heading_and_the_turn_is_left_out(read, tmp_path):
    tracks = walks.marker_tracks(frames=900, speed=0.0)
    heading = np.interp(np.arange(900), [420, 500], [20.0, 200.0])[:, None]
    turn = Rotation.from_euler("y", heading, degrees=True)
    text = walks.trc_text({label: turn.apply(track) for label, track in tracks.items()})
    assert_is_the_walk(read(text, stride="Mean", level="file"))
    strides = read_strides(tmp_path / "gait.dat", GaitOptions(level="file")).strides
    good = [stride for stride in strides if not stride.fault]
    assert 4 <= len(good) < len(strides) and good[-1].span[0] > 500
    assert max(shape_rms(stride.path, PATH) for stride in good) < 2e-3


def test_a_sprint_is_not_mirrored(read):
    """Its foot moves forward for most of the time."""
    time = np.arange(300) / 100.0
    text = walks.mot_text(times=0.97 * time, warp=-0.13)
    path = read(text).path
    assert np.mean(np.diff(path.real) > 0.0) > 0.5 and shape_rms(path, PATH) < 3e-3


def test_an_option_settles_each_convention(read):
    assert_is_the_walk(read(angle_text(tilt=1.5), tilt="forward"))
    assert_is_the_walk(read(angle_text(tilt=12.0)))
    assert_is_the_walk(read(angle_text(hip=-1.0, knee=-1.0), hip_positive="extension"))
    toy = walks.trc_text(scaled(walks.marker_tracks(), 0.4))
    assert shape_rms(read(toy, thigh=0.43, shank=0.43).path, PATH) < 5e-3
    assert_is_the_walk(read(walks.trc_text(scaled(walks.marker_tracks(), 1e-3)), units="m"))
    assert_is_the_walk(read(walks.trc_text(tilted(walks.marker_tracks(), 8.0)), level="floor"))
    two = walks.marker_tracks(side="Ann:R", heading_deg=90.0) | walks.marker_tracks(side="Bob:R")
    assert_is_the_walk(read(walks.trc_text(two), ankle="Bob:RANKLE"))


def test_opensim_angles_follow_the_pelvis_round(read):
    """Facing -x, the same lean of the pelvis has the opposite sign."""
    header = "inDegrees=no\nendheader\ntime,pelvis_tilt,pelvis_rotation,hip_flexion_r,knee_angle_r"
    header = re.sub(r",(\w+)", r",/jointset/joint/\1/value", header)
    time = np.arange(300) / 100.0
    hip, knee = walks.joint_angles(0.3 + time / 1.1)
    table = np.transpose([time, 0.2 + 0 * time, np.pi + 0 * time, hip + 0.2, knee])
    assert_is_the_walk(read(f"{header}\n{joined(table)}"))


@pytest.mark.parametrize("degrees", [True, False])
def test_opensim_angles(read, degrees):
    assert_is_the_walk(read(walks.mot_text(degrees)))


def test_a_recording_of_exactly_one_stride_with_its_last_row_twice(read):
    text = walks.mot_text(times=np.linspace(-0.33, 0.77, 111))
    assert_is_the_walk(read(f"{text}\n{text.splitlines()[-1]}"))


def test_a_trc_header_padded_with_spaces_and_tabs(read):
    assert_is_the_walk(read(walks.trc_text(walks.marker_tracks()).replace("\tmm", "\t\t mm")))


def test_angles_at_uneven_times(read):
    even = read(walks.mot_text())
    uneven = read(walks.mot_text(times=4.0 * np.linspace(0.0, 1.0, 900) ** 1.5))
    assert np.abs(uneven.path - even.path).max() < 3e-3


def test_a_long_recording(read):
    assert_is_the_walk(read(walks.trc_text(walks.marker_tracks(frames=100_000)), stride=900))


@pytest.mark.parametrize(
    ("recording", "path"),
    [
        ("WinterTableA1.txt", "winter_a1"),
        ("walk1.trc", "bmc_walk1"),
        ("Gait.c3d", "bmc_gait"),
        ("Winter_normal.csv", "winter_normal"),
        ("subject01_walk1_ik.mot", "opensim_subject01"),
    ],
)
def test_real_recordings_give_the_reference_paths(shared, recording, path):
    folder = shared / "data" / "gait"
    reference = np.loadtxt(folder / "paths" / f"{path}.csv", delimiter=",", skiprows=1) @ [1, 1j]
    # The references take one heading for a whole recording, and angles in one plane.
    assert shape_rms(read_gait(readable(folder / recording)).path, reference) < 2e-3


@pytest.mark.parametrize(
    ("recording", "expected", "options"),
    [
        ("one_cycle.trc", "one_cycle_trc", {}),
        ("one_cycle.mot", "one_cycle_mot", {}),
        ("state_paths.sto", "state_paths_sto", {}),
        ("crouch.mot", "crouch_mot", {}),
        ("towards_minus_x.mot", "walk_angles", {}),
        ("out_and_back.trc", "walk_joints", {}),
        ("vicon.csv", "walk_markers", {}),
        ("qualisys.tsv", "walk_markers", {}),
        ("motive.csv", "walk_markers", {}),
        ("gaps_of_50_ms.trc", "walk_markers", {}),
        ("two_subjects.c3d", "walk_markers", {}),
        ("over_255_labels.c3d", "walk_markers", {}),
        ("clinical_tilt.csv", "walk_angles", {}),
        ("clinical_tilt_other_name.csv", "walk_angles", {}),
        ("tilted_floor.trc", "walk_joints", {"level": "floor"}),
        ("negated.mot", "treadmill_angles", {"hip_positive": "extension"}),
    ],
)
def test_real_recordings_in_awkward_forms_give_the_right_path(shared, recording, expected, options):
    folder = shared / "data" / "gait" / "misread"
    right = np.loadtxt(folder / "expected" / f"{expected}.csv", delimiter=",", skiprows=1) @ [1, 1j]
    path = read_gait(readable(folder / recording), GaitOptions(**options)).path
    assert shape_rms(path - path.mean(), right - right.mean()) < 2e-3


@pytest.mark.parametrize(
    ("recording", "cause"),
    [
        ("tilted_floor.trc", "--level floor"),
        ("negated.mot", "--hip-positive extension"),
        ("pixels_as_metres.trc", "0.372 m long"),
        ("joint_speeds.sto", "file of speeds"),
        ("first_frame_0.c3d", "Foot_Marker1, Foot_Marker2"),
    ],
)
def test_recordings_that_cannot_be_trusted(shared, recording, cause):
    with pytest.raises(InputError, match=cause):
        read_gait(readable(shared / "data" / "gait" / "misread" / recording))
