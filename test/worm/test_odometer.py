from worm_control.estimation.odometer import Odometer


def test_the_place_goes_on_through_a_restart_of_either_process(tmp_path):
    file = tmp_path / "odometry.json"
    odometer = Odometer(file)
    assert odometer.place(1.0, [0, 0]) == [0, 0]
    assert odometer.place(1.0, [5, 2]) == [5, 2]
    assert odometer.place(2.0, [0, 0]) == [5, 2], "a new controller"
    assert Odometer(file).place(2.0, [3, 1]) == [8, 3], "the worm crawled on while none listened"
    assert Odometer(file).place(3.0, [0, 0]) == [8, 3], "both are new"
