// Tests the reading and writing of JSON.

using System;
using static Phalanx.Tests.Harness;

namespace Phalanx.Tests
{
    static class JsonTests
    {
        public static void EverySortOfValueIsRead()
        {
            const string text =
                @"{""a"":[true,null,-1.5e2,{},[]],""id"":18446744073709551614,""s"":""\""\\\n\u0001,ü}""}";
            JsonValue json = JsonReader.Read(text);
            True(json["a"][0].AsBool() && json["a"][1].IsNull && json["missing"].IsNull, "the words are read");
            Equal(-150.0, json["a"][2].AsDouble());
            Equal(0, json["a"][3].Members.Count + json["a"][4].Items.Count);
            Equal(ulong.MaxValue - 1, json["id"].AsId());
            Equal("\"\\\n\u0001,ü}", json["s"].AsString());
            Equal(text, json.ToString());
        }

        public static void ReadingAValueAsAnotherSortSaysWhatItIs()
        {
            JsonValue json = JsonReader.Read("[1.5,null]");
            Equal("1.5 is not a whole number.", Throws<InvalidCastException>(() => json[0].AsLong()).Message);
            Equal("null is not a string.", Throws<InvalidCastException>(() => json[1].AsString()).Message);
        }

        public static void EverySortOfValueIsWritten()
        {
            JsonValue read = JsonReader.Read("{}");
            object[] values = { null, false, 1.5f, -2.25, ulong.MaxValue, "\"\n", Origin.Save, read };
            const string wanted = @"{""a"":[null,false,1.5,-2.25,18446744073709551615,""\u0022\u000a"",""Save"",{}]}";
            Equal(wanted, JsonWriter.Write(new Fields { ["a"] = values }));
            Throws<ArgumentException>(() => JsonWriter.Write(new Area()));
        }
    }
}
