from analysis.phrases import number, percent


def test_one_figure_reached_in_two_ways_reads_the_same():
    assert percent(0.7625 - 1e-15, 1) == percent(0.7625 + 1e-15, 1) == "76.2%"


def test_a_tiny_loss_is_no_negative_zero():
    assert number(-0.01, signed=True) == "0.0"
