"""A term of 30 assignments, for a small class and a large one."""

from bench import Bench, row
from workloads import SUM, sum_tests

ASSIGNMENTS = 30


def term(bench: Bench) -> None:
    bench.write("sum.c", SUM["c"])
    bench.once("gcc -O2 -s sum.c -o program")
    program = (bench.folder / "program").read_bytes()
    for students in (30, 1000):
        school = f"school{students}"
        for problem in "ab":
            sum_tests(bench, f"{school}/testdata/{problem}", 5)
            bench.write(f"{school}/problems/{problem}/problem.toml", f"topics = ['topic {problem}']")
            for student in range(students):
                path = bench.folder / f"{school}/inbox/s{student}/2027-01-{14 + student % 4}-12-00-00/{problem}"
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(program + f"{student} {problem}".encode())
        roster = "".join(f"s{student},Student {student},s{student}@example.org\n" for student in range(students))
        bench.write(f"{school}/roster.csv", f"id,name,email\n{roster}")
        keys = "problems = ['a', 'b']\nsubmissions = 'inbox'\ndue = 2027-01-15T23:59:00\nlate_penalty = 10\n"
        tables = "".join(f"[assignment.hw{number}]\n{keys}" for number in range(ASSIGNMENTS))
        bench.write(f"{school}/judge.toml", f"roster = 'roster.csv'\n{tables}")
        marks = (f"hw{at % ASSIGNMENTS},s{at // 3},a,-5,Untidy.\n" for at in range(3 * students))
        bench.write(f"{school}/adjustments.csv", f"assignment,student,problem,score,comment\n{''.join(marks)}")
        for number in range(ASSIGNMENTS):
            bench.once(f"grader -C {school} grade --assignment hw{number}")

        regrade = bench.median(f"grader -C {school} grade --assignment hw0")
        plain = f"grader -C {school} grade inbox --out plain -p a -p b"
        bench.once(plain)
        row(f"An assignment of {students:,} students again", regrade, "with no assignment", bench.median(plain))
        scores = bench.median(f"grader -C {school} scores")
        row(f"`scores`, {ASSIGNMENTS} such assignments", scores, "that regrade", regrade, "10")
