// What a frame reads of a match: events, poses, what is under the pointer, the ground, the fog and state.

using System;

namespace Phalanx
{
    public sealed partial class PhalanxMatch
    {
        /// <summary>A function whose answer has a length that the caller can't know beforehand.</summary>
        delegate ErrorCode Question<T>(ulong handle, T[] buffer, UIntPtr capacity, out UIntPtr count);

        // Making a delegate allocates, and these two are needed in every frame.
        static readonly Question<byte> NextEvent = Native.phalanx_next_event;
        static readonly Question<UnitPose> Poses = Native.phalanx_poses;

        [ThreadStatic]
        static byte[] textBuffer;

        /// <summary>Whether the match has ended, or a poll has failed.</summary>
        public bool IsOver
        {
            get
            {
                Check(Native.phalanx_is_over(handle, out byte isOver));
                return isOver != 0;
            }
        }

        /// <summary>The later of the two ticks that the frame is between, or null until the world has loaded.</summary>
        public uint? Tick => IsLoaded(Native.phalanx_tick(handle, out uint tick)) ? tick : (uint?)null;

        /// <summary>The hash of the world at that tick, or null until the world has loaded.</summary>
        public ulong? Hash => IsLoaded(Native.phalanx_hash(handle, out ulong hash)) ? hash : (ulong?)null;

        /// <summary>The player's seat, or null if it watches or has not been let in yet.</summary>
        public ushort? Player
        {
            get
            {
                Check(Native.phalanx_player(handle, out ushort player));
                return player == UnitPose.NoPlayer ? (ushort?)null : player;
            }
        }

        /// <summary>
        /// Takes the oldest event, which is an object with a <c>type</c>. They pile up until they are taken.
        /// </summary>
        public bool TryNextEvent(out JsonValue happened)
        {
            happened = AskJson(NextEvent);
            return happened != null;
        }

        /// <summary>
        /// Fills an array with the units that the player sees or remembers in this frame, and returns their count.
        /// It allocates only to replace an array that is null or too small.
        /// </summary>
        public int GetPoses(ref UnitPose[] poses) => Ask(Poses, ref poses);

        /// <summary>Gives one unit's pose, unless the unit is dead or unseen.</summary>
        public bool TryGetPose(ulong id, out UnitPose pose)
        {
            Check(Native.phalanx_pose(handle, id, out pose));
            return pose.Id != UnitPose.NoId;
        }

        /// <summary>
        /// The unit that is drawn at a point, or else the nearest one within the slack, in world units.
        /// </summary>
        public ulong? PickPoint(float x, float y, float slack = 0)
        {
            Check(Native.phalanx_pick_point(handle, x, y, slack, out ulong id));
            return id == UnitPose.NoId ? (ulong?)null : id;
        }

        /// <summary>The units that are drawn in an area, wholly or partly: all, or those of one owner.</summary>
        public ulong[] PickBox(Area area, ushort? owner = null)
        {
            int whose = owner.HasValue ? owner.Value : Native.AnyOwner;
            return AskArray((ulong match, ulong[] ids, UIntPtr capacity, out UIntPtr count) =>
                Native.phalanx_pick_box(match, area, whose, ids, capacity, out count));
        }

        /// <summary>The extent of the map.</summary>
        public MapSize GetMapSize()
        {
            Check(Native.phalanx_map_size(handle, out MapSize size));
            return size;
        }

        /// <summary>Each tile's index into the scene's terrains, row by row, as the player knows it.</summary>
        public byte[] GetTerrain() => AskArray<byte>(Native.phalanx_terrain);

        /// <summary>
        /// Cuts an area into the cells, in rows from its first corner. It sets those to 255 whose centre the
        /// player's team sees now, and the others to 0.
        /// </summary>
        public void GetFog(Area area, int columns, byte[] cells)
        {
            if (cells == null)
            {
                throw new ArgumentNullException(nameof(cells));
            }
            if (columns <= 0)
            {
                throw new ArgumentOutOfRangeException(nameof(columns));
            }
            Check(Native.phalanx_fog(handle, area, (UIntPtr)columns, cells, (UIntPtr)cells.Length));
        }

        /// <summary>The phase, the seats as a lobby shows them, the end and any outage.</summary>
        public JsonValue GetStatus() => AskJson(Native.phalanx_status);

        /// <summary>
        /// The map's size, the terrains, the kinds, the orders, the bots and the game's presentation.
        /// </summary>
        public JsonValue GetScene() => AskJson(Native.phalanx_scene);

        /// <summary>What the game shows the player alone, such as its funds.</summary>
        public JsonValue GetPlayerStatus() => AskJson(Native.phalanx_player_status);

        /// <summary>An entity's component, which <see cref="JsonValue.IsNull"/> if it has none.</summary>
        public JsonValue GetComponent(ulong id, string name)
        {
            byte[] component = Utf8.Encode(name, nameof(name));
            return AskJson((ulong match, byte[] json, UIntPtr capacity, out UIntPtr count) =>
                Native.phalanx_component(match, id, component, json, capacity, out count));
        }

        /// <summary>
        /// Gives one number of a component for each of the first <paramref name="count"/> ids, or NaN where an
        /// entity lacks the component. The field is "" if the component is a number itself.
        /// </summary>
        public void GetNumbers(string name, string field, ulong[] ids, int count, double[] numbers)
        {
            if (ids == null || numbers == null)
            {
                throw new ArgumentNullException(ids == null ? nameof(ids) : nameof(numbers));
            }
            if (count < 0 || count > ids.Length || count > numbers.Length)
            {
                throw new ArgumentOutOfRangeException(nameof(count));
            }
            byte[] component = Utf8.Encode(name, nameof(name));
            byte[] member = Utf8.Encode(field, nameof(field));
            Check(Native.phalanx_numbers(handle, component, member, ids, (UIntPtr)count, numbers));
        }

        /// <summary>One of the world's resources.</summary>
        public JsonValue GetResource(string name)
        {
            byte[] resource = Utf8.Encode(name, nameof(name));
            return AskJson((ulong match, byte[] json, UIntPtr capacity, out UIntPtr count) =>
                Native.phalanx_resource(match, resource, json, capacity, out count));
        }

        bool IsLoaded(ErrorCode code)
        {
            if (code == ErrorCode.NotNow)
            {
                return false;
            }
            Check(code);
            return true;
        }

        /// <summary>
        /// Asks until the answer fits, since another thread's poll may make it longer. Returns its count.
        /// </summary>
        int Ask<T>(Question<T> question, ref T[] buffer)
        {
            T[] array = buffer ?? Array.Empty<T>();
            ErrorCode code;
            UIntPtr count;
            while ((code = question(handle, array, (UIntPtr)array.Length, out count)) == ErrorCode.TooSmall)
            {
                // A growing army is not to need a new array for each unit.
                array = new T[Math.Max(checked((int)count), 2 * array.Length)];
            }
            Check(code);
            buffer = array;
            return (int)count;
        }

        T[] AskArray<T>(Question<T> question)
        {
            T[] answer = null;
            int count = Ask(question, ref answer);
            Array.Resize(ref answer, count);
            return answer;
        }

        /// <summary>Gives null if there is no answer.</summary>
        JsonValue AskJson(Question<byte> question)
        {
            int count = Ask(question, ref textBuffer);
            return count == 0 ? null : JsonReader.Read(Utf8.Decode(textBuffer, count - 1));
        }
    }
}
