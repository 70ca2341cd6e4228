using System;

namespace Gpubaton;

/// <summary>The functions and constants of the C headers, under their C names.</summary>
public static unsafe partial class Gpb
{
    internal static void Check()
    {
        if (take_status() != GPB_OK) throw GpubatonException.Last();
    }

    /// <summary>A name as a C string. Half a surrogate pair throws too.</summary>
    private static byte[] Utf8(string name)
    {
        ArgumentNullException.ThrowIfNull(name);
        if (name.Contains('\0')) throw new ArgumentException("A name cannot have a NUL.", nameof(name));
        return new System.Text.UTF8Encoding(false, true).GetBytes(name + '\0');
    }

    /// <summary>Another reference to the same object, to be disposed on its own.</summary>
    public static T gpb_retain<T>(T handle) where T : gpb_object
    {
        IntPtr value = gpb_object.Lend(handle).Handle;
        retain_reference(value);
        GC.KeepAlive(handle);
        return (T)gpb_object.Own(value)!;
    }

    /// <summary>As Dispose, but it throws if the library reports a failure.</summary>
    public static void gpb_close(gpb_object? handle)
    {
        if (handle != null && close_reference(handle.Take()) != GPB_OK) throw GpubatonException.Last();
    }

    /// <summary>Disposes the handle in the order of a stream. It stays open if this throws.</summary>
    public static void gpb_close_on_stream(gpb_object? handle, IntPtr stream)
    {
        IntPtr value = handle?.Take() ?? 0;
        if (value == 0) return;
        try
        {
            close_reference_on_stream(value, stream);
        }
        catch (GpubatonException)
        {
            handle!.Restore(value);
            throw;
        }
    }

    /// <summary>Sets every element to a value, or every byte if it is a byte.</summary>
    public static void gpb_fill<T>(gpb_object destination, T value, IntPtr stream = default)
        where T : unmanaged => gpb_fill(destination, (IntPtr)(&value), (uint)sizeof(T), stream);

    /// <summary>Reads a whole buffer through the graphics API.</summary>
    public static void gpb_buffer_download<T>(gpb_buffer buffer, Span<T> destination) where T : unmanaged
    {
        fixed (T* data = destination) gpb_buffer_download(buffer, (IntPtr)data, Bytes<T>(destination.Length));
    }

    /// <summary>Writes a whole buffer through the graphics API.</summary>
    public static void gpb_buffer_upload<T>(gpb_buffer buffer, ReadOnlySpan<T> source) where T : unmanaged
    {
        fixed (T* data = source) gpb_buffer_upload(buffer, (IntPtr)data, Bytes<T>(source.Length));
    }

    /// <summary>Reads a whole level through the graphics API.</summary>
    public static void gpb_image_download<T>(gpb_image image, uint level, Span<T> destination)
        where T : unmanaged
    {
        fixed (T* data = destination) gpb_image_download(image, level, (IntPtr)data, Bytes<T>(destination.Length));
    }

    /// <summary>Writes a whole level through the graphics API.</summary>
    public static void gpb_image_upload<T>(gpb_image image, uint level, ReadOnlySpan<T> source)
        where T : unmanaged
    {
        fixed (T* data = source) gpb_image_upload(image, level, (IntPtr)data, Bytes<T>(source.Length));
    }

    private static ulong Bytes<T>(int count) where T : unmanaged => (ulong)count * (ulong)sizeof(T);
}
