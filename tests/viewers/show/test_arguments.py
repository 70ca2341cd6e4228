"""What `show` refuses, before it has done anything."""

import re

import numpy as np
import pytest

import gpubaton as gb


@pytest.mark.parametrize(
    ("shape", "options", "words"),
    [
        ((3, 50, 4), {}, "channels last or .* channels first.*channels_first=False or .*=True"),
        ((8, 3, 50, 3), {}, "a batch with .* or a batch with .*channels_first=False or .*=True"),
        ((8, 50, 50), {}, 'grey images or a volume.*kind="batch" or kind="volume"'),
        ((100, 3), {}, 'a grey image or points.*kind="image" or kind="points"'),
        ((100,), {}, r"\(100,\) cannot be shown.*\(H, W\).*\(N, 2\)"),
        ((), {}, r"\(\) cannot be shown"),
        ((2, 8, 50, 50), {}, "1, 3 or 4 channels"),
        ((50, 50, 3), {"kind": "image", "channels_first": True}, "with channels_first=True"),
        ((50, 50), {"kind": "volume"}, r"\(D, H, W\)"),
        ((50, 50), {"kind": "mesh"}, "'mesh' is not a kind"),
        ((50, 3), {"color": np.zeros(49)}, r"50 points, but color has the shape \(49,\)"),
        ((50, 50), {"kind": "image", "color": "red"}, "color is for points"),
        ((50, 50), {"clim": (1, 1)}, "the lower first"),
        ((50, 50), {"clim": (0, np.nan)}, "two finite"),
        ((4, 50, 50), {}, 'first or .* or a volume.*channels_first=True or kind="batch"'),
        ((50, 3), {"kind": "points", "size": 0}, "diameter"),
        ((50, 50), {"open": "browser"}, "open is 'browser'"),
        ((50, 50), {"open": "notebook"}, "not the kernel"),
    ],
)
def test_the_error_names_the_cause(shape, options, words):
    before = gb.published()
    with pytest.raises(gb.InvalidArgumentError, match=words):
        gb.show(np.zeros(shape), "refused", **options)
    assert not [name for name in gb.published() if name not in before and "refused" in name]


def test_other_mistakes():
    with pytest.raises(gb.InvalidArgumentError, match="absolute value"):
        gb.show(np.zeros((5, 5), complex))
    with pytest.raises(gb.InvalidArgumentError, match="the array, and then"):
        gb.show("output", np.zeros((5, 5)))  # the order of cv2.imshow


def test_a_missing_package_is_named(start):
    source = "import sys, numpy, gpubaton; sys.modules['glfw'] = None; gpubaton.show(numpy.eye(5))"
    printed = start("-c", source).communicate()[0]
    assert re.search(r"UnavailableError.*glfw.*gpubaton\[show\]", printed)


def test_a_closed_name_is_free(show):
    first = show(np.eye(5), open=False)
    first.close()
    with pytest.raises(gb.ClosedError):
        first.screenshot()
    assert not [name for name in gb.published() if name.endswith(first.name)]
    assert show(np.eye(5), open=False) is not first
