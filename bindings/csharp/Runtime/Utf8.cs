// Text to and from the library. Runtimes differ in how they marshal a string, so none is left to them.

using System;
using System.Runtime.InteropServices;
using System.Text;

namespace Phalanx
{
    internal static class Utf8
    {
        static readonly UTF8Encoding Strict = new UTF8Encoding(false, throwOnInvalidBytes: true);

        /// <summary>The bytes of an argument, with the zero that ends them.</summary>
        public static byte[] Encode(string text, string argument)
        {
            if (text == null)
            {
                throw new ArgumentNullException(argument);
            }
            if (text.IndexOf('\0') >= 0)
            {
                throw new ArgumentException("A zero character would cut the text short.", argument);
            }
            return Strict.GetBytes(text + '\0');
        }

        public static string Decode(byte[] bytes, int length) => Strict.GetString(bytes, 0, length);

        /// <summary>Reads the library's own text, up to its zero.</summary>
        public static string Decode(IntPtr text)
        {
            int length = 0;
            while (Marshal.ReadByte(text, length) != 0)
            {
                length++;
            }
            var bytes = new byte[length];
            Marshal.Copy(text, bytes, 0, length);
            return Decode(bytes, length);
        }
    }
}
