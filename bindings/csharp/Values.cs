using System;
using System.Runtime.InteropServices;

namespace Gpubaton;

/// <summary>The type and shape of a dense array in C order.</summary>
[StructLayout(LayoutKind.Sequential)]
public unsafe struct gpb_layout
{
    /// <summary>The type of an element.</summary>
    public readonly uint dtype;

    /// <summary>The number of axes.</summary>
    public readonly uint rank;

    private fixed long extents[Gpb.GPB_MAX_RANK];

    /// <summary>Takes a type such as GPB_FLOAT32, and the elements along each axis.</summary>
    public gpb_layout(uint dtype, params long[] shape)
    {
        ArgumentNullException.ThrowIfNull(shape);
        ArgumentOutOfRangeException.ThrowIfGreaterThan(shape.Length, Gpb.GPB_MAX_RANK);
        this.dtype = dtype;
        rank = (uint)shape.Length;
        for (int axis = 0; axis < shape.Length; axis++) extents[axis] = shape[axis];
    }

    /// <summary>A copy of the elements along each axis.</summary>
    public readonly long[] shape
    {
        get
        {
            fixed (long* first = extents) return new Span<long>(first, (int)rank).ToArray();
        }
    }
}

/// <summary>A handle of the operating system. The binding never closes one.</summary>
/// <param name="type">A GPB_OS_HANDLE_ type.</param>
/// <param name="value">The descriptor.</param>
[StructLayout(LayoutKind.Sequential)]
public readonly record struct gpb_os_handle(ulong type, long value);
