"""The viewer's process. It draws each view off screen, on the job's GPU, and passes on the pixels.

So a window, a widget and a page show the same picture, and the display may be on any GPU.
"""

import os

os.environ["PYOPENGL_PLATFORM"] = "egl"
