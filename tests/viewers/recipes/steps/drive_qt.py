"""The host way is a second widget, which draws a QOpenGLTexture."""

import sys

import numpy as np
from page import load, record, to_gpu, to_rgba
from PyQt6.QtCore import QTimer
from PyQt6.QtGui import QImage, QMatrix4x4
from PyQt6.QtOpenGL import QOpenGLTexture, QOpenGLTextureBlitter
from PyQt6.QtOpenGLWidgets import QOpenGLWidget
from PyQt6.QtTest import QTest


class HostView(QOpenGLWidget):
    def paintGL(self):
        rgba = to_rgba(view.array)
        image = QImage(rgba.data, rgba.shape[1], rgba.shape[0], QImage.Format.Format_RGBA8888)
        texture = QOpenGLTexture(image, QOpenGLTexture.MipMapGeneration.DontGenerateMipMaps)
        texture.setMinMagFilters(texture.Filter.Linear, texture.Filter.Linear)
        blitter = QOpenGLTextureBlitter()
        blitter.create()
        blitter.bind()
        blitter.blit(texture.textureId(), QMatrix4x4(), blitter.Origin.OriginTopLeft)
        blitter.release()
        blitter.destroy()
        texture.destroy()


def grab(widget):
    image = widget.grabFramebuffer().convertToFormat(QImage.Format.Format_RGBA8888)
    data = image.constBits().asstring(image.sizeInBytes())
    return np.frombuffer(data, "uint8").reshape(image.height(), image.width(), 4)


def compare(step):
    QTest.qWait(100)
    host = HostView()
    host.setFixedSize(view.size())
    host.show()
    assert QTest.qWaitForWindowExposed(host)
    textures.add(view.texture)  # each call of initializeGL makes one
    record(step, grab(view), grab(host), contexts=len(textures))
    assert view.texture.shape == tuple(view.array.shape)
    host.close()


def show_noise(height, width):
    # Whole 255ths, so that the two ways cannot round them differently.
    view.set_array(to_gpu(noise.integers(256, size=(height, width, 3)).astype("float32") / 255))


def steps():
    assert QTest.qWaitForWindowExposed(recipe.window)
    first = view.array
    while view.array is first:  # until the recipe's timer has run
        QTest.qWait(20)
    recipe.timer.stop()
    compare("fill")
    show_noise(240, 320)
    compare("update")
    recipe.window.resize(401, 333)
    show_noise(75, 101)
    compare("resize")
    recipe.dock.setFloating(True)
    recipe.dock.resize(300, 200)
    assert recipe.dock.isWindow()
    compare("float")
    show_noise(90, 120)
    compare("update afloat")
    recipe.dock.setFloating(False)
    compare("dock")
    recipe.app.quit()


def choose_sharing(source):
    return source.replace("OpenGLContexts)", f"OpenGLContexts, {sys.argv[2] == 'shared'})")


recipe, main_loop = load("Qt", choose_sharing)
view, textures, noise = recipe.view, set(), np.random.default_rng(0)
QTimer.singleShot(0, steps)
main_loop()
