// Writes the JSON of options and orders, the same in every culture.

using System;
using System.Collections;
using System.Collections.Generic;
using System.Globalization;
using System.Linq;
using System.Text;

namespace Phalanx
{
    /// <summary>
    /// The fields of an order, by name. A value is null, a bool, a number, a string, an enum that stands for
    /// its name, or a list or a dictionary of such values. A point is a list of two numbers.
    /// </summary>
    public sealed class Fields : Dictionary<string, object>
    {
    }

    internal static class JsonWriter
    {
        public static string Write(object value)
        {
            if (value == null)
            {
                return "null";
            }
            if (value is bool)
            {
                return (bool)value ? "true" : "false";
            }
            if (value is string || value is Enum)
            {
                return Quote(value.ToString());
            }
            if (value is JsonValue)
            {
                return value.ToString();
            }
            if (value is IDictionary members)
            {
                return "{" + string.Join(",", members.Keys.Cast<object>().Select(key => Member(key, members))) + "}";
            }
            if (value is IEnumerable items)
            {
                return "[" + string.Join(",", items.Cast<object>().Select(Write)) + "]";
            }
            return Number(value);
        }

        static string Member(object key, IDictionary members)
        {
            return Quote(Convert.ToString(key, CultureInfo.InvariantCulture)) + ":" + Write(members[key]);
        }

        static string Number(object value)
        {
            TypeCode type = Type.GetTypeCode(value.GetType());
            if (type < TypeCode.SByte || type > TypeCode.Decimal)
            {
                throw new ArgumentException($"A {value.GetType()} can't be written as JSON.");
            }
            string format = type == TypeCode.Single || type == TypeCode.Double ? "R" : null;
            return ((IFormattable)value).ToString(format, CultureInfo.InvariantCulture);
        }

        static string Quote(string text)
        {
            var quoted = new StringBuilder("\"");
            foreach (char character in text)
            {
                if (character < ' ' || character == '"' || character == '\\')
                {
                    quoted.Append("\\u").Append(((int)character).ToString("x4"));
                }
                else
                {
                    quoted.Append(character);
                }
            }
            return quoted.Append('"').ToString();
        }
    }
}
