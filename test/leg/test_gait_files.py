import io
import warnings

import numpy as np
import pytest
from leg import walks

from jansen_leg import GaitOptions, read_gait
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
    "does not reach its front twice": walks.trc_text(walks.marker_tracks(frames=150)),
    "header has no `Units`": walks.trc_text(walks.marker_tracks(), units=""),
    "units are radians": walks.mot_text().replace("=yes", "=no"),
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
    tracks["RANKLE"][220:230] = np.nan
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


def test_c3d(read):
    c3d = pytest.importorskip("c3d")
    tracks, writer, file = walks.marker_tracks(up="z"), c3d.Writer(point_rate=100.0), io.BytesIO()
    points = np.pad(1e3 * np.stack(list(tracks.values()), axis=1), ((0, 0), (0, 0), (0, 2)))
    points[:10, :, 3] = -1.0
    writer.add_frames([(frame.astype(np.float32), np.zeros((0, 0))) for frame in points])
    writer.set_point_labels(list(tracks))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        writer.write(file)
    assert_is_the_walk(read(file.getvalue()))
    with pytest.raises(InputError, match="cut off"):
        read(file.getvalue()[:8000])


@pytest.mark.parametrize("degrees", [True, False])
def test_opensim_angles(read, degrees):
    assert_is_the_walk(read(walks.mot_text(degrees)))


def test_a_recording_of_exactly_one_stride_with_its_last_row_twice(read):
    text = walks.mot_text(times=np.linspace(-0.33, 0.77, 111))
    assert np.abs(read(f"{text}\n{text.splitlines()[-1]}").path - PATH).max() < 2e-3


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
    np.testing.assert_allclose(read_gait(folder / recording).path, reference, atol=2e-6)
