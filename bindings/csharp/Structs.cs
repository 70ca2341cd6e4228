using System;
using System.Collections.Concurrent;
using System.Linq;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Text;

namespace Gpubaton;

/// <summary>A C struct. It holds what its fields point to, and needs no disposing.</summary>
public abstract unsafe class NativeStruct
{
    private ConcurrentDictionary<string, object?>? kept;

    private protected NativeStruct() { }

    internal static T Filled<T>(T result) where T : NativeStruct
    {
        result.CopyBorrowed();
        return result;
    }

    // Reads the fields that point into the library, while they are valid.
    private protected virtual void CopyBorrowed() { }

    private protected void Keep(object? value, [CallerMemberName] string field = "") =>
        (kept ??= new(concurrencyLevel: 1, capacity: 4))[field] = value;

    private protected T? Kept<T>([CallerMemberName] string field = "") where T : class =>
        kept != null && kept.TryGetValue(field, out object? value) ? (T?)value : null;

    private protected string? Text(IntPtr text, [CallerMemberName] string field = "")
    {
        string? copy = Kept<string>(field) ?? Marshal.PtrToStringUTF8(text);
        Keep(copy, field);
        return copy;
    }

    private protected IntPtr Pin(string? text, [CallerMemberName] string field = "")
    {
        Keep(text, field);
        return text == null ? 0 : Pin(Encoding.UTF8.GetBytes(text), Encoding.UTF8.GetByteCount(text) + 1, field);
    }

    // Pads with zeros up to `length`.
    private protected IntPtr Pin<T>(T[] values, int length, string field) where T : unmanaged
    {
        T[] pinned = GC.AllocateArray<T>(length, pinned: true);
        values.CopyTo(pinned, 0);
        Keep(pinned, "*" + field);
        return Marshal.UnsafeAddrOfPinnedArrayElement(pinned, 0);
    }

    private protected T[] Copy<T>(IntPtr first, int length) where T : unmanaged
    {
        T[] copy = new Span<T>((void*)first, length).ToArray();
        GC.KeepAlive(this);
        return copy;
    }

    private protected static T[] Exactly<T>(T[] value, int length)
    {
        ArgumentNullException.ThrowIfNull(value);
        ArgumentOutOfRangeException.ThrowIfNotEqual(value.Length, length);
        return value;
    }

    private protected static T[] Gather<T>(uint count, Func<uint, T> element) =>
        Enumerable.Range(0, (int)count).Select(index => element((uint)index)).ToArray();
}

public partial class gpb_array
{
    private IntPtr PinStrides(long[]? value)
    {
        ArgumentOutOfRangeException.ThrowIfGreaterThan(value?.Length ?? 0, Gpb.GPB_MAX_RANK, nameof(strides));
        Keep(value?.Clone(), nameof(strides));
        return value == null ? 0 : Pin(value, Gpb.GPB_MAX_RANK, nameof(strides));
    }

    internal static HandleRef Lend(gpb_array? array)
    {
        if (array?.Kept<long[]>(nameof(strides)) is { } given && given.Length != array.layout.rank)
            throw new ArgumentException("The array needs one stride for each axis.", nameof(array));
        return getCPtr(array);
    }
}

public partial class gpb_error_info
{
    private protected override void CopyBorrowed() => _ = (operation, cause, remedy, driver);
}

public partial class gpb_device_info
{
    private protected override void CopyBorrowed() => _ = name;
}

public partial class gpb_graphics_info
{
    private protected override void CopyBorrowed() => _ = (name, warning);
}

public partial class gpb_diagnosis
{
    private protected override void CopyBorrowed() => _ = (text, json);
}

public partial class gpb_published
{
    private protected override void CopyBorrowed() => _ = text;
}

public partial class gpb_parcel
{
    /// <summary>A copy of the descriptors. Setting it also sets handle_count.</summary>
    public gpb_os_handle[] handles
    {
        get => Gather(Math.Min(handle_count, Gpb.GPB_MAX_PARCEL_HANDLES),
                      index => new gpb_os_handle(Gpb.GPB_OS_HANDLE_OPAQUE_FD, descriptor(index)));
        set
        {
            ArgumentNullException.ThrowIfNull(value);
            if (value.Any(handle => handle.type != Gpb.GPB_OS_HANDLE_OPAQUE_FD))
                throw new ArgumentException("A parcel has only GPB_OS_HANDLE_OPAQUE_FD.", nameof(value));
            handle_count = 0;
            foreach (gpb_os_handle handle in value) add_descriptor(handle.value);
        }
    }
}

public partial class gpb_vulkan_requirements
{
    /// <summary>Device extensions to enable.</summary>
    public string[] extensions { get; private set; } = [];

    private protected override void CopyBorrowed() => extensions = Gather(extension_count, extension);
}

public partial class gpb_dlpack_info
{
    /// <summary>In bytes, for each axis.</summary>
    public long[] strides => Gather(layout.rank, stride);
}

public partial class gpb_vulkan_sync
{
    /// <summary>Timelines to wait for.</summary>
    public IntPtr[] wait_semaphores { get; private set; } = [];

    /// <summary>Their values.</summary>
    public ulong[] wait_values { get; private set; } = [];

    /// <summary>Their VkPipelineStageFlags.</summary>
    public uint[] wait_stages { get; private set; } = [];

    private protected override void CopyBorrowed()
    {
        wait_semaphores = Gather(wait_count, wait_semaphore);
        wait_values = Gather(wait_count, wait_value);
        wait_stages = Gather(wait_count, wait_stage);
    }
}
