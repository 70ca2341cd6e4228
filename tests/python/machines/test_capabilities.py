"""What CUDA and Vulkan leave optional: there is another way, or the limit is named."""

import pytest
from machine import lacking

simulated = pytest.mark.simulated


@simulated
def test_without_memory_pools():
    printed = lacking(
        "memory_pools",
        """
        busy = cupy.cuda.Stream(non_blocking=True)
        memory, copy = gb.empty(4, "int32"), cupy.zeros(4, "int32")
        with busy:
            memory.fill(3)
            memory.read(copy)
            memory.close(busy)  # the simulated GPU objects if this overtakes the work
            print(copy.tolist())
        raw = cupy.asarray(np.frombuffer(b"." + np.int32([5, 6]).tobytes(), "uint8"))
        class Unaligned:
            __cuda_array_interface__ = {
                "shape": (2,), "typestr": "<i4", "data": (raw.data.ptr + 1, False), "version": 3
            }
        print(*gb.min_max(Unaligned()))
        print(refusal(lambda: gb.empty(4, pool=0x10000)))
        """,
    )
    assert printed[:2] == ["[3, 3, 3, 3]", "5.0 6.0"]
    assert printed[2:] == ["UnsupportedError: CUDA device 0 (Simulated GPU 0) has no memory pools"]


@simulated
def test_without_host_registration_vulkan_stages_and_large_blocks_are_pinned():
    printed = lacking(
        "host_register",
        """
        large = gb.pinned.empty(8 << 20)
        large.fill(7)
        print(large.is_pinned, large.numpy().min())
        print(carries(gb.Vulkan(route="staged").buffer(1 << 20)))
        print(carries(gb.GL.headless(route="staged").buffer(1 << 20)))
        print(refusal(lambda: gb.pinned.register(np.zeros(4))))
        """,
    )
    assert printed[:3] == ["True 7", "True", "True"]
    assert printed[3].endswith("cannot pin memory that exists already")


@simulated
def test_without_read_only_registration():
    printed = lacking(
        "read_only_register",
        """
        import mmap
        array = np.arange(4)
        array.flags.writeable = False
        copy = gb.empty(4, array.dtype)
        gb.pinned.register(array).copy_to(copy)
        print(cupy.from_dlpack(copy).tolist())
        pages = np.frombuffer(mmap.mmap(-1, 4096, prot=mmap.PROT_READ))
        print(refusal(lambda: gb.pinned.register(pages)))
        """,
    )
    assert printed[0] == "[0, 1, 2, 3]"
    assert "UnsupportedError" in printed[1]
    assert "cannot pin read-only pages" in printed[1]


@simulated
def test_kernels_get_their_own_address_of_registered_memory():
    printed = lacking(
        "host_pointers",
        """
        array = np.arange(16, dtype="float32").reshape(2, 2, 4)
        pinned = gb.pinned.register(array)
        class ByHostPointer:
            __cuda_array_interface__ = array.__array_interface__
        print(pinned.ptr != pinned.host_ptr, *gb.min_max(ByHostPointer()))
        print(*gb.min_max(gb.wrap_pointer(array.ctypes.data, 16, "float32")))
        gl = gb.GL.headless(route="staged")
        raw = support.opengl()
        texture, framebuffer = gl.texture((2, 2, 4), "float32"), raw.glGenFramebuffers(1)
        texture.upload(array + 1)
        raw.glBindFramebuffer(raw.GL_FRAMEBUFFER, framebuffer)
        raw.glFramebufferTexture(raw.GL_FRAMEBUFFER, raw.GL_COLOR_ATTACHMENT0, texture.name, 0)
        gl.read_framebuffer(framebuffer, ByHostPointer())
        print(pinned.numpy().min(), array.max())
        """,
    )
    assert printed == ["True 0.0 15.0", "0.0 15.0", "1.0 16.0"]


@simulated
@pytest.mark.parametrize(
    ("capability", "cause"),
    [
        ("timeline_import", "cannot import a timeline semaphore"),
        ("timeline_export", "cannot export a timeline semaphore"),
    ],
)
def test_without_timelines_vulkan_stages(capability, cause):
    warning, carried, refused, imported = lacking(
        capability,
        """
        vulkan = gb.Vulkan()
        buffer = vulkan.buffer(8, "int32", host_visible=True)
        print(vulkan.route, carries(buffer), carries(vulkan.image((4, 4, 4))))
        print(refusal(lambda: gb.Vulkan(route="shared")))
        exported = buffer.export()
        mapped = gb.ExternalMemory.from_fd(exported.fd, exported.size).map(8, "int32")
        buffer.mapping()[:] = 9
        with mapped.acquire() as view:
            print(cupy.from_dlpack(view).tolist())
        """,
    )
    assert warning.startswith("StagingWarning")
    assert (cause in warning, cause in refused, carried) == (True, True, "staged True True")
    assert imported == str([9] * 8)


@simulated
@pytest.mark.gl
@pytest.mark.parametrize("capability", ["timeline_import", "timeline_export"])
def test_without_timelines_gl_registers(capability):
    carried, remedy = lacking(
        capability,
        """
        from concurrent.futures import ThreadPoolExecutor
        gl = gb.GL.headless()
        buffer = gl.buffer(8)
        print(gl.route, carries(buffer))
        print(ThreadPoolExecutor(1).submit(buffer.fill, 0).exception().remedy)
        """,
    )
    assert carried == "registered True"
    assert remedy.endswith("which compute's turn needs too on the registered route")


@simulated
def test_a_vulkan_image_is_exportable_only_if_it_may_be():
    printed = lacking(
        "image_export",
        """
        shared, staged = gb.Vulkan(), gb.Vulkan(route="staged")
        print(shared.route, carries(shared.buffer(8)), carries(staged.image((4, 4, 4))))
        print(refusal(lambda: shared.image((4, 4, 4))))
        print(refusal(staged.image((4, 4, 4)).export))
        """,
    )
    assert printed[0] == "shared True True"
    assert "cannot export a 2D image of format R8G8B8A8Unorm" in printed[1]
    assert "cannot export an object of this format" in printed[2]


@simulated
@pytest.mark.parametrize("capability", ["buffer_export", "visible_export"])
def test_a_vulkan_buffer_is_exportable_only_if_it_may_be(capability):
    carried, *refused = lacking(
        capability,
        """
        buffer = gb.Vulkan(route="staged").buffer(8)
        print(carries(buffer), refusal(buffer.export), sep="\\n")
        """,
    )
    assert carried == "True"
    assert "cannot export an object of this format, usage and host visibility" in refused[0]


@simulated
@pytest.mark.parametrize(
    ("capability", "limit"),
    [("large_allocations", "maxMemoryAllocationSize"), ("large_buffers", "maxBufferSize")],
)
def test_a_size_past_a_vulkan_limit_is_named(capability, limit):
    within, beyond = lacking(
        capability,
        """
        vulkan = gb.Vulkan()
        print(vulkan.buffer(64 << 20).route, refusal(lambda: vulkan.buffer(65 << 20)), sep="\\n")
        """,
    )
    assert within == "shared"
    assert beyond.startswith(f"OutOfMemoryError: {65 << 20} bytes")
    assert f"its {limit} is {64 << 20}" in beyond


@simulated
@pytest.mark.gl
@pytest.mark.parametrize(
    ("capability", "make", "cause"),
    [
        ("image_export", "texture((4, 4, 4))", "cannot export a 2D image"),
        ("large_buffers", "buffer(17 << 20, 'int32')", "maxBufferSize"),
    ],
)
def test_gl_registers_what_cannot_be_shared_unless_the_route_is_named(capability, make, cause):
    made, refused = lacking(
        capability,
        f"""
        gl = gb.GL.headless()
        made = gl.{make}
        print(gl.route, made.route, carries(made))
        print(refusal(lambda: gb.GL(route="shared").{make}))
        """,
    )
    assert (made, cause in refused) == ("shared registered True", True)


@simulated
def test_the_host_repeats_the_vulkan_exporter_s_memory_type():
    printed = lacking(
        "uniform_memory",
        """
        import vulkan as vk
        exporter = gb.Vulkan(route="host")
        device = vk.ffi.cast("VkDevice", exporter.handles.logical_device)
        exported = vk.VkExportMemoryAllocateInfo(handleTypes=1)
        uncached = vk.VkMemoryAllocateInfo(pNext=exported, allocationSize=4096, memoryTypeIndex=1)
        memory = vk.vkAllocateMemory(device, uncached, None)
        vk.vkMapMemory(device, memory, 0, 4096, 0)[:4] = b"\\1\\2\\3\\4"
        fd = vk.vkGetDeviceProcAddr(device, "vkGetMemoryFdKHR")(
            device, vk.VkMemoryGetFdInfoKHR(memory=memory, handleType=1)
        )
        def load(which):
            return gb.ExternalMemory.from_fd(fd, 4096, device="host", vulkan_memory_type=which)
        with load(1).map(4).acquire() as view:
            print(np.from_dlpack(view).tolist())
        print(refusal(lambda: load(3)))
        vk.vkFreeMemory(device, memory, None)
        """,
    )
    assert printed[0] == "[1, 2, 3, 4]"
    assert "memory type 3" in printed[1]
