// Reads the JSON that the library writes, which is well formed and has no space between its tokens.

using System;
using System.Collections.Generic;
using System.Globalization;
using System.Text;

namespace Phalanx
{
    internal sealed class JsonReader
    {
        readonly char[] json;
        int next;

        JsonReader(string json)
        {
            this.json = json.ToCharArray();
        }

        public static JsonValue Read(string json) => new JsonReader(json).ReadValue();

        JsonValue ReadValue()
        {
            int start = next;
            object content = ReadContent();
            return new JsonValue(content, new ArraySegment<char>(json, start, next - start));
        }

        object ReadContent()
        {
            switch (json[next])
            {
                case '{':
                    return ReadObject();
                case '[':
                    return ReadArray();
                case '"':
                    return ReadString();
                default:
                    return ReadWord();
            }
        }

        Dictionary<string, JsonValue> ReadObject()
        {
            var members = new Dictionary<string, JsonValue>();
            Skip('{');
            while (!Skip('}'))
            {
                string key = ReadString();
                Skip(':');
                members[key] = ReadValue();
                Skip(',');
            }
            return members;
        }

        List<JsonValue> ReadArray()
        {
            var items = new List<JsonValue>();
            Skip('[');
            while (!Skip(']'))
            {
                items.Add(ReadValue());
                Skip(',');
            }
            return items;
        }

        string ReadString()
        {
            var text = new StringBuilder();
            Skip('"');
            while (!Skip('"'))
            {
                text.Append(Skip('\\') ? ReadEscape() : json[next++]);
            }
            return text.ToString();
        }

        char ReadEscape()
        {
            if (Skip('u'))
            {
                next += 4;
                return (char)Convert.ToUInt16(new string(json, next - 4, 4), 16);
            }
            char letter = json[next++];
            int control = "bfnrt".IndexOf(letter);
            return control < 0 ? letter : "\b\f\n\r\t"[control];
        }

        object ReadWord()
        {
            int start = next;
            while (next < json.Length && ",]}".IndexOf(json[next]) < 0)
            {
                next++;
            }
            string word = new string(json, start, next - start);
            switch (word)
            {
                case "null":
                    return null;
                case "true":
                    return true;
                case "false":
                    return false;
                default:
                    return double.Parse(word, NumberStyles.Float, CultureInfo.InvariantCulture);
            }
        }

        bool Skip(char character)
        {
            bool isNext = json[next] == character;
            if (isNext)
            {
                next++;
            }
            return isNext;
        }
    }
}
