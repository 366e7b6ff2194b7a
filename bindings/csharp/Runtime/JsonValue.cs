// The library's JSON as a tree. Unity's own reader needs a class for each shape, which a game's state lacks.

using System;
using System.Collections.Generic;
using System.Globalization;

namespace Phalanx
{
    /// <summary>
    /// An event, a status, a scene or a piece of state. Reading it as what it is not throws an
    /// <see cref="InvalidCastException"/>.
    /// </summary>
    public sealed class JsonValue
    {
        internal static readonly JsonValue Null = new JsonValue(null, new ArraySegment<char>("null".ToCharArray()));

        /// <summary>Null, a bool, a double, a string, a list or a dictionary.</summary>
        readonly object content;
        /// <summary>
        /// The JSON that it was read from. A double can't hold every id, so whole numbers come from here.
        /// </summary>
        readonly ArraySegment<char> source;

        internal JsonValue(object content, ArraySegment<char> source)
        {
            this.content = content;
            this.source = source;
        }

        /// <summary>Whether the value is null, or is a member that its object lacks.</summary>
        public bool IsNull => content == null;

        /// <summary>The elements of an array.</summary>
        public IReadOnlyList<JsonValue> Items => As<List<JsonValue>>("an array");

        /// <summary>The members of an object.</summary>
        public IReadOnlyDictionary<string, JsonValue> Members => As<Dictionary<string, JsonValue>>("an object");

        /// <summary>An element of an array.</summary>
        public JsonValue this[int index] => Items[index];

        /// <summary>A member of an object. One that it lacks <see cref="IsNull"/>.</summary>
        public JsonValue this[string key] => Members.TryGetValue(key, out JsonValue member) ? member : Null;

        /// <summary>The value of a bool.</summary>
        public bool AsBool() => As<bool>("a bool");

        /// <summary>The text of a string.</summary>
        public string AsString() => As<string>("a string");

        /// <summary>The value of any number.</summary>
        public double AsDouble() => As<double>("a number");

        /// <summary>The exact value of a whole number.</summary>
        public long AsLong()
        {
            bool fits = long.TryParse(ToString(), NumberStyles.Integer, CultureInfo.InvariantCulture, out long number);
            return fits ? number : throw IsNot("a whole number");
        }

        /// <summary>The exact value of a unit's id.</summary>
        public ulong AsId()
        {
            bool fits = ulong.TryParse(ToString(), NumberStyles.None, CultureInfo.InvariantCulture, out ulong id);
            return fits ? id : throw IsNot("an id");
        }

        /// <summary>The value as JSON, for a log or for another reader.</summary>
        public override string ToString() => new string(source.Array, source.Offset, source.Count);

        T As<T>(string wanted) => content is T ? (T)content : throw IsNot(wanted);

        InvalidCastException IsNot(string wanted) => new InvalidCastException($"{this} is not {wanted}.");
    }
}
