using System;
using System.Collections.Generic;
using System.Threading;
using static Gpubaton.Gpb;

namespace Gpubaton;

/// <summary>A turn of compute or graphics. It keeps its objects open until Dispose ends it.</summary>
public sealed class Turn : IDisposable
{
    private readonly List<gpb_object> held = [];
    private Action? end;
    private uint releaseFlags;

    private Turn() { }

    /// <summary>The ring's slot; GPB_NO_SLOT if there is nothing to draw, or no ring.</summary>
    public uint Slot { get; private set; } = GPB_NO_SLOT;

    /// <summary>The frame of graphics' turn on a ring, else null.</summary>
    public gpb_frame? Frame { get; private set; }

    /// <summary>gpb_acquire on the legacy default stream, and later gpb_release.</summary>
    public static Turn Compute(params gpb_object[] objects) => Compute(0, objects);

    /// <summary>gpb_acquire, and later gpb_release.</summary>
    public static Turn Compute(IntPtr stream, params gpb_object[] objects) => Begin(turn =>
    {
        gpb_object[] own = turn.HoldAll(objects);
        gpb_acquire(own, stream);
        return () => gpb_release(own);
    });

    /// <summary>gpb_begin, and later gpb_end.</summary>
    public static Turn Graphics(gpb_graphics graphics, params gpb_object[] objects) => Begin(turn =>
    {
        gpb_graphics side = turn.Hold(graphics);
        gpb_object[] own = turn.HoldAll(objects);
        gpb_begin(side, own);
        return () => gpb_end(side, own);
    });

    /// <summary>gpb_ring_acquire, and later gpb_ring_release.</summary>
    public static Turn RingCompute(gpb_ring ring, ulong timeoutNs = GPB_FOREVER, IntPtr stream = default) =>
        Begin(turn =>
        {
            gpb_ring own = turn.Hold(ring);
            turn.Slot = gpb_ring_acquire(own, timeoutNs, stream);
            return () => gpb_ring_release(own, turn.releaseFlags);
        });

    /// <summary>gpb_ring_begin, and later gpb_ring_end if there was a frame.</summary>
    public static Turn RingGraphics(gpb_ring ring, ulong timeoutNs = 0, uint flags = 0) => Begin(turn =>
    {
        gpb_ring own = turn.Hold(ring);
        turn.Frame = gpb_ring_begin(own, flags, timeoutNs);
        turn.Slot = turn.Frame.slot;
        return () => { if (turn.Slot != GPB_NO_SLOT) gpb_ring_end(own); };
    });

    /// <summary>Makes a turn from RingCompute end without publishing a frame.</summary>
    public void Discard() => releaseFlags = GPB_RING_DISCARD;

    /// <summary>Ends the turn. It may be repeated. It throws if the library refuses; if that is
    /// for want of the GL context, the turn stays open for another try.</summary>
    public void Dispose()
    {
        Action? ending = Interlocked.Exchange(ref end, null);
        if (ending == null) return;
        try
        {
            ending();
        }
        catch (GpubatonException error) when (error.Status == GPB_ERROR_CONTEXT)
        {
            end = ending;
            throw;
        }
        finally
        {
            if (end == null) Drop();
        }
    }

    private static Turn Begin(Func<Turn, Action> begin)
    {
        var turn = new Turn();
        try
        {
            turn.end = begin(turn);
            return turn;
        }
        catch
        {
            turn.Drop();
            throw;
        }
    }

    private T Hold<T>(T handle) where T : gpb_object
    {
        ArgumentNullException.ThrowIfNull(handle);
        T own = gpb_retain(handle);
        held.Add(own);
        return own;
    }

    private gpb_object[] HoldAll(gpb_object[] objects) => Array.ConvertAll(objects, Hold);

    private void Drop() => held.ForEach(handle => handle.Dispose());
}
