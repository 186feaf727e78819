#!/usr/bin/env python3
"""Times the grader beside plain baselines, and beside oj and problemtools where they are installed.

It makes its own workloads, and prints the table of docs/speed.md. Name some parts to run only those.
"""

import argparse
import itertools
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

import workloads
from bench import JOBS, Bench, row
from contest import contest
from endurance import endurance
from serve import serve
from term import term
from workloads import SUM, numbers, sum_tests

HERE = Path(__file__).resolve().parent
GXX = "g++ -O2 -std=gnu++20"
PLAIN = {
    "c": ("gcc -O2 sum.c -o sum", "./sum"),
    "cpp": (f"{GXX} sum.cpp -o sum", "./sum"),
    "py": ("", "python3 sum.py"),
    "java": ("javac sum.java", "java sum"),
    "rs": ("rustc -O sum.rs", "./sum"),
    "js": ("", "node sum.js"),
    "go": ("go build -o sum sum.go", "./sum"),
    "cs": ("mcs -optimize sum.cs", "mono sum.exe"),
    "kt": ("kotlinc sum.kt -include-runtime -d sum.jar", "java -jar sum.jar"),
    "pas": ("fpc -O2 sum.pas", "./sum"),
}


def kattis_package(bench: Bench, tests: int) -> None:
    bench.write("sum/problem.yaml", "name: Sum\n")
    bench.write("sum/submissions/accepted/sum.cpp", SUM["cpp"])
    sum_tests(bench, "sum/data/secret", tests, "ans")


def tiny(bench: Bench) -> None:
    count = 5000
    sum_tests(bench, "tests", count)
    bench.write("sum.cpp", SUM["cpp"])
    bench.once(f"{GXX} -static sum.cpp -o program && gcc -O2 {HERE}/bare.c -o bare")
    command = "grader run program --problem tests"
    ours = bench.median(command, before=bench.forget) / count
    bare = bench.median(f"./bare {JOBS} {count} tests/1.in ./program") / count
    row("Each of 5,000 tiny tests", ours, "only starting the program", bare, "1.5")
    if shutil.which("oj"):
        row("The same", ours, "oj", bench.once(f"oj test -j {JOBS} -c ./program -d tests") / count, "0.5")
    bench.write("one/1.in", "1 2\n")
    bench.write("one/1.ans", "3\n")
    bench.once("grader run sum.cpp --problem one")
    start = bench.median("grader run sum.cpp --problem one", 21)
    row("Start-up: one cached test", start, "`true`", bench.median("true", 21), "10 ms")


def classes(bench: Bench) -> None:
    workloads.usual_class(bench)
    command = "grader grade class --problem tests"
    cold = bench.once(command)
    if "16 AC, 2 WA, 1 TLE, 1 RE" not in bench.log():
        raise RuntimeError(bench.log())
    plain = bench.once(f"ls class/*.cpp | xargs -P {JOBS} -I@ {GXX} @ -o @.bin && mkdir bin && mv class/*.bin bin")
    if shutil.which("oj"):
        tests = bench.once(f"for program in bin/*; do oj test -j {JOBS} -t 1 -c $program -d tests; done; true")
        row("A class of 20, empty cache", cold, "g++ on all cores, then oj", plain + tests, "0.47")
    else:
        row("A class of 20, empty cache", cold, "only compiling it", plain)
    row("That class again", bench.median(command, 11), "from an empty cache", cold, "30 ms")
    new = itertools.count(100)
    changed = bench.median(command, before=lambda: bench.write("class/s0.cpp", workloads.student(next(new))))
    row("That class, one source changed", changed, "one plain build", plain * JOBS / 20, "0.7 s")
    for number in range(20):
        bench.write(f"new/s{number}.cpp", workloads.student(next(new)))
    row("20 new sources", bench.once("grader grade new --problem tests"), "only compiling them", plain, "0.35")
    shutil.make_archive(str(bench.folder / "new"), "zip", bench.folder / "new")
    row("Those, cached, from a zip to new reports", bench.once("grader grade new.zip --problem tests --out zip"))


def diff(bench: Bench) -> None:
    pairs = [
        ("identical", numbers(100, "%d\n", 1), numbers(100, "%d\n", 1), "", "cmp", "1.5"),
        ("white space differs", numbers(100, "%d\n", 2), numbers(100, "%d \n", 2), "", "wc -w", "0.25"),
        ("floats differ", numbers(100, "%.7f\n", 3), numbers(100, "%.7f\n", 3, 3e-7), "1e-6", "wc -w", "0.5"),
    ]
    for name, expected, actual, tolerance, tool, target in pairs:
        bench.write("a", expected)
        bench.write("b", actual)
        ours = bench.median(f"grader diff a b {tolerance and '--tolerance'} {tolerance}")
        row(f"`diff` on 100 MB, {name}", ours, f"`{tool}`", bench.median(f"{tool} a b", 3), target)
    bench.write("b", numbers(100, "%d\n", 1) + "Sum: 5.\n")
    for mode, answer in (("ending", "5"), ("pattern", r"(-?\d+\n)*Sum: 5\.")):
        bench.write("a", answer)
        ours = bench.median(f"grader diff a b --mode {mode}")
        row(f"`diff` on 100 MB, `{mode}`", ours, "`wc -w`", bench.median("wc -w b", 3))


def outputs(bench: Bench) -> None:
    bench.write("copy.cpp", workloads.COPY)
    kinds = [("integers", "%d\n", 0, "", "0.3 s"), ("floats", "%.7f\n", 3e-7, "1e-6", "0.8 s")]
    for name, form, shift, tolerance, target in kinds:
        for test in range(5):
            bench.write(f"{name}/{test}.in", numbers(50, form, test, shift))
            bench.write(f"{name}/{test}.out", numbers(50, form, test))
        bench.write(f"{name}/problem.toml", tolerance and f"compare.tolerance = {tolerance}")
        bench.once("sync")
        command = f"grader run copy.cpp --problem {name}"
        ours = bench.median(command, before=bench.forget)
        bench.forget()
        job = f"5 × 50 MB of {name}, in {bench.peak(command)[1]:.0f} MB"
        each = f"xargs -P {JOBS} -I@ sh -c './copy < {name}/@.in > @.txt; cmp -s @.txt {name}/@.out; rm @.txt'"
        plain = bench.median(f"{GXX} copy.cpp -o copy && seq 0 4 | {each}", 3)
        row(job, ours, "g++, the program, `cmp`", plain, target)
        if shutil.which("oj"):
            (bench.folder / name / "problem.toml").unlink()
            oj = f"oj test -j {JOBS} -c ./copy -d {name} {tolerance and '-e'} {tolerance}"
            row("The same", ours, "oj", bench.once(oj), "0.5")
        bench.remove(name)


def languages(bench: Bench) -> None:
    sum_tests(bench, "tests", 50)
    for extension, (build, run) in PLAIN.items():
        if not shutil.which((build or run).split()[0]):
            continue
        source, command = f"sum.{extension}", f"grader run sum.{extension} --problem tests"
        each = f"seq 0 49 | xargs -P {JOBS} -I@ sh -c '{run} < tests/@.in | cmp - tests/@.out'"
        times = []
        # Each tool's second source, so that neither pays for its own first start.
        for blank_lines in (1, 2):
            bench.write(source, "\n" * blank_lines + SUM[extension])
            times = [bench.once(command), bench.once(f"{build or 'true'} && {each}")]
        row(f"A new .{extension} source on 50 tests", times[0], "a shell loop", times[1])


def exercises(bench: Bench) -> None:
    """A class on each kind of exercise, beside one interpreter for each test and one for each student."""
    bench.write("judge.toml", "")
    for kind, (students, tests) in itertools.product(("prompts", "calls", "unit_tests"), ((20, 10), (100, 20))):
        name = f"{kind}{tests}"
        each_test, each_student = workloads.exercise(bench, name, kind, students, tests)
        command = f"grader grade {name} --out results"
        ours = bench.median(command, 3 if students < 100 else 1, before=bench.forget)
        if f"{students} AC" not in bench.log():
            raise RuntimeError(bench.log())
        job, loop = f"`{kind}`: {students} students × {tests} tests", f"ls -d {name}/* | xargs -P {JOBS} -I@ sh -c"
        plain = bench.once(f"{loop} 'cd @ && for n in $(seq {tests}); do {each_test} || exit; done'")
        row(job, ours, "a shell loop over the tests", plain)
        if each_student:
            row("The same", ours, "one Python for each student", bench.once(f"{loop} 'cd @ && {each_student}'"))
        row("That class again", bench.median(command), "from an empty cache", ours)


def authoring(bench: Bench) -> None:
    programs = {"sum.c": SUM["c"], "gen.c": workloads.GENERATOR, "valid.c": workloads.VALIDATOR}
    settings = "reference = 'sum.c'\ngenerator = 'gen.c'\nvalidator = 'valid.c'\n[[generate]]\nname = 'r'\ncount = 2000"
    for name, text in {**programs, "problem.toml": settings}.items():
        bench.write(f"problems/add/{name}", text)
    bench.write("judge.toml", "")
    bench.once(f"gcc -O2 -static problems/add/sum.c -o program && gcc -O2 {HERE}/bare.c -o bare && echo 1 2 > in")
    bare = bench.median(f"./bare {JOBS} 6000 in ./program", 3)
    row("`gen`, 2,000 tests", bench.once("grader gen"), "starting 6,000 programs", bare)
    bench.forget()
    row("`check`, those", bench.once("grader check"), "the same", bare)
    row("`check` again", bench.median("grader check", 3), "the same", bare)
    bench.once("grader stress program --time 3s")
    cases = max(
        int(word.replace(",", ""))
        for word, noun in itertools.pairwise(bench.log().split())
        if noun.startswith("cases") and word[0].isdigit()
    )
    row("`stress`, each case", 3 / cases, "starting 3 programs", bare / 2000, "2 ms")

    sum_tests(bench, "talk", 2000)
    bench.write("talk/problem.toml", "interactor = 'talk.c'")
    bench.write("talk/talk.c", workloads.INTERACTOR)
    row("2,000 interactive tests", bench.once("grader run program --problem talk"), "starting 4,000", bare * 2 / 3)

    kattis_package(bench, 200)
    bench.forget()
    ours = bench.once("grader check sum")
    if shutil.which("verifyproblem"):
        theirs = bench.once(f"verifyproblem sum -j {JOBS} -p submissions; true")
        if "OK: AC" not in bench.log():
            raise RuntimeError(bench.log())
        row("`check`, a Kattis package of 200 tests", ours, "`verifyproblem`", theirs, "0.5")


def scale(bench: Bench) -> None:
    """Each job at its usual size and at ten times that."""
    bench.write("sum.c", SUM["c"])
    bench.write("copy.cpp", workloads.COPY)
    bench.once(f"gcc -O2 -static -s sum.c -o program && {GXX} -static copy.cpp -o copy")

    def compare(job: str, small: str, large: str) -> None:
        (usual, usual_peak), (tenfold, peak) = bench.peak(small), bench.peak(large)
        row(f"{job}, in {peak:.0f} MB", tenfold, f"a tenth of it, in {usual_peak:.0f} MB", usual, "10")

    for count in (10_000, 100_000):
        sum_tests(bench, f"tests{count}", count)
    compare("100,000 tests", "grader run program -p tests10000", "grader run program -p tests100000")
    for size in (100, 1000):
        bench.write(f"big{size}/1.in", numbers(size, "%d\n", size))
        (bench.folder / f"big{size}/1.ans").hardlink_to(bench.folder / f"big{size}/1.in")
        bench.write(f"big{size}/problem.toml", "time_limit = 20\noutput_limit = '2GiB'")
    compare("One test of 1 GB", "grader run copy -p big100", "grader run copy -p big1000")
    bench.remove("big100", "big1000", "tests10000", "tests100000")

    # Executables that differ by a trailing label, so that none is judged for another and nothing is compiled.
    program = (bench.folder / "program").read_bytes()
    for problem in "abcde":
        sum_tests(bench, problem, 50)
    for size in (100, 1000):
        for number, problem in itertools.product(range(size), "abcde"):
            bench.write(f"sources{size}/s{number}/{problem}.cpp", workloads.student(number, "n++;" * (number % 40)))
            path = bench.folder / f"class{size}/s{number}/{problem}"
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(program + f"{size} {number} {problem}".encode())
    bench.once("sync")
    time.sleep(3)
    small, large = (f"grader grade class{size} --out out{size} -p a -p b -p c -p d -p e" for size in (100, 1000))
    compare("1,000 students × 5 problems × 50 tests", small, large)
    compare("That class again", small, large)
    compare("`similar`, 1,000 students × 5", "grader similar sources100", "grader similar sources1000")


def main() -> None:
    every = (tiny, classes, diff, outputs, languages, exercises, authoring, term, serve, contest, scale, endurance)
    parts = {part.__name__: part for part in every}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(parts))
    parser.add_argument("--grader", type=Path, help="a release binary to time, instead of building one")
    options = parser.parse_args()
    if unknown := set(options.parts) - set(parts):
        parser.error(f"no part is named {unknown.pop()}")
    if not options.grader:
        subprocess.run(["cargo", "build", "--release", "--package", "grader"], cwd=HERE, check=True)
    grader = (options.grader or HERE.parent.parent / "target/release/grader").resolve()

    print("| Job | grader | Beside | Ratio | Target |\n|---|---|---|---|---|")
    for name in options.parts or parts:
        with tempfile.TemporaryDirectory(prefix="grader-benchmark-") as folder:
            parts[name](Bench(Path(folder), grader))


if __name__ == "__main__":
    main()
