// Compute writes a shared buffer, and OpenGL reads it. It needs only the Gpubaton package.
using System;
using System.Linq;
using Gpubaton;
using static Gpubaton.Gpb;

var layout = new gpb_layout(GPB_FLOAT32, 1000);
using var gl = gpb_gl_create_headless(null); // or gpb_gl_attach for your window's context
using var buffer = gpb_buffer_create(gl, new() { layout = layout });

using var device = gpb_device_open(gpb_graphics_get_info(gl).device_index);
using var pinned = gpb_pinned_allocate(device, layout, 0);
using (var view = new HostView<float>(pinned))
{
    Span<float> values = view.Span;
    for (int i = 0; i < values.Length; i++) values[i] = i;
}

using (Turn.Compute(buffer))
{
    gpb_copy(buffer, pinned, IntPtr.Zero); // or your own kernel, on gpb_get_pointer(buffer)
}

var drawn = new float[1000];
using (Turn.Graphics(gl, buffer))
{
    gpb_buffer_download<float>(buffer, drawn); // or a draw from gpb_gl_get_name(buffer)
}

string route = gpb_route_name(gpb_get_share_info(buffer).route);
Console.WriteLine($"route {route}: graphics reads a sum of {drawn.Sum()}");
