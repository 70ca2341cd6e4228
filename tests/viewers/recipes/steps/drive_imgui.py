"""The host way is a frame that shows the same array through Hello ImGui's own upload."""

import numpy as np
from imgui_bundle import hello_imgui, imgui
from OpenGL import GL
from page import library, load, record, to_rgba


def show_ours(array):
    recipe.App.show(app, library.from_dlpack(array))
    assert app.texture.shape == array.shape


def show_host(array):
    app.uploaded = hello_imgui.create_texture_gpu_from_rgba_data(to_rgba(array))
    imgui.image(imgui.ImTextureRef(app.uploaded.texture_id()), (array.shape[1], array.shape[0]))


def grab():
    width, height = map(int, imgui.get_io().display_size)
    data = GL.glReadPixels(0, 0, width, height, GL.GL_RGBA, GL.GL_UNSIGNED_BYTE)
    return np.frombuffer(data, "uint8").reshape(height, width, 4)[::-1]


def compare(step):
    yield
    ours, app.show = grab(), show_host
    yield
    record(step, ours, grab())
    app.show = show_ours


def steps():
    """Each yield lets one frame be drawn."""
    yield from range(5)  # the window settles
    yield from compare("fill")
    app.spacing = 7.0
    yield from compare("update")
    hello_imgui.change_window_size((401, 333))
    while imgui.get_io().display_size.x != 401:
        yield
    yield from range(2)
    yield from compare("resize")
    app.uploaded = None  # while it still has a context
    hello_imgui.get_runner_params().app_shall_exit = True


def gui():
    parameters = hello_imgui.get_runner_params()
    parameters.fps_idling.enable_idling = False
    parameters.callbacks.before_swap = lambda: next(script, None)
    imgui.get_io().config_flags |= imgui.ConfigFlags_.no_mouse  # it would light up the slider
    recipe.App.gui(app)


recipe, main_loop = load("Dear ImGui")
app, script = recipe.app, steps()
app.gui, app.show = gui, show_ours
main_loop()
