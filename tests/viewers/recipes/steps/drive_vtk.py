"""The host way is a second actor, whose points VTK uploads from a NumPy array."""

from page import library, load, record, to_gpu, to_host
from vtkmodules.util.numpy_support import vtk_to_numpy
from vtkmodules.vtkCommonCore import vtkUnsignedCharArray
from vtkmodules.vtkCommonDataModel import vtkPolyData
from vtkmodules.vtkRenderingCore import vtkActor, vtkPolyDataMapper

import gpubaton as gb


def grab():
    window.Render()
    (width, height), pixels = window.size, vtkUnsignedCharArray()
    window.GetPixelData(0, 0, width - 1, height - 1, True, pixels, False)
    return vtk_to_numpy(pixels).reshape(height, width, 3)[::-1].copy()


def compare(step, seconds):
    ours, surface = grab(), vtkPolyData()
    surface.DeepCopy(recipe.plane.output)
    if seconds is not None:
        xyz = vtk_to_numpy(surface.GetPoints().GetData())
        # On the GPU too, since a last bit of NumPy's could move an edge across a sample.
        radius = library.hypot(to_gpu(xyz[:, 0]), to_gpu(xyz[:, 1]))
        xyz[:, 2] = to_host(0.06 * library.cos(25 * radius - 3 * seconds))
    mapper = vtkPolyDataMapper()
    mapper.SetInputData(surface)
    mapper.SetVBOShiftScaleMethod(0)
    host = vtkActor(mapper=mapper, property=actor.property)
    recipe.renderer.AddActor(host)
    actor.visibility = False
    record(step, ours, grab())
    actor.visibility = True
    recipe.renderer.RemoveActor(host)


recipe, main_loop = load("VTK")
recipe.cupy = library
window, actor = recipe.window, recipe.surface

before = gb.stats().handoffs
recipe.interactor.AddObserver("TimerEvent", lambda caller, _: caller.TerminateApp(), -1)
main_loop()
assert gb.stats().handoffs > before, "the recipe's timer moves the points"

recipe.animate(0)
compare("fill", 0)
recipe.animate(0.5)
compare("update", 0.5)
window.size = 401, 333
recipe.animate(1)
compare("resize", 1)
actor.property.color = 1, 0.5, 0  # which leaves the buffer alone
compare("colour", 1)

recipe.plane.output.GetPoints().Modified()  # VTK uploads its own flat points again
compare("modified", None)
recipe.animate(1.5)  # through the same wrapper
compare("moved again", 1.5)

recipe.points.close()
recipe.plane.SetResolution(120, 110)
recipe.points = recipe.wrap_points()
recipe.animate(2)
compare("more points", 2)
