// The library's errors.

using System;

namespace Phalanx
{
    /// <summary>The sort of a <see cref="PhalanxException"/>.</summary>
    public enum ErrorCode
    {
        /// <summary>The call has succeeded. No exception has this code.</summary>
        Ok = 0,
        /// <summary>The match has been closed.</summary>
        Handle = 1,
        /// <summary>A pointer is null or misaligned.</summary>
        Pointer = 2,
        /// <summary>A buffer is too small.</summary>
        TooSmall = 3,
        /// <summary>An argument is malformed, or names what there is not.</summary>
        Argument = 4,
        /// <summary>A game, a scenario, a save or a replay can't be read or played.</summary>
        Content = 5,
        /// <summary>The server can't be reached, or has turned the client away.</summary>
        Connection = 6,
        /// <summary>A script has failed, or the game's rules have panicked.</summary>
        Rules = 7,
        /// <summary>The call doesn't fit this match, or this moment of it.</summary>
        NotNow = 8,
        /// <summary>The system gives no thread.</summary>
        System = 9,
        /// <summary>The native library is not compatible with this package.</summary>
        Version = 10,
        /// <summary>The native library has a bug. The match can only be disposed of.</summary>
        Panic = 11,
    }

    /// <summary>A call into the native library has failed.</summary>
    public sealed class PhalanxException : Exception
    {
        PhalanxException(ErrorCode code, string message) : base(message)
        {
            Code = code;
        }

        /// <summary>The sort of the error.</summary>
        public ErrorCode Code { get; }

        /// <summary>The message is kept for each thread, so this must be the thread that made the call.</summary>
        internal static void ThrowIfFailed(ErrorCode code)
        {
            if (code != ErrorCode.Ok)
            {
                throw new PhalanxException(code, Utf8.Decode(Native.phalanx_error_message()));
            }
        }
    }
}
