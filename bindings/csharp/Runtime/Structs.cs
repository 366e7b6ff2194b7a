// The structs of phalanx.h, with its layouts.

using System;
using System.Runtime.InteropServices;

namespace Phalanx
{
    /// <summary>What a unit is, or is doing.</summary>
    [Flags]
    public enum PoseFlags : uint
    {
        /// <summary>The unit has none of the flags.</summary>
        None = 0,
        /// <summary>The unit is on its way to a goal.</summary>
        Marching = 1,
        /// <summary>The unit is a projectile.</summary>
        Shot = 2,
        /// <summary>Others pass through the unit.</summary>
        Sensor = 4,
        /// <summary>The unit is a building as the team last saw it, and may be gone.</summary>
        Remembered = 8,
    }

    /// <summary>One unit in one frame.</summary>
    [StructLayout(LayoutKind.Sequential)]
    public struct UnitPose
    {
        /// <summary>The id of no unit.</summary>
        public const ulong NoId = ulong.MaxValue;
        /// <summary>The owner of a neutral unit.</summary>
        public const ushort NoPlayer = ushort.MaxValue;

        /// <summary>The unit's id, for the whole match. A remembered building has <see cref="NoId"/>.</summary>
        public ulong Id;
        /// <summary>The position to the right, in world units.</summary>
        public float X;
        /// <summary>The position downward, in world units.</summary>
        public float Y;
        /// <summary>Where the unit looks, in radians from X toward Y.</summary>
        public float Facing;
        /// <summary>The radius of the unit's disc, in world units.</summary>
        public float Radius;
        /// <summary>An index into the scene's kinds.</summary>
        public ushort Kind;
        /// <summary>The unit's owner, or <see cref="NoPlayer"/>.</summary>
        public ushort Player;
        /// <summary>What the unit is, or is doing.</summary>
        public PoseFlags Flags;
    }

    /// <summary>A rectangle in world units, by any two opposite corners.</summary>
    [StructLayout(LayoutKind.Sequential)]
    public struct Area
    {
        /// <summary>The first corner's X.</summary>
        public float FromX;
        /// <summary>The first corner's Y.</summary>
        public float FromY;
        /// <summary>The opposite corner's X.</summary>
        public float ToX;
        /// <summary>The opposite corner's Y.</summary>
        public float ToY;

        /// <summary>The rectangle between two corners.</summary>
        public Area(float fromX, float fromY, float toX, float toY)
        {
            FromX = fromX;
            FromY = fromY;
            ToX = toX;
            ToY = toY;
        }
    }

    /// <summary>The extent of the map.</summary>
    [StructLayout(LayoutKind.Sequential)]
    public struct MapSize
    {
        /// <summary>The tiles in a row.</summary>
        public uint Columns;
        /// <summary>The rows of tiles.</summary>
        public uint Rows;
        /// <summary>The side of a tile, in world units.</summary>
        public float TileSize;

        /// <summary>The whole map, in world units.</summary>
        public Area Area => new Area(0, 0, Columns * TileSize, Rows * TileSize);
    }
}
