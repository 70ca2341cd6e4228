using System;
using System.Threading;
using static Gpubaton.Gpb;

namespace Gpubaton;

/// <summary>Pinned memory, a host-visible buffer, or memory of the host device, as a span.</summary>
/// <remarks>The memory lasts until the view is disposed, even if its handle is disposed or resized
/// first. The collector cannot see a span, so a view has no finalizer: one that is forgotten leaks,
/// and its spans stay valid.</remarks>
public sealed unsafe class HostView<T> : IDisposable where T : unmanaged
{
    private readonly void* data;
    private readonly bool readOnly;
    private IntPtr tensor;

    /// <summary>Views an object. For pinned memory it first waits as gpb_wait does.</summary>
    public HostView(gpb_object memory)
    {
        ArgumentNullException.ThrowIfNull(memory);
        gpb_memory_info info = gpb_get_memory_info(memory);
        if (info.size % (ulong)sizeof(T) != 0)
            throw new ArgumentException($"{info.size} bytes are no whole number of {typeof(T).Name}.", nameof(memory));
        Length = (long)(info.size / (ulong)sizeof(T));
        readOnly = (info.flags & GPB_MEMORY_IS_READ_ONLY) != 0;
        bool ownPointer = info.device_index == GPB_DEVICE_HOST && info.host_pointer == 0;
        uint flags = ownPointer ? 0u : GPB_DLPACK_HOST_VIEW;
        tensor = gpb_export_dlpack(memory, flags | GPB_DLPACK_VERSIONED | GPB_DLPACK_UNORDERED, 0);
        data = (void*)tensor_data(tensor);
    }

    /// <summary>The number of elements, which may be more than one span can have.</summary>
    public long Length { get; }

    /// <summary>All elements. The span must not be used after Dispose.</summary>
    public Span<T> Span => Slice(0, checked((int)Length));

    /// <summary>All elements, also of memory that was registered read-only.</summary>
    public ReadOnlySpan<T> ReadOnlySpan => ReadOnlySlice(0, checked((int)Length));

    /// <summary>Some elements. The span must not be used after Dispose.</summary>
    public Span<T> Slice(long start, int length) =>
        readOnly ? throw new InvalidOperationException("The memory is read-only.") : Range(start, length);

    /// <summary>Some elements, also of memory that was registered read-only.</summary>
    public ReadOnlySpan<T> ReadOnlySlice(long start, int length) => Range(start, length);

    /// <summary>Lets the memory go. It may be repeated.</summary>
    public void Dispose()
    {
        IntPtr taken = Interlocked.Exchange(ref tensor, 0);
        if (taken != 0) tensor_delete(taken);
    }

    private Span<T> Range(long start, int length)
    {
        ObjectDisposedException.ThrowIf(tensor == 0, this);
        ArgumentOutOfRangeException.ThrowIfNegative(start);
        ArgumentOutOfRangeException.ThrowIfGreaterThan(length, Length - start);
        return new Span<T>((T*)data + start, length);
    }
}
