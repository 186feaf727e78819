n = int(input("How many marks? "))
marks = []
for i in range(n):
    marks.append(int(input("Mark: ")))

PASS_MARK = 50

def average(marks):
    if len(marks) == 0:
        raise ValueError("no marks")
    return sum(marks) / len(marks)

def passed(marks):
    result = []
    for m in marks:
        if m >= PASS_MARK:
            result.append(m)
    return result

print(average(marks))
