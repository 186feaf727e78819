using System;
using System.Globalization;
using System.IO;
using System.Linq;
using System.Numerics;
using System.Threading;

class Exercise {
    static int Dive(int depth) {
        return depth == 0 ? 0 : Dive(depth - 1) + 1;
    }

    static void Main() {
        var words = Console.ReadLine().Split();
        string mode = words[0];
        int mib = int.Parse(words[1]);
        if (mode == "crash") throw new InvalidOperationException();
        if (mode == "library") {
            var thread = new Thread(() => Dive(100000), 1 << 26);
            thread.Start();
            thread.Join();
            Thread.CurrentThread.CurrentCulture = new CultureInfo("en-US");
            File.WriteAllText(Path.GetTempFileName(), $"{Guid.NewGuid()} {DateTime.Now} {BigInteger.Pow(2, 99)} {Dive(500000)}");
            Enumerable.Range(0, 1000).AsParallel().Sum();
        }
        if (mode == "array") {
            var array = new int[mib << 18];
            for (int i = 0; i < array.Length; i++) array[i] = 1;
        }
        if (mode == "objects") {
            var live = new byte[mib << 10][];
            for (int i = 0; i < 3 * live.Length; i++) live[i % live.Length] = new byte[1000];
        }
        Console.WriteLine("ok");
    }
}
