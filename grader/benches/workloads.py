"""The programs and tests that the benchmark judges."""

import random

from bench import Bench

SUM = {
    "c": '#include <stdio.h>\nint main() { long a, b; scanf("%ld %ld", &a, &b); printf("%ld\\n", a + b); }\n',
    "cpp": "#include <iostream>\nint main() { long a, b; std::cin >> a >> b; std::cout << a + b << '\\n'; }\n",
    "py": "print(sum(map(int, input().split())))\n",
    "java": "public class sum { public static void main(String[] args) {\n"
    "  var in = new java.util.Scanner(System.in); System.out.println(in.nextLong() + in.nextLong()); } }\n",
    "rs": "fn main() { let text = std::io::read_to_string(std::io::stdin()).unwrap();\n"
    '  println!("{}", text.split_whitespace().map(|word| word.parse::<i64>().unwrap()).sum::<i64>()); }\n',
    "js": "const [a, b] = require('fs').readFileSync(0, 'utf8').split(' ').map(Number);\nconsole.log(a + b);\n",
    "go": 'package main\nimport "fmt"\nfunc main() { var a, b int; fmt.Scan(&a, &b); fmt.Println(a + b) }\n',
    "cs": "using System; class Sum { static void Main() { var words = Console.ReadLine().Split();\n"
    "  Console.WriteLine(long.Parse(words[0]) + long.Parse(words[1])); } }\n",
    "kt": 'fun main() = println(readln().split(" ").sumOf { it.toLong() })\n',
    "pas": "var a, b: int64;\nbegin read(a, b); writeln(a + b) end.\n",
}

COPY = """#include <cstdio>
char block[1 << 16];
int main() { while (size_t size = fread(block, 1, sizeof block, stdin)) fwrite(block, 1, size, stdout); }
"""

GENERATOR = '#include <stdio.h>\nint main(int count, char **args) { printf("%s %s\\n", args[1], args[2]); }\n'
VALIDATOR = '#include <stdio.h>\nint main() { long a, b; return scanf("%ld %ld", &a, &b) != 2; }\n'
INTERACTOR = """#include <stdio.h>
int main(int count, char **args) {
    long a, b, reply;
    fscanf(fopen(args[1], "r"), "%ld %ld", &a, &b);
    printf("%ld %ld\\n", a, b);
    fflush(stdout);
    return scanf("%ld", &reply) != 1 || reply != a + b;
}
"""

DISTINCT = """#include <bits/stdc++.h>
using namespace std;
int main() {
    int n;
    cin >> n;
    vector<long long> values(n);
    for (auto &value : values) cin >> value;
    sort(values.begin(), values.end());
    map<long long, int> seen;
    for (auto value : values) seen[value + OFFSET]++;
    FAULT
    cout << seen.size() << endl;
}
"""
FAULTS = [""] * 16 + ["seen[-1];", "seen.clear();", "abort();", "for (volatile int i = 0;;) i = 0;"]


def sum_tests(bench: Bench, folder: str, count: int, answer: str = "out") -> None:
    for test in range(count):
        bench.write(f"{folder}/{test}.in", f"{test} {test * 7}\n")
        bench.write(f"{folder}/{test}.{answer}", f"{test * 8}\n")


def student(number: int, fault: str = "") -> str:
    return DISTINCT.replace("OFFSET", str(number)).replace("FAULT", fault)


def usual_class(bench: Bench) -> None:
    """20 C++ sources, of which two are wrong, one crashes and one never ends, and 20 tests."""
    chance = random.Random(1)
    for number, fault in enumerate(chance.sample(FAULTS, len(FAULTS))):
        bench.write(f"class/s{number}.cpp", student(number, fault))
    for test in range(20):
        values = [chance.randrange(1000) for _ in range(100 * (test + 1))]
        bench.write(f"tests/{test}.in", f"{len(values)}\n{' '.join(map(str, values))}\n")
        bench.write(f"tests/{test}.out", f"{len(set(values))}\n")


def exercise(bench: Bench, name: str, kind: str, students: int, tests: int) -> tuple[str, str]:
    """A problem and a class, both of this name. Returns the plain commands for test $n and for all of the tests."""
    problem, numbers = f"problems/{name}", range(1, tests + 1)
    program = "def double(x):\n    return 2 * x\n"
    if kind == "prompts":
        program += 'print(double(int(input("x: "))))\ninput("Press Enter")\n'
        bench.write(f"{problem}/problem.toml", "prompts = true")
        for n in numbers:
            bench.write(f"testdata/{name}/{n}.in", f"{n}\n")
            bench.write(f"testdata/{name}/{n}.ans", f"{2 * n}\n")
        commands = f"yes $n | python3 -B {name}.py", ""
    elif kind == "calls":
        calls = [f">>> from {name} import double\n", *(f">>> double({n})\n{2 * n}\n" for n in numbers)]
        bench.write(f"{problem}/problem.toml", "calls = 'calls.txt'")
        bench.write(f"{problem}/calls.txt", "".join(calls))
        bench.write(f"{problem}/one.txt", "".join(calls[:2]))
        doctest = f"python3 -B -m doctest ../../{problem}"
        commands = f"{doctest}/one.txt", f"{doctest}/calls.txt"
    else:
        methods = "".join(f"    def test_{n}(self): self.assertEqual(double({n}), {2 * n})\n" for n in numbers)
        header = f"import unittest\nfrom {name} import double\nclass T(unittest.TestCase):\n"
        bench.write(f"{problem}/problem.toml", "unit_tests = 'tests.py'")
        bench.write(f"{problem}/tests.py", header + methods)
        unittest = f"PYTHONPATH=../../{problem} python3 -B -m unittest tests"
        commands = f"{unittest}.T.test_$n", unittest
    for number in range(students):
        bench.write(f"{name}/s{number}/{name}.py", f"# s{number}\n{program}")
    return commands


def numbers(megabytes: int, form: str, seed: int, shift: float = 0) -> str:
    """Lines of random numbers. Texts of one seed have equally many, whatever their form."""
    chance = random.Random(seed)
    values = [chance.uniform(1e8, 9e8) if form.startswith("%d") else chance.uniform(1, 9) for _ in range(100_000)]
    return "".join(form % (value + shift) for value in values) * megabytes
