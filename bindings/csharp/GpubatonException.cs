using System;

namespace Gpubaton;

/// <summary>A call that failed. Its message is the library's.</summary>
public sealed class GpubatonException : Exception
{
    private GpubatonException(string message, gpb_error_info info) : base(message)
    {
        (Status, Operation, Cause, Remedy) = (info.status, info.operation, info.cause, info.remedy);
        (Driver, DriverCode) = (info.driver, info.driver_code);
    }

    /// <summary>One of the GPB_ERROR_ constants.</summary>
    public int Status { get; }

    /// <summary>The function that failed.</summary>
    public string Operation { get; }

    /// <summary>What was wrong.</summary>
    public string Cause { get; }

    /// <summary>What to do about it, or "".</summary>
    public string Remedy { get; }

    /// <summary>"CUDA", "Vulkan", "GL" or "EGL" if a driver refused, or "".</summary>
    public string Driver { get; }

    /// <summary>That driver's own code.</summary>
    public long DriverCode { get; }

    internal static GpubatonException Last() => new(Gpb.gpb_error_message(), Gpb.gpb_get_error_info());
}
