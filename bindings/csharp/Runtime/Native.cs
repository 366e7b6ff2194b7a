// The functions of phalanx.h. Every argument is blittable, so no runtime converts anything.

using System;
using System.Runtime.InteropServices;

namespace Phalanx
{
    internal static class Native
    {
        /// <summary>The PHALANX_VERSION of the header that this file follows.</summary>
        public const uint Version = (1 << 16) | 0;

        public const int AnyOwner = -1;

#if UNITY_IOS && !UNITY_EDITOR
        const string Library = "__Internal";
#else
        const string Library = "phalanx_c";
#endif

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern uint phalanx_version();

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern ErrorCode phalanx_check_version(uint version);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern IntPtr phalanx_error_message();

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern ErrorCode phalanx_open(Origin origin, byte[] source, byte[] options, out ulong handle);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern ErrorCode phalanx_close(ulong handle);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern ErrorCode phalanx_poll(ulong handle);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern ErrorCode phalanx_poll_at(ulong handle, ulong nanoseconds);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern ErrorCode phalanx_next_event(
            ulong handle, [In, Out] byte[] buffer, UIntPtr capacity, out UIntPtr count);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern ErrorCode phalanx_is_over(ulong handle, out byte isOver);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern ErrorCode phalanx_order(
            ulong handle, byte[] name, ulong[] units, UIntPtr unitCount, byte[] fields, out uint number);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern ErrorCode phalanx_set_ready(ulong handle, byte isReady);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern ErrorCode phalanx_set_team(ulong handle, ushort team);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern ErrorCode phalanx_set_name(ulong handle, byte[] name);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern ErrorCode phalanx_chat(ulong handle, byte[] line, byte toTeam);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern ErrorCode phalanx_pause(ulong handle);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern ErrorCode phalanx_resume(ulong handle);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern ErrorCode phalanx_resign(ulong handle);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern ErrorCode phalanx_set_speed(ulong handle, double speed);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern ErrorCode phalanx_save(ulong handle, byte[] path);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern ErrorCode phalanx_seek(ulong handle, uint tick);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern ErrorCode phalanx_poses(
            ulong handle, [In, Out] UnitPose[] buffer, UIntPtr capacity, out UIntPtr count);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern ErrorCode phalanx_pose(ulong handle, ulong id, out UnitPose pose);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern ErrorCode phalanx_pick_point(ulong handle, float x, float y, float slack, out ulong id);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern ErrorCode phalanx_pick_box(
            ulong handle, Area area, int owner, [In, Out] ulong[] buffer, UIntPtr capacity, out UIntPtr count);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern ErrorCode phalanx_map_size(ulong handle, out MapSize size);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern ErrorCode phalanx_terrain(
            ulong handle, [In, Out] byte[] buffer, UIntPtr capacity, out UIntPtr count);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern ErrorCode phalanx_fog(
            ulong handle, Area area, UIntPtr columns, [In, Out] byte[] cells, UIntPtr cellCount);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern ErrorCode phalanx_tick(ulong handle, out uint tick);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern ErrorCode phalanx_hash(ulong handle, out ulong hash);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern ErrorCode phalanx_player(ulong handle, out ushort player);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern ErrorCode phalanx_status(
            ulong handle, [In, Out] byte[] buffer, UIntPtr capacity, out UIntPtr count);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern ErrorCode phalanx_scene(
            ulong handle, [In, Out] byte[] buffer, UIntPtr capacity, out UIntPtr count);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern ErrorCode phalanx_player_status(
            ulong handle, [In, Out] byte[] buffer, UIntPtr capacity, out UIntPtr count);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern ErrorCode phalanx_component(
            ulong handle, ulong id, byte[] name, [In, Out] byte[] buffer, UIntPtr capacity, out UIntPtr count);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern ErrorCode phalanx_numbers(
            ulong handle, byte[] name, byte[] field, ulong[] ids, UIntPtr idCount, [In, Out] double[] numbers);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern ErrorCode phalanx_resource(
            ulong handle, byte[] name, [In, Out] byte[] buffer, UIntPtr capacity, out UIntPtr count);
    }

    internal enum Origin : uint
    {
        Scenario = 1,
        Save = 2,
        Server = 3,
        Replay = 4,
    }
}
