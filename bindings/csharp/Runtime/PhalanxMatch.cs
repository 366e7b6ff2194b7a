// A match: opening, polling, and what it can be told. PhalanxMatch.Reading.cs has what a frame reads of it.

using System;
using System.Collections.Generic;
using System.Linq;

namespace Phalanx
{
    /// <summary>
    /// A local match, one on a server, or a replay. It advances only while it is polled, and what it is told is
    /// carried out by the next poll. Any thread may use it. A call that the library refuses throws a
    /// <see cref="PhalanxException"/>.
    /// </summary>
    public sealed partial class PhalanxMatch : IDisposable
    {
        const ulong NanosecondsPerTimeSpanTick = 100;

        readonly ulong handle;

        PhalanxMatch(Origin origin, byte[] source, MatchOptions options)
        {
            byte[] json = Utf8.Encode(options?.ToJson() ?? "{}", nameof(options));
            Check(Native.phalanx_check_version(Native.Version));
            Check(Native.phalanx_open(origin, source, json, out handle));
        }

        /// <summary>Closes a match that was never disposed of, so that its threads end.</summary>
        ~PhalanxMatch()
        {
            // Without a handle, the library itself may be missing.
            if (handle != 0)
            {
                Native.phalanx_close(handle);
            }
        }

        /// <summary>The version of the native library's interface.</summary>
        public static Version LibraryVersion
        {
            get
            {
                uint version = Native.phalanx_version();
                return new Version((int)(version >> 16), (int)(version & 0xFFFF));
            }
        }

        /// <summary>Starts a local match of a built-in scenario, or of a scenario's file.</summary>
        public static PhalanxMatch Start(string scenario, MatchOptions options = null)
        {
            return new PhalanxMatch(Origin.Scenario, Utf8.Encode(scenario, nameof(scenario)), options);
        }

        /// <summary>Plays on from a save, or from the end of a replay.</summary>
        public static PhalanxMatch Load(string path, MatchOptions options = null)
        {
            return new PhalanxMatch(Origin.Save, Utf8.Encode(path, nameof(path)), options);
        }

        /// <summary>
        /// Joins a match by its invite or its link. It returns at once, and a poll throws if joining fails.
        /// </summary>
        public static PhalanxMatch Join(string invite, MatchOptions options = null)
        {
            return new PhalanxMatch(Origin.Server, Utf8.Encode(invite, nameof(invite)), options);
        }

        /// <summary>Plays a replay.</summary>
        public static PhalanxMatch Watch(string path, MatchOptions options = null)
        {
            return new PhalanxMatch(Origin.Replay, Utf8.Encode(path, nameof(path)), options);
        }

        /// <summary>
        /// Closes the match. It waits for a save that is being written, and up to two seconds for a server to learn
        /// that the player has left.
        /// </summary>
        public void Dispose()
        {
            // A handle is never given out again, so closing it twice does no harm.
            Native.phalanx_close(handle);
            GC.SuppressFinalize(this);
        }

        /// <summary>Moves to the present frame. It throws once if the match can't go on.</summary>
        public void Poll() => Check(Native.phalanx_poll(handle));

        /// <summary>
        /// Polls as if it were this time, for tests and tools. The time must not go back. A match is polled always
        /// with a time, or never.
        /// </summary>
        public void Poll(TimeSpan time)
        {
            Check(Native.phalanx_poll_at(handle, checked((ulong)time.Ticks * NanosecondsPerTimeSpanTick)));
        }

        /// <summary>
        /// Gives an order by its name. Returns its number, with which an <c>order_applied</c> or an
        /// <c>order_refused</c> event follows.
        /// </summary>
        public uint Order(string name, IEnumerable<ulong> units, Fields fields = null)
        {
            byte[] order = Utf8.Encode(name, nameof(name));
            ulong[] ids = units?.ToArray() ?? throw new ArgumentNullException(nameof(units));
            byte[] json = Utf8.Encode(JsonWriter.Write(fields ?? new Fields()), nameof(fields));
            Check(Native.phalanx_order(handle, order, ids, (UIntPtr)ids.Length, json, out uint number));
            return number;
        }

        /// <summary>In a lobby, says whether the player is ready.</summary>
        public void SetReady(bool isReady) => Check(Native.phalanx_set_ready(handle, Convert.ToByte(isReady)));

        /// <summary>In a lobby, asks to join a team.</summary>
        public void SetTeam(ushort team) => Check(Native.phalanx_set_team(handle, team));

        /// <summary>In a lobby, changes the player's name.</summary>
        public void SetName(string name) => Check(Native.phalanx_set_name(handle, Utf8.Encode(name, nameof(name))));

        /// <summary>Says a line to everyone, or to the player's team.</summary>
        public void Chat(string line, bool toTeam = false)
        {
            Check(Native.phalanx_chat(handle, Utf8.Encode(line, nameof(line)), Convert.ToByte(toTeam)));
        }

        /// <summary>Pauses a match or a replay.</summary>
        public void Pause() => Check(Native.phalanx_pause(handle));

        /// <summary>Ends the player's own pause.</summary>
        public void Resume() => Check(Native.phalanx_resume(handle));

        /// <summary>Gives up. The player may stay and watch.</summary>
        public void Resign() => Check(Native.phalanx_resign(handle));

        /// <summary>Sets how fast a local match or a replay plays, from 0 to 1000, with 1 as real time.</summary>
        public void SetSpeed(double speed) => Check(Native.phalanx_set_speed(handle, speed));

        /// <summary>
        /// Saves a local match while it goes on. A <c>saved</c> or a <c>save_failed</c> event follows.
        /// </summary>
        public void Save(string path) => Check(Native.phalanx_save(handle, Utf8.Encode(path, nameof(path))));

        /// <summary>Moves a replay to a tick, or to the nearest that it has. A <c>loaded</c> event follows.</summary>
        public void Seek(uint tick) => Check(Native.phalanx_seek(handle, tick));

        void Check(ErrorCode code)
        {
            // The finalizer must not close the match during the call that gave this code.
            GC.KeepAlive(this);
            if (code == ErrorCode.Handle)
            {
                throw new ObjectDisposedException(nameof(PhalanxMatch));
            }
            PhalanxException.ThrowIfFailed(code);
        }
    }
}
